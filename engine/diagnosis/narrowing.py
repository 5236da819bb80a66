"""Rounding a float32 to a narrower type."""

import numpy as np

from ..case.schema import Array
from ..core.scales import Scales
from ..core.steps import Applied, Step

# The bits that each type keeps after the leading one.
FRACTION_BITS = {"bfloat16": 7, "float16": 10, "tf32": 10}


class Narrow(Step):
    precision: str

    @property
    def words(self) -> str:
        return f"round to {self.precision}"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return self.of(value), None

    @np.errstate(over="ignore")
    def of(self, values: Array) -> Array:
        """Still in float32. A tie goes to the even neighbour, but in TF32 away from zero."""
        if self.precision == "float16":
            return values.astype(np.float16).astype(np.float32)
        bits, lost = values.astype(np.float32).view(np.uint32), 23 - FRACTION_BITS[self.precision]
        tie = 1 if self.precision == "tf32" else (bits >> lost) & 1
        rounded = (bits + np.uint32(2 ** (lost - 1) - 1) + tie) >> lost << lost
        return np.where(np.isnan(values), np.float32(np.nan), rounded.view(np.float32))
