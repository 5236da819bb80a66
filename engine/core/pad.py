"""Padding that holds something: pixels mirrored by a pad mode, or what a pad operator wrote."""

from math import prod

import numpy as np

from ..case import limits
from ..case.case import PadMode
from ..case.layouts import Pads, pad_pairs
from ..case.schema import Array
from .axis import Axis
from .taps import TapRule, Taps

NUMPY_PAD_MODES = {"replicate": "edge", "circular": "wrap"}  # the others have the same names


class PadWithPixels(TapRule):
    """Fill the padding ring with pixels. What overhangs the ring stays empty."""

    mode: PadMode

    def apply(self, taps: Taps) -> Taps:
        return taps.redirected(self._pixel_at)

    def _pixel_at(self, axis: Axis, coordinates: Array) -> Array:
        before, after = max(axis.before, 0), max(axis.after, 0)
        padded = _padded(np.arange(axis.size), [(before, after)], self.mode)
        in_ring = (coordinates >= -before) & (coordinates < axis.size + after)
        filled = padded.take(coordinates + before, mode="clip")
        return np.where(in_ring, filled, axis.pixels(coordinates))


def pad_separately(images: Array, pads: Pads, fill: float | PadMode) -> Array:
    """A larger copy of an input whose channels come last. A negative side cuts pixels off."""
    pairs = [(0, 0), *pad_pairs(pads), (0, 0)]
    sizes = list(zip(images.shape, pairs, strict=True))
    limits.ELEMENTS.check(prod(size + sum(pair) for size, pair in sizes), "The padded input")
    kept = tuple(slice(max(-before, 0), size + min(after, 0)) for size, (before, after) in sizes)
    return _padded(images[kept], [(max(a, 0), max(b, 0)) for a, b in pairs], fill)


def _padded(values: Array, widths: list[tuple[int, int]], fill: float | PadMode) -> Array:
    if isinstance(fill, str):
        return np.pad(values, widths, NUMPY_PAD_MODES.get(fill, fill))  # type: ignore[call-overload]
    return np.pad(values, widths, constant_values=fill)
