"""Dense, grouped, depthwise and transposed convolution: one gather, then one product."""

from functools import lru_cache
from math import prod

import numpy as np

from ...case.schema import Array
from ..plan import Plan
from ..progress import checkpoint
from ..taps import Taps
from .gather import blocks, gather, row_blocks, skipped

# Up to this many multiply-adds, OpenBLAS can multiply matrices without first repacking them.
_UNPACKED_WORK = 10**6
_STRIP_VALUES = 1024  # so that a depthwise strip and its weights stay in the nearest cache
_TOO_SHORT = 27  # outputs; a BLAS that always repacks its weights would lose too much
_CACHE_LINE = 64
_FEW_TOTALS = 64  # below this, a Python step for each term costs more than its arithmetic
_BLOCK_PRODUCTS = 2**16


def convolve(plan: Plan, image: int, taps: Taps) -> Array:
    """Each window's accumulator, bias included: `[outputs, out_channels]`."""
    sheet, (weights, bias) = taps.sheet, packed_weights(plan)
    groups, _, _, group_inputs, group_outputs = weights.shape
    # Putting 0 in a skipped tap's place would turn an infinite weight into NaN.
    in_order = plan.accumulator or not np.isfinite(weights).all()
    totals = np.empty((*sheet.size, groups, group_outputs), plan.accumulator or weights.dtype)
    for rows in blocks(plan, sheet):
        pointers = sheet.under(rows)
        values = gather(plan, image, pointers, plan.case.real_zero)
        values = values.astype(weights.dtype, copy=False)
        windows = sheet.windows(values.reshape(*pointers.shape, groups, group_inputs))
        if in_order:
            _tap_by_tap(windows, weights, sheet.windows(skipped(plan, pointers)), totals[rows])
        elif groups > 1 and group_inputs == group_outputs == 1:
            _depthwise(windows, weights, totals[rows])
        else:
            _matrix_product(windows, weights, totals[rows])
    accumulators = totals.reshape(len(taps.outputs), -1)
    if plan.bias is not None or plan.case.input.quantized:
        accumulators = accumulators + bias
    if plan.buffer and plan.buffer.tail and not plan.case.input.quantized:
        _leak_surplus_taps(plan, image, taps, accumulators)
    return accumulators


def packed_weights(plan: Plan) -> tuple[Array, Array]:
    """Weights as `[groups, height, width, group inputs, group outputs]`, and the bias for them.

    The input's zero point is folded into the bias, as XNNPACK does. Padding therefore cancels
    only if it holds that zero point.
    """
    assert plan.weights is not None and plan.case.weights
    channels, case = len(plan.weights), plan.case
    bias = np.zeros(channels) if plan.bias is None else plan.bias
    if case.input.quantized:
        weights = plan.weights.reshape(channels, -1) - np.float64(plan.case.weights.zero_point)
        bias = bias - case.input.zero_point * weights.sum(axis=1)
        # float32 is exact, and twice as fast, while no partial sum can pass 2^24.
        if case.input.dtype != "int32" and np.abs(weights).sum(axis=1).max() * 255 < 2**24:
            weights = weights.astype(np.float32)
    else:
        weights, bias = plan.weights.astype(np.float32, copy=False), bias.astype(np.float32)
    grouped = weights.reshape(plan.groups, -1, *plan.weights.shape[1:])
    return _aligned(grouped.transpose(0, 2, 3, 4, 1)), bias


def _aligned(values: Array) -> Array:
    """A contiguous copy that starts a cache line, so that no vector load straddles two."""
    memory = np.empty(values.nbytes + _CACHE_LINE, np.uint8)
    copy = np.ndarray(values.shape, values.dtype, memory, -memory.ctypes.data % _CACHE_LINE)
    copy[...] = values
    return copy


# Below, windows are `[kernel height, kernel width, rows, columns, groups, group inputs]`, and
# totals `[rows, columns, groups, group outputs]`.


