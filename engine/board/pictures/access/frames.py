"""The part of each tensor that goes with the iterations in view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....access.stages import Rectangles, Stage, Track
from ....case.schema import Array
from ...scenes.viewport import Viewport

# Each pair counts the elements down one tensor, then those across all the tensors together.
_LEGIBLE = 8, 40
_MOST = 12, 64
_MOST_ITERATIONS = 8


class Frame(NamedTuple):
    """The rows and columns that a panel shows. Where there are too many, some are left out."""

    rows: Array
    columns: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def cells(self) -> tuple[Array, Array]:
        """Each cell's coordinates, flat."""
        return np.repeat(self.rows, len(self.columns)), np.tile(self.columns, len(self.rows))

    def place(self, rectangles: Rectangles) -> tuple[Array, Array]:
        """Each rectangle's first cell (-1 if it is out of view), and its size in cells."""
        top, left, bottom, right = (at.ravel() for at in np.broadcast_arrays(*rectangles))
        row, column = np.searchsorted(self.rows, top), np.searchsorted(self.columns, left)
        ends = np.searchsorted(self.rows, bottom), np.searchsorted(self.columns, right)
        sizes = np.stack([ends[0] - row, ends[1] - column], axis=-1)
        return np.where((sizes > 0).all(axis=-1), row * len(self.columns) + column, -1), sizes


def iterations_that_fit(stage: Stage) -> tuple[int, int]:
    """A small window is shown whole. Of a large one, only as much as keeps the numbers legible."""

    def fitting(tracks: Sequence[Track], legible: int, most: int) -> int:
        count = len(tracks[0].first)
        spans = sum(track.past - track.first[0] for track in tracks)
        if count <= most and np.max(spans) <= most:
            return count
        return int(np.clip(np.count_nonzero(spans <= legible), 1, _MOST_ITERATIONS))

    rows = min(fitting([tensor.y], _LEGIBLE[0], _MOST[0]) for tensor in stage.tensors)
    return rows, fitting([tensor.x for tensor in stage.tensors], _LEGIBLE[1], _MOST[1])


def frames_of(last: Stage, viewport: Viewport) -> list[Frame]:
    """Padding never shrinks, so the last stage's frames serve every stage."""
    most_rows, most_columns = _MOST[0], _MOST[1] * 2 // 3
    return [
        Frame(
            _coordinates(tensor.y, viewport.rows, most_rows),
            _coordinates(tensor.x, viewport.columns, most_columns),
        )
        for tensor in last.tensors
    ]


def _coordinates(track: Track, iterations: range, most: int) -> Array:
    """What those iterations touch, out to the padding's end if they are the first or the last."""
    first, past = int(track.first[iterations[0]]), int(track.past[iterations[-1]])
    start = min(track.allocated.start, first) if iterations.start == 0 else first
    stop = max(track.allocated.stop, past) if iterations.stop == len(track.first) else past
    if stop - start <= most:
        return np.arange(start, max(stop, start + 1))
    stretches = (start, first, most // 3), (first, past, most), (past, stop, most // 3)
    return np.concatenate([_ends(range(low, high), shown) for low, high, shown in stretches])


def _ends(stretch: range, most: int) -> Array:
    shown = stretch if len(stretch) <= most else [*stretch[: most // 2], *stretch[-(most // 2) :]]
    return np.array(shown, np.int64)
