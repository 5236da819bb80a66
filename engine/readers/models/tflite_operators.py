"""TFLite's operators and their options, in the graph's own terms."""

from collections.abc import Callable, Collection
from functools import cache
from math import inf
from typing import Any, NamedTuple

import flatbuffers
import tflite

from ...case.schema import Json
from .graph import activation

_CLAMPS = {
    tflite.ActivationFunctionType.RELU: (0, inf),
    tflite.ActivationFunctionType.RELU_N1_TO_1: (-1, 1),
    tflite.ActivationFunctionType.RELU6: (0, 6),
}
_OTHER_ACTIVATIONS = {
    tflite.ActivationFunctionType.TANH: "TANH",
    tflite.ActivationFunctionType.SIGN_BIT: "SIGN_BIT",
}
# The values that the rules know, for the options that may hold others.
_CHOICES: dict[str, Collection[int]] = {
    "Padding": (tflite.Padding.SAME, tflite.Padding.VALID),
    "FusedActivationFunction": (tflite.ActivationFunctionType.NONE, *_CLAMPS, *_OTHER_ACTIVATIONS),
    "Mode": (tflite.MirrorPadMode.REFLECT, tflite.MirrorPadMode.SYMMETRIC),
    "BatchDims": (0,),
}
_NEEDING_OPTIONS = ("Conv", "ConvTranspose", "AveragePool", "MaxPool", "LpPool", "Pad")


class _Spelling(NamedTuple):
    kind: str
    options: str = ""  # the table of the schema that holds them
    attributes: Callable[[Any], Json] = lambda options: {}
    order: tuple[int | None, ...] = ()  # where it keeps the inputs of that kind


def doubt_about(builtin: str, operator: tflite.Operator) -> str:
    """What is not understood about an operator, as words that follow its name, or "" if nothing."""
    if builtin == "CUSTOM" or not hasattr(tflite.BuiltinOperator, builtin):
        return "is an operator that Padscope does not know"
    spelling = _SPELLINGS.get(builtin)
    if not (spelling and spelling.options):
        return ""
    if not operator.BuiltinOptions():
        return f"lacks its {spelling.options}" if spelling.kind in _NEEDING_OPTIONS else ""
    if operator.BuiltinOptionsType() != getattr(tflite.BuiltinOptions, spelling.options):
        return f"has other options than {spelling.options}"
    options = _options(spelling, operator)
    # A table finds its fields by offsets of two bytes each, behind a header of four.
    first_unknown = 4 + 2 * _field_count(spelling.options)
    if any(map(options._tab.Offset, range(first_unknown, first_unknown + 16, 2))):
        return f"has an option in its {spelling.options} that Padscope does not know"
    for name, known in _CHOICES.items():
        if hasattr(options, name) and (value := getattr(options, name)()) not in known:
            return f"has {value} for its {name}, which Padscope does not know"
    if spelling.kind == "Resize" and options.AlignCorners() and options.HalfPixelCenters():
        return "has both align_corners and half_pixel_centers, which TensorFlow forbids"
    return ""


@cache
def _field_count(table: str) -> int:
    builder = flatbuffers.Builder(0)
    getattr(tflite, f"{table}Start")(builder)
    return len(builder.current_vtable)


def _options(spelling: _Spelling, operator: tflite.Operator) -> Any:
    """An operator without a table has the schema's defaults."""
    reader = getattr(tflite, spelling.options)
    if not (table := operator.BuiltinOptions()):
        builder = flatbuffers.Builder(0)
        builder.StartObject(0)
        builder.Finish(builder.EndObject())
        return reader.GetRootAs(builder.Output())
    options = reader()
    options.Init(table.Bytes, table.Pos)
    return options


def translate(
    op: str, inputs: tuple[str, ...], operator: tflite.Operator
) -> tuple[str, tuple[str, ...], Json]:
    """The operator's kind, its inputs in that kind's order, and its attributes."""
    spelling = _SPELLINGS.get(op, _Spelling(op))
    if spelling.order:
        inputs = tuple(dict(enumerate(inputs)).get(place, "") for place in spelling.order)  # type: ignore[arg-type]
    options = _options(spelling, operator) if spelling.options else None
    return spelling.kind, inputs, spelling.attributes(options)


