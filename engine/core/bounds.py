"""Two ways to keep a pooling loop inside its input, as the Compute Library wrote them."""

from math import prod
from typing import NamedTuple

import numpy as np

from ..case.schema import Array
from .axis import Axes, Axis, NoPixel
from .taps import TapRule, Taps, addresses


class CheckCounts(NamedTuple):
    per_tap: int
    hoisted: int


def loop_bounds(axis: Axis, coordinates: Array) -> tuple[Array, Array]:
    """`pool_start` and `pool_end`: the taps of each window that its loop visits."""
    start = coordinates[0]
    return np.maximum(-start, 0), np.minimum(axis.size - start, axis.kernel)


class _Guard(TapRule):
    """A kernel reads the taps that its guard accepts, whether or not a pixel lies there."""

    def accepts(self, axis: Axis, coordinates: Array) -> Array:
        raise NotImplementedError

    def apply(self, taps: Taps) -> Taps:
        rejected = np.where(taps.pointers < 0, taps.pointers, NoPixel.DROPPED)
        return taps.reading(np.where(taps.on_all_axes(self.accepts), self._read(taps), rejected))

    def _read(self, taps: Taps) -> Array:
        return addresses(taps.coordinates, taps.axes)


class HoistedBounds(_Guard):
    """Work out each window's bounds once, then loop without tests."""

    def accepts(self, axis: Axis, coordinates: Array) -> Array:
        start, end = loop_bounds(axis, coordinates)
        tap = np.arange(axis.kernel)[:, None]
        return (start <= tap) & (tap < end)


class PerTapBounds(_Guard):
    """Visit every tap, and test it against both ends of the input."""

    def accepts(self, axis: Axis, coordinates: Array) -> Array:
        return (coordinates >= 0) & (coordinates < axis.size)


class OldFloat16Guard(_Guard):
    """Its upper test forgot the leading padding, and was off by one."""

    batch: int

    def accepts(self, axis: Axis, coordinates: Array) -> Array:
        return (coordinates >= 0) & (coordinates + axis.before <= axis.size)

    def _read(self, taps: Taps) -> Array:
        # A tensor of one row has no dimension for rows, so their stride is 0.
        one_row = self.batch == 1 and all(axis.size == 1 for axis in taps.axes[:-1])
        return taps.along(-1) if one_row else super()._read(taps)


def count_checks(axes: Axes) -> CheckCounts:
    """Comparisons in a whole image, per vector of channels."""
    outputs = prod(axis.output_size for axis in axes)
    tests, loops = 0, outputs
    for axis in axes:  # Its loop runs once for each tap that the loops around it accept.
        tests += loops * axis.kernel
        start, end = loop_bounds(axis, axis.coordinates(np.arange(axis.output_size)))
        loops = loops // axis.output_size * int(np.maximum(end - start, 0).sum())
    return CheckCounts(per_tap=2 * tests, hoisted=2 * len(axes) * outputs)
