"""Edge cases for someone who wrote a kernel. Between them they expose every fault that applies."""

from collections.abc import Iterator
from itertools import chain
from math import prod, sqrt
from typing import NamedTuple

import numpy as np

from .. import runtimes
from ..case import Case, fills
from ..case.errors import CaseError, Refused, Undefined
from ..case.layouts import shape_in_layout
from ..case.operators import OPERATORS, Operator
from ..case.schema import Json
from ..case.tensor import DType, is_quantized
from ..core.execute import execute
from .fault import Fault
from .probes import Probe, most_revealing

_SAME = {"padding": "same_upper"}
_STRIDED = {"size": (6, 8), "stride": 2}
_OVERHANGING = {"size": (6, 4), "stride": 2, "padding": 1, "ceil_mode": True}
_CHANNELS = 19  # leaves a tail at 4, 8 and 16 lanes

# Unless an edge says otherwise: one 5×6 image of one channel, and a 3×3 kernel. Edges are
# written in 2-D, and `_at_rank` carries them to the other ranks.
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
_CONVOLUTION: dict[str, Json] = {
    "depthwise": {"size": (3, 4), "padding": 1, "channels": _CHANNELS, "groups": _CHANNELS},
    "an infinite weight over padding": {"padding": 1, "infinite": True},
}
_TRANSPOSED: dict[str, Json] = {
    "output padding": {"size": (3, 4), "stride": 2, "padding": 1, "output_padding": 1},
    "output padding without cropping": {"size": (3, 4), "stride": 2, "output_padding": 1},
    "output padding with SAME": {"size": (3, 4), "stride": 2, **_SAME, "output_padding": 1},
    "SAME written as numbers": {"size": (3, 4), "stride": 2, "padding": (0, 0, 1, 1)},
    "an infinite weight over padding": {"infinite": True},
}
_MAXIMUM: dict[str, Json] = {
    "SAME with dilation": {"dilation": (2, 1), "kernel": (2, 3), "padding": (1, 1, 1, 1)}
}
_AVERAGE: dict[str, Json] = {
    "counted padding": {"padding": 1, "count_padding": True},
    "counted padding with overhang": {**_OVERHANGING, "count_padding": True},
}
_ADAPTIVE: dict[str, Json] = {
    "one window": {"output_size": 1},
    "windows of equal size": {"size": (6, 8), "output_size": 2},
    "windows that overlap": {"size": (7, 5), "output_size": (3, 2)},
    "windows of unequal size": {"size": (8, 10), "output_size": (5, 4)},
    "more outputs than pixels": {"size": (3, 2), "output_size": (5, 3)},
    "two images, and a tail of channels": {
        "size": (3, 4),
        "output_size": 2,
        "batch": 2,
        "channels": _CHANNELS,
    },
}
# In the other 3-D edges the depth has the height's options, which would hide a mix-up of the two.
_UNLIKE_AXES: Json = {
    "size": (7, 5, 6),
    "kernel": (4, 2, 3),
    "stride": (3, 1, 2),
    "padding": (2, 0, 1, 2, 0, 1),
}
_UNLIKE_ADAPTIVE_AXES: Json = {"size": (7, 5, 6), "output_size": (2, 3, 4)}
# Names that are true only in 2-D.
_RENAMED = {
    (1, "another pad for each axis"): "SAME written as equal pads",
    (1, "another dilation for each axis"): "dilation that keeps the size",
    (1, "four different pads"): "unequal pads",
    (3, "four different pads"): "unequal pads",
}


class Edge(NamedTuple):
    probe: Probe
    exposes: list[Fault]


def suite(
    op: str, runtime: str, dtype: DType, layout: str, rank: int = 2, adaptive: bool = False
) -> list[Edge]:
    """The edge cases that this runtime accepts and defines."""
    operator, edges, refusal = OPERATORS[op], [], None
    if adaptive and not operator.adaptive:
        raise CaseError(f"There is no adaptive {op}.")
    call = {"op": op, "runtime": runtime, "layout": layout}
    for name, edge in _edges(operator, rank, adaptive):
        if edge.get("infinite") and is_quantized(dtype):
            continue
        case = _case(call | {"name": name}, edge, dtype)
        try:
            if not execute(runtimes.plan(case)).reason:
                edges.append(Edge(*most_revealing(case)))
        except (Refused, Undefined) as error:
            refusal = refusal or error
    if not edges:
        raise CaseError(str(refusal))
    return edges


def _edges(operator: Operator, rank: int, adaptive: bool) -> Iterator[tuple[str, Json]]:
    if adaptive:
        edges = _ADAPTIVE
    elif operator.transposed:
        edges = _ANY_OPERATOR | _TRANSPOSED
    else:
        own = _CONVOLUTION if operator.weighted else _MAXIMUM if operator.selects else _AVERAGE
        edges = _ANY_OPERATOR | _SLIDING | own
    usual: Json = {"size": (5, 6)} if adaptive else {"size": (5, 6), "kernel": (3, 3)}
    for name, edge in edges.items():
        yield _RENAMED.get((rank, name), name), _at_rank(usual | edge, rank)
    if rank == 3:
        yield "three unlike axes", _UNLIKE_ADAPTIVE_AXES if adaptive else _UNLIKE_AXES


def _at_rank(edge: Json, rank: int) -> Json:
    """A 1-D edge keeps only the height. A 3-D edge gains a depth with the height's options."""

    def carried(numbers: tuple[int, ...]) -> tuple[int, ...]:
        pairs = zip(numbers[::2], numbers[1::2], strict=True)  # padding has two pairs
        return tuple(chain(*({1: (y,), 2: (y, x), 3: (y, y, x)}[rank] for y, x in pairs)))

    edge = {key: carried(one) if isinstance(one, tuple) else one for key, one in edge.items()}
    if rank == 3:  # two more planes tell depth from height, and end a stride of 2 in the same way
        edge["size"] = edge["size"][0] + 2, *edge["size"][1:]
    return edge


def _case(call: Json, edge: Json, dtype: DType) -> Case:
    options = {key: value for key, value in edge.items() if key != "infinite"}
    batch, size, channels = options.pop("batch", 1), options.pop("size"), options.pop("channels", 1)
    shape = shape_in_layout((batch, *size, channels), call["layout"])
    tensor: Json = {"shape": shape, "dtype": dtype}
    if is_quantized(dtype):
        tensor |= {"scale": 0.5, "zero_point": 117 if dtype == "uint8" else -11}
    if OPERATORS[call["op"]].weighted:
        options |= _operands(edge, dtype, channels)
    return Case.parse(call | {"input": tensor} | options)


def _operands(edge: Json, dtype: DType, channels: int) -> Json:
    kernel = np.broadcast_to(edge["kernel"], len(edge["size"])).tolist()
    shape = (channels, *kernel, channels // edge.get("groups", 1))
    zero_point = 131 if dtype == "uint8" else 0
    values = (np.fmod(fills.shuffled(shape, "float32", seed=2), 10) + zero_point).astype(dtype)
    if edge.get("infinite"):
        values.flat[0] = np.inf
    weights: Json = {"values": values}
    bias = fills.shuffled((channels,), "int32" if is_quantized(dtype) else dtype, seed=3)
    if not is_quantized(dtype):
        return {"weights": weights, "bias": bias}
    # This scale is large enough that few outputs saturate.
    output = {"scale": round(sqrt(prod(shape[1:])), 1) * 0.5}
    weights |= {"scale": 0.25, "zero_point": zero_point}
    return {"weights": weights, "bias": bias, "output": output}
