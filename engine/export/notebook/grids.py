"""A board's panels as flat grids, for the pictures that are made without its scripts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...board.model import Board, Panel
from ...case.schema import Array


class CellGrid(NamedTuple):
    """A panel, or one slice of a volume. A strip is a grid of one row."""

    panel: Panel
    title: str
    row_labels: Sequence[str]
    column_labels: Sequence[str]
    cells: Array  # [rows, columns] of indices into the panel's cells

    def of(self, per_cell: Array | Sequence[str]) -> Array:
        """This grid's part of something that the panel has for each cell."""
        return np.ravel(per_cell)[self.cells]


def grids_of(board: Board) -> Iterator[CellGrid]:
    for panel in board.panels:
        slices, rows, columns = panel.stacked_labels
        cells = np.arange(panel.values.size).reshape(len(slices), len(rows), len(columns))
        for name, part in zip(slices, cells, strict=True):
            yield CellGrid(panel, ", ".join(filter(None, [panel.title, name])), rows, columns, part)
