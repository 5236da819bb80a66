"""TFLite's operators and their options, in the graph's own terms."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import tflite

from ...case.schema import Json

_CLAMPS = {
    tflite.ActivationFunctionType.RELU: (0, inf),
    tflite.ActivationFunctionType.RELU_N1_TO_1: (-1, 1),
    tflite.ActivationFunctionType.RELU6: (0, 6),
}


class _Spelling(NamedTuple):
    kind: str
    options: str = ""  # the table of the schema that holds them
    attributes: Callable[[Any], Json] = lambda options: {}
    order: tuple[int | None, ...] = ()  # where it keeps the inputs of that kind


def translate(
    op: str, inputs: tuple[str, ...], operator: tflite.Operator
) -> tuple[str, tuple[str, ...], Json]:
    """The operator's kind, its inputs in that kind's order, and its attributes."""
    spelling = _SPELLINGS.get(op, _Spelling(op))
    if spelling.order:
        inputs = tuple(dict(enumerate(inputs)).get(place, "") for place in spelling.order)  # type: ignore[arg-type]
    if not spelling.options:
        return spelling.kind, inputs, spelling.attributes(None)
    if not (table := operator.BuiltinOptions()):
        return spelling.kind, inputs, {}
    options = getattr(tflite, spelling.options)()
    options.Init(table.Bytes, table.Pos)
    return spelling.kind, inputs, spelling.attributes(options)


def _fused(options: Any) -> Json:
    return {"activation": _CLAMPS.get(options.FusedActivationFunction())}


def _window(options: Any) -> Json:
    return _fused(options) | {
        "channels_last": 1,
        "strides": [options.StrideH(), options.StrideW()],
        "auto_pad": "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "VALID",
    }


def _pool(options: Any) -> Json:
    return _window(options) | {"kernel_shape": [options.FilterHeight(), options.FilterWidth()]}


def _convolution(weight_order: str) -> Callable[[Any], Json]:
    return lambda options: (
        _window(options)
        | {"dilations": [options.DilationHFactor(), options.DilationWFactor()]}
        | {"weight_order": weight_order}
    )


def _resize(mode: str) -> Callable[[Any], Json]:
    def attributes(options: Any) -> Json:
        centred = "tf_half_pixel_for_nn" if mode == "nearest" else "half_pixel"
        plain = centred if options.HalfPixelCenters() else "asymmetric"
        return {
            "mode": mode,
            "axes": [1, 2],
            "coordinate_transformation_mode": "align_corners" if options.AlignCorners() else plain,
            "nearest_mode": "round_prefer_ceil" if options.AlignCorners() else "floor",
        }

    return attributes


def _mirror_pad(options: Any) -> Json:
    reflects = options.Mode() == tflite.MirrorPadMode.REFLECT
    return {"in_pairs": 1, "mode": "reflect" if reflects else "symmetric"}


def _masks(options: Any) -> Json:
    names = ("Begin", "End", "Ellipsis", "NewAxis", "ShrinkAxis")
    return {name: getattr(options, f"{name}Mask")() for name in names}


def _axis(options: Any) -> Json:
    return {"axis": options.Axis()}


def _keepdims(options: Any) -> Json:
    return {"keepdims": options.KeepDims()}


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
    "Div": "DIV",
    "Equal": "EQUAL",
    "Floor": "FLOOR",
    "FloorDiv": "FLOOR_DIV",
    "Greater": "GREATER",
    "Identity": "DENSIFY",
    "Less": "LESS",
    "Max": "MAXIMUM",
    "Min": "MINIMUM",
    "Mod": "FLOOR_MOD",
    "Mul": "MUL",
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
    "Sub": "SUB",
    "Tile": "TILE",
    "Transpose": "TRANSPOSE",
    "Unsqueeze": "EXPAND_DIMS",
    "Expand": "BROADCAST_TO",
    "Where": "SELECT SELECT_V2",
    "Sum": "ADD_N",
    "Broadcast": "GREATER_EQUAL LESS_EQUAL LOGICAL_AND LOGICAL_OR NOT_EQUAL SQUARED_DIFFERENCE",
    "Pointwise": """COS ELU EXP FAKE_QUANT GELU HARD_SWISH L2_NORMALIZATION LEAKY_RELU
        LOCAL_RESPONSE_NORMALIZATION LOG LOG_SOFTMAX LOGICAL_NOT PRELU RSQRT SIGN SIN SOFTMAX
        SQUARE TANH""",
}

_SPELLINGS = {
    **{op: _Spelling(kind) for kind, ops in _RENAMED.items() for op in ops.split()},
    **{
        op: _Spelling(f"Reduce{op.removeprefix('REDUCE_').title()}", "ReducerOptions", _keepdims)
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
    "AVERAGE_POOL_2D": _Spelling("AveragePool", "Pool2DOptions", _pool),
    "MAX_POOL_2D": _Spelling("MaxPool", "Pool2DOptions", _pool),
    "L2_POOL_2D": _Spelling("LpPool", "Pool2DOptions", _pool),
    "PAD": _Spelling("Pad", attributes=lambda _: {"in_pairs": 1}),
    "PADV2": _Spelling("Pad", attributes=lambda _: {"in_pairs": 1}),
    "MIRROR_PAD": _Spelling("Pad", "MirrorPadOptions", _mirror_pad),
    "ADD": _Spelling("Add", "AddOptions", _fused),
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
        "FullyConnected", "FullyConnectedOptions", lambda options: {"keep": options.KeepNumDims()}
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
