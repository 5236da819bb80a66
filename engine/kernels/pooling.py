"""Max, average and L2 pooling: one gather, then one reduction."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from ..plan import Plan
from ..schema import Array
from ..taps import Taps
from ..tensor import stored_range
from .gather import blocks, reader, skipped

# Fewer outputs leave a large window's reduction waiting on Python.
_BLOCK_OUTPUTS = 64


def pool(plan: Plan, image: int, taps: Taps, divisors: Array) -> Array:
    """Each window's maximum, sum or sum of squares: `[outputs, channels]`."""
    pointers = taps.pointers.reshape(plan.kernel_taps, -1)
    if plan.case.op == "max_pool":
        return np.concatenate(list(_maxima(plan, image, pointers)))
    return np.concatenate(list(_sums(plan, image, pointers, divisors)))


def _maxima(plan: Plan, image: int, pointers: Array) -> Iterator[Array]:
    start = plan.max_start
    if plan.case.input.quantized:
        start = int(max(start, stored_range(plan.case.input.dtype)[0]))
    read = reader(plan, image, skipped_as=start)
    larger = np.fmax if plan.max_ignores_nan else np.maximum
    for block in blocks(plan, pointers.shape[1], _BLOCK_OUTPUTS):
        yield larger.reduce(read(pointers[:, block]), axis=0, initial=start)


def _sums(plan: Plan, image: int, pointers: Array, divisors: Array) -> Iterator[Array]:
    read, left_out = reader(plan, image), skipped(plan, pointers)
    any_left_out = left_out.any()
    for block in blocks(plan, pointers.shape[1], _BLOCK_OUTPUTS):
        terms = plan.summand(plan, read(pointers[:, block]), divisors[block])
        if any_left_out:
            terms[left_out[:, block]] = 0
        if plan.case.op == "l2_pool":
            terms = terms * terms
        yield _in_order(terms, plan.accumulator) if plan.accumulator else np.add.reduce(terms)


def _in_order(terms: Array, accumulator: str) -> Array:
    start = np.zeros(terms.shape[1:], accumulator)
    return reduce(lambda total, term: np.add(total, term, out=total), terms, start)
