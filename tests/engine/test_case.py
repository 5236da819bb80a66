"""The case format: fills that never change, spellings, and errors that name their cause."""

import json

import numpy as np
import pytest

import engine
from engine.case import Case
from engine.case.outline import outline_of
from engine.case.tensor import Tensor
from engine.readers.cases import read_cases
from tests.engine.random_cases import random_adaptive_cases, random_cases

POOL = {"op": "max_pool", "input": {"shape": [1, 3, 4, 1]}, "kernel": [2, 2]}
STRIP = {"op": "max_pool", "input": {"shape": [1, 5, 1]}, "kernel": 2}
VOLUME = {"op": "max_pool", "input": {"shape": [1, 3, 4, 5, 2]}, "kernel": 2}
ADAPTIVE = {"op": "avg_pool", "input": {"shape": [1, 5, 1]}, "output_size": 3}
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


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_case_survives_being_written_and_read(rank):
    for case in [*random_cases(0, 100, rank=rank), *random_adaptive_cases(0, 20, rank=rank)]:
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
        ({"padding": [1, 1, 1]}, r"4 numbers: \[top, left, bottom, right\]"),
        ({"stride": 0}, "stride.0: should be greater than or equal to 1"),
        ({"op": "conv"}, "conv needs weights"),
        ({"input": {"shape": [3, 4]}}, "input: must have 3, 4 or 5 sizes"),
        ({"input": {"shape": [1, 2, 2, 1], "values": [1]}}, "needs 4 values, not 1"),
        ({"input": {"shape": [1, 1, 1, 1], "dtype": "int8", "values": [200]}}, "200 does not fit"),
    ],
)
def test_a_malformed_case_names_the_cause(changes, cause):
    with pytest.raises(engine.CaseError, match=cause):
        engine.run(POOL | changes)


@pytest.mark.parametrize(
    ("case", "key", "read_as"),
    [
        (STRIP, "kernel", (2,)),
        (STRIP, "layout", "NWC"),
        (STRIP | {"layout": "nchw"}, "layout", "NCW"),
        (STRIP | {"padding": [2]}, "padding", (2, 2)),
        (STRIP | {"padding": [2, 0]}, "padding", (2, 0)),
        (POOL | {"padding": [1, 2]}, "padding", (1, 2, 1, 2)),
        (VOLUME, "stride", (1, 1, 1)),
        (VOLUME, "layout", "NDHWC"),
        (VOLUME | {"layout": "NCDHW"}, "input_size", (4, 5, 2)),
        (VOLUME | {"padding": [1, 2, 3]}, "padding", (1, 2, 3, 1, 2, 3)),
        (VOLUME | {"kernel": None, "output_size": 2}, "output_size", (2, 2, 2)),
        (ADAPTIVE | {"stride": 1, "padding": "valid"}, "output_size", (3,)),
    ],
)
def test_options_are_read_at_the_inputs_rank(case, key, read_as):
    assert getattr(Case.parse(case), key) == read_as


def test_pads_are_every_leading_one_and_then_every_trailing_one():
    assert engine.run(STRIP | {"padding": [1, 0]}).output.ravel().tolist() == [1, 2, 3, 4, 5]
    assert engine.run(VOLUME | {"padding": [1, 0, 0, 1, 1, 0]}).output.shape == (1, 4, 4, 4, 2)


def test_adaptive_windows_overlap():
    assert engine.run(ADAPTIVE).output.ravel().tolist() == [1.5, 3, 4.5]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (STRIP | {"kernel": [2, 2]}, r"kernel: must be 1 number: \[x\]"),
        (STRIP | {"padding": [1, 1, 1, 1]}, r"2 numbers: \[left, right\]"),
        (STRIP | {"layout": "NDHWC"}, "should be NWC or NCW"),
        (VOLUME | {"stride": [1, 2]}, r"stride: must be 3 numbers: \[z, y, x\]"),
        (VOLUME | {"padding": [1, 1, 1, 1]}, r"6 numbers: \[front, top, left, back, bottom, right"),
        (VOLUME | {"input": {"shape": [1] * 6}}, "must have 3, 4 or 5 sizes"),
        (
            VOLUME | {"op": "conv", "weights": {"shape": [1, 2, 2, 2]}},
            r"weights must be \[out_channels, depth, height, width, in_channels",
        ),
        (ADAPTIVE | {"output_size": 0}, "output_size.0: should be greater than or equal to 1"),
        (ADAPTIVE | {"output_size": [2, 2]}, "output_size: must be 1 number"),
        (ADAPTIVE | {"output_size": None}, r"avg_pool needs a kernel: \[width\]"),
        (ADAPTIVE | {"op": "l2_pool"}, "belongs to max_pool and avg_pool, not to l2_pool"),
        (ADAPTIVE | {"kernel": 2, "stride": 2}, "leave out kernel and stride"),
        (ADAPTIVE | {"padding": "same"}, "leave out padding"),
        (ADAPTIVE | {"ceil_mode": True}, "leave out ceil_mode"),
    ],
)
def test_a_malformed_case_of_any_rank_names_the_cause(case, cause):
    with pytest.raises(engine.CaseError, match=cause):
        engine.run(case)


def parsed_or_why_not(case):
    try:
        return Case.parse(case).to_json()
    except engine.CaseError as error:
        return str(error)


@pytest.mark.parametrize(
    "variants",
    [
        [{}, {"padding": [1, 0]}, {"padding": "same"}, {"layout": "NCW"}, {"groups": 2}],
        [{"stride": 1}, {"stride": True}, {"stride": [1]}, {"stride": [1, 1]}, {"stride": 0}],
        [{"bias": np.ones(2, np.float32)}, {"bias": np.ones(3, np.float32)}, {"op": "max_pool"}],
        [{"input": np.ones((1, 4, 3), np.float16)}, {"input": np.ones((1, 0, 3), np.float32)}],
    ],
)
def test_an_outline_that_was_validated_before_reads_like_any_other_case(variants):
    random = np.random.default_rng(0)
    for changes in variants * 2:
        case = {"op": "conv", "input": random.standard_normal((1, 4, 3), np.float32)}
        case |= {"weights": random.standard_normal((2, 2, 3), np.float32), **changes}
        without_outline = case | {"format": 1}
        assert outline_of(case)
        assert not outline_of(without_outline)
        assert parsed_or_why_not(case) == parsed_or_why_not(without_outline)
