"""Sizes, padding and tap coordinates, one axis at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from math import prod
from typing import Self

import numpy as np

from ..case import Case, limits
from ..case.case import NamedPadding, Pads
from ..case.record import Record
from ..case.schema import Array


class NoPixel(IntEnum):
    """What a pointer holds in place of a pixel's index."""

    PADDING = -1  # also XNNPACK's zero buffer
    OVERHANG = -2  # past the padding, where ceil mode reaches
    HOLE = -3  # between the strided pixels of a transposed convolution
    DROPPED = -4  # a tap that the kernel's loop never visits


def textbook_size(axis: "Axis") -> int:
    if axis.transposed:
        return axis.extent + axis.span - 1 + axis.output_padding - axis.before - axis.after
    size = every_window(axis)
    return size - 1 if axis.ceil_mode and axis.starts_past_input(size - 1) else size


def every_window(axis: "Axis") -> int:
    """Floor or ceiling as asked, even where the last window then holds no pixel."""
    return (axis.room + (axis.stride - 1 if axis.ceil_mode else 0)) // axis.stride + 1


@lru_cache(maxsize=256)  # so that equal axes stay equal, and share their tables
def _always(size: int) -> Callable[["Axis"], int]:
    return lambda axis: size


@dataclass(frozen=True)
class Axis(Record):
    """One spatial axis of a call. Coordinate 0 is the first pixel, so padding is negative.

    A transposed axis spreads its pixels `stride` coordinates apart, with holes between them.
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
    size_rule: Callable[["Axis"], int] = textbook_size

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
        return self.size_rule(self)

    @property
    def same_total(self) -> int:
        """The padding that SAME adds, before it is raised to 0."""
        if self.transposed:
            return self.span + self.output_padding - self.stride
        return (self.size - 1) // self.stride * self.stride + self.span - self.size

    @property
    def past_end(self) -> int:
        """How far the last sliding window reaches beyond the last pixel."""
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
        return self.but(size_rule=_always(output_size))

    def coordinates(self, outputs: Array) -> Array:
        """Where each tap of those outputs lies: `[kernel, outputs]`."""
        offsets = np.arange(self.kernel)[:, None] * self.dilation
        if self.transposed:
            return outputs + self.before - offsets
        return outputs * self.stride - self.before + offsets

    def accumulation_limits(self, coordinates: Array, padded: bool) -> tuple[Array, Array]:
        """A window's first and past-the-last coordinate, clipped as pooling kernels clip them.

        Neither is clamped from the far side, so past the input the length is 0 or negative.
        """
        start = coordinates.reshape(self.kernel, -1)[0]
        if padded:
            return start, np.minimum(start + self.span, self.size + self.after)
        return np.maximum(start, 0), np.minimum(start + self.span, self.size)

    def pixels(self, coordinates: Array) -> Array:
        """The pixel at each coordinate, or the `NoPixel` that lies there."""
        inside = (coordinates >= 0) & (coordinates < self.extent)
        if self.transposed:
            pixel, remainder = np.divmod(coordinates, self.stride)
            return np.where(remainder, NoPixel.HOLE, np.where(inside, pixel, NoPixel.PADDING))
        in_ring = (coordinates >= -self.before) & (coordinates < self.size + self.after)
        outside = np.where(in_ring, int(NoPixel.PADDING), int(NoPixel.OVERHANG))  # enums are slow
        return np.where(inside, coordinates, outside)


def axes_of(case: Case) -> tuple[Axis, Axis]:
    """The textbook y and x axes, with named padding resolved to numbers."""
    pads = (0, 0, 0, 0) if isinstance(case.padding, str) else case.padding

    def axis(index: int) -> Axis:
        explicit = Axis(
            case.input_size[index],
            case.kernel_size[index],
            case.stride[index],
            case.dilation[index],
            before=pads[index],
            after=pads[index + 2],
            ceil_mode=case.ceil_mode,
            transposed=case.transposed,
            output_padding=case.output_padding[index],
        )
        return explicit.padded_as(case.padding) if isinstance(case.padding, str) else explicit

    return axis(0), axis(1)


def pads_of(y: Axis, x: Axis) -> Pads:
    return y.before, x.before, y.after, x.after


def truncated_quotient(dividend: int, divisor: int) -> int:
    """Division as C does it, toward zero."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


def check_limits(case: Case, y: Axis, x: Axis) -> None:
    """It needs only sizes, so it can come before any tensor is filled."""
    shape = case.nhwc_shape[0], max(y.output_size, 0), max(x.output_size, 0), case.output_channels
    taps = y.kernel * x.kernel
    limits.ELEMENTS.check(prod(shape), f"An output of {' × '.join(map(str, shape))}")
    limits.TAPS.check(prod(shape[:3]) * taps, "Output pixels × kernel size")
    limits.WINDOW_TERMS.check(taps * case.channels, "Kernel size × channels")
    terms = taps * (case.weights.shape[3] if case.weights else 1)
    limits.WORK.check(prod(shape) * terms, "The work")
