"""Edge cases for someone who wrote a kernel. Between them they expose every fault that applies."""

from collections.abc import Iterator
from math import prod, sqrt
from typing import NamedTuple

import numpy as np

from .. import runtimes
from ..api import run
from ..case import Case, fills
from ..case.case import CONVOLUTIONS, Layout, Operator
from ..case.errors import CaseError, Refused, Undefined
from ..case.schema import Json
from ..case.tensor import DType, is_quantized
from ..core.execute import execute
from .fault import Fault
from .probes import Probe, most_revealing

_SAME = {"padding": "same_upper"}
_STRIDED = {"size": (6, 8), "stride": 2}
_OVERHANGING = {"size": (6, 4), "stride": 2, "padding": 1, "ceil_mode": True}
_CHANNELS = 19  # leaves a tail at 4, 8 and 16 lanes

# Unless an edge says otherwise: one 5×6 image of one channel, and a 3×3 kernel.
_ANY_OPERATOR: dict[str, Json] = {
    "no padding": {},
    "padding of 1": {"padding": 1},
    "equal padding at stride 2": {**_STRIDED, "padding": 1},
    "another pad for each axis": {"kernel": (3, 5), "padding": (1, 2, 1, 2)},
    "four different pads": {"kernel": (4, 5), "padding": (1, 2, 0, 3)},
    "SAME at stride 2": {**_STRIDED, **_SAME},
    "SAME with the odd pixel first": {**_STRIDED, "padding": "same_lower"},
    "SAME with an even kernel": {"kernel": (2, 4), **_SAME},
    "another dilation for each axis": {"dilation": (2, 1), "padding": (2, 1, 2, 1)},
    "dilation": {"dilation": 2, "padding": 1},
    "two images, and a tail of channels": {
        "size": (2, 3),
        "kernel": (1, 2),
        "batch": 2,
        "channels": _CHANNELS,
    },
}
_SLIDING: dict[str, Json] = {
    "reflected padding": {"padding": 2, "pad_mode": "reflect"},
    "pixels that no window reads": _STRIDED,
    "windows that do not overlap": {"size": (8, 8), "kernel": 2, "stride": 2},
    "ceil mode with overhang": _OVERHANGING,
    "ceil mode with a window past the input": {**_OVERHANGING, "size": (5, 6), "kernel": 2},
    "a window with no pixel": {
        "size": (2, 5),
        "kernel": 2,
        "dilation": (3, 1),
        "padding": (1, 0, 1, 0),
    },
}
_OWN: dict[Operator, dict[str, Json]] = {
    "conv": {
        "depthwise": {"size": (3, 4), "padding": 1, "channels": _CHANNELS, "groups": _CHANNELS},
        "an infinite weight over padding": {"padding": 1, "infinite": True},
    },
    "conv_transpose": {
        "output padding": {"size": (3, 4), "stride": 2, "padding": 1, "output_padding": 1},
        "output padding without cropping": {"size": (3, 4), "stride": 2, "output_padding": 1},
        "output padding with SAME": {"size": (3, 4), "stride": 2, **_SAME, "output_padding": 1},
        "SAME written as numbers": {"size": (3, 4), "stride": 2, "padding": (0, 0, 1, 1)},
        "an infinite weight over padding": {"infinite": True},
    },
    "max_pool": {
        "SAME with dilation": {"dilation": (2, 1), "kernel": (2, 3), "padding": (1, 1, 1, 1)}
    },
    "avg_pool": {
        "counted padding": {"padding": 1, "count_padding": True},
        "counted padding with overhang": {**_OVERHANGING, "count_padding": True},
    },
}
_OWN["l2_pool"] = _OWN["avg_pool"]


class Edge(NamedTuple):
    probe: Probe
    exposes: list[Fault]

    def to_json(self) -> Json:
        """A case with the right output under `expect`, and `observed` left to be filled in."""
        case = self.probe.case
        return {**case.to_json(), "expect": run(case).to_json(), "observed": None}


def suite(op: Operator, runtime: str, dtype: DType, layout: Layout) -> list[Edge]:
    """The edge cases that this runtime accepts and defines."""
    edges, refusal = [], None
    for case in _calls(op, runtime, dtype, layout):
        try:
            if not execute(runtimes.plan(case)).reason:
                edges.append(Edge(*most_revealing(case)))
        except (Refused, Undefined) as error:
            refusal = refusal or error
    if not edges:
        raise CaseError(str(refusal))
    return edges


def _calls(op: Operator, runtime: str, dtype: DType, layout: Layout) -> Iterator[Case]:
    sliding = {} if op == "conv_transpose" else _SLIDING
    for name, edge in (_ANY_OPERATOR | sliding | _OWN[op]).items():
        options = {"kernel": 3, **edge}
        batch, channels = options.pop("batch", 1), options.pop("channels", 1)
        sizes = dict(zip("NHWC", (batch, *options.pop("size", (5, 6)), channels), strict=True))
        tensor: Json = {"shape": [sizes[axis] for axis in layout], "dtype": dtype}
        if is_quantized(dtype):
            tensor |= {"scale": 0.5, "zero_point": 117 if dtype == "uint8" else -11}
        if options.pop("infinite", False) and is_quantized(dtype):
            continue
        if op in CONVOLUTIONS:
            options |= _operands(edge, dtype, channels)
        call = {"name": name, "op": op, "runtime": runtime, "layout": layout, "input": tensor}
        yield Case.parse(call | options)


def _operands(edge: Json, dtype: DType, channels: int) -> Json:
    kernel = np.broadcast_to(edge.get("kernel", 3), 2).tolist()
    shape = (channels, *kernel, channels // edge.get("groups", 1))
    zero_point = 131 if dtype == "uint8" else 0
    values = (np.fmod(fills.shuffled(shape, "float32", seed=2), 10) + zero_point).astype(dtype)
    if edge.get("infinite"):
        values.flat[0] = np.inf
    weights: Json = {"values": values}
    bias = fills.shuffled((channels,), "int32" if is_quantized(dtype) else dtype, seed=3)
    if not is_quantized(dtype):
        return {"weights": weights, "bias": bias}
    # Wide enough that few outputs saturate.
    output = {"scale": round(sqrt(prod(shape[1:])), 1) * 0.5}
    weights |= {"scale": 0.25, "zero_point": zero_point}
    return {"weights": weights, "bias": bias, "output": output}
