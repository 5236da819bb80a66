"""An output worked out tap by tap, with its running total."""

from collections.abc import Sequence

import numpy as np

from ...case.words import counted, number
from ..model import TapWalk
from .scene import Scene
from .terms import factors_of, marked, padded_taps, selector_name, term_text


def walk_of(scene: Scene, cells: Sequence[int], title: str = "", first_row: int = 0) -> TapWalk:
    """Each tap's term, and the total so far. The bias and unseen channels are added first."""
    plan, operator = scene.plan, scene.plan.operator
    values, weights = factors_of(scene)
    left_out = scene.skipped | scene.absent
    others = ["the bias"] * (plan.bias is not None)
    with np.errstate(all="ignore"):
        numbers = values.astype(np.float64) ** (1 + operator.squares)
        if weights is not None:
            numbers = numbers * np.array(weights)[:, None]
        numbers = np.where(left_out, operator.start, numbers)
        start = np.full(len(cells), operator.start if plan.bias is None else plan.bias[0], float)
        if weights is not None and plan.channels > 1:
            start = scene.steps[0].value[:, 0] - numbers.sum(axis=0)
            others.append(counted(plan.channels - 1, "other channel"))
        totals = operator.combine.accumulate(np.vstack([start, numbers]))

    def term(tap: int, value: float, padded: bool, skipped: bool, absent: bool) -> str | None:
        if absent or skipped:
            return None if absent else ""
        text = term_text(operator, value, None if weights is None else weights[tap])
        return marked(text) if padded else text

    tables = values, padded_taps(scene), scene.skipped, scene.absent
    return TapWalk(
        title,
        first_row,
        cells,
        scene.tap_positions,
        f"{selector_name(operator)}({{}}, {{}})" if operator.selects else "{} + {}",
        [
            list(map(term, range(plan.kernel_taps), *window))
            for window in zip(*(table.T.tolist() for table in tables), strict=True)
        ],
        [list(map(number, window)) for window in totals.T.tolist()],
        " and ".join(others),
    )
