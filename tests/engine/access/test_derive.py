"""Accesses derived from an operator compute that operator's sums."""

import numpy as np
import pytest

import engine
from engine.access.box_filter import Outcome
from engine.access.derive import derived_accesses, max_window
from engine.access.study import Study
from engine.case import Case
from engine.case.errors import CaseError, Refused


@pytest.mark.parametrize("stride", [1, 2, (1, 3)])
@pytest.mark.parametrize("padding", [0, (2, 1, 0, 3), "same_upper"])
def test_the_filter_equals_a_convolution_with_ones(stride, padding):
    image = np.random.default_rng(0).integers(-9, 9, (1, 9, 14, 1)).astype(np.float32)
    case = {"op": "conv", "input": image, "weights": np.ones((1, 3, 4, 1), np.float32)}
    case = Case.parse(case | {"stride": stride, "padding": padding})
    derived = derived_accesses(case)
    filtered = Study.of(derived).filtered[-1]
    np.testing.assert_array_equal(filtered.values, engine.run(case).output[0, :, :, 0])
    assert max_window(derived) == derived.window


@pytest.mark.parametrize(("dtype", "lanes"), [("float32", 4), ("float16", 8), ("uint8", 16)])
def test_a_step_is_one_128_bit_vector(dtype, lanes):
    case = {"op": "max_pool", "input": {"shape": [1, 5, 20, 3], "dtype": dtype}, "kernel": 2}
    assert derived_accesses(Case.parse(case)).window.x[2] == lanes


def test_a_transposed_convolution_slides_over_its_spread_input():
    case = {"op": "conv_transpose", "input": {"shape": [1, 3, 4, 1]}, "stride": 2, "padding": 1}
    case = Case.parse(case | {"weights": {"shape": [1, 3, 3, 1]}, "output_padding": 1})
    outcomes = Study.of(derived_accesses(case)).filtered[-1].outcomes
    np.testing.assert_array_equal(outcomes, np.full((6, 8), Outcome.RIGHT))


def test_an_operator_with_no_output_has_no_accesses():
    with pytest.raises(Refused, match="spans 5"):
        derived_accesses(Case.parse({"op": "max_pool", "input": {"shape": [1] * 4}, "kernel": 5}))


@pytest.mark.parametrize(
    ("shape", "window", "reason"),
    [
        ([1, 8, 1], {"kernel": 2}, "is 1-D"),
        ([1, 4, 4, 4, 1], {"kernel": 2}, "is 3-D"),
        ([1, 5, 5, 1], {"output_size": 3}, "adaptive"),
    ],
)
def test_only_a_sliding_2d_window_has_accesses(shape, window, reason):
    with pytest.raises(CaseError, match=reason):
        derived_accesses(Case.parse({"op": "max_pool", "input": {"shape": shape}} | window))
