"""Sizes, padding and tap coordinates, one axis at a time."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from ..case import Case
from ..case.case import NamedPadding, Windows
from ..case.layouts import Pads, pad_pairs
from ..case.record import Record, Rule
from ..case.schema import Array


class NoPixel(IntEnum):
    """What a pointer holds in place of a pixel's index."""

    PADDING = -1  # also XNNPACK's zero buffer
    OVERHANG = -2  # past the padding, where ceil mode reaches
    HOLE = -3  # between the strided pixels of a transposed convolution
    DROPPED = -4  # a tap that the kernel's loop never visits
    ABSENT = -5  # no tap at all: this adaptive window is shorter than the longest


class SizeRule(Rule):
    """How many windows an axis has."""

    def of(self, axis: "Axis") -> int:
        raise NotImplementedError


class EveryWindow(SizeRule):
    """Floor or ceiling as asked, even where the last window then holds no pixel."""

    def of(self, axis: "Axis") -> int:
        return (axis.room + (axis.stride - 1 if axis.ceil_mode else 0)) // axis.stride + 1


class TextbookSize(EveryWindow):
    """Ceil mode drops a last window that would start past the input."""

    def of(self, axis: "Axis") -> int:
        if axis.transposed:
            return axis.extent + axis.span - 1 + axis.output_padding - axis.before - axis.after
        size = super().of(axis)
        return size - 1 if axis.ceil_mode and axis.starts_past_input(size - 1) else size


class FixedSize(SizeRule):
    size: int

    def of(self, axis: "Axis") -> int:
        return self.size


EVERY_WINDOW, TEXTBOOK_SIZE = EveryWindow(), TextbookSize()


@dataclass(frozen=True)
class Axis(Record):
    """One spatial axis of a call. Coordinate 0 is the first pixel, so padding is negative.

    A transposed axis spreads its pixels `stride` coordinates apart, with holes between them.
    An adaptive axis divides its pixels among a fixed number of windows. Those are of unequal
    length, and `kernel` is the longest.
    """

    size: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    ceil_mode: bool = False
    transposed: bool = False
    output_padding: int = 0
    size_rule: SizeRule = TEXTBOOK_SIZE
    adaptive: bool = False

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def room(self) -> int:
        """How far the window can slide in the padded input."""
        return self.size + self.before + self.after - self.span

    @property
    def pixel_pitch(self) -> int:
        return self.stride if self.transposed else 1

    @property
    def extent(self) -> int:
        """The coordinates from the first pixel to the last."""
        return (self.size - 1) * self.pixel_pitch + 1

    @cached_property
    def output_size(self) -> int:
        return self.size_rule.of(self)

    @property
    def same_total(self) -> int:
        """The padding that SAME adds, before it is raised to 0."""
        if self.transposed:
            return self.span + self.output_padding - self.stride
        return (self.size - 1) // self.stride * self.stride + self.span - self.size

    @property
    def past_end(self) -> int:
        """How far the last sliding window reaches beyond the last pixel."""
        if self.adaptive:
            return 0
        return (self.output_size - 1) * self.stride - self.before + self.span - self.size

    def starts_past_input(self, output: int) -> bool:
        return output * self.stride - self.before >= self.size

    def padded(self, before: int, after: int) -> Self:
        return self.but(before=before, after=after)

    def padded_as(self, name: NamedPadding) -> Self:
        total = 0 if name == "valid" else max(self.same_total, 0)
        before = total // 2 if name == "same_upper" else total - total // 2
        return self.padded(before, total - before)

    def sized(self, output_size: int) -> Self:
        """The same taps, with the output size fixed whatever else changes."""
        return self.but(size_rule=FixedSize(output_size))

    def coordinates(self, outputs: Array) -> Array:
        """Where each tap of those outputs lies: `[kernel, outputs]`.

        A short adaptive window fills its column by repeating its last coordinate.
        """
        offsets = np.arange(self.kernel)[:, None] * self.dilation
        if self.transposed:
            return outputs + self.before - offsets
        if self.adaptive:
            last = ((outputs + 1) * self.size - 1) // self.output_size
            return np.minimum(outputs * self.size // self.output_size + offsets, last)
        return outputs * self.stride - self.before + offsets

    def accumulation_limits(self, coordinates: Array, padded: bool) -> tuple[Array, Array]:
        """Each window's first and past-the-last coordinate, clipped as pooling kernels clip them.

        Neither is clamped from the far side, so past the input the length is 0 or negative.
        """
        start, end = coordinates[0], coordinates[-1] + 1
        if padded:
            return start, np.minimum(end, self.size + self.after)
        return np.maximum(start, 0), np.minimum(end, self.size)

    def pixels(self, coordinates: Array) -> Array:
        """The pixel at each coordinate, or the `NoPixel` that lies there."""
        inside = (coordinates >= 0) & (coordinates < self.extent)
        if self.transposed:
            pixel, remainder = np.divmod(coordinates, self.stride)
            return np.where(remainder, NoPixel.HOLE, np.where(inside, pixel, NoPixel.PADDING))
        in_ring = (coordinates >= -self.before) & (coordinates < self.size + self.after)
        outside = np.where(in_ring, int(NoPixel.PADDING), int(NoPixel.OVERHANG))  # enums are slow
        return np.where(inside, coordinates, outside)

    def tap_pixels(self, coordinates: Array) -> Array:
        """`pixels` for a table of `coordinates`, in which a repeated coordinate is no tap."""
        pixels = self.pixels(coordinates)
        if self.adaptive:
            pixels[1:][coordinates[1:] == coordinates[:-1]] = NoPixel.ABSENT
        return pixels


Axes = tuple[Axis, ...]


def axes_of(case: Case | Windows) -> Axes:
    """The textbook's axes, with named padding resolved to numbers."""
    if case.output_size:
        sizes = zip(case.input_size, case.kernel_size, case.output_size, strict=True)
        return tuple(Axis(n, longest, adaptive=True).sized(m) for n, longest, m in sizes)
    options = case.input_size, case.kernel_size, case.stride, case.dilation, case.output_padding
    axes = tuple(
        Axis(size, kernel, stride, dilation, 0, 0, case.ceil_mode, case.transposed, extra)
        for size, kernel, stride, dilation, extra in zip(*options, strict=True)
    )
    if isinstance(case.padding, str):
        return tuple(axis.padded_as(case.padding) for axis in axes)
    return padded_by(axes, case.padding)


def pads_of(axes: Axes) -> Pads:
    return *(axis.before for axis in axes), *(axis.after for axis in axes)


def padded_by(axes: Axes, pads: Pads) -> Axes:
    return tuple(axis.padded(*pair) for axis, pair in zip(axes, pad_pairs(pads), strict=True))


def truncated_quotient(dividend: int, divisor: int) -> int:
    """Division as C does it, toward zero."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)
