"""A model's constants as real numbers, with how far storing them may have moved each."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np

from ...case.schema import Array
from ...core.progress import checkpoint

FLOAT32_PRECISION = 1e-5  # leaves room for a converter's own arithmetic
FLOAT16_PRECISION, FLOAT16_STEP = 2.0**-10, 2.0**-24
_AT_ONCE = 2**16  # values that are compared in one pass, so that they stay in the cache


@dataclass(frozen=True, eq=False)
class Approximate:
    """All three arrays have the same rank, and the last two broadcast to the first."""

    values: Array
    step: Array  # an absolute error, as quantization leaves
    precision: Array  # a relative one

    @classmethod
    def of(
        cls, values: Array | float, step: Array | float = 0, precision: float = FLOAT32_PRECISION
    ) -> Self:
        array = np.asarray(values, np.float32)
        errors = (np.array(one, np.float32, ndmin=array.ndim) for one in (step, precision))
        return cls(array, *errors)

    @property
    def error(self) -> Array:
        return self.step + self.precision * np.abs(self.values)

    def moved(self, move: Callable[[Array], Array]) -> Self:
        """The same numbers after a reshape, a transpose or any other change of place."""
        values = move(self.values)

        def follow(error: Array) -> Array:
            if error.size == 1:
                return error.reshape((1,) * values.ndim)
            return move(np.broadcast_to(error, self.values.shape))

        return type(self)(values, follow(self.step), follow(self.precision))

    def transposed(self, order: list[int]) -> Self:
        return type(self)(*(one.transpose(order) for one in vars(self).values()))

    def reshaped(self, *shape: int) -> Self:
        return self.moved(lambda array: array.reshape(shape))

    def times(self, factor: Self) -> Self:
        size = np.abs(factor.values)
        relative = factor.error / np.where(size, size, 1)
        return type(self)(self.values * factor.values, self.step * size, self.precision + relative)

    def plus(self, term: Self) -> Self:
        return self.of(self.values + term.values, self.error + term.error, 0)

    def reciprocal(self) -> Self:
        return self.of(1 / self.values, self.error / self.values**2, 0)

    def unlike(self, other: Self) -> Array:
        """The cells that lie further apart than storing either can explain."""
        # Just under a whole step, so that neighbouring integers of one scale count as different.
        allowed = 0.999 * np.maximum(self.error, other.error)
        near = np.abs(self.values - other.values) <= allowed
        return ~((near & np.isfinite(allowed)) | (self.values == other.values))

    def matches(self, other: Self) -> bool:
        shape = self.values.shape
        if shape != other.values.shape:
            return False
        if prod(shape) <= _AT_ONCE:
            return np.array_equal(self.values, other.values) or not self.unlike(other).any()
        rows = max(_AT_ONCE // prod(shape[1:]), 1)
        for first in range(0, shape[0], rows):
            checkpoint()
            ours, theirs = (one._rows(slice(first, first + rows)) for one in (self, other))
            if not np.array_equal(ours.values, theirs.values) and ours.unlike(theirs).any():
                return False
        return True

    def _rows(self, rows: slice) -> Self:
        return type(self)(*(one[rows] if len(one) > 1 else one for one in vars(self).values()))
