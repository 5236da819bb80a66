"""Dense, grouped, depthwise and transposed convolution: one gather, then one product."""

from functools import lru_cache

import numpy as np

from ...case.schema import Array
from ..plan import Plan
from ..progress import checkpoint
from ..taps import Taps
from .float16 import round_to_float16
from .gather import bands, gather, gather_band, rows_at_once, skipped

# Up to this many multiply-adds, OpenBLAS multiplies matrices without first repacking them. It can
# do that only with AVX-512, which NumPy names in one of two ways.
_VECTOR_UNITS = np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())
_UNPACKED_WORK = 10**6 if {"X86_V4", "AVX512_SKX"} & set(_VECTOR_UNITS) else 0
_STRIP_VALUES = 2048  # so that a depthwise strip and its weights stay in a near cache
_TOO_SHORT = 27  # outputs; a BLAS that always repacks its weights would lose too much
_CACHE_LINE = 64
_MANY_HALVES = 2048  # from here on, `round_to_float16` beats NumPy's own float16
_FEW_TOTALS = 64  # below this, a Python step for each term costs more than its arithmetic
_COPIES_IN_ORDER = 4  # the totals, a product, and what rounding needs
_BLOCK_PRODUCTS = 2**16


def convolve(plan: Plan, image: int, taps: Taps) -> Array:
    """Each window's accumulator, bias included: `[outputs, out_channels]`."""
    sheet, (weights, bias) = taps.sheet, packed_weights(plan)
    groups, _, group_inputs, group_outputs = weights.shape
    # Putting 0 in a skipped tap's place would turn an infinite weight into NaN.
    in_order = plan.accumulator or not np.isfinite(weights).all()
    totals = np.empty((*sheet.size, groups, group_outputs), plan.accumulator or weights.dtype)
    for band in bands(plan, sheet, _COPIES_IN_ORDER if in_order else 1):
        values = gather_band(plan, image, band, plan.real_zero).astype(weights.dtype, copy=False)
        windows = sheet.windows(values.reshape(*band.pointers.shape, groups, group_inputs))
        if in_order:
            left_out = sheet.windows(skipped(plan, band.pointers))
            _tap_by_tap(windows, weights, left_out, totals[band.rows])
        elif groups > 1 and group_inputs == group_outputs == 1:
            _depthwise(windows, weights, totals[band.rows])
        else:
            _matrix_product(windows, weights, totals[band.rows])
    accumulators = totals.reshape(len(taps.outputs), -1)
    if plan.bias is not None or plan.quantized:
        accumulators = accumulators + bias
    primary_tile = plan.buffer_layout and plan.buffer_layout.primary_tile
    if primary_tile and primary_tile > plan.kernel_taps and not plan.quantized:
        _leak_surplus_taps(plan, image, taps, accumulators)
    return accumulators


def packed_weights(plan: Plan) -> tuple[Array, Array]:
    """Weights as `[groups, taps, group inputs, group outputs]`, and the bias for them.

    The input's zero point is folded into the bias, as XNNPACK does. Padding therefore cancels
    only if it holds that zero point.
    """
    assert plan.weights is not None
    channels = len(plan.weights)
    bias = np.zeros(channels) if plan.bias is None else plan.bias
    if plan.quantized:
        weights = plan.weights.reshape(channels, -1) - np.float64(plan.scales.weight_zero_point)
        bias = bias - plan.real_zero * weights.sum(axis=1)
        # float32 is exact, and twice as fast, while no partial sum can pass 2^24.
        if plan.dtype != "int32" and np.abs(weights).sum(axis=1).max() * 255 < 2**24:
            weights = weights.astype(np.float32)
    else:
        weights, bias = plan.weights.astype(np.float32, copy=False), bias.astype(np.float32)
    grouped = weights.reshape(plan.groups, -1, plan.kernel_taps, plan.group_inputs)
    return _aligned(grouped.transpose(0, 2, 3, 1)), bias


def _aligned(values: Array) -> Array:
    """A contiguous copy that starts a cache line, so that no vector load straddles two."""
    memory = np.empty(values.nbytes + _CACHE_LINE, np.uint8)
    copy = np.ndarray(values.shape, values.dtype, memory, -memory.ctypes.data % _CACHE_LINE)
    copy[...] = values
    return copy


