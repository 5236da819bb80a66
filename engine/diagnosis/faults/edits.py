"""Edits and questions that several faults share."""

from collections.abc import Iterator

from ...case.case import POOLS, Operator
from ...core.axis import Axis, NoPixel
from ...core.divisors import CLIPPED_AREA, PADDED_TAPS, WHOLE_KERNEL, Divisor
from ...core.plan import Plan
from ...core.taps import TapRule

SLIDING: tuple[Operator, ...] = ("conv", *POOLS)
AVERAGES: tuple[Operator, ...] = ("avg_pool", "l2_pool")

Kinds = tuple[NoPixel, ...]


def editable(plan: Plan) -> Plan:
    """The same computation, in the one form that every fault expects."""
    case = plan.case
    if plan.weights is not None:
        # Neither changes a result by more than the order of a float32 sum, and both are slow.
        accumulator = None if plan.accumulator == "float32" else plan.accumulator
        plan = plan.but(buffer_layout=None, accumulator=accumulator)
    if plan.separate_pad is not None:
        return _with_pad_folded_in(plan)
    if plan.divisor is WHOLE_KERNEL and not case.count_padding and not overhangs(plan):
        return plan.but(divisor=CLIPPED_AREA)  # the shortcut holds only while nothing is padded
    return plan


def _with_pad_folded_in(plan: Plan) -> Plan:
    """A separate pad operator, as padding that holds its value and counts like pixels."""
    size_rule = plan.y.size_rule

    def padded_size(axis: Axis) -> int:
        return size_rule(axis.padded(0, 0).but(size=axis.before + axis.size + axis.after))

    y, x = (
        axis.padded(*plan.pads[index::2]).but(size=plan.case.input_size[index])
        for index, axis in enumerate(plan.axes)
    )
    return plan.but(
        input=plan.case.nhwc_input,
        y=y,
        x=x,
        separate_pad=None,
        buffer_layout=None,
        traps=(),
        stand_ins={**plan.stand_ins, NoPixel.PADDING: plan.case.pad_value},
        divisor=WHOLE_KERNEL if plan.divisor is WHOLE_KERNEL else PADDED_TAPS,
    ).with_size_rule(padded_size)


def keeping_size(edited: Plan, plan: Plan) -> Plan:
    """The edited taps, with the output size that `plan` has."""
    height, width = plan.output_size
    return edited.but(y=edited.y.sized(height), x=edited.x.sized(width), buffer_layout=None)


def retapped(plan: Plan, rule: TapRule) -> Plan:
    """Apply a rule to the textbook's taps, not to those of a pointer buffer."""
    return plan.but(buffer_layout=None, tap_rules=(*plan.tap_rules, rule))


def dividing_by(plan: Plan, divisor: Divisor) -> Plan:
    """A runtime's traps guard its own divisor, so they go with it."""
    return plan.but(divisor=divisor, traps=())


def holding(plan: Plan, kinds: Kinds, value: float) -> Plan:
    return plan.but(buffer_layout=None, stand_ins={**plan.stand_ins, **dict.fromkeys(kinds, value)})


def counts_padding(plan: Plan) -> bool:
    return plan.divisor.counts in (PADDED_TAPS.counts, WHOLE_KERNEL.counts)


def overhangs(plan: Plan) -> bool:
    return not plan.case.transposed and any(axis.past_end > axis.after for axis in plan.axes)


def padding_kinds(plan: Plan) -> Iterator[Kinds]:
    """Kernels differ on whether ceil mode's overhang, or a hole between pixels, is padding."""
    yield (NoPixel.PADDING,)
    if overhangs(plan):
        yield NoPixel.PADDING, NoPixel.OVERHANG
    if plan.case.transposed and max(plan.case.stride) > 1:
        yield NoPixel.PADDING, NoPixel.HOLE


def including(kinds: Kinds) -> str:
    """The sentence that tells those variants apart."""
    if NoPixel.OVERHANG in kinds:
        return "What hangs past the padding is treated like padding."
    return "The holes between pixels are treated like padding." if NoPixel.HOLE in kinds else ""
