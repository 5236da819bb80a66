"""The case format: fills that never change, spellings, and errors that name their cause."""

import json

import numpy as np
import pytest

import engine
from engine.case import Case
from engine.case.tensor import Tensor
from engine.readers.cases import read_cases
from tests.engine.random_cases import random_cases

POOL = {"op": "max_pool", "input": {"shape": [1, 3, 4, 1]}, "kernel": [2, 2]}
LINE = json.dumps(POOL)


def test_fills_are_frozen():
    """Stored links depend on these very values."""

    def values(**tensor):
        return Tensor.parse({"shape": [8], **tensor}).array.tolist()

    assert values(seed=1) == [3, -2, -4, 1, -1, -3, 4, 2]
    assert values(seed=2, dtype="uint8") == [131, 125, 129, 130, 132, 124, 127, 126]
    assert Tensor.parse({"shape": [70_000], "seed": 3}).array[-4:].tolist() == [8, 48, 7, 7]
    assert Tensor.parse({"shape": [258], "dtype": "int8"}).array[126:129].tolist() == [
        127,
        -128,
        -127,
    ]
    assert values(fill="impulse", dtype="int8", zero_point=5) == [6, *[5] * 7]


def test_a_case_survives_being_written_and_read():
    for case in random_cases(0, 100):
        (again,) = read_cases(json.dumps(case.to_json()))
        assert engine.run(again).to_json() == engine.run(case).to_json()


def test_a_numpy_integer_stands_for_both_axes():
    assert Case.parse(POOL | {"kernel": np.int64(3)}).kernel == (3, 3)


def test_an_array_stands_for_a_tensor_or_its_values():
    pixels = np.arange(1, 13, dtype=np.float32).reshape(1, 3, 4, 1)
    for tensor in (pixels, {"values": pixels}, {"shape": [1, 3, 4, 1], "values": pixels.ravel()}):
        assert engine.run(POOL | {"input": tensor}).output.ravel().tolist() == [6, 7, 8, 10, 11, 12]


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(POOL, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        LINE.encode("utf-16"),
        f"\n\n{LINE}\n\n",
        f"[{LINE}]",
        f"```json\n{LINE}\n```",
        LINE.upper(),
        LINE.replace("[2, 2]", "2.0"),
        LINE.replace("[2, 2]", '"2", "padding": "0"'),
    ],
)
def test_a_file_as_people_save_it(saved):
    (case,) = read_cases(saved)
    assert case.to_json() == Case.parse(POOL).to_json()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"strides": 2}, "unknown key 'strides'; did you mean 'stride'"),
        ({"runtime": "tflite"}, "did you mean 'litert'"),
        ({"format": 2}, "format"),
        ({"padding": [1, 1]}, r"4 numbers: \[top, left, bottom, right\]"),
        ({"stride": 0}, "stride.0: should be greater than or equal to 1"),
        ({"op": "conv"}, "conv needs weights"),
        ({"input": {"shape": [3, 4]}}, "input must have 4 sizes"),
        ({"input": {"shape": [1, 2, 2, 1], "values": [1]}}, "needs 4 values, not 1"),
        ({"input": {"shape": [1, 1, 1, 1], "dtype": "int8", "values": [200]}}, "200 does not fit"),
    ],
)
def test_a_malformed_case_names_the_cause(changes, cause):
    with pytest.raises(engine.CaseError, match=cause):
        engine.run(POOL | changes)
