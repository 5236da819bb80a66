"""What the stored values of a call mean: real value = (stored − zero point) × scale."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from ..case import Case
from ..case.record import Record
from ..case.schema import Array

_ONE = np.ones(1, np.float32)


@dataclass(frozen=True, eq=False)
class Scales(Record):
    """The zero points of a float call are 0."""

    input_scale: float
    input_zero_point: int
    weight_scales: Array  # float32: one, or one for each output channel
    weight_zero_point: int
    output_scale: float
    output_zero_point: int

    @classmethod
    def of(cls, case: Case) -> Self:
        if not case.input.quantized:
            return cls(1, 0, _ONE, 0, 1, 0)
        weights = case.weights
        return cls(
            cast(float, case.input.scale),
            case.input.zero_point,
            np.array(weights.scale if weights else 1, np.float32, ndmin=1),
            weights.zero_point if weights else 0,
            *case.output_quantization,
        )

    @property
    def requantizes(self) -> bool:
        """Whether a stored value means something else in the output than in the input."""
        same_scale = self.input_scale == self.output_scale
        return not (same_scale and self.input_zero_point == self.output_zero_point)

    def dequantized(self, values: Array) -> Array:
        return (values - np.float32(self.input_zero_point)) * np.float32(self.input_scale)
