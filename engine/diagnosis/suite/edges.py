"""The calls of a suite, by name: each way to meet the border, and then what real layers have."""

from collections.abc import Iterator
from itertools import chain

from ...case.layouts import side_names
from ...case.operators import Operator
from ...case.schema import Json

_SAME = {"padding": "same_upper"}
_STRIDED = {"size": (6, 8), "stride": 2}
_OVERHANGING = {"size": (6, 4), "stride": 2, "padding": 1, "ceil_mode": True}
_CHANNELS = 19  # leaves a tail at 4, 8 and 16 lanes

# Unless an edge says otherwise, it has one image of one channel. Edges are written in 2-D, and
# `_at_rank` carries them to the other ranks.
_USUAL: Json = {"size": (5, 6), "kernel": (3, 3)}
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
_PER_AXIS = ("size", "kernel", "output_size", "stride", "dilation", "padding")
# Names that are true only in 2-D.
_RENAMED = {
    (1, "another pad for each axis"): "SAME written as equal pads",
    (1, "another dilation for each axis"): "dilation that keeps the size",
    (1, "four different pads"): "unequal pads",
    (3, "four different pads"): "unequal pads",
    (1, "a longer stride down"): "a stride of 3",
    (1, "a longer stride across"): "a kernel longer than the input",
    (1, "depthwise, with a longer stride down"): "depthwise, with a stride of 3",
}

# Besides a case's options, a layer may state:
#   filters       the output channels, if there are not as many as input channels
#   zero_points   of the input and the output, in int8; a pool keeps the input's
#   activation    its bounds as stored int8 values; a float case has none
#   gain          how many times too wide the outputs spread, so that they saturate
#   multipliers   one for each output channel; the data is then small enough for them
#   ends          the share of the input that lies at the low end of the range, the rest at the high
_THREE_IMAGES: Json = {"batch": 3, "size": (3, 6), "kernel": (2, 3), "channels": 3}
_LONGER_STRIDE_DOWN: Json = {"size": (8, 5), "kernel": (3, 2), "stride": (3, 1), **_SAME}
_LONGER_STRIDE_ACROSS: Json = {"size": (4, 9), "kernel": (5, 3), "stride": (1, 2), **_SAME}
_UNLIKE_OPTIONS: Json = {
    "size": (5, 7),
    "kernel": (3, 2),
    "stride": (2, 3),
    "dilation": (1, 2),
    "padding": (2, 1, 1, 2),
}
_RELU6: Json = {"size": (3, 4), **_SAME, "channels": 3, "activation": (-37, 9), "gain": 1.5}
_MANY_CHANNELS: Json = {"size": (3, 4), "stride": 2, **_SAME, "activation": (-71, 48)}
_SATURATING: Json = {"size": (3, 4), "kernel": 2, "channels": 3, "gain": 5, "zero_points": (9, -21)}
_STEEP: Json = {"size": (5, 6), "multipliers": (2.93, 1.37, 0.71, 0.37, 0.19)}
_WEIGHTED_LAYERS: dict[str, Json] = {
    "a longer stride down": {**_LONGER_STRIDE_DOWN, "channels": 2, "filters": 3},
    "a longer stride across": {**_LONGER_STRIDE_ACROSS, "channels": 3, "filters": 2},
    "unlike strides, dilations and pads": {**_UNLIKE_OPTIONS, "channels": 3, "filters": 4},
    "three images": {**_THREE_IMAGES, "filters": 5},
    "long sums": {"size": (3, 4), **_SAME, "channels": 29, "filters": 2, "zero_points": (-128, 5)},
    "a strided pointwise layer": {
        **_MANY_CHANNELS,
        "kernel": 1,
        "channels": 5,
        "filters": _CHANNELS,
    },
    "depthwise, with a tail of channels": {
        **_MANY_CHANNELS,
        "channels": _CHANNELS,
        "groups": _CHANNELS,
    },
    "groups": {"size": (3, 4), "kernel": (2, 3), **_SAME, "channels": 6, "filters": 4, "groups": 2},
    "depthwise, with a longer stride down": {**_LONGER_STRIDE_DOWN, "channels": 3, "groups": 3},
    "depthwise, with long sums": {
        **_LONGER_STRIDE_ACROSS,
        "channels": 2,
        "groups": 2,
        "zero_points": (-128, 5),
    },
    "depthwise, on three images": {**_THREE_IMAGES, "groups": 3},
    "a depth multiplier of 2": {"size": (3, 4), **_SAME, "channels": 3, "filters": 6, "groups": 3},
    "a depth multiplier of 3": {
        **_UNLIKE_OPTIONS,
        "batch": 2,
        "channels": 2,
        "filters": 6,
        "groups": 2,
    },
}
_REQUANTIZING_LAYERS: dict[str, Json] = {
    "an activation": {**_RELU6, "filters": 2, "zero_points": (23, -37)},
    "outputs that saturate": {**_SATURATING, "filters": 4},
    "multipliers above 1": {**_STEEP, "kernel": 1, "channels": 2, "filters": 5},
    "depthwise, with an activation": {**_RELU6, "groups": 3, "zero_points": (23, -37)},
    "depthwise, with outputs that saturate": {**_SATURATING, "groups": 3},
    "depthwise, with multipliers above 1": {**_STEEP, "kernel": (1, 2), "channels": 5, "groups": 5},
}
_POOL_LAYERS: dict[str, Json] = {
    "a longer stride down": {**_LONGER_STRIDE_DOWN, "channels": 2},
    "a longer stride across": {**_LONGER_STRIDE_ACROSS, "channels": 3, "zero_points": (-128, 0)},
    "unlike strides, dilations and pads": {**_UNLIKE_OPTIONS, "channels": 3},
    "three images": _THREE_IMAGES,
    "a tail of channels at stride 2": {**_MANY_CHANNELS, "channels": _CHANNELS},
}
_QUANTIZED_POOL_LAYERS: dict[str, Json] = {
    "an activation": {**_RELU6, "kernel": (1, 2), "zero_points": (-37, 0)},
    "both ends of the range": {"size": (8, 4), "kernel": (3, 1), **_SAME, "ends": 0.5},
}
# By rank: more than a tile along each axis, and more cells than a byte can count.
_LARGE = {1: [306], 2: [17, 18], 3: [6, 7, 8]}


