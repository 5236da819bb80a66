"""Max, average and L2 pooling: one gather, then one reduction."""

import numpy as np

from ...case.schema import Array
from ...case.tensor import stored_range
from ..plan import Plan
from ..sheet import Sheet
from ..taps import Taps
from .gather import blocks, gather, skipped

# For fewer values than this, a copy and one sum beat adding tap after tap.
_FEW_VALUES = 1024
_COPIES = 3  # the pixels, what was gathered, and the totals


def pool(plan: Plan, image: int, taps: Taps, divisors: Array) -> Array:
    """Each window's maximum, sum or sum of squares: `[outputs, channels]`."""
    sheet = taps.sheet
    if plan.case.op == "max_pool":
        totals = _maxima(plan, image, sheet)
    elif plan.buffer_layout and not plan.accumulator:  # XNNPACK's order varies by micro-kernel
        totals = _by_column(np.add, plan, image, sheet)
    else:
        totals = _sums(plan, image, sheet, divisors.reshape(*sheet.size, 1))
    return totals.reshape(len(taps.outputs), -1)


def _maxima(plan: Plan, image: int, sheet: Sheet) -> Array:
    start = plan.max_start
    if plan.case.input.quantized:
        start = int(max(start, stored_range(plan.case.input.dtype)[0]))
    larger = np.fmax if plan.max_ignores_nan else np.maximum
    maxima = _by_column(larger, plan, image, sheet, skipped_as=start)
    return larger(maxima, start, out=maxima) if start > -np.inf or plan.max_ignores_nan else maxima


def _by_column(
    combine: np.ufunc, plan: Plan, image: int, sheet: Sheet, skipped_as: float = 0
) -> Array:
    """Where the order is free, neighbouring windows share the total of each column."""
    totals = np.empty((*sheet.size, plan.input.shape[3]), plan.input.dtype)
    for rows in blocks(plan, sheet, _COPIES):
        values = gather(plan, image, sheet.under(rows), skipped_as)
        columns = _fold(combine, [values[tap] for tap in sheet.y.taps(values.shape[0])])
        _fold(combine, [columns[:, tap] for tap in sheet.x.taps(values.shape[1])], totals[rows])
    return totals


def _fold(combine: np.ufunc, terms: list[Array], out: Array | None = None) -> Array:
    """In place, since a new array for every tap would leave the cache."""
    total = combine(*terms[:2], out=out) if terms[1:] else np.positive(terms[0], out=out)
    for term in terms[2:]:
        combine(total, term, out=total)
    return total


def _sums(plan: Plan, image: int, sheet: Sheet, divisors: Array) -> Array:
    """Tap after tap, row by row, as a plain loop adds them."""
    sums = None
    for rows in blocks(plan, sheet, _COPIES):
        terms = _terms(plan, image, sheet, rows, divisors[rows])
        if sums is None:
            dtype = plan.accumulator or (terms.dtype if terms.dtype.kind == "f" else np.int64)
            sums = np.empty((*sheet.size, terms.shape[-1]), dtype)
        _add_up(terms, sums[rows], in_order=bool(plan.accumulator))
    assert sums is not None
    return sums


def _terms(plan: Plan, image: int, sheet: Sheet, rows: slice, divisors: Array) -> Array:
    """`[kernel height, kernel width, rows, columns, channels]`"""
    pointers = sheet.under(rows)
    terms = plan.summand(plan, sheet.windows(gather(plan, image, pointers)), divisors)
    if (left_out := skipped(plan, pointers)).any():
        terms[sheet.windows(left_out)] = 0
    return terms * terms if plan.case.op == "l2_pool" else terms


def _add_up(terms: Array, sums: Array, in_order: bool) -> None:
    if sums.size < _FEW_VALUES and not in_order:
        terms.copy().reshape(-1, *sums.shape).sum(axis=0, out=sums)
        return
    sums[...] = 0
    for kernel_row in terms:
        for term in kernel_row:
            np.add(sums, term, out=sums)
