"""Holding a kernel's whole output against a plan, by the product's one equality."""

import numpy as np

from ...case import Case
from ...case.layouts import in_layout
from ...case.observed import Observed
from ...case.schema import Array
from ...comparison.equality import Equality
from ...comparison.prints import Print
from ...core.execute import execute, in_case_layout
from ...core.plan import Plan
from ...core.requantization import EXACT_MULTIPLIER
from ...core.rounding import Rounding
from ...core.scales import Scales
from ...core.steps import Applied, Step
from ..observation import Observation
from ..standing import Standing

_FLOAT_ERROR = 2**-7  # in stored steps: what a float32 or a 16-bit multiplier may be off by


def standing_of(case: Case, plan: Plan, output: Array) -> Standing | None:
    """None if the shape is wrong. Nothing was printed, so no value is allowed for lost digits."""
    if output.shape != plan.output_shape:
        return None
    equality = Equality(plan, tolerance=case.tolerance)
    return Standing.judged(Observation(case, Observed.parse(output), Print(), equality), plan)


def wrong_cells(case: Case, plan: Plan, output: Array) -> Array:
    """Flags for an output that has the plan's shape."""
    standing = standing_of(case, plan, output)
    assert standing
    return in_layout(standing.shown.spread_over(plan, standing.check.wrong), plan.layout)


class Nudge(Step):
    """Moves a value just before it is rounded, by as much as honest arithmetic may have."""

    direction: int
    rounds_twice: bool

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        shifts = EXACT_MULTIPLIER.in_fixed_point(scales)[1]
        # LiteRT rounds to a whole number before it shifts right, which is half a unit there.
        first_rounding = np.where(self.rounds_twice & (shifts < 0), np.exp2(shifts - 1.0), 0)
        return value + self.direction * (_FLOAT_ERROR + first_rounding), None


def as_the_plan_rounds(plan: Plan, output: Array) -> Array:
    """The output, with the textbook's value in each cell that is only another nearest integer.

    Truncation and an offset of one step stay as they are, and so are still wrong.
    """
    steps = plan.finish.steps
    at = next((place for place, step in enumerate(steps) if isinstance(step, Rounding)), None)
    if at is None or output.shape != plan.output_shape:
        return output

    def nudged(direction: int) -> Array:
        nudge = [Nudge(direction, plan.operator.weighted)] * abs(direction)
        moved = plan.but(finish=plan.finish.but(steps=(*steps[:at], *nudge, *steps[at:])))
        return in_case_layout(moved, execute(moved))

    is_nearest = (nudged(-1) <= output) & (output <= nudged(1)) & (output == np.rint(output))
    return np.where(is_nearest, nudged(0), output)