def _fused(options: Any) -> Json:
    code = options.FusedActivationFunction()
    return activation(_OTHER_ACTIVATIONS.get(code, ""), _CLAMPS.get(code))


def _window(options: Any, axes: str = "HW") -> Json:
    return _fused(options) | {
        "channels_last": 1,
        "strides": [getattr(options, f"Stride{axis}")() for axis in axes],
        "auto_pad": "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "VALID",
    }


def _pool(options: Any) -> Json:
    return _window(options) | {"kernel_shape": [options.FilterHeight(), options.FilterWidth()]}


def _convolution(weight_order: str) -> Callable[[Any], Json]:
    axes = weight_order.strip("IO")
    return lambda options: (
        _window(options, axes)
        | {"dilations": [getattr(options, f"Dilation{axis}Factor")() for axis in axes]}
        | {"weight_order": weight_order}
    )


def _resize(mode: str) -> Callable[[Any], Json]:
    def attributes(options: Any) -> Json:
        centred = "tf_half_pixel_for_nn" if mode == "nearest" else "half_pixel"
        plain = centred if options.HalfPixelCenters() else "asymmetric"
        return {
            "mode": mode,
            "axes": [1, 2],
            "multiplies_by_step": 1,
            "coordinate_transformation_mode": "align_corners" if options.AlignCorners() else plain,
            "nearest_mode": "round_prefer_ceil" if options.AlignCorners() else "floor",
        }

    return attributes


def _mirror_pad(options: Any) -> Json:
    reflects = options.Mode() == tflite.MirrorPadMode.REFLECT
    return {"in_pairs": 1, "mode": "reflect" if reflects else "symmetric"}


def _masks(options: Any) -> Json:
    names = ("Begin", "End", "Ellipsis", "NewAxis", "ShrinkAxis")
    masks = {name: getattr(options, f"{name}Mask")() for name in names}
    return {"masks": masks, "offset": options.Offset()}


def _axis(options: Any) -> Json:
    return {"axis": options.Axis()}


def _reduction(options: Any) -> Json:
    return {"keepdims": options.KeepDims(), "noop_with_empty_axes": 1}


def _block(options: Any) -> Json:
    return {"blocksize": options.BlockSize(), "channels_last": 1}


def _listed(name: str, vector: Any) -> Json:
    return {} if isinstance(vector, int) else {name: vector[:16].tolist()}


def _clip(low: float, high: float) -> _Spelling:
    return _Spelling("Clip", attributes=lambda _: {"min": low, "max": high})


_RENAMED = {
    "Abs": "ABS",
    "Cast": "CAST",
    "Ceil": "CEIL",
    "Dequantize": "DEQUANTIZE",
    "Equal": "EQUAL",
    "Floor": "FLOOR",
    "FloorDiv": "FLOOR_DIV",
    "Greater": "GREATER",
    "Identity": "DENSIFY",
    "Less": "LESS",
    "Max": "MAXIMUM",
    "Min": "MINIMUM",
    "Mod": "FLOOR_MOD",
    "Neg": "NEG",
    "Pow": "POW",
    "Quantize": "QUANTIZE",
    "Relu": "RELU",
    "Round": "ROUND",
    "Shape": "SHAPE",
    "Sigmoid": "LOGISTIC",
    "SliceBySize": "SLICE",
    "Split": "SPLIT_V",
    "Sqrt": "SQRT",
    "Tile": "TILE",
    "Transpose": "TRANSPOSE",
    "Unsqueeze": "EXPAND_DIMS",
    "Expand": "BROADCAST_TO",
    "Where": "SELECT SELECT_V2",
    "Sum": "ADD_N",
    "Broadcast": "GREATER_EQUAL LESS_EQUAL LOGICAL_AND LOGICAL_OR NOT_EQUAL SQUARED_DIFFERENCE",
    "PRelu": "PRELU",
    "Softmax": "SOFTMAX",
    "LogSoftmax": "LOG_SOFTMAX",
    "Pointwise": """COS ELU EXP FAKE_QUANT GELU HARD_SWISH LEAKY_RELU LOG LOGICAL_NOT RSQRT SIGN SIN
        SQUARE TANH""",
}

