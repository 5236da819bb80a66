"""What an average divides by: one number per output."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .geometry import Axis, NoPixel
from .schema import Array
from .taps import Taps


class Divisor(NamedTuple):
    counts: str  # completes "an average divides by …"
    of: Callable[[Taps], Array]


def accumulation_limits(axis: Axis, coordinates: Array, padded: bool) -> tuple[Array, Array]:
    """A window's first and past-the-last coordinate, clipped as pooling kernels clip them.

    Neither is clamped from the far side, so past the input the length is 0 or negative.
    """
    start = coordinates.reshape(axis.kernel, -1)[0]
    if padded:
        return start, np.minimum(start + axis.span, axis.size + axis.after)
    return np.maximum(start, 0), np.minimum(start + axis.span, axis.size)


def _area(taps: Taps, padded: bool) -> Array:
    top, bottom = accumulation_limits(taps.y_axis, taps.y, padded)
    left, right = accumulation_limits(taps.x_axis, taps.x, padded)
    return (bottom - top) * (right - left)


def _inside_padding(taps: Taps) -> Array:
    return np.count_nonzero(taps.pointers >= NoPixel.PADDING, axis=(0, 1))


def _whole_kernel(taps: Taps) -> Array:
    return np.full(len(taps.outputs), taps.y_axis.kernel * taps.x_axis.kernel)


REAL_TAPS = Divisor("the real pixels", lambda taps: taps.real_count)
PADDED_TAPS = Divisor("pixels and padding, but not overhang", _inside_padding)
WHOLE_KERNEL = Divisor("the whole kernel, overhang included", _whole_kernel)
CLIPPED_AREA = Divisor(REAL_TAPS.counts, lambda taps: _area(taps, padded=False))
PADDED_AREA = Divisor(PADDED_TAPS.counts, lambda taps: _area(taps, padded=True))
