"""Every way to round a quantized result, so that a few cells off by one hide no other fault."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

import numpy as np

from .. import runtimes
from ..case import Case
from ..case.case import CONVOLUTIONS, Operator
from ..case.errors import Refused
from ..case.schema import Array
from ..core import steps as arithmetic
from ..core.axis import NoPixel
from ..core.divisors import PADDED_TAPS, WHOLE_KERNEL
from ..core.plan import Finish, Plan, Step, Summand, Totals
from ..core.requantization import add_zero_point, multiplier, round_half_away
from ..runtimes.litert_reference import MEAN_TIES_AWAY
from .fault import Fault, Stage, Variant

_WHOLE_VALUES = (arithmetic.stored, arithmetic.centred, arithmetic.dequantized)
_CENTRED_MEAN = arithmetic.rescaled(arithmetic.MEAN)


def summing(plan: Plan, summand: Summand) -> Plan:
    """Add up other terms, while padding that the divisor counts keeps its meaning."""
    was_stored = plan.summand is arithmetic.stored
    if was_stored == (summand is arithmetic.stored):
        return plan.but(summand=summand)
    # A skipped tap is the stored value 0 in a sum of stored values, and else the zero point.
    meaning = 0 if was_stored else plan.case.real_zero
    stand_ins = dict.fromkeys(_counted(plan), meaning)
    return plan.but(summand=summand, stand_ins={**stand_ins, **plan.stand_ins})


def with_other_sum(plan: Plan) -> Iterator[Plan]:
    """An average on the other kind of term: stored values, or steps from the zero point.

    The two lie further apart than any rounding once the divisor is not the number of terms.
    """
    if plan.case.op == "avg_pool" and plan.case.real_zero:
        if plan.summand is arithmetic.stored:
            yield from rounding_as(plan, _CENTRED_MEAN, arithmetic.centred)
        else:
            yield from rounding_as(plan, MEAN_TIES_AWAY, arithmetic.stored)


def _counted(plan: Plan) -> tuple[NoPixel, ...]:
    padding = (NoPixel.PADDING,) if plan.divisor.counts == PADDED_TAPS.counts else ()
    return (
        (NoPixel.PADDING, NoPixel.OVERHANG)
        if plan.divisor.counts == WHOLE_KERNEL.counts
        else padding
    )


def rounding_as(
    plan: Plan, finish: Finish, summand: Summand, accumulator: str | None = None
) -> Iterator[Plan]:
    """The same taps and divisors under another rule, unless it is the plan's own."""
    own = plan.finish.summary == finish.summary
    if plan.case.input.quantized and plan.summand in _WHOLE_VALUES and not own:
        yield summing(plan, summand).but(finish=finish, accumulator=accumulator)


def mean_rounded_by(action: str, rounding: Callable[[Array], Array]) -> Finish:
    def steps(plan: Plan, totals: Totals) -> Iterator[Step]:
        (mean,) = arithmetic.divide(plan, totals)
        yield mean
        yield Step(action, rounding(mean.value))

    return Finish(f"averages stored values ({action})", steps)


def centred_mean_rounded_by(
    plan: Plan, action: str, rounding: Callable[[Array], Array]
) -> Iterator[Variant]:
    """The same rounding, for a kernel that takes the zero point off first and adds it back."""

    def steps(plan: Plan, totals: Totals) -> Iterator[Step]:
        (mean,) = arithmetic.divide(plan, totals)
        yield mean
        shifted = add_zero_point(plan, mean.value)
        yield shifted
        yield Step(action, rounding(shifted.value))

    if plan.case.real_zero:
        finish = Finish(f"averages around the zero point ({action})", steps)
        for edited in rounding_as(plan, finish, arithmetic.centred):
            yield Variant(edited, "The kernel takes the zero point off before it sums.")


def _requantized_by(action: str, rounding: Callable[[Array], Array]) -> Finish:
    def steps(plan: Plan, totals: Totals) -> Iterator[Step]:
        factor = multiplier(plan, np.float64)
        scaled = totals.value * factor
        yield Step("× multiplier", scaled, factor)
        rounded = rounding(scaled)
        yield Step(action, rounded)
        yield add_zero_point(plan, rounded)

    return Finish(f"requantizes in one step ({action})", steps)


@cache
def rounding_rules(op: Operator) -> tuple[Fault, ...]:
    """Each runtime's rule for this operator, then those of hand-written kernels."""
    rules: dict[str, Fault] = {}
    for name, finish, summand, accumulator in (*_of_runtimes(op), *_hand_written(op)):
        rule = Fault(
            f"rounding:{name}",
            "The result is rounded by another rule",
            f"The kernel {finish.summary}.",
            "Rounding is a convention, not an error. Round as the target does, or allow one step.",
            Stage.ROUNDING,
            (op,),
            partial(rounding_as, finish=finish, summand=summand, accumulator=accumulator),
        )
        rules.setdefault(finish.summary, rule)
    rules.pop(MEAN_TIES_AWAY.summary, None)  # in the catalogue, as avg_ties_away
    return tuple(rules.values())


_Rule = tuple[str, Finish, Summand, str | None]


def _of_runtimes(op: Operator) -> Iterator[_Rule]:
    """Read off a one-pixel call, so that a new runtime brings its rule along."""
    pixel = {"shape": [1, 1, 1, 1], "dtype": "uint8"}
    operands = {"weights": pixel} if op in CONVOLUTIONS else {"kernel": 1}
    call = {"op": "conv" if op in CONVOLUTIONS else op, "input": pixel, "output": {"scale": 2}}
    for name in runtimes.RUNTIMES:
        with suppress(Refused):
            plan = runtimes.plan(Case.parse(call | operands), name)
            yield name, plan.finish, plan.summand, plan.accumulator


def _hand_written(op: Operator) -> Iterator[_Rule]:
    def half_up(values: Array) -> Array:
        return np.floor(values + 0.5)

    if op == "avg_pool":
        yield "half_up", mean_rounded_by("round half up", half_up), arithmetic.stored, None
        yield "half_even", mean_rounded_by("round half to even", np.rint), arithmetic.stored, None
        yield "floor", mean_rounded_by("round down", np.floor), arithmetic.stored, None
    elif op in CONVOLUTIONS:
        yield "half_up", _requantized_by("round half up", half_up), arithmetic.centred, None
        away = _requantized_by("round half away", round_half_away)
        yield "half_away", away, arithmetic.centred, None