def _matrix_product(windows: Array, weights: Array, totals: Array) -> None:
    """For each group, a row of values per output times a column of weights per channel."""
    groups, group_outputs = totals.shape[2:]
    matrices = weights.reshape(groups, -1, group_outputs)
    by_output, terms = windows.transpose(4, 2, 3, 0, 1, 5), matrices.shape[1]
    strip = _strip(totals.shape[1], _UNPACKED_WORK // (terms * group_outputs))
    strips = (-1, strip) if strip else (1, -1)
    # Room for four times the values: the product packs a copy, and needs weights and totals too.
    for rows in row_blocks(totals.shape[:2], 4 * groups * terms):
        values = _im2col(by_output[:, rows]).reshape(groups, *strips, terms)
        products = totals[rows].reshape(*strips, groups, group_outputs).transpose(2, 0, 1, 3)
        np.matmul(values, matrices[:, None], out=products)


@lru_cache(maxsize=64)
def _strip(width: int, most: int) -> int | None:
    """The longest even part of a row with at most that many outputs, unless it is too short."""
    return next((n for n in range(min(most, width), _TOO_SHORT, -1) if width % n == 0), None)


def _im2col(windows: Array) -> Array:
    """A contiguous copy. NumPy moves a kernel row faster as one element than as a short loop."""
    runs = windows.reshape(*windows.shape[:-2], -1)
    if runs.strides[-1] == runs.itemsize:
        runs = runs.view(f"V{runs.shape[-1] * runs.itemsize}")
    return np.ascontiguousarray(runs).view(windows.dtype)


def _depthwise(windows: Array, weights: Array, totals: Array) -> None:
    """Each channel meets only its own weights. Repeating them makes a whole strip one loop."""
    height, width, channels, _ = totals.shape
    strip = _strip(width, _STRIP_VALUES // channels) or width
    strips = height, width // strip, strip * channels
    repeated = weights.transpose(1, 2, 3, 4, 0).repeat(strip, axis=2)
    np.einsum(
        "yxrsn,yxn->rsn",
        windows.reshape(*windows.shape[:2], *strips),
        repeated.reshape(*windows.shape[:2], -1),
        out=totals.reshape(strips),
    )


def _tap_by_tap(windows: Array, weights: Array, left_out: Array, totals: Array) -> None:
    """The Compute Library reference's order: input channel outermost, then row, then column."""
    totals[...] = 0
    if totals.size < _FEW_TOTALS:
        _channels_together(windows, weights, left_out, totals)
        return
    for channel, y, x in np.ndindex(windows.shape[-1], *windows.shape[:2]):
        checkpoint()
        product = windows[y, x, ..., channel, None] * weights[:, y, x, channel]
        product[left_out[y, x]] = 0
        totals += product


def _channels_together(windows: Array, weights: Array, left_out: Array, totals: Array) -> None:
    """The same order, for deep sums. `np.add.at` takes terms strictly in turn, unlike `sum`."""
    values = np.moveaxis(windows, -1, 0)[..., None]
    factors = weights.transpose(3, 1, 2, 0, 4)[:, :, :, None, None]
    together = max(_BLOCK_PRODUCTS // (totals.size * prod(windows.shape[:2])), 1)
    for first in range(0, len(values), together):
        checkpoint()
        products = values[first : first + together] * factors[first : first + together]
        products[:, left_out] = 0
        places = np.tile(np.arange(totals.size), products.size // totals.size)
        np.add.at(totals.reshape(-1), places, products.ravel())


def _leak_surplus_taps(plan: Plan, image: int, taps: Taps, totals: Array) -> None:
    """`dwconv` reads a whole primary tile. The surplus meets zero weights, but 0 × inf is NaN."""
    assert plan.buffer
    if np.isfinite(plan.input[image]).all() and np.isfinite(list(plan.stand_ins.values())).all():
        return
    for slots in plan.buffer.surplus_slots(taps.outputs):
        totals += gather(plan, image, plan.buffer.pointers[slots]) * 0
