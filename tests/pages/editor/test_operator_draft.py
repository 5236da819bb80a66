import random
from itertools import chain

import numpy as np
import pytest

from engine import CaseError, run
from engine.case import Case
from engine.case.operators import OPERATORS
from pages.views.document.operator_draft import OperatorDraft
from tests.engine.random_cases import random_adaptive_cases, random_cases

PIXELS = np.random.default_rng(0).integers(0, 256, (1, 12, 10, 3)).astype(np.float32)
WEIGHTS = np.random.default_rng(1).normal(size=(4, 3, 3, 3)).astype(np.float32)
OWN = {"op": "conv", "input": PIXELS, "weights": WEIGHTS, "bias": np.float32([1, -2, 3, 40])}
FILLED = {
    "op": "conv",
    "input": {"shape": [1, 5, 5, 1], "seed": 1},
    "weights": {"shape": [1, 3, 3, 1], "seed": 2},
}


def edited(case, *changes):
    draft = OperatorDraft(Case.parse(case))
    for change in changes:
        draft.update(**change)
    return draft


def parsed(draft):
    return Case.parse(draft.case)


def real(tensor):
    return (tensor.array.astype(float) - tensor.zero_point) * tensor.scale


@pytest.mark.parametrize(
    ("there", "back"),
    [
        ({"op": "max_pool"}, {"op": "conv"}),
        ({"kernel": [1, 7]}, {"kernel": [3, 3]}),
        ({"layout": "NCHW"}, {"layout": "NHWC"}),
        ({"groups": 3}, {"groups": 1}),
        ({"input": {"dtype": "int8"}}, {"input": {"dtype": "float32"}}),
        ({"input": {"dtype": "float16"}}, {"input": {"dtype": "float32"}}),
        ({"input": {"shape": [2, 2, 30, 1]}}, {"input": {"shape": [1, 12, 10, 3]}}),
        ({"input": {"shape": [1, 10**9, 10, 3]}}, {"input": {"shape": [1, 12, 10, 3]}}),
        ({"weights": {"shape": [10**12, 3, 3, 3]}}, {"weights": {"shape": [4, 3, 3, 3]}}),
        ({"pad_mode": "reflect"}, {"pad_mode": None}),
    ],
)
def test_undoing_a_change_brings_everything_back(there, back):
    case = OWN | {"pad_value": 7.5, "padding": 1, "kernel": [3, 3]}
    assert parsed(edited(case, there, back)).to_json() == Case.parse(case).to_json()


@pytest.mark.parametrize(("rank", "count"), [(1, 40), (2, 150), (3, 40)])
def test_any_chain_of_changes_leaves_a_well_formed_case(rank, count):
    draw = random.Random(0)
    pixels = np.resize(PIXELS, (1, *(4, 12, 10)[-rank:], 3))
    weights = np.resize(WEIGHTS, (4, *[3] * rank, 3))
    for case in random_cases(0, count, rank=rank):
        draft = OperatorDraft(case)
        for _ in range(8):
            changes = [
                {"op": draw.choice(list(OPERATORS))},
                {"kernel": [draw.randint(1, 4) for _ in range(rank)]},
                {"output_size": draw.choice([None, 1, 3])},
                {"padding": draw.choice([None, 1, "same_upper"])},
                {"layout": draw.choice(["NHWC", "NCHW"])},
                {"groups": draw.randint(1, 4)},
                {"pad_mode": draw.choice(["zeros", "reflect"])},
                {"input": {"dtype": draw.choice(["float32", "float16", "uint8", "int8"])}},
                {"input": {"shape": [draw.randint(1, 6) for _ in range(rank + 2)]}},
                {"input": {"fill": draw.choice(["ones", "impulse"])}},
                {"input": {"values": pixels}},
                {"weights": {"values": weights, "dtype": "float32"}} if draw.random() < 0.2 else {},
            ]
            change = draw.choice(changes)
            draft.update(**change)
            assert parsed(draft).op == change.get("op", draft.case["op"])


