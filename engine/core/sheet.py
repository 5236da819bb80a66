"""A tap table with the pointers that neighbouring windows share stored only once."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..case.schema import Array
from .axis import Axis

# Following this many a second time is quicker than checking that they can be shared.
_FEW_POINTERS = 128


class Slide(NamedTuple):
    """How windows lie along one axis of a sheet."""

    kernel: int
    step: int
    dilation: int = 1

    @classmethod
    def overlapping(cls, axis: Axis) -> Self:
        return cls(axis.kernel, min(axis.stride, axis.span), axis.dilation)

    @classmethod
    def side_by_side(cls, axis: Axis) -> Self:
        return cls(axis.kernel, axis.kernel)

    def length(self, windows: int) -> int:
        return (windows - 1) * self.step + (self.kernel - 1) * self.dilation + 1

    def windows(self, length: int) -> int:
        return (length - self.length(1)) // self.step + 1

    def taps(self, length: int) -> list[slice]:
        """For each tap, the cells that it reads in one window after another."""
        last_window = (self.windows(length) - 1) * self.step
        offsets = range(0, self.length(1), self.dilation)
        return [slice(offset, offset + last_window + 1, self.step) for offset in offsets]


@dataclass(frozen=True)
class Sheet:
    """As in XNNPACK's `dwconv` buffer, but on both axes: a shared pointer is followed once."""

    pointers: Array
    y: Slide
    x: Slide
    size: tuple[int, int]  # in windows

    @classmethod
    def of(cls, table: Array, y: Axis, x: Axis) -> Self:
        """Windows overlap only if the table agrees on every pointer that they would share."""
        count = table.shape[2]
        width = x.output_size if count % x.output_size == 0 else count
        table = table.reshape(y.kernel, x.kernel, -1, width)
        down, across = Slide.overlapping(y), Slide.overlapping(x)
        saved = table.size - down.length(count // width) * across.length(width)
        if saved > _FEW_POINTERS:
            shared = cls._written(table, down, across)
            if np.array_equal(shared.windows(shared.pointers), table):
                return shared
        return cls._written(table, Slide.side_by_side(y), Slide.side_by_side(x))

    @classmethod
    def _written(cls, table: Array, y: Slide, x: Slide) -> Self:
        height, width = table.shape[2:]
        sheet = cls(np.zeros((y.length(height), x.length(width)), np.int32), y, x, (height, width))
        sheet.windows(sheet.pointers)[...] = table
        return sheet

    def under(self, rows: slice) -> Array:
        """The pointers that those rows of windows read."""
        return self.pointers[rows.start * self.y.step : self.y.length(rows.stop)]

    def windows(self, cells: Array) -> Array:
        """A view of pointers, or of what they gave: `[kernel y, kernel x, rows, columns, …]`."""
        y, x, cells = self.y, self.x, np.ascontiguousarray(cells)
        (height, width, *rest), (down, across, *within) = cells.shape, cells.strides
        shape = y.kernel, x.kernel, y.windows(height), x.windows(width), *rest
        strides = down * y.dilation, across * x.dilation, down * y.step, across * x.step, *within
        return np.ndarray(shape, cells.dtype, cells, strides=strides)
