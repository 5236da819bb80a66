"""What an average divides by: one number per output."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..case.schema import Array
from .axis import NoPixel
from .taps import Taps


class Divisor(NamedTuple):
    counts: str  # completes "an average divides by …"
    of: Callable[[Taps], Array]


def _inside_padding(taps: Taps) -> Array:
    return np.count_nonzero(taps.pointers >= NoPixel.PADDING, axis=(0, 1))


def _whole_kernel(taps: Taps) -> Array:
    return np.full(len(taps.outputs), taps.y_axis.kernel * taps.x_axis.kernel)


REAL_TAPS = Divisor("the real pixels", lambda taps: taps.real_count)
PADDED_TAPS = Divisor("pixels and padding, but not overhang", _inside_padding)
WHOLE_KERNEL = Divisor("the whole kernel, overhang included", _whole_kernel)
CLIPPED_AREA = Divisor(REAL_TAPS.counts, lambda taps: taps.clipped_area)
PADDED_AREA = Divisor(PADDED_TAPS.counts, lambda taps: taps.area(padded=True))
