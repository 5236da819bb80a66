"""Dense, grouped, depthwise and transposed convolution: one gather, then one product."""

import numpy as np

from ..plan import Plan
from ..schema import Array
from ..taps import Taps
from .gather import Reader, blocks, gather, reader, skipped

# Fewer rows leave a matrix product waiting on its weights.
_MATMUL_ROWS = 256


def convolve(plan: Plan, image: int, taps: Taps) -> Array:
    """Each window's accumulator, bias included: `[outputs, out_channels]`."""
    pointers = taps.pointers.reshape(plan.kernel_taps, -1)
    weights, bias = packed_weights(plan)
    real_zero = plan.case.input.zero_point if plan.case.input.quantized else 0
    read = reader(plan, image, skipped_as=real_zero)
    # Putting 0 in a skipped tap's place would turn an infinite weight into NaN.
    if plan.accumulator or not np.isfinite(weights).all():
        totals = _tap_by_tap(plan, read, pointers, weights)
    elif weights.shape[2:] == (1, 1):
        totals = _depthwise(plan, read, pointers, weights)
    else:
        totals = _matrix_product(plan, read, pointers, weights)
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


def _depthwise(plan: Plan, read: Reader, pointers: Array, weights: Array) -> Array:
    """Each channel meets only its own weights. Repeated for each output, they make long loops."""
    totals = np.empty((pointers.shape[1], len(weights)), weights.dtype)
    parts = list(blocks(plan, len(totals)))
    repeated = np.tile(weights[:, :, 0, 0].T, len(totals[parts[0]]))
    for block in parts:
        values = read(pointers[:, block]).reshape(len(pointers), -1)
        np.einsum("kn,kn->n", values, repeated[:, : values.shape[1]], out=totals[block].ravel())
    return totals


def _matrix_product(plan: Plan, read: Reader, pointers: Array, weights: Array) -> Array:
    """For each group, a row of gathered values per output times a column of weights per channel."""
    groups, kernel_taps, group_inputs, group_outputs = weights.shape
    matrices = weights.reshape(groups, -1, group_outputs)
    totals = np.empty((pointers.shape[1], groups, group_outputs), weights.dtype)
    for block in blocks(plan, len(totals), _MATMUL_ROWS):
        values = read(pointers[:, block].T)
        by_group = values.reshape(-1, kernel_taps, groups, group_inputs).transpose(2, 0, 1, 3)
        rows = by_group.reshape(groups, -1, kernel_taps * group_inputs)
        np.matmul(rows, matrices, out=totals[block].transpose(1, 0, 2))
    return totals.reshape(len(totals), -1)


def _tap_by_tap(plan: Plan, read: Reader, pointers: Array, weights: Array) -> Array:
    """The Compute Library reference's order: input channel outermost, then row, then column."""
    groups, kernel_taps, group_inputs, group_outputs = weights.shape
    count = pointers.shape[1]
    totals = np.zeros((count, groups, group_outputs), plan.accumulator or weights.dtype)
    weights = np.ascontiguousarray(weights)
    for block in blocks(plan, count, 4 * _MATMUL_ROWS):
        values = read(pointers[:, block]).astype(weights.dtype, copy=False)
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
        totals += gather(plan, image, plan.buffer.pointers[slots]) * 0