def test_an_empty_change_keeps_the_result():
    others = chain(random_cases(1, 40, rank=1), random_cases(1, 40, rank=3))
    for case in chain(random_cases(1, 150), others, random_adaptive_cases(1, 40)):
        draft = OperatorDraft(case)
        draft.update()
        assert run(draft.case).to_json() == run(case).to_json()


@pytest.mark.parametrize(("dtype", "zero_point"), [("uint8", 0), ("int8", -128)])
def test_a_picture_is_exact_in_8_bits(dtype, zero_point):
    full_range = PIXELS.copy()
    full_range.flat[0] = 255
    case = parsed(edited(OWN | {"input": full_range}, {"input": {"dtype": dtype}}))
    assert (case.input.scale, case.input.zero_point) == (1, zero_point)
    assert np.array_equal(real(case.input), full_range)


@pytest.mark.parametrize("case", [OWN, FILLED])
@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_a_quantized_convolution_stays_near_the_float_one(case, dtype):
    quantized = parsed(edited(case, {"input": {"dtype": dtype}}))
    scale, zero_point = quantized.output_quantization
    output = (run(quantized).output.astype(float) - zero_point) * scale
    expected = run(case).output
    assert np.abs(output - expected).max() <= 0.03 * np.abs(expected).max()


def test_another_layout_holds_the_same_pixels():
    case = parsed(edited(OWN | {"observed": run(OWN).output}, {"layout": "NCHW"}))
    assert np.array_equal(case.channels_last_input, PIXELS)
    assert np.allclose(case.observed.values, run(case).output)


def test_weights_follow_the_channels_and_the_kernel():
    case = parsed(edited(FILLED, {"input": {"values": PIXELS}}, {"kernel": [7, 5]}))
    assert (case.weights.shape, case.groups) == ((1, 7, 5, 3), 1)


def test_a_depthwise_convolution_stays_depthwise():
    case = parsed(edited(FILLED | {"buffer": "dwconv"}, {"input": {"values": PIXELS}}))
    assert (case.weights.shape, case.groups) == ((3, 3, 3, 1), 3)


def test_new_weights_set_the_channels_of_a_fill():
    case = parsed(edited(FILLED, {"weights": {"values": WEIGHTS}}))
    assert case.channels == 3
    assert np.array_equal(case.weights.array, WEIGHTS)


def test_a_pool_does_not_inherit_a_convolutions_output_scale():
    draft = edited(FILLED, {"input": {"dtype": "uint8"}}, {"output": {"scale": 9}})
    draft.update(op="avg_pool")
    assert parsed(draft).output is None
    draft.update(op="conv")
    assert parsed(draft).output.scale == 9


def test_own_values_come_back_after_a_fill():
    draft = edited(OWN, {"input": {"fill": "ones"}})
    assert parsed(draft).input.array.min() == parsed(draft).input.array.max() == 1
    draft.update(input=draft.entered("input"))
    assert np.array_equal(parsed(draft).input.array, PIXELS)


def test_cropping_is_told():
    assert edited(OWN).remarks() == []
    assert edited(OWN, {"kernel": 2}).remarks() == ["weights cropped or repeated from 4×3×3×3"]


def test_redirects_hold_only_in_the_buffer_that_they_were_made_for():
    draft = edited(FILLED | {"runtime": "xnnpack"}, {"redirects": [[20, 24]]}, {"kernel": 1})
    assert parsed(draft).redirects == ()
    assert "redirects left out" in draft.remarks()[0]
    draft.update(kernel=3)
    assert parsed(draft).redirects == ((20, 24),)


def test_a_size_past_the_limit_is_named_not_allocated():
    with pytest.raises(CaseError, match="past the limit"):
        parsed(edited(OWN, {"input": {"shape": [1, 10**6, 10**6, 3]}}))


def test_a_short_signal_is_repeated_along_a_very_long_axis():
    case = {"op": "max_pool", "input": {"shape": [1, 3, 1], "values": [4, 5, 6]}, "kernel": 2}
    longer = parsed(edited(case, {"input": {"shape": [1, 10**6, 1]}}))
    assert longer.input.array.ravel()[-4:].tolist() == [4, 5, 6, 4]
