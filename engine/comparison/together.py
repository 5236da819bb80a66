"""Errors that could each be rounding, but not all at once."""

import numpy as np

from ..case.schema import Array
from .noise import SIGMAS, Spread
from .terms import Terms

_CHANCE = 4.5  # in standard errors
_FEWEST_ON_A_LINE, _FEWEST_FOR_A_CHANNEL = 8, 24


@np.errstate(all="ignore")
def unlikely_together(
    expected: Array,
    values: Array,
    usable: Array,
    slack: Array,
    spread: Spread,
    at_border: Array,
    independent: float,
    exact_operands: bool,
) -> Array:
    """The cells to blame. Arrays are `[batch, outputs, channels]`, and 0 where not `usable`.

    Equal sums are rounded alike, so the cells count as at most `independent` witnesses.
    """
    errors = values - expected
    usable = usable & (spread.deviation > 0)
    if not usable.any():
        return usable
    excess = np.maximum(np.abs(errors) - slack - spread.drift, 0)
    sigmas = np.where(usable, np.copysign(excess, errors) / spread.deviation, 0)
    cells = np.count_nonzero(usable)
    witnesses = min(independent, len(np.unique(expected[usable][:: cells // 4096 + 1])))

    def too_wide(among: Array, axes: tuple[int, ...]) -> Array:
        counts = among.sum(axes, keepdims=True)
        width = np.sqrt((sigmas**2 * among).sum(axes, keepdims=True) / counts)
        return among & (width > 1.1 + _CHANCE / np.sqrt(witnesses * counts / cells))

    wide = too_wide(usable, (0, 1, 2)) | too_wide(usable, (0, 1))
    wide |= too_wide(usable & at_border[:, None], (0, 1, 2))
    if wide.any():
        return wide & (np.abs(sigmas) > 1)
    plain_limit = slack + spread.drift + SIGMAS * spread.plain
    if (steady := _steady_in_a_channel(errors, usable, plain_limit)).any():
        return steady
    for trend in (expected, np.ones(expected.shape)):  # a common factor, then a common offset
        if _follows(sigmas[usable], (trend / spread.deviation)[usable], witnesses):
            return sigmas != 0
        in_slacks = (errors / slack)[usable], (trend / slack)[usable]
        if exact_operands and _lies_on_a_line(*in_slacks, values[usable]):
            return usable & (np.abs(errors) > slack)
    return np.zeros(usable.shape, bool)


def _steady_in_a_channel(errors: Array, usable: Array, plain_limit: Array) -> Array:
    """Only Winograd's errors pass the plain limit, and those change from one cell to the next."""
    counts = usable.sum(axis=(0, 1))
    mean = (errors * usable).sum(axis=(0, 1)) / counts
    steady = (np.abs(errors - mean) < np.abs(mean) / 4) & (np.abs(errors) > plain_limit)
    return usable & (steady | ~usable).all(axis=(0, 1)) & (counts >= 4)


def _follows(sigmas: Array, trend: Array, witnesses: float) -> bool:
    """Rounding errors have either sign, whatever the value."""
    along = abs(sigmas @ trend) / np.linalg.norm(trend)
    correlation = along / np.linalg.norm(sigmas)
    is_large = along / np.sqrt(len(sigmas)) > 0.3
    return bool(is_large and correlation > max(0.5, (_CHANCE + 1) / np.sqrt(witnesses)))


def _lies_on_a_line(errors: Array, trend: Array, values: Array) -> bool:
    """A sum that strays far also scatters. Errors that follow a trend to the last bit did not."""
    scatter = errors - trend * (errors @ trend) / (trend @ trend)
    is_far, is_sharp = np.median(np.abs(errors)) > 3, np.mean(scatter**2) < 0.3**2
    return bool(is_far and is_sharp and len(np.unique(values)) >= _FEWEST_ON_A_LINE)


@np.errstate(all="ignore")
def lacks_a_channel(terms: Terms, expected: Array, values: Array) -> bool:
    """Are the errors mostly one input channel's share? Of a thousand, it is as small as rounding.

    `expected` and `values` are `[cells, channels]`, of a dense convolution.
    """
    if len(np.unique(values)) < _FEWEST_FOR_A_CHANNEL:
        return False
    shares = terms.values[0].transpose(2, 0, 1) @ terms.weights[0].swapaxes(0, 1)
    rows = np.vstack([(values - expected).ravel(), shares.reshape(len(shares), -1)])
    # Drift follows the size of the sum, and on positive data so does every share.
    trend = expected.ravel() / np.linalg.norm(expected)
    rows -= np.outer(rows @ trend, trend)
    errors, shares = rows[0], rows[1:]
    return bool(((errors + shares) ** 2).sum(axis=1).min() < 0.4 * (errors @ errors))
