"""Averages that divide by the wrong number, or round the wrong way."""

from collections.abc import Iterator

import numpy as np

from ...case.schema import Array
from ...core.axis import NoPixel
from ...core.divisors import PADDED_TAPS, REAL_TAPS, WHOLE_KERNEL, Divisor
from ...core.plan import Plan
from ...core.rounding import HALF_AWAY, TOWARD_ZERO, Rounding
from ...core.scales import Scales
from ...core.steps import AS_IS
from ...core.summands import STORED, Summand
from ..edits import AVERAGES, MEANS, dividing_by, holding, overhangs
from ..fault import Phase, Variant, fault
from ..rounding import mean_of_centred, mean_of_stored, summing


class TruncatedShare(Summand):
    """Each stored value, already divided as integers are."""

    def of(self, values: Array, scales: Scales, divisors: Array) -> Array:
        return np.trunc(values / divisors)


def _mean_rounded_by(plan: Plan, rounding: Rounding) -> Iterator[Plan | Variant]:
    yield from mean_of_stored(rounding).applied_to(plan)
    for edited in mean_of_centred(rounding).applied_to(plan) if plan.real_zero else ():
        yield Variant(edited, "The kernel takes the zero point off before it sums.", name="centred")


@fault(
    Phase.DIVISOR,
    AVERAGES,
    title="The divisor counts padding",
    symptom="The border is scaled by 6/9, 4/9 and the like.",
    fix="Divide by the real pixels only: this call needs {count_padding}.",
    border_only=True,
)
def divisor_counts_padding(plan: Plan) -> Iterator[Variant]:
    if plan.divisor.padding:
        return
    counted, zero = dividing_by(plan, PADDED_TAPS), plan.real_zero
    if plan.summand == STORED and zero and NoPixel.PADDING not in plan.stand_ins:
        yield Variant(
            counted, "Padding counts as the stored value 0, not as the zero point.", name="stored 0"
        )
        counted = holding(counted, (NoPixel.PADDING,), zero)
    yield Variant(counted)


@fault(
    Phase.DIVISOR,
    AVERAGES,
    title="The divisor leaves padding out",
    symptom="The border is scaled by 9/6, 9/4 and the like.",
    fix="Count the padding in the divisor: this call needs {count_padding}.",
    border_only=True,
)
def divisor_skips_padding(plan: Plan) -> Iterator[Plan]:
    if plan.divisor.padding:
        yield dividing_by(plan, REAL_TAPS)


@fault(
    Phase.DIVISOR,
    AVERAGES,
    title="The divisor counts what hangs past the padding",
    symptom="In ceil mode the last {row_and_column} {are} low by an exact ratio.",
    fix="Clip each window to the padded input before you count its taps.",
    border_only=True,
)
def divisor_counts_overhang(plan: Plan) -> Iterator[Plan]:
    if overhangs(plan) and plan.divisor != WHOLE_KERNEL:
        yield dividing_by(plan, Divisor(padding=plan.divisor.padding, overhang=True))


@fault(
    Phase.ARITHMETIC,
    MEANS,
    title="Each tap is divided before the sum",
    symptom="An integer average is low, by up to the divisor less one.",
    fix="Sum first, in a wider type, and divide once.",
    windows="any",
)
def avg_divides_each_tap(plan: Plan) -> Iterator[Plan]:
    if plan.quantized:
        stored = summing(plan, STORED)
        yield stored.but(summand=TruncatedShare(), finish=AS_IS, accumulator=None)


@fault(
    Phase.ROUNDING,
    MEANS,
    title="The average truncates",
    symptom="Off by one, towards zero, in about half of the cells.",
    fix="Round to nearest: move the sum away from zero by half the divisor, then divide.",
    windows="any",
)
def avg_truncates(plan: Plan) -> Iterator[Plan | Variant]:
    return _mean_rounded_by(plan, TOWARD_ZERO)


@fault(
    Phase.ROUNDING,
    MEANS,
    title="The average rounds halves away from zero",
    symptom="Off by one, and only where the mean is exactly a half.",
    fix="This is a convention, not an error. Round as the target does, or allow one step.",
    windows="any",
)
def avg_ties_away(plan: Plan) -> Iterator[Plan | Variant]:
    return _mean_rounded_by(plan, HALF_AWAY)
