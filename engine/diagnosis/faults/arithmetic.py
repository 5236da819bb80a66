"""Averages that divide by the wrong number, or round the wrong way."""

from collections.abc import Iterator

import numpy as np

from ...case.schema import Array
from ...core import steps as arithmetic
from ...core.axis import NoPixel
from ...core.divisors import PADDED_TAPS, REAL_TAPS, WHOLE_KERNEL, Divisor
from ...core.plan import Plan
from ...core.requantization import round_half_away
from ...core.taps import Taps
from ...runtimes.litert_reference import MEAN_TIES_AWAY
from ..fault import Stage, Variant, fault
from ..rounding import centred_mean_rounded_by, mean_rounded_by, rounding_as, summing
from .edits import AVERAGES, counts_padding, dividing_by, holding, overhangs


def _pixels_and_overhang(taps: Taps) -> Array:
    return np.count_nonzero(taps.pointers != NoPixel.PADDING, axis=(0, 1))


_ALL_BUT_PADDING = Divisor("pixels and overhang, but not padding", _pixels_and_overhang)
_TRUNCATED_MEAN = mean_rounded_by("truncate", np.trunc)


@fault(
    Stage.DIVISOR,
    AVERAGES,
    title="The divisor counts padding",
    symptom="The border is scaled by 6/9, 4/9 and the like.",
    fix="Divide by the real pixels only: this call needs {count_padding}.",
    border_only=True,
)
def divisor_counts_padding(plan: Plan) -> Iterator[Variant]:
    if counts_padding(plan):
        return
    counted, zero = dividing_by(plan, PADDED_TAPS), plan.case.real_zero
    if plan.summand is arithmetic.stored and zero and NoPixel.PADDING not in plan.stand_ins:
        yield Variant(counted, "Padding counts as the stored value 0, not as the zero point.")
        counted = holding(counted, (NoPixel.PADDING,), zero)
    yield Variant(counted)


@fault(
    Stage.DIVISOR,
    AVERAGES,
    title="The divisor leaves padding out",
    symptom="The border is scaled by 9/6, 9/4 and the like.",
    fix="Count the padding in the divisor: this call needs {count_padding}.",
    border_only=True,
)
def divisor_skips_padding(plan: Plan) -> Iterator[Plan]:
    if counts_padding(plan):
        yield dividing_by(plan, REAL_TAPS)


@fault(
    Stage.DIVISOR,
    AVERAGES,
    title="The divisor counts what hangs past the padding",
    symptom="In ceil mode the last row and column are low by an exact ratio.",
    fix="Clip each window to the padded input before you count its taps.",
    border_only=True,
)
def divisor_counts_overhang(plan: Plan) -> Iterator[Plan]:
    if overhangs(plan) and plan.divisor is not WHOLE_KERNEL:
        yield dividing_by(plan, WHOLE_KERNEL if counts_padding(plan) else _ALL_BUT_PADDING)


@fault(
    Stage.ARITHMETIC,
    ("avg_pool",),
    title="Each tap is divided before the sum",
    symptom="An integer average is low, by up to the divisor less one.",
    fix="Sum first, in a wider type, and divide once.",
)
def avg_divides_each_tap(plan: Plan) -> Iterator[Plan]:
    if plan.case.input.quantized:
        stored = summing(plan, arithmetic.stored)
        yield stored.but(summand=_truncated_share, finish=arithmetic.AS_IS, accumulator=None)


def _truncated_share(plan: Plan, values: Array, divisors: Array) -> Array:
    return np.trunc(values / divisors)


@fault(
    Stage.ROUNDING,
    ("avg_pool",),
    title="The average truncates",
    symptom="Off by one, towards zero, in about half of the cells.",
    fix="Round to nearest: move the sum away from zero by half the divisor, then divide.",
)
def avg_truncates(plan: Plan) -> Iterator[Plan | Variant]:
    yield from rounding_as(plan, _TRUNCATED_MEAN, arithmetic.stored)
    yield from centred_mean_rounded_by(plan, "truncate", np.trunc)


@fault(
    Stage.ROUNDING,
    ("avg_pool",),
    title="The average rounds halves away from zero",
    symptom="Off by one, and only where the mean is exactly a half.",
    fix="This is a convention, not an error. Round as the target does, or allow one step.",
)
def avg_ties_away(plan: Plan) -> Iterator[Plan | Variant]:
    yield from rounding_as(plan, MEAN_TIES_AWAY, arithmetic.stored)
    yield from centred_mean_rounded_by(plan, "round half away", round_half_away)