def border_edges(operator: Operator, rank: int, adaptive: bool) -> Iterator[tuple[str, Json]]:
    """Small calls that between them expose every known fault."""
    if adaptive:
        edges = _ADAPTIVE
    elif operator.transposed:
        edges = _ANY_OPERATOR | _TRANSPOSED
    else:
        own = _CONVOLUTION if operator.weighted else _MAXIMUM if operator.selects else _AVERAGE
        edges = _ANY_OPERATOR | _SLIDING | own
    usual = {"size": _USUAL["size"]} if adaptive else _USUAL
    for name, edge in edges.items():
        yield _RENAMED.get((rank, name), name), _at_rank(usual | edge, rank)
    if rank == 3:
        yield "three unlike axes", _UNLIKE_ADAPTIVE_AXES if adaptive else _UNLIKE_AXES


def _at_rank(edge: Json, rank: int) -> Json:
    """A 1-D edge keeps only the height. A 3-D edge gains a depth with the height's options."""

    def carried(numbers: tuple[int, ...]) -> tuple[int, ...]:
        pairs = zip(numbers[::2], numbers[1::2], strict=True)  # padding has two pairs
        return tuple(chain(*({1: (y,), 2: (y, x), 3: (y, y, x)}[rank] for y, x in pairs)))

    edge = edge | {key: carried(edge[key]) for key in _PER_AXIS if isinstance(edge.get(key), tuple)}
    if rank == 3:  # two more planes tell depth from height, and end a stride of 2 in the same way
        edge["size"] = edge["size"][0] + 2, *edge["size"][1:]
    return edge


def layer_edges(
    operator: Operator, rank: int, adaptive: bool, quantized: bool
) -> Iterator[tuple[str, Json]]:
    """Calls with the channels, strides and quantization of real layers."""
    large = _LARGE[rank]
    if not adaptive:
        layers = _WEIGHTED_LAYERS if operator.weighted else _POOL_LAYERS
        if quantized:
            layers = layers | (
                _REQUANTIZING_LAYERS if operator.weighted else _QUANTIZED_POOL_LAYERS
            )
        for name, layer in layers.items():
            yield _RENAMED.get((rank, name), name), _at_rank(_USUAL | layer, rank)
        # In 3-D, more windows on each pixel would leave no data that is free of rounding ties.
        narrow = 0 if rank == 3 else 1
        for place, side in enumerate(side_names(rank)):
            pads = [4 if one == place else narrow for one in range(2 * rank)]
            kernel = [5 if axis == place % rank else narrow + 1 for axis in range(rank)]
            wide = {"size": [3] * rank, "kernel": kernel, "padding": pads}
            # A new zero point shows padding that a scratch buffer kept from the case before.
            yield f"a wide {side} pad", wide | {"zero_points": (35 * place - 90, 3)}
        yield "several tiles", {"size": large, "kernel": 3, **_SAME}
    if not operator.weighted:
        whole: Json = {"output_size": 1} if adaptive else {"kernel": large}
        yield "a long sum", {"size": large, **whole, "ends": 0.02, "zero_points": (-128, 0)}
