"""The steps that round to a whole number."""

import numpy as np

from ..case.schema import Array
from .scales import Scales
from .steps import Applied, Step


class Rounding(Step):
    def of(self, values: Array) -> Array:
        raise NotImplementedError

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return self.of(value), None


class HalfToEven(Rounding):
    words = "round half to even"
    numpy = "np.rint(y)  # round half to even"

    def of(self, values: Array) -> Array:
        return np.rint(values)


class HalfAway(Rounding):
    words = "round half away"
    numpy = "np.trunc(y + np.copysign(0.5, y))  # round half away"

    def of(self, values: Array) -> Array:
        return np.trunc(values + np.copysign(0.5, values))


class HalfUp(Rounding):
    words = "round half up"
    numpy = "np.floor(y + 0.5)  # round half up"

    def of(self, values: Array) -> Array:
        return np.floor(values + 0.5)


class Down(Rounding):
    words = "round down"
    numpy = "np.floor(y)"

    def of(self, values: Array) -> Array:
        return np.floor(values)


class TowardZero(Rounding):
    """As a cast to an integer does on Arm, where NaN becomes 0."""

    words = "truncate"
    numpy = "np.trunc(np.nan_to_num(y))"

    def of(self, values: Array) -> Array:
        return np.trunc(np.where(np.isnan(values), 0, values))


HALF_TO_EVEN, HALF_AWAY, HALF_UP = HalfToEven(), HalfAway(), HalfUp()
DOWN, TOWARD_ZERO = Down(), TowardZero()
