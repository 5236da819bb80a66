"""Choosing the part of a tensor to show, so that a picture's size never follows the tensor's."""

from collections.abc import Sequence
from math import isqrt
from typing import Self

import numpy as np

from ...case.schema import Array
from ...core.axis import Axis
from ...core.geometry import Geometry

LEGIBLE_CELLS = 17  # across a 2-D panel that still has room for its numbers
MOST_CELLS = 40  # across any panel
# For each rank, the most cells that a panel has along each axis.
MOST_CELLS_AT = {1: (MOST_CELLS,), 2: (MOST_CELLS, MOST_CELLS), 3: (7, 12, 12)}

_STRIP_CELLS = 24
_SLICE_CELLS = 7
_MOST_OUTPUTS = 10
_MOST_TAPS = 5000
_THUMBNAIL_SIDE_AT = {1: 240, 2: 40, 3: 12}


class Viewport(tuple[range, ...]):
    """The outputs in view: a range along each axis."""

    def __new__(cls, *ranges: range) -> Self:
        return super().__new__(cls, ranges)

    @property
    def rows(self) -> range:
        return self[-2]

    @property
    def columns(self) -> range:
        return self[-1]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self))

    @property
    def positions(self) -> tuple[Array, ...]:
        return tuple(np.array(shown, int) for shown in self)

    def within(self, size: Sequence[int]) -> "Viewport":
        return Viewport(*(range(r.start, min(r.stop, n)) for r, n in zip(self, size, strict=True)))

    def needs_overview(self, size: Sequence[int]) -> bool:
        """Whether rows or columns are out of view. The slices of a volume are stepped through."""
        return self.shape[-2:] != tuple(size[-2:])

    def sampled(self, region: Sequence[range]) -> tuple[Array, ...]:
        """The positions of an overview. Of a volume, it shows the slice in view."""
        spread = thumbnail_positions([len(part) for part in region])
        return *self.positions[:-2], *map(np.add, spread, [part.start for part in region])


def flat_indices(positions: Sequence[Array], size: Sequence[int]) -> Array:
    """The index of every combination of those positions, in a tensor of that size."""
    return np.ravel(np.ravel_multi_index(np.ix_(*positions), size))


def shown_range(size: int, focus: int | None, origin: int | None, most: int) -> range:
    """At most `most` positions from `origin`, scrolled no further than it takes to show `focus`."""
    start = origin or 0
    if focus is not None:
        near = start - 1 <= focus <= start + most
        start = min(max(start, focus - most + 1), focus) if near else focus - most // 2
    start = max(min(start, size - most), 0)
    return range(start, min(start + most, size))


def outputs_that_fit(plan: Geometry, cells: int = LEGIBLE_CELLS) -> tuple[int, ...]:
    """How many outputs to show along each axis, so that the input's numbers stay legible.

    `cells` is the room across a 2-D input. A strip has the page's whole width instead, and a
    volume shares it among the slices that make one slice of the output.
    """
    affordable = max(_MOST_TAPS // plan.kernel_taps, 1)
    if plan.rank == 1:
        return (_fitting(plan.axes[0], _STRIP_CELLS, min(_STRIP_CELLS, affordable)),)
    most = min(_MOST_OUTPUTS, isqrt(affordable))
    if plan.rank == 2:
        return tuple(_fitting(axis, cells, most) for axis in plan.axes)
    return 1, *(_fitting(axis, _SLICE_CELLS, min(most, _SLICE_CELLS)) for axis in plan.axes[1:])


def _fitting(axis: Axis, cells: int, most: int) -> int:
    if axis.adaptive:
        windows = cells * axis.output_size // axis.size
    else:
        windows = (cells - axis.span) // (1 if axis.transposed else axis.stride) + 1
    shown = min(max(windows, 2), most)
    return shown + (axis.output_size == shown + 1)  # Scrolling for one more is not worth it.


def shown_coordinates(axis: Axis, outputs: range, aimed: Array, most: int) -> Array:
    """The input coordinates that those outputs reach, out to the padding's end at either edge."""
    ends = [aimed.min(), aimed.max()]
    if outputs.start == 0:
        ends.append(0 if axis.transposed else min(-axis.before, 0))
    if outputs.stop == axis.output_size:
        ends.append(axis.extent - 1 + (0 if axis.transposed else max(axis.after, 0)))
    unbroken = max(ends) - min(ends) < most
    return np.arange(min(ends), max(ends) + 1) if unbroken else np.union1d(aimed, ends)


def elided(positions: Array, most: int) -> Array:
    """Leave out the middle, where there are too many."""
    if len(positions) <= most:
        return positions
    return np.concatenate([positions[: most // 2], positions[most // 2 - most :]])


def cells_at(shown: Sequence[Array], wanted: Sequence[Array]) -> Array:
    """The flat cell of each wanted position in a grid of sorted coordinates; -1 if not shown."""
    cells = np.array(0)
    for coordinates, at in zip(shown, wanted, strict=True):
        index = np.searchsorted(coordinates, at).clip(max=len(coordinates) - 1)
        cells = np.where(
            (cells < 0) | (coordinates[index] != at), -1, cells * len(coordinates) + index
        )
    return cells


def thumbnail_positions(size: Sequence[int]) -> tuple[Array, ...]:
    """Evenly spread positions along each axis, both ends included."""
    most = _THUMBNAIL_SIDE_AT[len(size)]
    return tuple(np.linspace(0, n - 1, min(n, most)).round().astype(int) for n in size)
