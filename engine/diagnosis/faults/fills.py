"""The wrong value in the padding, or at the start of a maximum."""

from collections.abc import Iterator

import numpy as np

from ...case.operators import CONVOLUTIONS
from ...case.tensor import stored_range
from ...core.axis import NoPixel
from ...core.divisors import PADDED_TAPS, WHOLE_KERNEL
from ...core.plan import Plan
from ..edits import MAXIMA, dividing_by, holding, including, kinds_name, padding_kinds
from ..fault import Phase, Variant, fault
from ..pad_value import PadValue, neutral_fill


@fault(
    Phase.FILL,
    MAXIMA,
    title="Padding enters the maximum as 0",
    symptom="Zeros at the border, while negative values further in survive.",
    fix="Skip the taps that lie in padding, or pad with the type's lowest value.",
    border_only=True,
)
def max_pad_zero(plan: Plan) -> Iterator[Variant]:
    for zero in dict.fromkeys((plan.real_zero, 0)):
        for kinds in padding_kinds(plan):
            yield Variant(
                holding(plan, kinds, zero), including(kinds), name=f"{zero} in {kinds_name(kinds)}"
            )


@fault(
    Phase.FILL,
    title="Padding holds the integer 0, not the zero point",
    symptom="The border is off by an amount that does not depend on the input.",
    fix="Fill the padding with the stored value {fill}: the input's zero point is what means 0.",
    border_only=True,
)
def pad_raw_zero(plan: Plan) -> Iterator[Variant]:
    if plan.real_zero:
        for kinds in padding_kinds(plan):
            yield Variant(holding(plan, kinds, 0), including(kinds), name=kinds_name(kinds))


@fault(
    Phase.FILL,
    title="Padding holds a stray constant",
    symptom="The error at the border is that constant times the weights that lie over padding.",
    fix="Initialise the value that fills the padding, or the buffer that it is read from.",
    last_resort=True,
    border_only=True,
)
def pad_stray_constant(plan: Plan) -> Iterator[Variant]:
    for kinds in padding_kinds(plan):
        unknown = PadValue(kinds)
        blank = unknown.put(plan, neutral_fill(plan))
        yield Variant(
            blank, f"The padding holds {{}}. {including(kinds)}", unknown, kinds_name(kinds)
        )
        if plan.operator.sums_pixels and not plan.divisor.padding:
            counted = WHOLE_KERNEL if NoPixel.OVERHANG in kinds else PADDED_TAPS
            detail = f"The padding holds {{}}, and counts in the divisor. {including(kinds)}"
            yield Variant(
                dividing_by(blank, counted), detail, unknown, f"counted {kinds_name(kinds)}"
            )


@fault(
    Phase.FILL,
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
    Phase.ARITHMETIC,
    MAXIMA,
    title="The maximum starts at 0",
    symptom="No output is negative, anywhere.",
    fix="Start the running maximum from the type's lowest value, or from the first pixel.",
    windows="any",
)
def max_init_zero(plan: Plan) -> Iterator[Variant]:
    for zero in dict.fromkeys((plan.real_zero, 0)):
        yield Variant(plan.but(start=zero), name=f"stored {zero}")


@fault(
    Phase.ARITHMETIC,
    MAXIMA,
    title="A window with no pixel gives another lowest value",
    symptom="Minus infinity in place of the lowest float, or the reverse; nothing else differs.",
    fix="Agree on one value for a window that lies wholly in padding, or refuse such padding.",
)
def empty_window_value(plan: Plan) -> Iterator[Variant]:
    if not plan.quantized:
        for name, start in (("lowest", stored_range(plan.dtype)[0]), ("infinite", -np.inf)):
            if start != plan.start:
                yield Variant(plan.but(start=start), name=name)
