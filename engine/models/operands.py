"""A layer's types, quantization, weights and activation, wherever its format keeps them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..case.schema import Array
from ..case.tensor import BYTE_TYPES
from ..readers.models.graph import Quantized
from .rules.elementwise import clamp_of, quantization_at
from .values import ABSENT, MALFORMED, Call, NotUnderstood, Value
from .walk import Walk
from .windows import LayerWindow, weight_order, weights_of


@dataclass(frozen=True, eq=False)
class LayerOperands:
    input: Value
    weights: Value = ABSENT
    bias: Value = ABSENT
    output: Quantized | None = None
    activation: tuple[float, float] | None = None
    output_axis: int = 0  # the dimension of the weights that holds the output channels

    @property
    def in_8_bits(self) -> bool:
        """Whether the case format can state the layer's own integer arithmetic."""
        tensors = [self.input] if self.weights is ABSENT else [self.input, self.weights]
        return (
            self.output is not None
            and all(
                one.dtype in BYTE_TYPES
                and one.quantization
                and len(set(one.quantization.zero_point.tolist())) == 1
                and self._has_statable_scales(one, one.quantization)
                for one in tensors
            )
            and self.output.scale.size == 1
        )

    def _has_statable_scales(self, tensor: Value, given: Quantized) -> bool:
        """A case has one scale a tensor, or one for each output channel of the weights."""
        by_output = tensor is self.weights and given.axis % tensor.rank == self.output_axis
        return given.scale.size == 1 or by_output

    def quantized(self, input: Quantized | None, weights: Quantized | None = None) -> Self:
        inputs = replace(self.input, quantization=input)
        if self.weights is ABSENT:
            return replace(self, input=inputs)
        return replace(self, input=inputs, weights=replace(self.weights, quantization=weights))


def operands_of(window: LayerWindow, walk: Walk) -> LayerOperands:
    call, kind = window.call, window.call.node.kind
    plain = LayerOperands(call[0], output=call.output.quantization)
    if window.operator.weighted:
        axis = weight_order(call).index("O")
        plain = replace(plain, weights=weights_of(call), bias=call[2], output_axis=axis)
    if kind == "QLinearConv":
        plain = replace(plain, bias=call[8], output=quantization_at(call, 6))
        return plain.quantized(quantization_at(call, 1), quantization_at(call, 4))
    if kind == "QLinearAveragePool":
        return replace(plain, output=quantization_at(call, 3)).quantized(quantization_at(call, 1))
    if kind == "ConvInteger":
        return replace(plain, bias=ABSENT).quantized(_unscaled(call, 2), _unscaled(call, 3))
    if "activation" in call.node.attributes:
        low, high = (clamp := call.attribute("activation")) or (0, 0)
        return replace(plain, activation=(float(low), float(high)) if clamp else None)
    return _fused(window, plain, walk)


def _unscaled(call: Call, index: int) -> Quantized | None:
    """ConvInteger has zero points, which are 0 if left out, and no scales."""
    constant = call[index].constant
    if call[index] is not ABSENT and not constant:
        return None
    zero_point = constant.load().astype(np.int64).ravel() if constant else np.zeros(1, np.int64)
    return Quantized(np.ones(zero_point.shape, np.float32), zero_point)


def _fused(window: LayerWindow, plain: LayerOperands, walk: Walk) -> LayerOperands:
    """ONNX writes clamps and quantization as nodes around a layer, for the runtime to fuse."""
    after = walk.follower(window.call.node)
    if after and after.node.kind in ("Relu", "Clip") and window.operator.weighted:
        try:
            plain, after = replace(plain, activation=clamp_of(after)), walk.follower(after.node)
        except (NotUnderstood, *MALFORMED):
            return plain
    source, weights = plain.input.stored, plain.weights.stored or plain.weights
    if not (source and after and after.node.kind == "QuantizeLinear"):
        return plain
    # A maximum is taken of the stored values, and only then brought to another scale.
    output = source.quantization if window.operator.selects else quantization_at(after, 1)
    bias = plain.bias.stored or plain.bias
    fused = replace(plain, input=source, weights=weights, bias=bias, output=output)
    return fused if fused.in_8_bits and (after[2].dtype or "uint8") == source.dtype else plain


def real_values(value: Value) -> Array:
    assert value.constant
    array = value.constant.load()
    return value.quantization.dequantize(array) if value.quantization else array.astype(np.float32)