_SPELLINGS = {
    **{op: _Spelling(kind) for kind, ops in _RENAMED.items() for op in ops.split()},
    **{
        op: _Spelling(f"Reduce{op.removeprefix('REDUCE_').title()}", "ReducerOptions", _reduction)
        for op in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD")
    },
    "CONV_2D": _Spelling("Conv", "Conv2DOptions", _convolution("OHWI")),
    "DEPTHWISE_CONV_2D": _Spelling("Conv", "DepthwiseConv2DOptions", _convolution("IHWO")),
    "TRANSPOSE_CONV": _Spelling(
        "ConvTranspose",
        "TransposeConvOptions",
        lambda options: _window(options) | {"weight_order": "OHWI"},
        order=(2, 1, 3, 0),
    ),
    "CONV_3D": _Spelling("Conv", "Conv3DOptions", _convolution("DHWIO")),
    "CONV_3D_TRANSPOSE": _Spelling(
        "ConvTranspose", "Conv3DOptions", _convolution("DHWOI"), order=(2, 1, 3, 0)
    ),
    "AVERAGE_POOL_2D": _Spelling("AveragePool", "Pool2DOptions", _pool),
    "MAX_POOL_2D": _Spelling("MaxPool", "Pool2DOptions", _pool),
    "L2_POOL_2D": _Spelling("LpPool", "Pool2DOptions", _pool),
    "PAD": _Spelling("Pad", attributes=lambda _: {"in_pairs": 1}),
    "PADV2": _Spelling("Pad", attributes=lambda _: {"in_pairs": 1}),
    "MIRROR_PAD": _Spelling("Pad", "MirrorPadOptions", _mirror_pad),
    **{
        kind.upper(): _Spelling(kind, f"{kind}Options", _fused)
        for kind in ("Add", "Sub", "Mul", "Div")
    },
    "ARG_MAX": _Spelling("ArgMax", attributes=lambda _: {"keepdims": 0}),
    "ARG_MIN": _Spelling("ArgMin", attributes=lambda _: {"keepdims": 0}),
    "L2_NORMALIZATION": _Spelling("LpNormalization"),
    "LOCAL_RESPONSE_NORMALIZATION": _Spelling("LRN", attributes=lambda _: {"channels_last": 1}),
    "RELU6": _clip(0, 6),
    "RELU_0_TO_1": _clip(0, 1),
    "RELU_N1_TO_1": _clip(-1, 1),
    "CONCATENATION": _Spelling("Concat", "ConcatenationOptions", _axis),
    "GATHER": _Spelling("Gather", "GatherOptions", _axis),
    "PACK": _Spelling("Pack", "PackOptions", _axis),
    "UNPACK": _Spelling("Unpack", "UnpackOptions", _axis),
    "SPLIT": _Spelling("Split", order=(1, None, 0)),
    "FILL": _Spelling("Expand", order=(1, 0)),
    "STRIDED_SLICE": _Spelling("StridedSlice", "StridedSliceOptions", _masks),
    "RESHAPE": _Spelling(
        "Reshape", "ReshapeOptions", lambda options: _listed("shape", options.NewShapeAsNumpy())
    ),
    "SQUEEZE": _Spelling(
        "Squeeze", "SqueezeOptions", lambda options: _listed("axes", options.SqueezeDimsAsNumpy())
    ),
    "FULLY_CONNECTED": _Spelling(
        "FullyConnected",
        "FullyConnectedOptions",
        lambda options: _fused(options) | {"keep": options.KeepNumDims()},
    ),
    "RESIZE_BILINEAR": _Spelling(
        "Resize", "ResizeBilinearOptions", _resize("linear"), order=(0, None, None, 1)
    ),
    "RESIZE_NEAREST_NEIGHBOR": _Spelling(
        "Resize", "ResizeNearestNeighborOptions", _resize("nearest"), order=(0, None, None, 1)
    ),
    "DEPTH_TO_SPACE": _Spelling("DepthToSpace", "DepthToSpaceOptions", _block),
    "SPACE_TO_DEPTH": _Spelling("SpaceToDepth", "SpaceToDepthOptions", _block),
}
