"""The ways to round a quantized result.

A kernel with a real fault often rounds in its own way too. Unless every way is tried, a few cells
that are off by one would rule out the true explanation.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

from .. import runtimes
from ..case import Case
from ..case.errors import Refused
from ..case.operators import Operator
from ..core.plan import Plan
from ..core.requantization import EXACT_MULTIPLIER, AddZeroPoint, TimesMultiplier, rescaled
from ..core.rounding import DOWN, HALF_AWAY, HALF_TO_EVEN, HALF_UP, Rounding
from ..core.steps import MEAN, Divide, Finish
from ..core.summands import CENTRED, REAL, STORED, Summand
from .fault import Fault, Phase
from .wording import FaultWords


class RoundingRule(NamedTuple):
    """What a kernel adds up, and how it turns the total into a stored value."""

    finish: Finish
    summand: Summand
    accumulator: Literal["float32", "float16"] | None = None

    def applied_to(self, plan: Plan) -> Iterator[Plan]:
        """The same taps and divisors under this rule, unless the plan already follows it."""
        is_own = (plan.finish, plan.summand) == (self.finish, self.summand)
        # Any other summand is the work of a fault, which this rule must not undo.
        if plan.quantized and plan.summand in (STORED, CENTRED, REAL) and not is_own:
            yield summing(plan, self.summand).but(finish=self.finish, accumulator=self.accumulator)


def mean_of_stored(rounding: Rounding) -> RoundingRule:
    words = f"averages stored values ({rounding.words})"
    return RoundingRule(Finish(words, (Divide(), rounding)), STORED)


def mean_of_centred(rounding: Rounding) -> RoundingRule:
    """For a kernel that takes the zero point off each value, and adds it back to the mean."""
    words = f"averages around the zero point ({rounding.words})"
    return RoundingRule(Finish(words, (Divide(), AddZeroPoint(), rounding)), CENTRED)


def _requantized_once(rounding: Rounding) -> RoundingRule:
    steps = TimesMultiplier(EXACT_MULTIPLIER), rounding, AddZeroPoint()
    return RoundingRule(Finish(f"requantizes in one step ({rounding.words})", steps), CENTRED)


_TIES_AWAY, _TEXTBOOK_MEAN = mean_of_stored(HALF_AWAY), RoundingRule(rescaled(MEAN), CENTRED)


def summing(plan: Plan, summand: Summand) -> Plan:
    """Add up another kind of term, without changing what counted padding is worth."""
    was_stored = plan.summand == STORED
    if was_stored == (summand == STORED):
        return plan.but(summand=summand)
    # A skipped tap adds 0. Among stored values that is the integer 0, and otherwise the zero point.
    worth = 0 if was_stored else plan.real_zero
    stand_ins = dict.fromkeys(plan.divisor.counted if plan.divisor.padding else (), worth)
    return plan.but(summand=summand, stand_ins={**stand_ins, **plan.stand_ins})


def with_other_sum(plan: Plan) -> Iterator[Plan]:
    """An average of stored values as one of steps from the zero point, or the reverse.

    The two agree while the divisor is the number of terms. With a faulty divisor they differ by
    more than a step, so the search has to try both.
    """
    if _is_mean(plan.operator) and plan.real_zero:
        yield from (_TEXTBOOK_MEAN if plan.summand == STORED else _TIES_AWAY).applied_to(plan)


@cache
def rounding_rules(operator: Operator) -> tuple[Fault, ...]:
    """Each runtime's rule for this operator, then those of hand-written kernels."""
    faults: dict[RoundingRule, Fault] = {}
    for name, rule in (*_of_runtimes(operator), *_hand_written(operator)):
        words = FaultWords(
            "The result is rounded by another rule",
            f"The kernel {rule.finish.words}.",
            "Rounding is a convention, not an error. Round as the target does, or allow one step.",
        )
        faults.setdefault(rule, Fault(f"rounding:{name}", words, Phase.ROUNDING, rule.applied_to))
    faults.pop(_TIES_AWAY, None)  # the catalogue has it, as avg_ties_away
    return tuple(faults.values())


def _of_runtimes(operator: Operator) -> Iterator[tuple[str, RoundingRule]]:
    """These are read from the plan of a one-pixel call, so a new runtime needs no entry here."""
    pixel = {"shape": [1, 1, 1, 1], "dtype": "uint8"}
    call = {"op": "conv", "weights": pixel} if operator.weighted else {"op": operator.name}
    case = Case.parse({**call, "kernel": 1, "input": pixel, "output": {"scale": 2}})
    for name in runtimes.RUNTIMES:
        with suppress(Refused):
            plan = runtimes.plan(case, name)
            yield name, RoundingRule(plan.finish, plan.summand, plan.accumulator)


def _hand_written(operator: Operator) -> Iterator[tuple[str, RoundingRule]]:
    if _is_mean(operator):
        yield "half_up", mean_of_stored(HALF_UP)
        yield "half_even", mean_of_stored(HALF_TO_EVEN)
        yield "floor", mean_of_stored(DOWN)
    elif operator.weighted:
        yield "half_up", _requantized_once(HALF_UP)
        yield "half_away", _requantized_once(HALF_AWAY)


def _is_mean(operator: Operator) -> bool:
    return operator.divides and not operator.squares
