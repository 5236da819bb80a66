"""What an average divides by: one number per output."""

from functools import reduce

import numpy as np

from ..case.record import Rule
from ..case.schema import Array
from .axis import Axis, NoPixel
from .taps import Taps


class Divisor(Rule):
    """A count of each window's taps: those that read a pixel, and perhaps others."""

    padding: bool = False
    overhang: bool = False  # what ceil mode hangs past the padding
    at_least_one: bool = False  # so that an average of no pixel is 0, not NaN

    def of(self, taps: Taps) -> Array:
        if (counts := taps.last_divisor.get(self)) is None:
            counts = np.maximum(self.count(taps), 1) if self.at_least_one else self.count(taps)
            counts.flags.writeable = False  # plans of one geometry share it
            taps.last_divisor.clear()
            taps.last_divisor[self] = counts
        return counts

    def count(self, taps: Taps) -> Array:
        match self.padding, self.overhang:
            case False, False:
                return taps.real_count
            case True, False:
                return np.count_nonzero(taps.pointers >= NoPixel.PADDING, axis=0)
            case False, True:
                return np.count_nonzero(taps.pointers != NoPixel.PADDING, axis=0)
        return np.full(len(taps.outputs), len(taps.pointers))

    @property
    def counted(self) -> tuple[NoPixel, ...]:
        """The taps without a pixel that it counts."""
        return (NoPixel.PADDING,) * self.padding + (NoPixel.OVERHANG,) * self.overhang

    @property
    def words(self) -> str:
        """Completes "an average divides by …"."""
        return {
            (False, False): "the real pixels",
            (True, False): "pixels and padding, but not overhang",
            (False, True): "pixels and overhang, but not padding",
            (True, True): "the whole kernel, overhang included",
        }[self.padding, self.overhang]

    @property
    def numpy(self) -> str:
        """The divisor in a script, where {count} is the number of taps that it counts."""
        return "np.maximum({count}, 1)" if self.at_least_one else "{count}"


class Area(Divisor):
    """The same number, worked out from the window's limits without looking at its taps.

    For a window outside the input, this is 0 or negative.
    """

    def count(self, taps: Taps) -> Array:
        return reduce(np.multiply, map(self.length, taps.axes, taps.coordinates))

    def length(self, axis: Axis, coordinates: Array) -> Array:
        start, end = axis.accumulation_limits(coordinates, self.padding)
        return end - start


REAL_TAPS = Divisor()
PADDED_TAPS = Divisor(padding=True)
WHOLE_KERNEL = Divisor(padding=True, overhang=True)
CLIPPED_AREA = Area()
