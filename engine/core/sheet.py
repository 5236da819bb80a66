"""A tap table with the pointers that neighbouring windows share stored only once."""

from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple, Self

import numpy as np

from ..case.schema import Array
from .axis import Axes, Axis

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

    def dealt(self, length: int) -> tuple[Array, list[slice]]:
        """An order of the cells in which each tap reads one unbroken run, and each tap's run.

        The cells are dealt like cards into `step` piles. At a step of 2 the even ones come first.
        """
        order = np.argsort(np.arange(length) % self.step, kind="stable")
        firsts = np.argsort(order)[: self.length(1) : self.dilation].tolist()
        windows = self.windows(length)
        return order, [slice(first, first + windows) for first in firsts]


class Band:
    """A few rows of a sheet's windows, which a kernel works on while they fit the cache."""

    def __init__(self, rows: slice, pointers: Array, slides: tuple[Slide, ...]) -> None:
        self.rows, self._slides = rows, slides
        self.pointers = pointers.astype(np.intp)  # or `take` would convert them on every call
        self.missing = np.flatnonzero(pointers < 0)  # the pointers that lead to no pixel

    @cached_property
    def dealt(self) -> tuple["Band", list[list[tuple[slice, ...]]]]:
        """The band dealt along every axis, and for each axis the index of each tap's run.

        NumPy is quick only on long runs, and at a stride of 2 a tap reads every other pixel.
        """
        pointers, runs = self.pointers, []
        for axis, slide in enumerate(self._slides):
            order, taps = slide.dealt(pointers.shape[axis])
            pointers = pointers.take(order, axis) if slide.step > 1 else pointers
            runs.append([(*[slice(None)] * axis, tap) for tap in taps])
        return Band(self.rows, pointers, self._slides), runs


@dataclass(frozen=True)
class Sheet:
    """As in XNNPACK's `dwconv` buffer, but on every axis: a shared pointer is followed once."""

    pointers: Array
    slides: tuple[Slide, ...]
    size: tuple[int, ...]  # in windows
    _last_cut: dict[int, list[Band]] = field(default_factory=dict, repr=False)  # by its height

    @classmethod
    def of(cls, table: Array, axes: Axes) -> Self:
        """Windows overlap only if the table agrees on every pointer that they would share."""
        size = _as_block(table.shape[1], axes)
        table = table.reshape(*(axis.kernel for axis in axes), *size)
        slides = tuple(map(Slide.overlapping, axes))
        if table.size - prod(map(Slide.length, slides, size)) > _FEW_POINTERS:
            shared = cls._written(table, slides)
            if np.array_equal(shared.windows(shared.pointers), table):
                return shared
        return cls._written(table, tuple(map(Slide.side_by_side, axes)))

    @classmethod
    def _written(cls, table: Array, slides: tuple[Slide, ...]) -> Self:
        size = table.shape[len(slides) :]
        sheet = cls(np.zeros(tuple(map(Slide.length, slides, size)), np.int32), slides, size)
        sheet.windows(sheet.pointers)[...] = table
        return sheet

    @cached_property
    def highest_pointer(self) -> int:
        return int(self.pointers.max())

    def bands(self, height: int) -> list[Band]:
        """The sheet cut along its first axis, into bands of that many rows of windows."""
        if (bands := self._last_cut.get(height)) is None:
            down, bands = self.slides[0], []
            for first in range(0, self.size[0], height):
                rows = slice(first, min(first + height, self.size[0]))
                pointers = self.pointers[first * down.step : down.length(rows.stop)]
                bands.append(Band(rows, pointers, self.slides))
            self._last_cut.clear()
            self._last_cut[height] = bands
        return bands

    def windows(self, cells: Array) -> Array:
        """A view of pointers, or of what they gave, as `[*kernel, *windows, …]`."""
        cells, rank = np.ascontiguousarray(cells), len(self.slides)
        kernel, windows, between_taps, between_windows = [], [], [], []
        for slide, length, stride in zip(self.slides, cells.shape, cells.strides, strict=False):
            kernel.append(slide.kernel)
            windows.append(slide.windows(length))
            between_taps.append(stride * slide.dilation)
            between_windows.append(stride * slide.step)
        shape = *kernel, *windows, *cells.shape[rank:]
        strides = *between_taps, *between_windows, *cells.strides[rank:]
        return np.ndarray(shape, cells.dtype, cells, strides=strides)


def _as_block(count: int, axes: Axes) -> tuple[int, ...]:
    """That many outputs as whole rows and planes of the output, as far as they divide evenly."""
    size = []
    for axis in axes[:0:-1]:
        size.append(axis.output_size if count % axis.output_size == 0 else count)
        count //= size[-1]
    return count, *size[::-1]
