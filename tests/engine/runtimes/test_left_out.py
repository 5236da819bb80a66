"""Where the real library may do something else, the result says so and names the cells."""

import numpy as np
import pytest

import engine
from engine import runtimes
from engine.case import Case
from engine.core.execute import unsure
from tests.engine.runtimes.installed import on_onnxruntime


def unsure_cells(case, steps=0):
    cells = unsure(runtimes.plan(Case.parse(case)), steps=steps)
    return [] if cells is None else np.argwhere(cells[0]).tolist()


def row(*values, channels=1):
    return np.array(values, np.float32).reshape(1, 1, -1, 1).repeat(channels, axis=3)


@pytest.mark.parametrize(
    ("runtime", "op", "expected"),
    [
        ("onnxruntime", "max_pool", [[1, 1]]),
        ("xnnpack", "max_pool", [[1, 1]]),
        ("xnnpack", "avg_pool", [[1, 1]]),
        ("litert", "max_pool", [[1, 1]]),
        ("onnxruntime", "avg_pool", []),
        ("pytorch", "max_pool", []),
    ],
)
def test_only_the_cell_under_a_nan_is_unsure(runtime, op, expected):
    values = row(1, 2, 3, 4, 5, 6, channels=2)
    values[0, 0, 3, 1] = np.nan
    case = {"op": op, "runtime": runtime, "input": values, "kernel": [1, 2], "stride": [1, 2]}
    assert unsure_cells(case) == expected
    assert any("NaN pixel" in note for note in engine.run(case).notes) == bool(expected)


@pytest.mark.parametrize("runtime", ["pytorch", "onnxruntime", "litert", "generic"])
def test_an_infinite_weight_is_unsure_only_over_padding(runtime):
    weights = np.ones((2, 1, 3, 1), np.float32)
    weights[1, 0, 2] = np.inf
    case = {"op": "conv", "runtime": runtime, "input": row(1, 2, 3, 4), "weights": weights}
    expected = [] if runtime == "generic" else [[3, 1]]
    assert unsure_cells(case | {"padding": "same"}) == expected
    assert unsure_cells(case) == []


@pytest.mark.parametrize(("channels", "count"), [(3, 0), (8, 8), (48, 48)])
def test_the_blocked_kernels_divisor_is_unsure_where_a_window_overhangs(channels, count):
    case = {"op": "avg_pool", "runtime": "onnxruntime", "kernel": [1, 2], "stride": [1, 2]}
    case |= {"input": row(1, 2, 3, channels=channels), "ceil_mode": True, "count_padding": True}
    assert unsure_cells(case) == [[1, channel] for channel in range(count)]


@pytest.mark.parametrize("padding", ["same_upper", "same_lower"])
def test_the_blocked_max_pool_takes_negative_same(padding):
    case = {"op": "max_pool", "runtime": "onnxruntime", "kernel": 2, "stride": 4}
    case |= {"padding": padding, "input": {"shape": [1, 8, 12, 32], "seed": 3}}
    result = engine.run(case)
    assert "optimization level" in " ".join(result.notes)
    assert engine.run(case | {"input": {"shape": [1, 8, 12, 3]}}).refused
    np.testing.assert_array_equal(result.output, on_onnxruntime(Case.parse(case)))


def test_arm_may_round_a_uint8_tie_the_other_way_but_no_further():
    case = {"op": "conv", "runtime": "xnnpack", "output": {"scale": 4}}
    case["input"] = np.array([4, 5, 6, 7], np.uint8).reshape(1, 1, 4, 1)
    case["weights"] = np.ones((1, 1, 1, 1), np.uint8)
    assert unsure_cells(case) == [[2, 0]]
    assert unsure_cells(case, steps=1) == []


@pytest.mark.parametrize(
    ("case", "said"),
    [
        (
            {"op": "max_pool", "runtime": "pytorch", "kernel": 1}
            | {"input": {"shape": [1, 2, 2, 1], "dtype": "uint8"}},
            "does not mirror",
        ),
        (
            {"op": "conv", "runtime": "litert", "input": {"shape": [1, 2, 2, 1], "dtype": "uint8"}}
            | {"weights": {"shape": [1, 1, 1, 1], "dtype": "int8"}},
            "does not mirror",
        ),
        (
            {"op": "conv_transpose", "runtime": "pytorch", "padding": 1}
            | {"input": {"shape": [1, 1, 1, 1]}, "weights": {"shape": [1, 2, 2, 1]}},
            "empty or refused",
        ),
        (
            {"op": "max_pool", "runtime": "litert_reference", "kernel": [5, 1]}
            | {"input": {"shape": [1, 2, 2, 1]}},
            "both axes empty",
        ),
        (
            {"op": "max_pool", "runtime": "acl_neon", "kernel": 1, "stride": 2}
            | {"input": {"shape": [1, 1, 4, 1]}},
            "assertions",
        ),
    ],
)
def test_the_result_says_what_is_left_out(case, said):
    result = engine.run(case)
    assert said in " ".join([result.refused or "", *result.notes])


@pytest.mark.parametrize("padding", [[1, 0, 0, 0], [3, 0, 0, 0], [0, 2, 0, 0]])
def test_xnnpacks_average_in_the_leading_padding_is_undefined(padding):
    case = {"op": "avg_pool", "runtime": "xnnpack", "kernel": 1, "stride": 5, "padding": padding}
    assert "1/0" in engine.run(case | {"input": {"shape": [1, 6, 6, 1]}}).undefined
