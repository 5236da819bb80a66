"""Choosing the part of a tensor to show, so that a picture's size never follows the tensor's."""

from math import isqrt
from typing import NamedTuple

import numpy as np

from ...case.schema import Array
from ...core.axis import Axis
from ...core.plan import Plan

LEGIBLE_CELLS = 17  # across a panel that still has room for its numbers
MOST_CELLS = 40  # across any panel
_MOST_OUTPUTS = 10
_MOST_TAPS = 5000
_THUMBNAIL_SIDE = 40


class Viewport(NamedTuple):
    """Output rows and columns."""

    rows: range
    columns: range

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def within(self, size: tuple[int, int]) -> "Viewport":
        return Viewport(*(range(r.start, min(r.stop, n)) for r, n in zip(self, size, strict=True)))

    def outputs(self, width: int) -> Array:
        return (np.array(self.rows, int)[:, None] * width + np.array(self.columns, int)).ravel()


def shown_range(size: int, focus: int | None, origin: int | None, most: int) -> range:
    """At most `most` positions from `origin`, scrolled no further than it takes to show `focus`."""
    start = origin or 0
    if focus is not None:
        near = start - 1 <= focus <= start + most
        start = min(max(start, focus - most + 1), focus) if near else focus - most // 2
    start = max(min(start, size - most), 0)
    return range(start, min(start + most, size))


def outputs_that_fit(plan: Plan, cells: int = LEGIBLE_CELLS) -> tuple[int, int]:
    """How many outputs along each axis have their windows within that many input cells."""

    def fitting(axis: Axis) -> int:
        windows = (cells - axis.span) // (1 if axis.transposed else axis.stride) + 1
        most = min(max(windows, 2), _MOST_OUTPUTS, max(isqrt(_MOST_TAPS // plan.kernel_taps), 1))
        return most + (axis.output_size == most + 1)  # scrolling for one row is not worth it

    return fitting(plan.y), fitting(plan.x)


def shown_coordinates(axis: Axis, outputs: range, aimed: Array, read: Array) -> Array:
    """The input coordinates that those outputs reach, out to the padding's end at either edge."""
    ends = [aimed.min(), aimed.max()]
    if outputs.start == 0:
        ends.append(0 if axis.transposed else min(-axis.before, 0))
    if outputs.stop == axis.output_size:
        ends.append(axis.extent - 1 + (0 if axis.transposed else max(axis.after, 0)))
    unbroken = max(ends) - min(ends) < MOST_CELLS
    reached = np.arange(min(ends), max(ends) + 1) if unbroken else np.union1d(aimed, ends)
    return elided(np.union1d(reached, read), MOST_CELLS)


def elided(positions: Array, most: int) -> Array:
    """Leave out the middle, where there are too many."""
    if len(positions) <= most:
        return positions
    return np.concatenate([positions[: most // 2], positions[most // 2 - most :]])


def cells_at(rows: Array, columns: Array, y: Array, x: Array) -> Array:
    """The flat cell of each (y, x) in a grid of those sorted rows and columns; -1 if not shown."""
    row, column = _index_in(rows, y), _index_in(columns, x)
    return np.where((row < 0) | (column < 0), -1, row * len(columns) + column)


def thumbnail_positions(size: tuple[int, int]) -> tuple[Array, Array]:
    """Evenly spread rows and columns that include all four edges."""
    rows, columns = (np.linspace(0, n - 1, min(n, _THUMBNAIL_SIDE)).round() for n in size)
    return rows.astype(int), columns.astype(int)


def _index_in(shown: Array, wanted: Array) -> Array:
    index = np.searchsorted(shown, wanted).clip(max=len(shown) - 1)
    return np.where(shown[index] == wanted, index, -1)
