"""The tap table: for chosen outputs, where each tap aims and which pixel it really reads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Self

import numpy as np

from ..case.record import Record, Rule
from ..case.schema import Array
from .axis import Axes, Axis
from .sheet import Sheet

# Takes an axis and a table of its coordinates, and gives a table of the same shape.
PerAxis = Callable[[Axis, Array], Array]


@dataclass(frozen=True)
class Taps(Record):
    """Pixels, outputs and a window's taps are each numbered row by row, whatever the rank.

    Outputs come last in every table, so that NumPy's inner loop is the long one.
    """

    axes: Axes
    outputs: Array
    coordinates: tuple[Array, ...]  # for each axis, `[its kernel, outputs]`
    pointers: Array  # `[taps, outputs]`: a pixel, or a NoPixel

    @classmethod
    def of(cls, axes: Axes, outputs: Array, pointers: Array | None = None) -> Self:
        """The windows of those outputs; without `pointers`, each tap reads where it aims."""
        positions = positions_of(outputs, [axis.output_size for axis in axes])
        coordinates = tuple(map(Axis.coordinates, axes, positions))
        if pointers is None:
            pointers = pointers_to(list(map(Axis.tap_pixels, axes, coordinates)), axes)
        return cls(axes, outputs, coordinates, pointers)

    @property
    def positions(self) -> tuple[Array, ...]:
        """Where each output lies along each axis."""
        return positions_of(self.outputs, [axis.output_size for axis in self.axes])

    @cached_property
    def aimed(self) -> Array:
        """What lies at each tap's own coordinates, wherever its pointer goes."""
        return pointers_to(self._on_each_axis(Axis.tap_pixels), self.axes)

    @cached_property
    def real_count(self) -> Array:
        return np.count_nonzero(self.pointers >= 0, axis=0)

    @cached_property
    def sheet(self) -> Sheet:
        """The same pointers, packed for the kernels."""
        return Sheet.of(self.pointers, self.axes)

    @cached_property
    def last_divisor(self) -> dict[Rule, Array]:
        """The divisor that last counted this table, and its counts, kept for the next input."""
        return {}

    def along(self, index: int) -> Array:
        """Every tap's coordinate along one axis: `[taps, outputs]`."""
        return self.coordinates[index][kernel_positions(self.axes)[index]]

    def on_all_axes(self, holds: PerAxis) -> Array:
        """The taps whose coordinate passes a test along every axis: `[taps, outputs]`."""
        return crossed(np.logical_and, self._on_each_axis(holds))

    def reading(self, pointers: Array) -> Self:
        return self.but(pointers=pointers)

    def redirected(self, pixel_at: PerAxis) -> Self:
        """Read the pixel (or NoPixel) that a function picks for each coordinate."""
        return self.reading(pointers_to(self._on_each_axis(pixel_at), self.axes))

    def moved(self, distances: Iterable[int]) -> Self:
        """Aim further along each axis, and read what lies there."""
        moved = self.but(coordinates=tuple(map(np.add, self.coordinates, distances)))
        return moved.reading(moved.aimed)

    def _on_each_axis(self, function: PerAxis) -> list[Array]:
        return list(map(function, self.axes, self.coordinates))


class TapRule(Rule):
    """A change to which pixels the taps read."""

    def apply(self, taps: Taps) -> Taps:
        raise NotImplementedError


def positions_of(indices: Array, sizes: Sequence[int]) -> tuple[Array, ...]:
    """Like `np.unravel_index`, but an index past the end runs on along the first axis."""
    positions = []
    for size in sizes[:0:-1]:
        indices, position = np.divmod(indices, size)
        positions.append(position)
    return indices, *positions[::-1]


def kernel_positions(axes: Axes) -> tuple[Array, ...]:
    """Where each tap lies in the kernel, along each axis."""
    kernel = [axis.kernel for axis in axes]
    return positions_of(np.arange(prod(kernel)), kernel)


def crossed(combine: np.ufunc, tables: Sequence[Array]) -> Array:
    """Join one `[kernel, outputs]` table for each axis into one of `[taps, outputs]`."""
    joined = tables[0]
    for table in tables[1:]:
        joined = combine(joined[:, None], table).reshape(len(joined) * len(table), table.shape[1])
    return joined


def addresses(pixels: Sequence[Array], axes: Axes) -> Array:
    """The flat index that a kernel works out from one table an axis, without testing any bound."""
    pitches = (prod(axis.size for axis in axes[index + 1 :]) for index in range(len(axes)))
    return crossed(np.add, list(map(np.multiply, pixels, pitches)))


def pointers_to(pixels: Sequence[Array], axes: Axes) -> Array:
    """Like `addresses`, but a tap that has no pixel along some axis has none at all."""
    lowest = crossed(np.minimum, pixels)
    return np.where(lowest < 0, lowest, addresses(pixels, axes))
