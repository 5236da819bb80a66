"""Fresh cases on the installed libraries, so that a change upstream is noticed.

What is skipped here is listed under "Left out" in docs/runtimes.md.
"""

from collections import Counter

import numpy as np
import pytest

from engine.case import Case
from engine.case.case import OPERATORS
from engine.comparison import Agreement, outcome_of
from engine.core.axis import axes_of
from tests.engine.random_cases import random_cases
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


def left_out(case):
    axes = axes_of(case)
    wide_stride = any(axis.stride > axis.kernel for axis in axes)
    if case.runtime == "onnxruntime":
        is_same = case.padding in ("same_upper", "same_lower")
        return case.weights is None and is_same and case.dilation != (1, 1) and wide_stride
    if case.runtime == "pytorch":
        return case.transposed and min(axis.output_size for axis in axes) == 0
    return case.weights is None and min(axis.room + 2 * axis.stride for axis in axes) <= 0


def allowed(case):
    if case.transposed and case.runtime == "pytorch" and case.input.dtype == "float16":
        return Agreement.ROUNDING
    wide_stride = any(np.greater(case.stride, case.kernel_size))
    if case.transposed and case.runtime == "litert" and case.input.quantized and wide_stride:
        return Agreement.ROUNDING
    return Agreement.EQUAL


def verdict(case, run):
    ours, told = outcome_of(case, case.runtime), case.to_json()
    if ours.undefined or left_out(case):
        return "skipped"
    try:
        output = run(case)
    except Exception as error:  # each library raises types of its own
        assert ours.refused, f"only the library refuses {told}: {error}"
        return "refused"
    if output is None:
        return "skipped"
    assert not ours.refused, f"only we refuse {told}: {ours.refused}"
    assert agreement_with_engine(case, output) <= allowed(case), told
    return "agreed"


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("runtime", LIBRARIES)
def test_agrees_with_the_installed_library(runtime, op):
    module, run, dtypes, fixed = LIBRARIES[runtime]
    pytest.importorskip(module)
    cases = random_cases(11, 150, [op], dtypes, runtime=runtime, pad_value=None, **fixed)
    assert Counter(verdict(case, run) for case in cases)["agreed"] >= 10


@pytest.mark.parametrize("op", OPERATORS)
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
