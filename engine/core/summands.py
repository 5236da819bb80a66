"""What a pool adds up for each stored value that it reads."""

import numpy as np

from ..case.record import Rule
from ..case.schema import Array
from .scales import Scales


class Summand(Rule):
    def of(self, values: Array, scales: Scales, divisors: Array) -> Array:
        raise NotImplementedError

    @property
    def numpy(self) -> str | None:
        """The same for a quantized `x` in a script, if it can be written. See `Step.numpy`."""
        return None


class Stored(Summand):
    """The values as they lie in memory: scale and zero point are never read."""

    numpy = "x.astype(np.int64)  # stored values: the zero point is never read"

    def of(self, values: Array, scales: Scales, divisors: Array) -> Array:
        if values.dtype.kind == "f":
            return values.astype(np.float32, copy=False)
        return values.astype(np.int32 if values.itemsize == 1 else np.int64)


class InOwnType(Summand):
    """Floats that are not widened first, so that a square is rounded to their own type."""

    def of(self, values: Array, scales: Scales, divisors: Array) -> Array:
        return values


class Centred(Summand):
    """Steps from the zero point."""

    numpy = "x.astype(np.int64) - {scales.input_zero_point}  # the zero point"

    def of(self, values: Array, scales: Scales, divisors: Array) -> Array:
        return values - np.float64(scales.input_zero_point)


class Real(Summand):
    """What the values mean, in float32."""

    numpy = "(x - np.float32({scales.input_zero_point})) * np.float32({scales.input_scale})"

    def of(self, values: Array, scales: Scales, divisors: Array) -> Array:
        return scales.dequantized(values)


STORED, IN_OWN_TYPE, CENTRED, REAL = Stored(), InOwnType(), Centred(), Real()
