"""A graph's constants as real numbers, each with the step of the type that it was stored in."""

from dataclasses import replace

import numpy as np

from ...case.schema import Array
from ...readers.models.graph import Quantized
from ..rules import RULES
from ..values import Call, NotUnderstood, known
from ..walk import Walk
from .approximate import FLOAT16_PRECISION, FLOAT16_STEP, Approximate

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity", "Dropout")
PICKS = ("Slice", "SliceBySize", "StridedSlice", "Split", "Unpack", "Gather", "Tile", "Expand")
_CONVERSIONS = ("Cast", "CastLike", "Dequantize", "DequantizeLinear")


def moved_by(call: Call, array: Array, output: int = 0) -> Array:
    """What a node that only moves values would make of those, in place of its first operand."""
    given = known(array)
    made = RULES[call.node.kind](replace(call, operands=[given, *call.operands[1:]]))
    if not (constant := (made[output] if isinstance(made, list) else made).constant):
        raise NotUnderstood("what it takes is known only when the model runs, or is too large")
    return constant.load()


def dequantized(stored: Array, given: Quantized) -> Approximate:
    scale, zero_point = given.aligned(stored)
    if zero_point.any():
        stored = stored - zero_point
    return Approximate.of(np.multiply(stored, scale, dtype=np.float32), np.abs(scale))


class Constants:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk

    def real(self, name: str) -> Approximate | None:
        """None unless the file fixes that tensor's values."""
        value = self._walk.values.get(name)
        if not value or not value.constant:
            return None
        if value.quantization:
            return dequantized(value.constant.load(), value.quantization)
        if (stored := value.stored) and stored.constant and stored.quantization:
            return dequantized(stored.constant.load(), stored.quantization)
        if value.dtype == "float16":
            return Approximate.of(value.constant.load(), FLOAT16_STEP, FLOAT16_PRECISION)
        return self._followed(name) or Approximate.of(value.constant.load())

    def _followed(self, name: str) -> Approximate | None:
        """The step survives the nodes that convert or move a constant."""
        node = self._walk.graph.makers.get(name)
        if not node or not node.inputs or "float" not in self._walk.values[name].dtype:
            return None
        if node.kind in _CONVERSIONS:
            return self.real(node.inputs[0])
        if node.kind in (*RESHAPES, *PICKS, "Transpose") and (before := self.real(node.inputs[0])):
            call, output = self._walk.call(node), node.outputs.index(name)
            return before.moved(lambda array: moved_by(call, array, output))
        return None
