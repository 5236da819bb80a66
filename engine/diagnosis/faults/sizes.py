"""The wrong number of windows, or windows in the wrong place."""

from collections.abc import Iterator
from functools import reduce
from math import prod

import numpy as np

from ...case.tensor import stored_range
from ...core.axis import EVERY_WINDOW, TEXTBOOK_SIZE, NoPixel
from ...core.divisors import PADDED_TAPS, REAL_TAPS
from ...core.plan import Plan
from ...core.taps import TapRule, Taps
from ..edits import SLIDING, TRANSPOSED, keeping_size, retapped
from ..fault import Phase, Variant, fault

_MOST_STALE_COLUMNS = 3


@fault(
    Phase.SIZE,
    SLIDING,
    title="Ceil mode is the other way round",
    symptom="One {row_or_column} fewer or more, and the rest is right.",
    fix="Carry the flag through: this call needs {ceil_mode}.",
)
def ceil_mode_flipped(plan: Plan) -> Iterator[Variant]:
    ceil_mode = not plan.case.ceil_mode
    flipped = plan.with_axes(a.but(ceil_mode=ceil_mode) for a in plan.axes).but(buffer_layout=None)
    # A runtime without ceil mode has a size rule that never looks at the flag, so the
    # textbook's rule is tried as well.
    by_size = {one.output_size: one for one in (flipped.with_size_rule(TEXTBOOK_SIZE), flipped)}
    if len(by_size) > 1:
        by_size.pop(plan.output_size, None)
    # If the size is unchanged, the flag matters only together with `ceil_extra_window`.
    if by_size.keys() != {plan.output_size} or (ceil_mode and _has_extra_window(flipped)):
        for edited in by_size.values():
            detail = f"The output size is rounded {'up' if ceil_mode else 'down'}."
            yield Variant(edited, detail, name=f"size {' '.join(map(str, edited.output_size))}")


def _has_extra_window(plan: Plan) -> bool:
    with_every_window = plan.with_size_rule(EVERY_WINDOW)
    return plan.axes[0].ceil_mode and with_every_window.output_size != plan.output_size


@fault(
    Phase.SIZE,
    SLIDING,
    title="Ceil mode keeps a window that starts past the input",
    symptom="An extra {row_or_column} of the lowest float, or of NaN.",
    fix="Drop the last window where (outputs − 1) × stride ≥ input size + leading pad.",
)
def ceil_extra_window(plan: Plan) -> Iterator[Plan | Variant]:
    if not _has_extra_window(plan):
        return
    kept = plan.with_size_rule(EVERY_WINDOW).but(buffer_layout=None)
    yield kept
    if plan.operator.selects:
        yield Variant(kept.but(start=stored_range(plan.dtype)[0]), name="lowest")
    elif plan.weights is None:
        counted = kept.but(divisor=PADDED_TAPS if plan.divisor.padding else REAL_TAPS)
        yield Variant(counted, name="counted")


@fault(
    Phase.WINDOWS,
    title="The dilation is ignored",
    symptom="The shape is right, and the values are wrong throughout.",
    fix="Multiply each tap's offset by the dilation, {dilation}. "
    "A backend without dilation must refuse the layer.",
)
def dilation_ignored(plan: Plan) -> Iterator[Plan]:
    if any(axis.span > axis.kernel for axis in plan.axes):
        undilated = plan.with_axes(axis.but(dilation=1) for axis in plan.axes)
        # A pad mode still applies. A runtime's other tap rules exist only because of dilation.
        rules = () if plan.pad_mode == "zeros" else plan.tap_rules
        yield keeping_size(undilated.but(tap_rules=rules), plan)


@fault(
    Phase.WINDOWS,
    TRANSPOSED,
    title="A transposed convolution pads its input",
    symptom="The leading {rows_and_columns} are empty, and the image is shifted.",
    fix="A transposed convolution's padding crops the output. Leave the input as it is, "
    "and crop by {pads}.",
)
def transpose_pads_input(plan: Plan) -> Iterator[Plan]:
    if any(axis.before for axis in plan.axes):
        shifted = (axis.padded(-axis.before * axis.stride, axis.after) for axis in plan.axes)
        yield keeping_size(plan.with_axes(shifted), plan)


class WrittenForWidth(TapRule):
    """Each output reads the window that had its flat index when the rows were this wide."""

    width: int

    def apply(self, taps: Taps) -> Taps:
        *outer, last = taps.axes
        return Taps.of((*outer, last.sized(self.width)), taps.outputs).but(axes=taps.axes)


@fault(
    Phase.WINDOWS,
    title="The indirection buffer is stale",
    symptom="The first row is right, and later rows slide further and further.",
    fix="Rebuild the pointer buffer whenever any size changes, the output padding included.",
)
def stale_indirection(plan: Plan) -> Iterator[Variant]:
    *outer, width = plan.output_size
    if prod(outer) < 2:
        return
    for earlier in range(width + 1, width + _MOST_STALE_COLUMNS + 1):
        rules = (WrittenForWidth(earlier), *plan.tap_rules)
        yield Variant(
            plan.but(buffer_layout=None, tap_rules=rules),
            f"It was written for output rows of {earlier} pixels, not {width}.",
            name=f"width {earlier}",
        )


class EmptyOutputPadding(TapRule):
    """The outputs that output padding adds read nothing."""

    def apply(self, taps: Taps) -> Taps:
        along_each = (
            position >= axis.output_size - axis.output_padding
            for axis, position in zip(taps.axes, taps.positions, strict=True)
        )
        appended = reduce(np.logical_or, along_each)
        return taps.reading(np.where(appended, NoPixel.DROPPED, taps.pointers))


@fault(
    Phase.TAPS,
    TRANSPOSED,
    title="The output padding is filled with zeros",
    symptom="The last {rows_and_columns} hold zero, or only the bias.",
    fix="Output padding enlarges the output before the input is scattered into it; "
    "do not append it afterwards.",
)
def output_padding_zero_filled(plan: Plan) -> Iterator[Plan]:
    if any(axis.output_padding for axis in plan.axes):
        yield retapped(plan, EmptyOutputPadding())