# Below, windows are `[*kernel, *outputs, groups, group inputs]`, and totals are
# `[*outputs, groups, group outputs]`.


def _matrix_product(windows: Array, weights: Array, totals: Array) -> None:
    """For each group, a row of values per output times a column of weights per channel."""
    *size, groups, group_outputs = totals.shape
    matrices = weights.reshape(groups, -1, group_outputs)
    rank, terms = len(size), matrices.shape[1]
    by_output = windows.transpose(-2, *range(rank, 2 * rank), *range(rank), -1)
    height = rows_at_once(tuple(size), 2 * groups * terms)  # the product packs a second copy
    for first in range(0, size[0], height):
        checkpoint()
        rows = slice(first, first + height)
        block = totals[rows]
        strip = _strip(block.shape[-3], _UNPACKED_WORK // (terms * group_outputs))
        strips = (-1, strip) if strip else (1, -1)
        values = _im2col(by_output[:, rows]).reshape(groups, *strips, terms)
        products = block.reshape(*strips, groups, group_outputs).transpose(2, 0, 1, 3)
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
    *outer, width, channels, _ = totals.shape
    kernel = windows.shape[: len(outer) + 1]
    strip = _strip(width, _STRIP_VALUES // channels) or width
    strips = *outer, width // strip, strip * channels
    repeated = weights.transpose(1, 2, 3, 0).repeat(strip, axis=1).reshape(*kernel, -1)
    taps = "zyx"[-len(kernel) :]
    by_strip = windows.reshape(*kernel, *strips)
    np.einsum(f"{taps}...n,{taps}n->...n", by_strip, repeated, out=totals.reshape(strips))


def _tap_by_tap(windows: Array, weights: Array, left_out: Array, totals: Array) -> None:
    """The Compute Library reference's order: input channel outermost, then row, then column."""
    totals[...] = 0
    kernel = windows.shape[: totals.ndim - 2]
    if totals.size < _FEW_TOTALS:
        _channels_together(windows, weights, left_out, totals)
        return
    halves = totals.dtype == np.float16 and weights.dtype == np.float32
    in_float32 = halves and totals.size >= _MANY_HALVES
    sums = totals.astype(np.float32) if in_float32 else totals
    spare = np.empty((2, *totals.shape), weights.dtype)
    taps = [(windows[tap], left_out[tap].nonzero()) for tap in np.ndindex(kernel)]
    for channel in range(windows.shape[-1]):
        checkpoint()
        for index, (values, unread) in enumerate(taps):
            product = np.multiply(values[..., channel, None], weights[:, index, channel], spare[0])
            product[unread] = 0
            sums += product
            if in_float32:
                round_to_float16(sums, spare)
    totals[...] = sums


def _channels_together(windows: Array, weights: Array, left_out: Array, totals: Array) -> None:
    """The same order, for deep sums. `np.add.at` takes terms strictly in turn, unlike `sum`."""
    groups, taps, channels, _ = weights.shape
    values = np.moveaxis(windows, -1, 0)
    factors = weights.transpose(2, 1, 0, 3)[:, :, None]
    together = max(_BLOCK_PRODUCTS // (totals.size * taps), 1)
    for first in range(0, channels, together):
        checkpoint()
        some = factors[first : first + together]
        products = values[first : first + together].reshape(len(some), taps, -1, groups, 1) * some
        products[:, left_out.reshape(taps, -1)] = 0
        places = np.tile(np.arange(totals.size), products.size // totals.size)
        np.add.at(totals.reshape(-1), places, products.ravel())


def _leak_surplus_taps(plan: Plan, image: int, taps: Taps, totals: Array) -> None:
    """`dwconv` reads a whole primary tile. The surplus meets zero weights, but 0 × inf is NaN."""
    assert plan.buffer
    if np.isfinite(plan.input[image]).all() and np.isfinite(list(plan.stand_ins.values())).all():
        return
    for slots in plan.buffer.surplus_slots(taps.outputs):
        totals += gather(plan, image, plan.buffer.pointers[slots]) * 0
