"""A separate pad operator, which writes its padding into a larger copy of the input."""

import numpy as np

from ..case import limits
from ..case.case import PadMode, Pads
from ..case.schema import Array
from .taps import NUMPY_PAD_MODES


def pad_separately(nhwc: Array, pads: Pads, fill: float | PadMode) -> Array:
    """A negative side cuts pixels off."""
    top, left, bottom, right = (max(-side, 0) for side in pads)
    kept = nhwc[:, top : nhwc.shape[1] - bottom, left : nhwc.shape[2] - right]
    top, left, bottom, right = (max(side, 0) for side in pads)
    batch, height, width, channels = kept.shape
    elements = batch * (top + height + bottom) * (left + width + right) * channels
    limits.ELEMENTS.check(elements, "The padded input")
    widths = (0, 0), (top, bottom), (left, right), (0, 0)
    if isinstance(fill, str):
        return np.pad(kept, widths, NUMPY_PAD_MODES.get(fill, fill))  # type: ignore[call-overload]
    return np.pad(kept, widths, constant_values=fill)
