"""Edits and questions that several faults share."""

from collections.abc import Iterator

import numpy as np

from ..case.operators import OPERATORS
from ..case.schema import Array
from ..core.axis import Axis, NoPixel, SizeRule, padded_by
from ..core.divisors import CLIPPED_AREA, PADDED_TAPS, WHOLE_KERNEL, Divisor
from ..core.plan import Plan
from ..core.taps import TapRule

# Faults choose their operators by trait, so that a new operator gets the faults that suit it.
TRANSPOSED = tuple(name for name, one in OPERATORS.items() if one.transposed)
SLIDING = tuple(name for name in OPERATORS if name not in TRANSPOSED)
MAXIMA = tuple(name for name, one in OPERATORS.items() if one.selects)
AVERAGES = tuple(name for name, one in OPERATORS.items() if one.sums_pixels)
MEANS = tuple(name for name, one in OPERATORS.items() if one.divides and not one.squares)
ADAPTIVE_POOLS = tuple(name for name, one in OPERATORS.items() if one.adaptive)

Kinds = tuple[NoPixel, ...]


def editable(plan: Plan) -> Plan:
    """The same computation without a runtime's shortcuts, which a fault's edit would break."""
    if plan.weights is not None:
        # A pointer buffer and a tap-by-tap float32 sum are slow, and only change the sum's order.
        accumulator = None if plan.accumulator == "float32" else plan.accumulator
        plan = plan.but(buffer_layout=None, accumulator=accumulator)
    if plan.separate_pad is not None:
        return _with_pad_folded_in(plan)
    if plan.divisor == WHOLE_KERNEL and not plan.case.count_padding and not overhangs(plan):
        # The runtime divides by the whole kernel only because nothing is padded yet.
        return plan.but(divisor=CLIPPED_AREA)
    return plan


class SizeAfterPad(SizeRule):
    """A runtime's own rule, applied as if a pad operator had made the padding into pixels."""

    rule: SizeRule

    def of(self, axis: Axis) -> int:
        return self.rule.of(axis.padded(0, 0).but(size=axis.before + axis.size + axis.after))


def _with_pad_folded_in(plan: Plan) -> Plan:
    """Turn a separate pad operator into padding that holds its value and counts like pixels."""
    axes = zip(padded_by(plan.axes, plan.pads), plan.case.input_size, strict=True)
    return plan.but(
        input=plan.case.channels_last_input,
        separate_pad=None,
        buffer_layout=None,
        traps=(),
        stand_ins={**plan.stand_ins, NoPixel.PADDING: plan.case.pad_value},
        divisor=WHOLE_KERNEL if plan.divisor == WHOLE_KERNEL else PADDED_TAPS,
    ).with_axes(axis.but(size=size, size_rule=SizeAfterPad(axis.size_rule)) for axis, size in axes)


def keeping_size(edited: Plan, plan: Plan) -> Plan:
    """The edited taps, with the output size that `plan` has."""
    return edited.with_axes(map(Axis.sized, edited.axes, plan.output_size)).but(buffer_layout=None)


def retapped(plan: Plan, rule: TapRule) -> Plan:
    """Apply a rule to the textbook's taps, not to those of a pointer buffer."""
    return plan.but(buffer_layout=None, tap_rules=(*plan.tap_rules, rule))


def dividing_by(plan: Plan, divisor: Divisor) -> Plan:
    """A runtime's traps are about its own divisor, so they are dropped along with it."""
    return plan.but(divisor=divisor, traps=())


def holding(plan: Plan, kinds: Kinds, value: float) -> Plan:
    return plan.but(buffer_layout=None, stand_ins={**plan.stand_ins, **dict.fromkeys(kinds, value)})


def flipped(weights: Array) -> Array:
    """Reversed along every spatial axis."""
    return np.flip(weights, tuple(range(1, weights.ndim - 1)))


def overhangs(plan: Plan) -> bool:
    return not plan.transposed and any(axis.past_end > axis.after for axis in plan.axes)


def padding_kinds(plan: Plan) -> Iterator[Kinds]:
    """Kernels differ on whether ceil mode's overhang, or a hole between pixels, is padding."""
    yield (NoPixel.PADDING,)
    if overhangs(plan):
        yield NoPixel.PADDING, NoPixel.OVERHANG
    if plan.transposed and any(axis.stride > 1 for axis in plan.axes):
        yield NoPixel.PADDING, NoPixel.HOLE


def kinds_name(kinds: Kinds) -> str:
    """The name of such a variant, such as "padding and overhang"."""
    return " and ".join(kind.name.lower() for kind in kinds)


def including(kinds: Kinds) -> str:
    """The sentence that tells those variants apart."""
    if NoPixel.OVERHANG in kinds:
        return "What hangs past the padding is treated like padding."
    return "The holes between pixels are treated like padding." if NoPixel.HOLE in kinds else ""
