"""Operators that leave every pixel in its place: activations, conversions, dense layers."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, prod

import numpy as np

from ...case.schema import Array
from ...readers.models.graph import Quantized
from ..values import ABSENT, Call, NodeRule, NotUnderstood, SeparatePad, Value
from .reductions import mixed, reduced

_FOLDS: dict[str, Callable[[Array], Array]] = {
    "Abs": np.abs,
    "Ceil": np.ceil,
    "Floor": np.floor,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    "Sqrt": np.sqrt,
}
_POINTWISE = """
    Pointwise Acos Acosh Asin Asinh Atan Atanh BitwiseNot Celu Cos Cosh Elu Erf Exp Expm1 Gelu
    HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Log1p Mish Selu Shrink Sigmoid Sign Sin Sinh
    Softplus Softsign Swish Tan Tanh ThresholdedRelu
"""
_NEVER_NEGATIVE = ("Abs", "Exp", "HardSigmoid", "Sigmoid", "Softplus", "Sqrt")


def pointwise(call: Call) -> Value:
    value = call.result(call[0].sizes, fold=_FOLDS.get(call.node.kind))
    return replace(value, non_negative=call.node.kind in _NEVER_NEGATIVE)


def along_channels(call: Call, value: Value, axis: int) -> Value:
    """For an operator that is pointwise except along one axis, which should hold the channels."""
    if call[0].dim(axis) in call[0].dims:
        return replace(value, plane=None, dims=(), gap=call.gap(call[0]))
    # Behind a reshape, that axis may hold pixels.
    return replace(value, unreshaped=None)


def _with_bias(call: Call) -> Value:
    return pointwise(call) if call[1] is ABSENT else along_channels(call, pointwise(call), -1)


def _dropout(call: Call) -> Value:
    if call[2] is not ABSENT and not (call[2].constant and not call.numbers("training", 2)[0]):
        raise NotUnderstood(f"{call.node} may drop values at random")
    return call[0]


def clamp_of(call: Call) -> tuple[float, float]:
    if call.node.kind == "Relu":
        return 0, inf
    (low,), (high,) = call.numbers("min", 1, [-inf]), call.numbers("max", 2, [inf])
    return float(low), float(high)


def _clamp(call: Call) -> Value:
    if not all(bound is ABSENT or bound.constant for bound in call.operands[1:]):
        return pointwise(call)
    low, high = clamp_of(call)
    value = call.result(call[0].sizes, fold=lambda x: np.clip(x, low, high).astype(x.dtype))
    return replace(value, non_negative=low >= 0)


def _converted(call: Call, dtype: str, convert: Callable[[Array], Array] | None) -> Value:
    """The same real values in another type. A separate pad's value is converted with them."""
    source = call[0]
    value = replace(call.result(source.sizes, fold=convert), dtype=dtype, quantization=None)

    def converted(ring: SeparatePad) -> SeparatePad:
        if ring.value is None or not convert:
            return ring._replace(value=None)
        return ring._replace(value=float(convert(np.full((1,) * source.rank, ring.value)).flat[0]))

    return replace(value, pad=source.pad.changed(converted) if source.pad else None)


def _cast(call: Call) -> Value:
    dtype = call[1].dtype or call.attribute("to") or call.output.dtype
    return _converted(call, dtype, lambda array: array.astype(dtype))


def quantization_at(call: Call, index: int, axis: int = 0) -> Quantized | None:
    """The scale at that operand and the zero point after it, if the file fixes both."""
    scale, zero_point = call[index], call[index + 1]
    if call.attribute("block_size"):
        return None
    if not scale.constant or scale.rank > 1 or not (zero_point is ABSENT or zero_point.constant):
        return None
    scales = scale.constant.load().astype(np.float32).ravel()
    zero_points = zero_point.constant.load().astype(np.int64).ravel() if zero_point.constant else 0
    return Quantized(scales, np.broadcast_to(zero_points, scales.shape), axis)


