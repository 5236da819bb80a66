"""Reading out which inputs a pool takes into each cell, how often, and what it divides by."""

import numpy as np

from ...case.schema import Array
from ...case.tensor import stored_range
from ...core.plan import Plan
from .bench import Bench, Unreadable
from .terms import ReadOut, TermList

_MOST_IMPULSES = 800
_MOST_PAIRS = 2**24  # of a cell and an input
_MOST_ROUNDS = 12
_TRIALS = 12
_REACH = 2.0**14  # float16 holds it too


@np.errstate(all="ignore")
def read_members(bench: Bench) -> ReadOut:
    """Every input rests at a low value, and some are raised. Random data then tests the result."""
    if bench.sizes[0] * bench.cells > _MOST_PAIRS:
        raise Unreadable("the layer is too large")
    low, high = _low_and_high(bench.plan)
    at_rest = bench(np.full(bench.sizes[0], low))
    rises, ever_fell = _rises(bench, at_rest, low, high)
    read = _read_maxima if bench.plan.operator.selects else _read_sums
    read_out = read(bench, at_rest, rises)
    # Only memory outside the input can move a cell at rest, or lower it when an input rises.
    if (read_out.unknown & (at_rest == low) & ~ever_fell).any():
        raise Unreadable("the output is no sum or maximum of inputs")
    return read_out


def _low_and_high(plan: Plan) -> tuple[float, float]:
    low, high = -_REACH, _REACH if plan.operator.selects else 64
    if plan.quantized:
        low, high = np.clip(stored_range(plan.dtype), -_REACH, _REACH)
    return low if plan.operator.selects else 0, high


def _trials(bench: Bench, low: float, spans: Array) -> tuple[Array, Array]:
    """Random inputs up to each span above `low`, and the kernel's results for them."""
    shares = bench.random.uniform(0.3, 1, (len(spans), bench.sizes[0]))
    inputs = np.rint(low + spans[:, None] * shares).astype(bench.plan.dtype).astype(float)
    return inputs, np.array([bench(one) for one in inputs])


def _rises(bench: Bench, at_rest: Array, low: float, high: float) -> tuple[Array, Array]:
    """How far each input lifts each cell, as `[cells, inputs]`, and which cells ever fell.

    Too many inputs are raised in random groups. One lifts a cell only if all its groups do.
    """
    (size,), power = bench.sizes, _power(bench.plan)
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


def _read_maxima(bench: Bench, at_rest: Array, rises: Array) -> ReadOut:
    low, high = _low_and_high(bench.plan)
    cells, inputs = np.nonzero(rises)
    (started,) = np.nonzero((at_rest != low) & (at_rest > -np.inf))
    starts = TermList.of(started, at_rest[started])
    terms = TermList.of(cells, np.ones(len(cells)), inputs).joined(starts)
    # From barely above the lowest value, where a maximum's start shows, to the whole range.
    trials, results = _trials(bench, low, np.geomspace(8, high - low, _TRIALS))
    predicted = np.array([terms.maxima(bench.cells, trial) for trial in trials])
    unknown = (predicted.clip(low) != results.clip(low)).any(axis=0)
    return ReadOut.of(terms, np.ones(bench.cells), unknown)


def _read_sums(bench: Bench, at_rest: Array, rises: Array) -> ReadOut:
    plan, power = bench.plan, _power(bench.plan)
    low, high = _low_and_high(plan)
    trials, results = _trials(bench, low, np.linspace(high / 8, high, _TRIALS))
    terms, divisors = _fitted_sum(bench, at_rest**power, rises, trials**power, results**power)
    means = np.array([terms.sums(bench.cells, one) for one in trials**power]) / divisors
    predicted = (means ** (1 / power)).clip(*stored_range(plan.dtype))
    allowed = 1 if plan.quantized else np.sqrt(np.finfo(plan.dtype).eps) * (np.abs(results) + 1)
    return ReadOut.of(terms, divisors, ~(np.abs(predicted - results) <= allowed).all(axis=0))


def _power(plan: Plan) -> int:
    return 2 if plan.operator.squares else 1


def _fitted_sum(
    bench: Bench, at_rest: Array, rises: Array, trials: Array, results: Array
) -> tuple[TermList, Array]:
    """An input counts as often as its rise holds the cell's least. The trials give the divisor."""
    sizes = np.abs(rises)
    cells, inputs = np.nonzero(sizes > 1e-3 * sizes.max(axis=1, keepdims=True))
    least = np.full(bench.cells, np.inf)
    np.minimum.at(least, cells, sizes[cells, inputs])
    terms = TermList.of(cells, np.rint(rises[cells, inputs] / least[cells]), inputs)
    totals = np.array([terms.sums(bench.cells, trial) for trial in trials])
    usable = np.where(bench.saturated(results) & (not bench.plan.operator.squares), 0, totals)
    divisors = (usable * totals).sum(axis=0) / (usable * (results - at_rest)).sum(axis=0)
    divisors = np.where(np.isfinite(divisors) & (divisors != 0), divisors, 1)
    precision = 1e-4 if bench.plan.dtype == "float32" else 0.02
    is_whole = np.abs(divisors - np.rint(divisors)) < precision * divisors
    divisors = np.where(is_whole, np.rint(divisors), divisors)
    (started,) = np.nonzero(at_rest)
    return terms.joined(TermList.of(started, (at_rest * divisors)[started])), divisors
