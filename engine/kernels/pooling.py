"""Max, average and L2 pooling: one gather, then one reduction."""

from functools import reduce

import numpy as np

from ..plan import Plan
from ..schema import Array
from ..taps import Taps
from ..tensor import stored_range
from .gather import blocks, gather, skipped
from .sheet import Sheet

# For fewer values than this, a copy and one sum beat adding tap after tap.
_FEW_VALUES = 1024


def pool(plan: Plan, image: int, taps: Taps, divisors: Array) -> Array:
    """Each window's maximum, sum or sum of squares: `[outputs, channels]`."""
    sheet = taps.sheet
    divisors = divisors.reshape(*sheet.size, 1)
    parts = [
        _maximum(plan, image, sheet, rows)
        if plan.case.op == "max_pool"
        else _sum(plan, image, sheet, rows, divisors[rows])
        for rows in blocks(plan, sheet)
    ]
    return (parts[0] if len(parts) == 1 else np.concatenate(parts)).reshape(len(taps.outputs), -1)


def _maximum(plan: Plan, image: int, sheet: Sheet, rows: slice) -> Array:
    """Order cannot change a maximum, so neighbours share each column's."""
    start = plan.max_start
    if plan.case.input.quantized:
        start = int(max(start, stored_range(plan.case.input.dtype)[0]))
    values = gather(plan, image, sheet.under(rows), skipped_as=start)
    larger = np.fmax if plan.max_ignores_nan else np.maximum
    columns = reduce(larger, (values[tap] for tap in sheet.y.taps(values.shape[0])))
    largest = reduce(larger, (columns[:, tap] for tap in sheet.x.taps(values.shape[1])))
    return larger(largest, start) if start > -np.inf or plan.max_ignores_nan else largest


def _sum(plan: Plan, image: int, sheet: Sheet, rows: slice, divisors: Array) -> Array:
    pointers = sheet.under(rows)
    terms = plan.summand(plan, sheet.windows(gather(plan, image, pointers)), divisors)
    if (left_out := skipped(plan, pointers)).any():
        terms[sheet.windows(left_out)] = 0
    if plan.case.op == "l2_pool":
        terms = terms * terms
    if terms[0, 0].size < _FEW_VALUES and not plan.accumulator:
        return terms.copy().reshape(-1, *terms.shape[2:]).sum(axis=0)
    whole = terms.dtype.kind != "f"
    total = np.zeros(terms.shape[2:], plan.accumulator or (np.int64 if whole else terms.dtype))
    for kernel_row in terms:
        for term in kernel_row:
            np.add(total, term, out=total)
    return total
