"""Dense, grouped, depthwise and transposed convolution: one gather, then one product."""

import numpy as np

from ..plan import Plan
from ..schema import Array
from ..taps import Taps
from .gather import blocks, gather, skipped

# Fewer rows leave a matrix product waiting on its weights.
_MATMUL_ROWS = 256


def convolve(plan: Plan, image: int, taps: Taps) -> Array:
    """Each window's accumulator, bias included: `[outputs, out_channels]`."""
    pointers = taps.pointers.reshape(plan.kernel_taps, -1)
    weights, bias = packed_weights(plan)
    # Putting 0 in a skipped tap's place would turn an infinite weight into NaN.
    if plan.accumulator or not np.isfinite(weights).all():
        totals = _tap_by_tap(plan, image, pointers, weights)
    else:
        totals = _in_blocks(plan, image, pointers, weights)
    if plan.bias is not None or plan.case.input.quantized:
        totals = totals + bias
    if plan.buffer and plan.buffer.tail and not plan.case.input.quantized:
        _leak_surplus_taps(plan, image, taps, totals)
    return totals


def packed_weights(plan: Plan) -> tuple[Array, Array]:
    """Weights as `[groups, taps, group inputs, group outputs]`, and the bias to go with them.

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
    grouped = weights.reshape(plan.groups, channels // plan.groups, plan.kernel_taps, -1)
    return grouped.transpose(0, 2, 3, 1), bias


def _read(plan: Plan, image: int, pointers: Array, dtype: np.dtype) -> Array:
    values = gather(plan, image, pointers)
    if (mask := skipped(plan, pointers)).any():
        values[mask] = plan.case.input.zero_point if plan.case.input.quantized else 0
    return values.astype(dtype, copy=False)


def _in_blocks(plan: Plan, image: int, pointers: Array, weights: Array) -> Array:
    groups, kernel_taps, group_inputs, group_outputs = weights.shape
    count = pointers.shape[1]
    totals = np.empty((count, groups, group_outputs), weights.dtype)
    if group_inputs == group_outputs == 1:
        per_tap = np.ascontiguousarray(weights[:, :, 0, 0].T)
        for block in blocks(plan, count):
            values = _read(plan, image, pointers[:, block], weights.dtype)
            np.einsum("kpc,kc->pc", values, per_tap, out=totals[block, :, 0])
    else:
        matrices = np.ascontiguousarray(weights.reshape(groups, -1, group_outputs))
        for block in blocks(plan, count, _MATMUL_ROWS):
            values = _read(plan, image, pointers[:, block].T.copy(), weights.dtype)
            by_group = values.reshape(-1, kernel_taps, groups, group_inputs).transpose(2, 0, 1, 3)
            rows = by_group.reshape(groups, -1, kernel_taps * group_inputs)
            np.matmul(rows, matrices, out=totals[block].transpose(1, 0, 2))
    return totals.reshape(count, -1)


def _tap_by_tap(plan: Plan, image: int, pointers: Array, weights: Array) -> Array:
    """The Compute Library reference's order: input channel outermost, then row, then column."""
    groups, kernel_taps, group_inputs, group_outputs = weights.shape
    count = pointers.shape[1]
    totals = np.zeros((count, groups, group_outputs), plan.accumulator or weights.dtype)
    weights = np.ascontiguousarray(weights)
    for block in blocks(plan, count, 4 * _MATMUL_ROWS):
        values = _read(plan, image, pointers[:, block], weights.dtype)
        values = values.reshape(kernel_taps, -1, groups, group_inputs, 1)
        left_out, total = skipped(plan, pointers[:, block]), totals[block]
        for channel, tap in np.ndindex(group_inputs, kernel_taps):
            product = values[tap, :, :, channel] * weights[:, tap, channel]
            product[left_out[tap]] = 0
            total += product
    return totals.reshape(count, -1)


def _leak_surplus_taps(plan: Plan, image: int, taps: Taps, totals: Array) -> None:
    """`dwconv` reads a whole primary tile. The surplus meets zero weights, but 0 × inf is NaN."""
    assert plan.buffer
    if np.isfinite(plan.input[image]).all() and np.isfinite(list(plan.stand_ins.values())).all():
        return
    for slots in plan.buffer.surplus_slots(taps.outputs):
        totals += _read(plan, image, plan.buffer.pointers[slots], totals.dtype) * 0
