"""Reading out which inputs a pool takes into each cell, how often, and what it divides by."""

import numpy as np

from ...case.schema import Array
from ...case.tensor import stored_range
from .bench import Bench, Unreadable
from .terms import ReadOut, TermList

_MOST_IMPULSES = 800
_MOST_PAIRS = 2**24  # of a cell and an input
_MOST_ROUNDS = 12
_TRIALS = 12


@np.errstate(all="ignore")
def read_members(bench: Bench) -> ReadOut:
    plan, (size,) = bench.plan, bench.sizes
    if size * bench.cells > _MOST_PAIRS:
        raise Unreadable("the layer is too large")
    low, high = (-(2.0**14), 2.0**14) if plan.operator.selects else (0, 64)
    if plan.quantized:
        least, high = np.clip(stored_range(plan.dtype), -(2**14), 2**14)
        low = least if plan.operator.selects else 0
    power = 2 if plan.operator.squares else 1
    at_rest = bench(np.full(size, low))
    rises, ever_fell = _rises(bench, at_rest, low, high, power)
    # From barely above the lowest value, where a maximum's start shows, to the whole range.
    spans = (
        np.geomspace(8, high - low, _TRIALS)
        if plan.operator.selects
        else np.linspace(high / 8, high, _TRIALS)
    )
    trials = [
        np.rint(low + span * bench.random.uniform(0.3, 1, size)).astype(plan.dtype)
        for span in spans
    ]
    results = np.array([bench(trial) for trial in trials])
    if plan.operator.selects:
        terms, divisors = _maximum(at_rest, rises, low), np.ones(bench.cells)
        predicted = np.array([terms.maxima(bench.cells, trial).clip(low) for trial in trials])
        unknown = (predicted != results.clip(low)).any(axis=0)
    else:
        squared = [trial.astype(float) ** power for trial in trials]
        terms, divisors = _sum(bench, at_rest**power, rises, squared, results**power)
        predicted = np.array([terms.sums(bench.cells, one) / divisors for one in squared]) ** (
            1 / power
        )
        allowed = 1 if plan.quantized else np.sqrt(np.finfo(plan.dtype).eps) * (np.abs(results) + 1)
        predicted = predicted.clip(*stored_range(plan.dtype))
        unknown = ~(np.abs(predicted - results) <= allowed).all(axis=0)
    # Only memory outside the input can move a cell at rest, or lower it when an input rises.
    if (unknown & (at_rest == low) & ~ever_fell).any():
        raise Unreadable("the output is no sum or maximum of inputs")
    return ReadOut.of(terms, divisors, unknown)


def _rises(
    bench: Bench, at_rest: Array, low: float, high: float, power: int
) -> tuple[Array, Array]:
    """How far each input lifts each cell, as `[cells, inputs]`, and which cells ever fell.

    Too many inputs are raised in random groups. One lifts a cell only if all its groups do.
    """
    (size,) = bench.sizes
    groups = size if size <= _MOST_IMPULSES else min(8 * bench.plan.kernel_taps + 8, 200)
    rises, ever_fell = np.full((bench.cells, size), np.inf, np.float32), np.zeros(bench.cells, bool)
    for _ in range(1 if groups == size else min(_MOST_IMPULSES // groups, _MOST_ROUNDS)):
        group_of = bench.random.permutation(size) % groups
        results = np.array([bench(np.where(group_of == one, high, low)) for one in range(groups)])
        ever_fell |= (results < at_rest).any(axis=0)
        if bench.plan.operator.selects:
            lifts = (results == high) & (at_rest < high)
        else:
            lifts = np.nan_to_num(results**power - at_rest**power, posinf=0, neginf=0)
        lifts = lifts.T.astype(np.float32)[:, group_of]
        rises = np.where(np.abs(lifts) < np.abs(rises), lifts, rises)
    return rises, ever_fell


def _maximum(at_rest: Array, rises: Array, low: float) -> TermList:
    cells, inputs = np.nonzero(rises)
    (started,) = np.nonzero((at_rest != low) & (at_rest > -np.inf))
    starts = TermList.of(started, at_rest[started])
    return TermList.of(cells, np.ones(len(cells)), inputs).joined(starts)


def _sum(
    bench: Bench, at_rest: Array, rises: Array, trials: list[Array], results: Array
) -> tuple[TermList, Array]:
    """The least rise counts once. The divisor is fitted to whole windows, which show it finely."""
    sizes = np.abs(rises)
    cells, inputs = np.nonzero(sizes > 1e-3 * sizes.max(axis=1, keepdims=True))
    least = np.full(bench.cells, np.inf)
    np.minimum.at(least, cells, sizes[cells, inputs])
    terms = TermList.of(cells, np.rint(rises[cells, inputs] / least[cells]), inputs)
    totals = np.array([terms.sums(bench.cells, trial) for trial in trials])
    usable = np.where(bench.saturated(results) & (not bench.plan.operator.squares), 0, totals)
    divisors = (usable * totals).sum(axis=0) / (usable * (results - at_rest)).sum(axis=0)
    divisors = np.where(np.isfinite(divisors) & (divisors != 0), divisors, 1)
    is_whole = (
        np.abs(divisors - np.rint(divisors))
        < (1e-4 if bench.plan.dtype == "float32" else 0.02) * divisors
    )
    divisors = np.where(is_whole, np.rint(divisors), divisors)
    (started,) = np.nonzero(at_rest)
    return terms.joined(TermList.of(started, (at_rest * divisors)[started])), divisors
