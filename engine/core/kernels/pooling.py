"""Every pool: one gather, then one reduction."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...case.schema import Array
from ...case.tensor import stored_range
from ..plan import Plan
from ..sheet import Band, Sheet
from ..taps import Taps
from .gather import bands, gather_band, skipped

# For fewer values than this, a copy and one sum beat adding tap after tap.
_FEW_VALUES = 1024
_LONG_KERNEL = 32  # along one axis; past this, one reduction beats a Python step for each tap
_COPIES = 2  # what was gathered, and its totals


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
    is_long = max(plan.kernel_size) > _LONG_KERNEL
    totals = (_whole_windows if is_long else _axis_by_axis)(plan, image, sheet, start)
    is_textbook = (plan.combine, plan.start) == (plan.operator.combine, plan.operator.start)
    return totals if is_textbook else plan.combine(totals, start, out=totals)


def _whole_windows(plan: Plan, image: int, sheet: Sheet, skipped_as: float) -> Array:
    """For a long kernel, such as a global pool's. Each axis takes one reduction."""
    totals = np.empty((*sheet.size, plan.channels), plan.input.dtype)
    for band in bands(plan, sheet, _COPIES):
        values = gather_band(plan, image, band, skipped_as)
        for axis, slide in enumerate(sheet.slides):
            spans = sliding_window_view(values.swapaxes(0, axis), slide.length(1), axis=0)
            windows = spans[:: slide.step, ..., :: slide.dilation]
            values = plan.combine.reduce(windows, axis=-1).swapaxes(0, axis)
        totals[band.rows] = values
    return totals


def _axis_by_axis(plan: Plan, image: int, sheet: Sheet, skipped_as: float = 0) -> Array:
    """Where the order is free, neighbouring windows share the total of each column."""
    totals = np.empty((*sheet.size, plan.channels), plan.input.dtype)
    for band in bands(plan, sheet, _COPIES):
        dealt, (*outer_axes, last_axis) = band.dealt
        values = gather_band(plan, image, dealt, skipped_as)
        for runs in outer_axes:
            values = _fold(plan.combine, values, runs)
        _fold(plan.combine, values, last_axis, out=totals[band.rows])
    return totals


def _fold(
    combine: np.ufunc, values: Array, runs: list[tuple[slice, ...]], out: Array | None = None
) -> Array:
    """Combine the taps' runs in place, since a new array for every tap would leave the cache."""
    if len(runs) == 1:
        return np.positive(values[runs[0]], out=out)
    total = combine(values[runs[0]], values[runs[1]], out=out)
    for run in runs[2:]:
        combine(total, values[run], out=total)
    return total


def _sums(plan: Plan, image: int, sheet: Sheet, divisors: Array) -> Array:
    """Tap after tap, row by row, as a plain loop adds them."""
    sums = None
    for band in bands(plan, sheet, _COPIES):
        terms = _terms(plan, image, sheet, band, divisors[band.rows])
        if sums is None:
            dtype = plan.accumulator or (terms.dtype if terms.dtype.kind == "f" else np.int64)
            sums = np.empty((*sheet.size, terms.shape[-1]), dtype)
        _add_up(terms, sums[band.rows], in_order=bool(plan.accumulator))
    assert sums is not None
    return sums


def _terms(plan: Plan, image: int, sheet: Sheet, band: Band, divisors: Array) -> Array:
    """`[*kernel, *outputs, channels]`"""
    terms = plan.summand.of(sheet.windows(gather_band(plan, image, band)), plan.scales, divisors)
    if (left_out := skipped(plan, band.pointers)).any():
        terms[sheet.windows(left_out)] = 0
    return terms * terms if plan.operator.squares else terms


def _add_up(terms: Array, sums: Array, in_order: bool) -> None:
    if sums.size < _FEW_VALUES and not in_order:
        terms.copy().reshape(-1, *sums.shape).sum(axis=0, out=sums)
        return
    sums[...] = 0
    for tap in np.ndindex(terms.shape[: sums.ndim - 1]):
        np.add(sums, terms[tap], out=sums)