def _scaled(call: Call, dtype: str, convert: Callable[[Array], Array] | None) -> Value:
    """A conversion whose scale may vary along an axis, or from block to block."""
    value = _converted(call, dtype, convert)
    if call.attribute("block_size"):
        lost = call.gap(call[0]) if value.plane else value.gap
        withheld = "are quantized in blocks" if call[0].constant else value.withheld
        return replace(value, plane=None, dims=(), gap=lost, withheld=withheld)
    varies = call[1] is not ABSENT and prod(call[1].sizes) > 1
    return along_channels(call, value, call.attribute("axis", 1)) if varies else value


def _quantize_dynamically(call: Call) -> list[Value]:
    """The scale and the zero point come from the whole tensor's range."""
    every = range(call[0].rank)
    scale = replace(reduced(call, every, keep=False), dtype="float32", non_negative=False)
    stored = replace(mixed(call, every), dtype="uint8", pad=_converted(call, "uint8", None).pad)
    return [stored, scale, replace(scale, dtype="uint8")]


def _quantize(call: Call) -> Value:
    dtype = call[2].dtype or call.attribute("to") or call.output.dtype or "uint8"
    given = call.output.quantization or quantization_at(call, 1, call.attribute("axis", 1))
    if not given or dtype not in ("int8", "uint8", "int16", "uint16", "int32"):
        return _scaled(call, dtype, None)
    earlier = call[0].quantization
    return _scaled(
        call, dtype, lambda x: given.quantize(earlier.dequantize(x) if earlier else x, dtype)
    )


def _dequantize(call: Call) -> Value:
    given = call[0].quantization
    return _converted(
        call, "float32", given.dequantize if given else lambda x: x.astype(np.float32)
    )


def _dequantize_linear(call: Call) -> Value:
    """ONNX Runtime fuses this node into the layer behind it, so the integers are kept."""
    given = quantization_at(call, 1, call.attribute("axis", 1))
    value = _scaled(call, call[1].dtype, given.dequantize if given else None)
    return replace(
        value, stored=replace(call[0], quantization=given, stored=None) if given else None
    )


def _dense(call: Call, shape: tuple[int, ...]) -> Value:
    """Only the last dimension is mixed."""
    leading = range(len(shape) - 1) if shape[:-1] == call[0].sizes[:-1] else ()
    return replace(call.result(shape, {dim: dim for dim in leading}), non_negative=False)


def _matmul(call: Call) -> Value | list[Value]:
    if call[1].rank != 2 or call[1].plane:
        return []
    return _dense(call, (*call[0].sizes[:-1], call[1].sizes[1]))


def _gemm(call: Call) -> Value | list[Value]:
    if call.attribute("transA"):
        return []
    return _dense(call, (call[0].sizes[0], call[1].sizes[0 if call.attribute("transB") else 1]))


def _batch_normalization(call: Call) -> Value:
    if call.attribute("training_mode"):
        return mixed(call, [0, *call.spatial_dims])
    if not call.attribute("spatial", 1):
        raise NotUnderstood(f"{call.node} has statistics of its own for each pixel")
    return along_channels(call, pointwise(call), min(1, call[0].rank - 1))


def _fully_connected(call: Call) -> Value:
    sizes, (outputs, inputs) = call[0].sizes, call[1].sizes
    leading = sizes[:-1] if call.attribute("keep") else (prod(sizes) // inputs,)
    return _dense(call, (*leading, outputs))


RULES: dict[str, NodeRule] = {
    **dict.fromkeys((*_POINTWISE.split(), *_FOLDS), pointwise),
    "Identity": lambda call: call[0],
    "Dropout": _dropout,
    "BiasGelu": _with_bias,
    "LRN": lambda call: along_channels(call, pointwise(call), call.channel_dim),
    "CumSum": lambda call: along_channels(call, pointwise(call), call.numbers("axis", 1)[0]),
    "Relu": _clamp,
    "Clip": _clamp,
    "Cast": _cast,
    "CastLike": _cast,
    "Quantize": _quantize,
    "QuantizeLinear": _quantize,
    "DynamicQuantizeLinear": _quantize_dynamically,
    "Dequantize": _dequantize,
    "DequantizeLinear": _dequantize_linear,
    "BatchNormalization": _batch_normalization,
    "MatMul": _matmul,
    "Gemm": _gemm,
    "FullyConnected": _fully_connected,
}
