"""The wrong value in the padding, or at the start of a maximum."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...case.case import CONVOLUTIONS
from ...case.tensor import stored_range
from ...core.axis import NoPixel
from ...core.divisors import PADDED_TAPS, WHOLE_KERNEL
from ...core.plan import Plan
from ..fault import Stage, Unknown, Variant, fault
from ..pad_value import neutral_fill, solve_fill
from .edits import AVERAGES, Kinds, counts_padding, dividing_by, holding, including, padding_kinds

_EXAMPLE_CONSTANT = 37


@fault(
    Stage.FILL,
    ("max_pool",),
    title="Padding enters the maximum as 0",
    symptom="Zeros at the border, while negative values further in survive.",
    fix="Skip the taps that lie in padding, or pad with the type's lowest value.",
    border_only=True,
)
def max_pad_zero(plan: Plan) -> Iterator[Variant]:
    for zero in dict.fromkeys((plan.case.real_zero, 0)):
        for kinds in padding_kinds(plan):
            yield Variant(holding(plan, kinds, zero), including(kinds))


@fault(
    Stage.FILL,
    title="Padding holds the integer 0, not the zero point",
    symptom="The border is off by an amount that does not depend on the input.",
    fix="Fill the padding with the stored value {fill}: the input's zero point is what means 0.",
    border_only=True,
)
def pad_raw_zero(plan: Plan) -> Iterator[Variant]:
    if plan.case.real_zero:
        for kinds in padding_kinds(plan):
            yield Variant(holding(plan, kinds, 0), including(kinds))


@fault(
    Stage.FILL,
    title="Padding holds a stray constant",
    symptom="The error at the border is that constant times the weights that lie over padding.",
    fix="Initialise the value that fills the padding, or the buffer that it is read from.",
    last_resort=True,
    border_only=True,
)
def pad_stray_constant(plan: Plan) -> Iterator[Variant]:
    for kinds in padding_kinds(plan):
        put = partial(_filling, kinds)
        unknown = Unknown(put, partial(solve_fill, put), _EXAMPLE_CONSTANT)
        blank = put(plan, neutral_fill(plan))
        yield Variant(blank, f"The padding holds {{}}. {including(kinds)}", unknown)
        if plan.case.op in AVERAGES and not counts_padding(plan):
            counted = WHOLE_KERNEL if NoPixel.OVERHANG in kinds else PADDED_TAPS
            detail = f"The padding holds {{}}, and counts in the divisor. {including(kinds)}"
            yield Variant(dividing_by(blank, counted), detail, unknown)


def _filling(kinds: Kinds, plan: Plan, value: float) -> Plan:
    return holding(plan, kinds, value)


@fault(
    Stage.FILL,
    CONVOLUTIONS,
    title="Padding taps are skipped, not multiplied by 0",
    symptom="Finite values where NaN is expected; it takes an infinite or NaN weight.",
    fix="Use one rule on every path: 0 × inf is NaN, and a skipped tap is not.",
    border_only=True,
)
def pad_taps_skipped(plan: Plan) -> Iterator[Plan]:
    if plan.stand_ins and plan.weights is not None and not np.isfinite(plan.weights).all():
        yield plan.but(stand_ins={})


@fault(
    Stage.ARITHMETIC,
    ("max_pool",),
    title="The maximum starts at 0",
    symptom="No output is negative, anywhere.",
    fix="Start the running maximum from the type's lowest value, or from the first pixel.",
)
def max_init_zero(plan: Plan) -> Iterator[Plan]:
    for zero in dict.fromkeys((plan.case.real_zero, 0)):
        yield plan.but(max_start=zero)


@fault(
    Stage.ARITHMETIC,
    ("max_pool",),
    title="A window with no pixel gives another lowest value",
    symptom="Minus infinity in place of the lowest float, or the reverse; nothing else differs.",
    fix="Agree on one value for a window that lies wholly in padding, or refuse such padding.",
)
def empty_window_value(plan: Plan) -> Iterator[Plan]:
    if not plan.case.input.quantized:
        for start in (stored_range(plan.case.input.dtype)[0], -np.inf):
            if start != plan.max_start:
                yield plan.but(max_start=start)
