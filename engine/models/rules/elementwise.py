"""Operators that leave every pixel in its place: activations, conversions, dense layers."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, prod

import numpy as np

from ...case.schema import Array
from ...readers.models.graph import Quantized
from ..values import ABSENT, Call, Rule, Value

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
# Normalizations count as pointwise: their statistics belong to no window.
_POINTWISE = """
    Pointwise BatchNormalization BiasGelu Celu Cos Elu Erf Exp FastGelu Gelu GroupNormalization
    HardSigmoid HardSwish InstanceNormalization LRN LayerNormalization LeakyRelu Log LogSoftmax
    LpNormalization MeanVarianceNormalization Mish PRelu QLinearLeakyRelu QLinearSigmoid
    QLinearSoftmax QuickGelu RMSNormalization Selu Shrink Sigmoid Sign Sin Softmax Softplus Softsign
    Swish Tanh ThresholdedRelu
"""


def _pointwise(call: Call) -> Value:
    value = call.result(call[0].sizes, fold=_FOLDS.get(call.node.kind))
    return replace(value, non_negative=call.node.kind in ("Abs", "Sigmoid"))


def clamp_of(call: Call) -> tuple[float, float]:
    if call.node.kind == "Relu":
        return 0, inf
    (low,), (high,) = call.numbers("min", 1, [-inf]), call.numbers("max", 2, [inf])
    return float(low), float(high)


def _clamp(call: Call) -> Value:
    if not all(bound is ABSENT or bound.constant for bound in call.operands[1:]):
        return _pointwise(call)
    low, high = clamp_of(call)
    value = call.result(call[0].sizes, fold=lambda x: np.clip(x, low, high).astype(x.dtype))
    return replace(value, non_negative=low >= 0)


def _converted(call: Call, dtype: str, convert: Callable[[Array], Array] | None) -> Value:
    """The same real values in another type. A separate pad's value is converted with them."""
    source = call[0]
    value = replace(call.result(source.sizes, fold=convert), dtype=dtype, quantization=None)
    if not (source.pad and convert):
        return replace(value, pad=source.pad)
    held = convert(np.full((1,) * source.rank, source.pad.value)).flat[0]
    return replace(value, pad=source.pad._replace(value=float(held)))


def _cast(call: Call) -> Value:
    dtype = call[1].dtype or call.attribute("to") or call.output.dtype
    return _converted(call, dtype, lambda array: array.astype(dtype))


def quantization_at(call: Call, index: int, axis: int = 0) -> Quantized | None:
    """The scale at that operand and the zero point after it, if the file fixes both."""
    scale, zero_point = call[index], call[index + 1]
    if not scale.constant or scale.rank > 1 or not (zero_point is ABSENT or zero_point.constant):
        return None
    scales = scale.constant.load().astype(np.float32).ravel()
    zero_points = zero_point.constant.load().astype(np.int64).ravel() if zero_point.constant else 0
    return Quantized(scales, np.broadcast_to(zero_points, scales.shape), axis)


def _quantize(call: Call) -> Value:
    dtype = call[2].dtype or call.attribute("to") or call.output.dtype or "uint8"
    given = call.output.quantization or quantization_at(call, 1, call.attribute("axis", 1))
    if not given or dtype not in ("int8", "uint8", "int16", "uint16", "int32"):
        return _converted(call, dtype, None)
    earlier = call[0].quantization
    return _converted(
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
    value = _converted(call, call[1].dtype, given.dequantize if given else None)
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


def _fully_connected(call: Call) -> Value:
    sizes, (outputs, inputs) = call[0].sizes, call[1].sizes
    leading = sizes[:-1] if call.attribute("keep") else (prod(sizes) // inputs,)
    return _dense(call, (*leading, outputs))


RULES: dict[str, Rule] = {
    **dict.fromkeys((*_POINTWISE.split(), *_FOLDS), _pointwise),
    "Identity": lambda call: call[0],
    "Dropout": lambda call: call[0],
    "Relu": _clamp,
    "Clip": _clamp,
    "Cast": _cast,
    "CastLike": _cast,
    "Quantize": _quantize,
    "QuantizeLinear": _quantize,
    "DynamicQuantizeLinear": lambda call: [
        _converted(call, "uint8", None),
        Value((), "float32"),
        Value((), "uint8"),
    ],
    "Dequantize": _dequantize,
    "DequantizeLinear": _dequantize_linear,
    "MatMul": _matmul,
    "FullyConnected": _fully_connected,
}
