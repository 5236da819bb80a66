import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from engine.case import Case
from engine.comparison import (
    Agreement,
    compare,
    find_rewrite,
    outcome_of,
    why_no_rewrite,
    why_not_searched,
)
from engine.runtimes import RUNTIMES
from tests.engine.random_cases import random_adaptive_cases, random_cases

IMAGE = {"shape": [1, 6, 6, 2], "seed": 1}
WEIGHTS = {"shape": [2, 3, 3, 2], "seed": 2}


def steps(runtime, like, **case):
    return find_rewrite(Case.parse({"input": IMAGE} | case), runtime, like).steps


def test_a_call_that_agrees_stays_as_it_is():
    assert steps("pytorch", "litert", op="conv", weights=WEIGHTS, padding=1) == []


def test_same_becomes_a_separate_pad_in_pytorch():
    assert steps("pytorch", "litert", op="conv", weights=WEIGHTS, stride=2, padding="same") == [
        "Pad the input first, with zeros: `F.pad(x, (0, 1, 0, 1))`.",
        "Call it with `padding=0`.",
    ]


def test_a_maximum_is_not_padded_with_zeros_even_where_the_input_hides_that():
    positive = {"shape": [1, 6, 6, 1]}
    assert steps(
        "litert", "pytorch", op="max_pool", input=positive, kernel=3, stride=2, padding=1
    ) == [
        "Pad the input first, with −inf: "
        '`tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], constant_values=float("-inf"))`.',
        'Call it with `padding="VALID"`.',
    ]


def test_an_option_is_preferred_to_an_operator():
    assert steps("pytorch", "litert", op="avg_pool", kernel=3, stride=2, padding="same") == [
        "Call it with `padding=0` and `ceil_mode=True`."
    ]


def test_uneven_padding_of_an_average_is_widened_and_cropped():
    assert steps("pytorch", "litert", op="avg_pool", kernel=2, padding="same") == [
        "Call it with `padding=(1, 1)`.",
        "Drop the output's first row and first column.",
    ]


def test_a_divisor_is_corrected_by_a_map():
    *_, last = steps("litert", "pytorch", op="avg_pool", kernel=3, stride=2, padding=1)
    assert "2.25 at (0, 0), 1.5 at (0, 1), 1 at (1, 1)" in last


def test_negative_same_is_matched_by_dropping_pixels():
    first, *_ = steps("litert", "onnxruntime", op="avg_pool", kernel=1, stride=3, padding="same")
    assert first == "Drop the input's first row and first column."


def test_a_dilated_transposed_convolution_gets_spread_weights():
    (step,) = steps("litert", "pytorch", op="conv_transpose", weights=WEIGHTS, dilation=2)
    assert "5×5 kernel" in step


def test_rounding_cannot_be_rewritten():
    case = Case.parse({"op": "avg_pool", "input": IMAGE | {"dtype": "int8"}, "kernel": 2})
    rewrite = find_rewrite(case, "onnxruntime", "litert")
    assert (rewrite.steps, rewrite.exact) == ([], False)


@pytest.mark.parametrize(
    ("runtime", "changes", "why"),
    [
        ("pytorch", {}, "No avg_pool in PyTorch gives what LiteRT gives"),
        ("ethosn", {}, "Ethos-N takes no float32 input"),
        ("pytorch", {"ceil_mode": True}, "LiteRT has no result to match"),
    ],
)
def test_where_there_is_no_way_it_says_why(runtime, changes, why):
    wrong_row = {"op": "avg_pool", "input": {"shape": [1, 5, 5, 1]}, "kernel": 7, "stride": 2}
    case = Case.parse(wrong_row | {"padding": "same_upper"} | changes)
    assert find_rewrite(case, runtime, "litert") is None
    assert why in why_no_rewrite(case, runtime, "litert")


def test_causal_padding_is_written_in_one_or_two_dimensions():
    layer = {"op": "conv", "input": {"shape": [1, 8, 2]}, "weights": {"shape": [2, 3, 2]}}
    assert "`F.pad(x, (2, 0))`" in steps("pytorch", "onnxruntime", **layer, padding=[2, 0])[0]
    row, pad, _ = steps("litert", "onnxruntime", **layer, padding=[2, 0])
    assert "`[1, 8, 2]` to `[1, 1, 8, 2]`" in row
    assert "[[0, 0], [0, 0], [2, 0], [0, 0]]" in pad


def test_an_adaptive_pool_is_a_plain_one_just_where_its_windows_are_even():
    for pixels, outputs in product(range(1, 21), range(1, 11)):
        starts = np.arange(outputs) * pixels // outputs
        ends = -(-np.arange(1, outputs + 1) * pixels // outputs)
        even = len(set(ends - starts)) == 1 and set(np.diff(starts)) <= {pixels // outputs} - {0}
        case = {"op": "max_pool", "input": {"shape": [1, pixels, 1], "seed": 1}}
        case = Case.parse(case | {"output_size": outputs})
        assert bool(find_rewrite(case, "litert", "pytorch")) == even, (pixels, outputs)
        assert bool(why_not_searched(case, "litert")) != even


@pytest.mark.parametrize(
    ("layer", "why"),
    [
        ({"op": "max_pool", "kernel": 2}, "built from 2-D calls"),
        ({"op": "conv", "weights": {"shape": [1, 2, 2, 2, 1]}}, "cannot tell"),
    ],
)
def test_a_missing_rank_is_not_called_impossible(layer, why):
    case = Case.parse(layer | {"input": {"shape": [1, 4, 4, 4, 1]}})
    assert find_rewrite(case, "litert", "pytorch") is None
    assert why in why_no_rewrite(case, "litert", "pytorch")


@pytest.mark.parametrize(
    ("cases", "least"),
    [
        (random_cases(6, 150, dtypes=["float32"]), 25),
        (random_cases(6, 80, dtypes=["float32"], rank=1), 25),
        (random_cases(6, 150, dtypes=["float32"], rank=3), 3),
        (random_adaptive_cases(6, 60), 10),
    ],
    ids=["2-D", "1-D", "3-D", "adaptive"],
)
def test_a_rewrite_holds_on_input_that_the_search_never_saw(cases, least):
    draw, rewritten = random.Random(0), 0
    for case in cases:
        able = [name for name, outcome in compare(case).outcomes.items() if outcome.sample]
        runtime, like = draw.choice(list(RUNTIMES)), draw.choice(able or ["generic"])
        rewrite = find_rewrite(case, runtime, like)
        if rewrite is None or not rewrite.exact:
            continue
        fresh = case.replace(input=np.random.default_rng(1).normal(-1, 3, case.input.shape))
        wanted = outcome_of(fresh, like).sample
        values = replace(rewrite, case=fresh).values_at(wanted.lines)
        assert wanted.agreement(values) == Agreement.EQUAL, (runtime, like, case.to_json())
        rewritten += bool(rewrite.steps)
    assert rewritten > least
