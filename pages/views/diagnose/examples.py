"""Worked examples. Each output is simulated, by running the call with its fault."""

from functools import cache

from engine.case import Case
from engine.case.schema import Array, Json
from engine.core.execute import execute, in_case_layout
from engine.diagnosis import faulty_plan
from pages.views.editor import Preset

_WEIGHTS = {"shape": [1, 3, 3, 1], "seed": 2}
_RESNET: Json = {
    "op": "conv",
    "runtime": "pytorch",
    "layout": "NCHW",
    "input": {"shape": [1, 1, 6, 6], "seed": 1},
    "weights": _WEIGHTS,
    "stride": 2,
    "padding": 1,
}
_AVERAGE: Json = {
    "op": "avg_pool",
    "runtime": "onnxruntime",
    "input": {"shape": [1, 4, 5, 1]},
    "kernel": 3,
    "padding": "same_upper",
}
_INT8: Json = {
    "op": "conv",
    "runtime": "litert",
    "input": {"shape": [1, 4, 5, 1], "dtype": "int8", "seed": 1, "scale": 0.5, "zero_point": -40},
    "weights": _WEIGHTS | {"dtype": "int8", "scale": 0.25},
    "output": {"scale": 1, "zero_point": 0},
    "padding": "same_upper",
}
_CEIL: Json = {
    "op": "max_pool",
    "runtime": "pytorch",
    "layout": "NCHW",
    "input": {"shape": [1, 1, 6, 6], "seed": 1},
    "kernel": 3,
    "stride": 2,
    "ceil_mode": True,
}


def _output(call: Json, *faults: str) -> Array:
    plan = faulty_plan(Case.parse(call), faults)
    return in_case_layout(plan, execute(plan))


def _with_fault(call: Json, fault: str) -> Json:
    return call | {"observed": _output(call, fault)}


@cache
def examples() -> tuple[Preset, ...]:
    ones = _RESNET | {"input": {"shape": [1, 1, 4, 5], "fill": "ones"}, "stride": 1}
    dirty_bottom = _output(_AVERAGE)
    dirty_bottom[:, -1] = _output(_AVERAGE, "pad_stray_constant")[:, -1]
    return (
        Preset(
            "Ported ResNet layer",
            "A PyTorch convolution, ported to Keras. Its stride-1 neighbours agree; this one "
            "does not.",
            _with_fault(_RESNET, "symmetric_as_same"),
        ),
        Preset(
            "Dim border",
            "An average pool that is right inside, and too low all round the edge.",
            _with_fault(_AVERAGE, "divisor_counts_padding"),
        ),
        Preset(
            "int8 border",
            "A quantized convolution on a microcontroller, whose border is off whatever the input.",
            _with_fault(_INT8, "pad_raw_zero"),
        ),
        Preset(
            "Only a shape",
            "No value is known, only that the output is 2×2 where 3×3 was due.",
            _CEIL | {"observed": {"shape": _output(_CEIL, "ceil_mode_flipped").shape}},
        ),
        Preset(
            "Input of ones",
            "An input of ones makes different faults look alike, so a better one is offered.",
            _with_fault(ones | {"pad_mode": "reflect"}, "pad_replicated"),
        ),
        Preset(
            "No known cause",
            "Only the bottom row is wrong, as no known fault has it. The errors still give clues.",
            _AVERAGE | {"observed": dirty_bottom},
        ),
    )
