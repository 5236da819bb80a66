"""The tap table: for chosen outputs, where each tap aims and which pixel it really reads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..case.case import PadMode
from ..case.record import Record
from ..case.schema import Array
from .axis import Axis
from .sheet import Sheet

NUMPY_PAD_MODES = {"replicate": "edge", "circular": "wrap"}  # the others have the same names


@dataclass(frozen=True)
class Taps(Record):
    """Arrays broadcast to `[kernel height, kernel width, outputs]`.

    Outputs come last, so that NumPy's inner loop is the long one.
    """

    y_axis: Axis
    x_axis: Axis
    outputs: Array  # flat: output_y * output width + output_x
    y: Array
    x: Array
    pointers: Array  # pixel y * width + x, or a NoPixel

    @classmethod
    def of(cls, y_axis: Axis, x_axis: Axis, outputs: Array, pointers: Array | None = None) -> Self:
        """The windows of those outputs; without `pointers`, each tap reads where it aims."""
        output_y, output_x = np.divmod(outputs, x_axis.output_size)
        y, x = y_axis.coordinates(output_y)[:, None], x_axis.coordinates(output_x)[None]
        if pointers is None:
            pointers = pointers_to(y_axis.pixels(y), x_axis.pixels(x), x_axis.size)
        return cls(y_axis, x_axis, outputs, y, x, pointers)

    @cached_property
    def aimed(self) -> Array:
        """What lies at each tap's own coordinates, wherever its pointer goes."""
        return pointers_to(self.y_axis.pixels(self.y), self.x_axis.pixels(self.x), self.x_axis.size)

    @cached_property
    def real_count(self) -> Array:
        return np.count_nonzero(self.pointers >= 0, axis=(0, 1))

    @cached_property
    def clipped_area(self) -> Array:
        return self.area(padded=False)

    def area(self, padded: bool) -> Array:
        top, bottom = self.y_axis.accumulation_limits(self.y, padded)
        left, right = self.x_axis.accumulation_limits(self.x, padded)
        return (bottom - top) * (right - left)

    @cached_property
    def sheet(self) -> Sheet:
        """The same pointers, packed for the kernels."""
        return Sheet.of(self.pointers, self.y_axis, self.x_axis)

    def reading(self, pointers: Array) -> Self:
        return self.but(pointers=pointers)

    def redirected(self, pixel_at: Callable[[Axis, Array], Array]) -> Self:
        """Read the pixel (or NoPixel) that a per-axis rule picks for each coordinate."""
        rows, columns = pixel_at(self.y_axis, self.y), pixel_at(self.x_axis, self.x)
        return self.reading(pointers_to(rows, columns, self.x_axis.size))

    def moved(self, y: Array, x: Array) -> Self:
        """Aim elsewhere, and read what lies there."""
        moved = self.but(y=y, x=x)
        return moved.reading(moved.aimed)


TapRule = Callable[[Taps], Taps]


class Trap(NamedTuple):
    """A kind of window whose output the runtime leaves undefined."""

    reason: str
    catches: Callable[[Taps], Array]  # one flag per output


def pointers_to(rows: Array, columns: Array, width: int) -> Array:
    lowest = np.minimum(rows, columns)
    return np.where(lowest < 0, lowest, rows * width + columns)


def holds_no_pixel(taps: Taps) -> Array:
    return taps.real_count == 0


def pad_mode_rule(mode: PadMode) -> TapRule:
    """Fill the padding ring with pixels; what overhangs the ring stays empty."""

    def pixel_at(axis: Axis, coordinates: Array) -> Array:
        numpy_mode = NUMPY_PAD_MODES.get(mode, mode)
        before, after = max(axis.before, 0), max(axis.after, 0)
        padded = np.pad(np.arange(axis.size), (before, after), numpy_mode)  # type: ignore[call-overload]
        in_ring = (coordinates >= -before) & (coordinates < axis.size + after)
        filled = padded.take(coordinates + before, mode="clip")
        return np.where(in_ring, filled, axis.pixels(coordinates))

    return lambda taps: taps.redirected(pixel_at)
