"""Every pool: one gather, then one reduction."""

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
    if plan.operator.selects:
        totals = _selected(plan, image, sheet)
    elif plan.buffer_layout and not plan.accumulator:  # XNNPACK's order varies by micro-kernel
        totals = _axis_by_axis(plan, image, sheet)
    else:
        totals = _sums(plan, image, sheet, divisors.reshape(*sheet.size, 1))
    return totals.reshape(len(taps.outputs), -1)


def _selected(plan: Plan, image: int, sheet: Sheet) -> Array:
    start = int(np.clip(plan.start, *stored_range(plan.dtype))) if plan.quantized else plan.start
    totals = _axis_by_axis(plan, image, sheet, skipped_as=start)
    is_textbook = (plan.combine, plan.start) == (plan.operator.combine, plan.operator.start)
    return totals if is_textbook else plan.combine(totals, start, out=totals)


def _axis_by_axis(plan: Plan, image: int, sheet: Sheet, skipped_as: float = 0) -> Array:
    """Where the order is free, neighbouring windows share the total of each column."""
    totals = np.empty((*sheet.size, plan.channels), plan.input.dtype)
    for rows in blocks(plan, sheet, _COPIES):
        values = gather(plan, image, sheet.under(rows), skipped_as)
        for axis, slide in enumerate(sheet.slides):
            terms = [values[*[slice(None)] * axis, tap] for tap in slide.taps(values.shape[axis])]
            values = _fold(plan.combine, terms, totals[rows] if axis == plan.rank - 1 else None)
    return totals


def _fold(combine: np.ufunc, terms: list[Array], out: Array | None) -> Array:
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
    """`[*kernel, *outputs, channels]`"""
    pointers = sheet.under(rows)
    terms = plan.summand.of(sheet.windows(gather(plan, image, pointers)), plan.scales, divisors)
    if (left_out := skipped(plan, pointers)).any():
        terms[sheet.windows(left_out)] = 0
    return terms * terms if plan.operator.squares else terms


def _add_up(terms: Array, sums: Array, in_order: bool) -> None:
    if sums.size < _FEW_VALUES and not in_order:
        terms.copy().reshape(-1, *sums.shape).sum(axis=0, out=sums)
        return
    sums[...] = 0
    for tap in np.ndindex(terms.shape[: sums.ndim - 1]):
        np.add(sums, terms[tap], out=sums)
