"""Fresh cases on the installed libraries, so that a change upstream is noticed.

What is skipped here is listed under "Left out" in docs/runtimes.md.
"""

from collections import Counter

import numpy as np
import pytest

from engine.case import Case
from engine.case.layouts import RANKS, in_layout
from engine.comparison import Agreement, outcome_of
from engine.core.execute import unsure
from engine.runtimes import RUNTIMES
from engine.runtimes.common import USUAL_OPERATORS
from tests.engine.random_cases import random_adaptive_cases, random_cases
from tests.engine.running import agreement_with_engine
from tests.engine.runtimes.installed import on_litert, on_onnxruntime, on_pytorch

QUANTIZED = ("uint8", "int8")
UNFUSED = {"activation": None}
TFLITE = {"ceil_mode": False, "count_padding": False}
LIBRARIES = {
    "onnxruntime": ("onnxruntime", on_onnxruntime, ("float32", "float16", *QUANTIZED), UNFUSED),
    "pytorch": ("torch", on_pytorch, ("float32", "float16"), UNFUSED),
    "litert": ("ai_edge_litert", on_litert, ("float32", *QUANTIZED), TFLITE),
    "litert_reference": ("ai_edge_litert", on_litert, ("float32", *QUANTIZED), TFLITE),
}


def left_out(plan):
    """The cells in which the plan says that the library may give anything."""
    cells = unsure(plan, steps=max((caveat.steps for caveat in plan.caveats), default=0))
    return (
        cells if cells is None else in_layout(cells.reshape(plan.channels_last_shape), plan.layout)
    )


def allowed(case):
    if case.transposed and case.runtime == "pytorch" and case.input.dtype == "float16":
        return Agreement.ROUNDING
    wide_stride = any(np.greater(case.stride, case.kernel_size))
    if case.transposed and case.runtime == "litert" and case.input.quantized and wide_stride:
        return Agreement.ROUNDING
    return Agreement.EQUAL


def verdict(case, run):
    ours = outcome_of(case, case.runtime)
    if ours.undefined or not ours.mirrored:
        return "skipped"
    try:
        output = run(case)
    except Exception as error:  # each library raises types of its own
        assert ours.refused, f"only the library refuses {case.to_json()}: {error}"
        return "refused"
    if output is None:
        return "skipped"
    assert not ours.refused, f"only we refuse {case.to_json()}: {ours.refused}"
    assert agreement_with_engine(case, output, left_out(ours.plan)) <= allowed(case), case.to_json()
    return "agreed"


@pytest.mark.parametrize("op", USUAL_OPERATORS)
@pytest.mark.parametrize(
    ("runtime", "rank"), [(name, rank) for name in LIBRARIES for rank in RUNTIMES[name].ranks]
)
def test_agrees_with_the_installed_library(runtime, rank, op):
    module, run, dtypes, fixed = LIBRARIES[runtime]
    pytest.importorskip(module)
    if (runtime, op, rank) == ("pytorch", "l2_pool", 3):
        fixed = fixed | {"padding": 0}  # it has none, and few 3-D cases are drawn without any
    cases = random_cases(11, 150, [op], dtypes, rank, runtime=runtime, pad_value=None, **fixed)
    assert Counter(verdict(case, run) for case in cases)["agreed"] >= 10


@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("runtime", ["pytorch", "generic", "onnxruntime"])
def test_adaptive_pools_agree_with_pytorch(runtime, rank):
    dtypes = ("float32", "float16") if runtime == "pytorch" else ("float32",)
    agreed = 0
    for case in random_adaptive_cases(rank, 60, dtypes, rank, runtime=runtime, activation=None):
        if runtime == "onnxruntime" and np.mod(case.input_size, case.output_size).any():
            assert "no adaptive pooling" in outcome_of(case, runtime).refused
        else:
            agreed += verdict(case, on_pytorch) == "agreed"
    assert agreed >= 8


@pytest.mark.parametrize(
    ("op", "shape", "options"),
    [
        ("conv", [1, 70_000, 4], {"weights": {"shape": [4, 17, 1], "seed": 1}, "groups": 4}),
        ("conv", [2, 9000, 8], {"weights": {"shape": [6, 5, 8], "seed": 1}, "dilation": 4}),
        ("conv", [1, 36, 40, 44, 3], {"weights": {"shape": [4, 3, 3, 3, 3], "seed": 1}}),
        ("conv", [1, 3, 210, 200, 2], {"weights": {"shape": [2, 3, 3, 3, 1]}, "groups": 2}),
        ("avg_pool", [1, 36, 40, 44, 3], {"kernel": 3, "stride": [1, 2, 1]}),
        ("max_pool", [1, 300_000, 2], {"kernel": 5}),
    ],
)
def test_a_layer_of_several_passes(op, shape, options):
    case = {"op": op, "runtime": "pytorch", "input": {"shape": shape, "seed": 2}, "padding": 1}
    assert verdict(Case.parse(case | options), on_pytorch) == "agreed"


@pytest.mark.parametrize("op", USUAL_OPERATORS)
def test_litert_reference_clamps_infinity(op):
    pytest.importorskip("ai_edge_litert")
    case = {"op": op, "runtime": "litert_reference", "kernel": [1, 2], "padding": "valid"}
    case["input"] = {"shape": [1, 1, 4, 1], "values": ["inf", 1, 2, "-inf"]}
    case["weights"] = {"shape": [1, 1, 2, 1]} if op.startswith("conv") else None
    assert verdict(Case.parse(case), on_litert) == "agreed"


@pytest.mark.parametrize(
    ("runtime", "dtype", "weights"),
    [
        ("onnxruntime", "int8", {"dtype": "uint8"}),
        ("onnxruntime", "int8", {"dtype": "int32"}),
        ("litert", "uint8", {"dtype": "uint8", "scale": [0.1, 0.2]}),
        ("litert_reference", "uint8", {"dtype": "uint8", "scale": [0.1, 0.2]}),
        ("litert_reference", "int8", {"dtype": "int8", "zero_point": 3}),
    ],
)
def test_refuses_the_weights_that_the_library_refuses(runtime, dtype, weights):
    module, run, _, _ = LIBRARIES[runtime]
    pytest.importorskip(module)
    case = {"op": "conv", "runtime": runtime, "padding": "valid"}
    case["input"] = {"shape": [1, 4, 4, 2], "dtype": dtype}
    case["weights"] = {"shape": [2, 3, 3, 2], **weights}
    assert verdict(Case.parse(case), run) == "refused"
