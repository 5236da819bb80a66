"""The one rule of evidence: could the cells that a guess gets right be chance?

Evidence is counted in bits. A match that a blind guess makes once in 2^n tries is worth n.
"""

from math import lgamma, log, log2

import numpy as np

from ..case.schema import Array
from ..case.tensor import stored_range
from ..core.plan import Plan

# However exact, one cell is worth less than a search of the whole loop needs.
_MOST_FOR_A_CELL = 10
_FOR_A_CHOICE = 3  # a maximum is one of the few values nearby
_FOR_A_COMMON_VALUE = 2  # all kinds of mistake give 0, NaN or an end of the range
_MOST_FOR_A_CONSTANT = 3  # an output that is the same everywhere says little, however large
_MOST_FOR_PLACES = 5  # errors gather at edges, so their places are never very surprising
_FOR_A_SHAPE = 5
_MARGIN = 1.3
# With this many bits, no unrelated change would give the same cells, so the search can stop.
BEYOND_DOUBT = 60
_MOST_CELLS = 512


def bits_needed(outputs_tried: int) -> float:
    """Each different output that was tried is a chance to match. The margin grows with them."""
    return _MARGIN * log2(max(outputs_tried, 2))


@np.errstate(all="ignore")
def bits_of(
    plan: Plan,
    seen: Array,
    intended: Array | None,
    tolerance: float,
    others: Array,
    solved: int = 0,
) -> float:
    """What it is worth to predict the values `seen`, where the intended output has other ones.

    `others` are the observed values in which the intended output is right too. There is no
    `intended` if the shapes differ. Each number that was `solved` for uses up one cell.
    """
    count, step = len(seen), len(seen) // _MOST_CELLS + 1
    if not count:
        return _FOR_A_SHAPE * (intended is None)
    seen = seen[::step].astype(np.float64)
    errors = np.abs(seen if intended is None else seen - intended[::step])
    is_whole = plan.quantized or not (np.nan_to_num(np.r_[seen, errors], posinf=0) % 1).any()
    grain = 2 * tolerance + is_whole
    most = _FOR_A_CHOICE if plan.operator.selects else _MOST_FOR_A_CELL
    bits = np.fmin(np.log2(2 * errors / grain + 1 + is_whole), most)
    common = (plan.case.output_zero, 0, *plan.activation, *stored_range(plan.dtype))
    bits[np.isin(seen, common) | ~np.isfinite(seen)] = _FOR_A_COMMON_VALUE
    distinct, firsts = np.unique(seen, return_index=True)
    repeats = len(seen) - len(distinct)  # one bit each
    if len(np.unique(np.r_[distinct[:2], others[:_MOST_CELLS]])) == 1:
        # An untouched buffer looks like this. Only a maximum that starts at 0 does so as often.
        if np.isnan(seen[0]) or (seen[0] == 0 and not plan.operator.selects):
            return 0
        repeats = min(repeats, _MOST_FOR_A_CONSTANT)
    values = np.sort(bits[firsts])[: max(len(firsts) - solved, 0)].sum() + repeats
    if intended is None:
        return float(values + _FOR_A_SHAPE)
    ways = lgamma(count + len(others) + 1) - lgamma(count + 1) - lgamma(len(others) + 1)
    places = min(ways / log(2), _MOST_FOR_PLACES)
    if plan.quantized and errors.max() <= 1:  # some rounding rule moves nearly any one cell
        places *= 1 - 1 / count
    return float(values + places)
