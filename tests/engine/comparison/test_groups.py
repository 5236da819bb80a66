import numpy as np
import pytest

from engine.case import Case
from engine.case.layouts import RANKS
from engine.comparison import Agreement, compare, contrast, disagreements, outcome_of
from engine.comparison.miniature import miniature
from tests.engine.random_cases import random_cases


def row(op, values, kernel, dtype="float32", **options):
    tensor = {"shape": [1, 1, len(values), 1], "values": values, "dtype": dtype}
    weights = {"shape": [1, 1, kernel, 1], "fill": "ones", "dtype": dtype} if "conv" in op else None
    return Case.parse(
        {"op": op, "input": tensor, "kernel": [1, kernel], "weights": weights} | options
    )


def names(comparison):
    return [[member.runtime for member in group.members] for group in comparison.groups]


def contrasted(case, first, second):
    return contrast(case, outcome_of(case, first), outcome_of(case, second))


def test_runtimes_are_grouped_by_result():
    comparison = compare(row("conv", list(range(1, 9)), 1, stride=[1, 4], padding="same_upper"))
    assert names(comparison) == [
        ["generic", "xnnpack", "acl", "pytorch", "litert", "litert_reference"],
        ["onnxruntime"],
    ]
    assert [group.sample.values.ravel().tolist() for group in comparison.groups] == [[1, 5], [2, 6]]
    assert {outcome.runtime: outcome.refused for outcome in comparison.without_result} == {
        "acl_neon": "there is no conv.",
        "ethosn": "there is no conv.",
    }
    assert comparison.rival_of("pytorch") == "onnxruntime"
    assert comparison.sampled is None


def test_an_undefined_result_keeps_its_plan():
    outcome = compare(row("avg_pool", [1, 2], 2, "int8", padding=[0, 2, 0, 0])).outcomes["ethosn"]
    assert "holds no pixel" in outcome.undefined
    assert outcome.plan and not outcome.sample


def test_the_order_of_a_float_sum_parts_nobody():
    draw = np.random.default_rng(0)
    tensors = {"input": draw.normal(size=(1, 6, 6, 64)), "weights": draw.normal(size=(4, 3, 3, 64))}
    comparison = compare(Case.parse({"op": "conv", "padding": 1, **tensors}))
    in_order, in_blocks = (comparison.outcomes[name].sample for name in ("acl", "generic"))
    assert not np.array_equal(in_order.values, in_blocks.values)
    assert len(comparison.groups) == 1


def test_rounding_is_told_from_a_real_difference():
    comparison = compare(row("avg_pool", [-2, -3, 0, 1, 2, 3], 2, "int8", stride=[1, 2]))
    assert names(comparison) == [
        ["generic", "onnxruntime"],
        ["ethosn"],
        ["litert", "litert_reference"],
    ]
    assert {group.against_first for group in comparison.groups[1:]} == {Agreement.ROUNDING}


@pytest.mark.parametrize(
    "options",
    [
        {"op": "avg_pool", "kernel": 3, "stride": 2, "padding": 1, "ceil_mode": True},
        {"op": "l2_pool", "kernel": 3, "stride": 2, "ceil_mode": True},
        {"op": "conv", "weights": {"shape": [4, 2, 2, 64], "seed": 2}, "dilation": 2},
        {"op": "avg_pool", "kernel": 3, "dilation": 2, "padding": "same_upper"},
    ],
)
def test_a_sample_of_a_large_layer_groups_as_the_whole_does(options):
    case = Case.parse({"input": {"shape": [1, 140, 140, 64], "seed": 1}} | options)
    sampled, whole = compare(case), compare(case, every_output=True)
    assert sampled.sampled and not whole.sampled
    assert names(sampled) == names(whole)


@pytest.mark.parametrize("shape", [[1, 40_000, 32], [1, 40, 40, 40, 12]])
def test_so_does_a_sample_at_another_rank(shape):
    case = {
        "op": "l2_pool",
        "input": {"shape": shape, "seed": 1},
        "kernel": 7 if len(shape) == 3 else 5,
    }
    case = Case.parse(case | {"stride": 2, "ceil_mode": True})
    sampled, whole = compare(case), compare(case, every_output=True)
    assert sampled.sampled and not whole.sampled
    assert names(sampled) == names(whole) == [["generic", "onnxruntime"], ["pytorch"]]


@pytest.mark.parametrize(
    ("rank", "pads"),
    [(1, "left −1, right −1"), (3, "front −1, top −1, left −1, back −1, bottom −1, right −1")],
)
def test_a_rule_is_worded_for_its_rank(rank, pads):
    case = {"op": "avg_pool", "input": {"shape": [1, *[6] * rank, 1]}, "kernel": 1, "stride": 3}
    found = contrasted(Case.parse(case | {"padding": "same"}), "onnxruntime", "pytorch")
    assert [difference.first for difference in found.differences] == [f"pads {pads}"]


