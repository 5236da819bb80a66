"""Two ways to keep a pooling loop inside its input, as the Compute Library wrote them."""

from typing import NamedTuple

import numpy as np

from ..case.schema import Array
from .axis import Axis, NoPixel
from .taps import TapRule, Taps


class CheckCounts(NamedTuple):
    per_tap: int
    hoisted: int


def loop_bounds(axis: Axis, coordinates: Array) -> tuple[Array, Array]:
    """`pool_start` and `pool_end`: the taps of each window that its loop visits."""
    start = coordinates.reshape(axis.kernel, -1)[0]
    return np.maximum(-start, 0), np.minimum(axis.size - start, axis.kernel)


def hoisted(taps: Taps) -> Taps:
    """Work out each window's bounds once, then loop without tests."""
    kernel_y, kernel_x, _ = np.indices((*taps.pointers.shape[:2], 1), sparse=True)
    start_y, end_y = loop_bounds(taps.y_axis, taps.y)
    start_x, end_x = loop_bounds(taps.x_axis, taps.x)
    rows = (start_y <= kernel_y) & (kernel_y < end_y)
    return _reading_only(taps, rows & (start_x <= kernel_x) & (kernel_x < end_x))


def per_tap(taps: Taps) -> Taps:
    """Visit every tap, and test it against both ends of the input."""
    rows = (taps.y >= 0) & (taps.y < taps.y_axis.size)
    return _reading_only(taps, rows & (taps.x >= 0) & (taps.x < taps.x_axis.size))


def old_float16_guard(batch: int) -> TapRule:
    """Its upper test forgot the leading padding, and was off by one."""

    def guard(taps: Taps) -> Taps:
        rows = (taps.y >= 0) & (taps.y + taps.y_axis.before <= taps.y_axis.size)
        columns = (taps.x >= 0) & (taps.x + taps.x_axis.before <= taps.x_axis.size)
        # A one-row tensor has no y dimension, so its row stride is 0.
        row_stride = 0 if batch == taps.y_axis.size == 1 else taps.x_axis.size
        return _reading_only(taps, rows & columns, row_stride)

    return guard


def count_checks(y: Axis, x: Axis) -> CheckCounts:
    """Comparisons in a whole image, per vector of channels."""
    start, end = loop_bounds(y, y.coordinates(np.arange(y.output_size)))
    accepted_rows = int(np.maximum(end - start, 0).sum())
    tests = (y.output_size * y.kernel + accepted_rows * x.kernel) * x.output_size
    return CheckCounts(per_tap=2 * tests, hoisted=4 * y.output_size * x.output_size)


def _reading_only(taps: Taps, accepted: Array, row_stride: int | None = None) -> Taps:
    addresses = taps.y * (taps.x_axis.size if row_stride is None else row_stride) + taps.x
    rejected = np.where(taps.pointers < 0, taps.pointers, NoPixel.DROPPED)
    return taps.reading(np.where(accepted, addresses, rejected))
