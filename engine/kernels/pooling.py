"""Max, average and L2 pooling: one gather, then one reduction."""

from functools import reduce

import numpy as np

from ..plan import Plan
from ..schema import Array
from ..taps import Taps
from ..tensor import stored_range
from .gather import blocks, gather, skipped


def pool(plan: Plan, image: int, taps: Taps, divisors: Array) -> Array:
    """Each window's maximum, sum or sum of squares: `[outputs, channels]`."""
    pointers = taps.pointers.reshape(plan.kernel_taps, -1)
    parts = []
    for block in blocks(plan, pointers.shape[1], at_least=64):
        values = gather(plan, image, pointers[:, block])
        left_out = skipped(plan, pointers[:, block])
        if plan.case.op == "max_pool":
            parts.append(_maximum(plan, values, left_out))
        else:
            parts.append(_sum(plan, plan.summand(plan, values, divisors[block]), left_out))
    return np.concatenate(parts)


def _maximum(plan: Plan, values: Array, left_out: Array) -> Array:
    start = plan.max_start
    if plan.case.input.quantized:
        start = int(max(start, stored_range(plan.case.input.dtype)[0]))
    values[left_out] = start
    larger = np.fmax if plan.max_ignores_nan else np.maximum
    return larger.reduce(values, axis=0, initial=start)


def _sum(plan: Plan, terms: Array, left_out: Array) -> Array:
    terms[left_out] = 0
    if plan.case.op == "l2_pool":
        terms = terms * terms
    if plan.accumulator:
        start = np.zeros(terms.shape[1:], plan.accumulator)
        return reduce(lambda total, term: np.add(total, term, out=total), terms, start)
    return terms.sum(axis=0)