def test_what_padscope_does_not_mirror_is_not_called_refused():
    case = {
        "op": "conv",
        "input": {"shape": [1, 3, 3, 3, 1]},
        "weights": {"shape": [1, 2, 2, 2, 1]},
    }
    (unknown,) = contrasted(Case.parse(case), "litert", "pytorch").differences
    (lacking,) = contrasted(Case.parse(case), "acl_neon", "pytorch").differences
    assert unknown.first.startswith("may run it") and lacking.first.startswith("refuses it")


def test_one_nan_inside_a_large_layer_is_not_missed():
    values = np.ones((1, 100, 100, 32), "float32")
    values[0, 21, 35, 0] = np.nan
    comparison = compare(Case.parse({"op": "max_pool", "input": values, "kernel": 3}))
    assert ["acl", "litert_reference"] in names(comparison)


@pytest.mark.parametrize(
    ("case", "first", "second", "rule", "says"),
    [
        (
            row("avg_pool", [1, 2, 3, 4, 5, 6], 1, stride=3, padding="same"),
            "onnxruntime",
            "litert",
            "Padding",
            "left −1",
        ),
        (
            row("max_pool", [1, 2, 3], 2, stride=2, padding=[0, 1, 0, 1], ceil_mode=True),
            "acl",
            "pytorch",
            "Output size",
            "1×3",
        ),
        (
            row("conv", [1, 2, 3, 4], 2, dilation=[1, 2]),
            "acl",
            "pytorch",
            "Pixels read",
            "column 1 for output (0, 0)",
        ),
        (
            row("conv", [1, 2], 3, "int8", padding="same", zero_buffer=5),
            "xnnpack",
            "generic",
            "What padding holds",
            "reads 5",
        ),
        (row("avg_pool", [3, 3], 3, stride=[1, 2]), "litert", "onnxruntime", "Divisor", "by 3"),
        (
            row("max_pool", [1, 2], 2, dilation=[1, 3], padding=[0, 1, 0, 1]),
            "onnxruntime",
            "pytorch",
            "Maximum",
            "e+38",
        ),
        (row("l2_pool", [3, 4], 2), "litert", "onnxruntime", "Arithmetic", "mean of squares"),
        (
            row("max_pool", [1, 2, 3], 2, ceil_mode=True),
            "litert",
            "pytorch",
            "The call",
            "no ceil mode",
        ),
    ],
)
def test_the_rule_that_differs_is_named(case, first, second, rule, says):
    (difference,) = contrasted(case, first, second).differences
    assert difference.rule == rule
    assert says in difference.first


def test_a_rule_that_the_input_hides_is_still_named():
    found = contrasted(
        row("avg_pool", [1] * 6, 1, stride=3, padding="same"), "onnxruntime", "litert"
    )
    assert (found.agreement, found.hidden) == (Agreement.EQUAL, True)
    assert [difference.rule for difference in found.differences] == ["Padding"]


@pytest.mark.parametrize(("rank", "least"), [(1, 10), (2, 100), (3, 10)])
def test_any_two_groups_are_parted_by_some_rule(rank, least):
    pairs = 0
    dtypes = ("float32", "float16", "uint8", "int8")
    for case in random_cases(1, 400 if rank == 1 else 200, dtypes=dtypes, rank=rank):
        leaders = [group.members[0] for group in compare(case).groups]
        for first in leaders:
            for second in leaders:
                if first is not second:
                    pairs += 1
                    found = contrast(case, first, second).differences
                    assert found, (first.runtime, second.runtime, case.to_json())
    assert pairs > least


@pytest.mark.parametrize("rank", RANKS)
def test_a_miniature_is_padded_and_refused_as_its_layer_is(rank):
    for case in random_cases(2, 60, rank=rank):
        shape = [
            (50 if rank < 3 else 17) + size if axis in "DHW" else size
            for axis, size in zip(case.layout, case.input.shape, strict=True)
        ]
        case = case.replace(input=case.input.replace(shape=shape, values=None))
        small = compare(miniature(case)).outcomes
        for name, whole in compare(case).outcomes.items():
            assert (whole.plan and whole.plan.pads) == (small[name].plan and small[name].plan.pads)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_healthy_layer_has_no_disagreement(dtype):
    case = {"op": "conv", "stride": 2, "padding": "same_upper", "output": {"scale": 300}}
    case["input"] = {"shape": [1, 224, 224, 64], "dtype": dtype}
    case["weights"] = {"shape": [128, 3, 3, 64], "dtype": dtype}
    assert disagreements(Case.parse(case)) == []


def test_a_volume_with_wide_windows_has_a_miniature_within_the_limits():
    case = {"op": "max_pool", "input": {"shape": [1, 128, 128, 128, 1]}, "kernel": 32, "stride": 32}
    assert disagreements(Case.parse(case), ["pytorch"]) == []


def test_a_disagreement_names_its_rule():
    case = {"op": "avg_pool", "input": {"shape": [1, 224, 224, 64]}, "kernel": 1, "stride": 4}
    (found,) = disagreements(Case.parse(case | {"padding": "same_upper", "runtime": "litert"}))
    assert found.runtime == "onnxruntime"
    assert "top −1" in found.reason
