"""A runtime that leaves the textbook says so."""

import numpy as np
import pytest

import engine
from engine.comparison import compare
from engine.runtimes import RUNTIMES
from tests.engine.random_cases import random_cases

DTYPES = ("float32", "float16", "uint8", "int8")


def with_oddity(case, draw):
    key = "weights" if case.weights and draw.random() < 0.5 else "input"
    values = getattr(case, key).array.copy()
    values.flat[draw.integers(values.size)] = draw.choice([np.nan, np.inf, -np.inf])
    return case.replace(**{key: values})


def assert_departures_are_noted(cases):
    departures = 0
    for case in cases:
        outcomes = compare(case).outcomes
        textbook = outcomes["generic"].sample
        for other in outcomes.values():
            if textbook and other.sample and textbook.agreement_with(other.sample):
                departures += 1
                assert other.plan.notes, (other.runtime, case.to_json())
    assert departures > 20


def test_every_other_result_carries_a_note():
    assert_departures_are_noted(random_cases(3, 250, dtypes=DTYPES))


def test_so_does_every_other_treatment_of_nan_and_infinity():
    draw = np.random.default_rng(0)
    cases = random_cases(4, 150, dtypes=("float32", "float16"))
    assert_departures_are_noted(with_oddity(case, draw) for case in cases)


@pytest.mark.parametrize("runtime", sorted(RUNTIMES.keys() - {"ethosn"}))
def test_an_ordinary_call_has_no_note(runtime):
    case = {"op": "max_pool", "input": {"shape": [1, 6, 6, 2]}, "kernel": 3, "padding": 1}
    result = engine.run(case | {"runtime": runtime})
    assert result.output is not None
    assert result.notes == ()


@pytest.mark.parametrize(
    ("runtime", "written"),
    [
        ("pytorch", "F.pad(x, (2, 4, 1, 3))"),
        ("onnxruntime", "pads=[1, 2, 3, 4]"),
        ("litert", "tf.pad(x, [[0, 0], [1, 3], [2, 4], [0, 0]])"),
        ("acl", "pad_left=2, pad_right=4, pad_top=1, pad_bottom=3"),
    ],
)
def test_pads_are_written_in_the_runtimes_own_order(runtime, written):
    assert RUNTIMES[runtime].spelling.padding((1, 2, 3, 4)) == written
