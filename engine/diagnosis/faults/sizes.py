"""The wrong number of windows, or windows in the wrong place."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ...case.tensor import stored_range
from ...core.axis import NoPixel, every_window, textbook_size
from ...core.divisors import PADDED_TAPS, REAL_TAPS
from ...core.plan import Plan
from ...core.taps import TapRule, Taps
from ..fault import Stage, Variant, fault
from .edits import SLIDING, counts_padding, keeping_size, retapped

_MOST_STALE_COLUMNS = 3


@fault(
    Stage.SIZE,
    SLIDING,
    title="Ceil mode is the other way round",
    symptom="One row or column fewer or more, and the rest is right.",
    fix="Carry the flag through: this call needs {ceil_mode}.",
)
def ceil_mode_flipped(plan: Plan) -> Iterator[Variant]:
    ceil_mode = not plan.case.ceil_mode
    y, x = (axis.but(ceil_mode=ceil_mode) for axis in plan.axes)
    flipped = plan.but(y=y, x=x, buffer_layout=None)
    # A runtime without ceil mode has a size rule that never looks at the flag.
    by_size = {one.output_size: one for one in (flipped.with_size_rule(textbook_size), flipped)}
    if len(by_size) > 1:
        by_size.pop(plan.output_size, None)
    # Where the size stays, only a kept extra window can make the flag matter.
    if by_size.keys() != {plan.output_size} or (ceil_mode and _has_extra_window(flipped)):
        for edited in by_size.values():
            yield Variant(edited, f"The output size is rounded {'up' if ceil_mode else 'down'}.")


def _has_extra_window(plan: Plan) -> bool:
    return plan.y.ceil_mode and plan.with_size_rule(every_window).output_size != plan.output_size


@fault(
    Stage.SIZE,
    SLIDING,
    title="Ceil mode keeps a window that starts past the input",
    symptom="An extra row or column of the lowest float, or of NaN.",
    fix="Drop the last window where (outputs − 1) × stride ≥ input size + leading pad.",
)
def ceil_extra_window(plan: Plan) -> Iterator[Plan]:
    if not _has_extra_window(plan):
        return
    kept = plan.with_size_rule(every_window).but(buffer_layout=None)
    yield kept
    if plan.case.op == "max_pool":
        yield kept.but(max_start=stored_range(plan.case.input.dtype)[0])
    elif plan.weights is None:
        yield kept.but(divisor=PADDED_TAPS if counts_padding(plan) else REAL_TAPS)


@fault(
    Stage.WINDOWS,
    title="The dilation is ignored",
    symptom="The shape is right, and the values are wrong throughout.",
    fix="Multiply each tap's offset by the dilation, {case.dilation[0]} in height and "
    "{case.dilation[1]} in width. A backend without dilation must refuse the layer.",
)
def dilation_ignored(plan: Plan) -> Iterator[Plan]:
    if any(axis.span > axis.kernel for axis in plan.axes):
        y, x = (axis.but(dilation=1) for axis in plan.axes)
        # Of a runtime's own tap rules, only that of the pad mode does not stem from dilation.
        rules = () if plan.case.pad_mode == "zeros" else plan.tap_rules
        yield keeping_size(plan.but(y=y, x=x, tap_rules=rules), plan)


@fault(
    Stage.WINDOWS,
    ("conv_transpose",),
    title="A transposed convolution pads its input",
    symptom="The leading rows and columns are empty, and the image is shifted.",
    fix="A transposed convolution's padding crops the output. Leave the input as it is, "
    "and crop by {pads}.",
)
def transpose_pads_input(plan: Plan) -> Iterator[Plan]:
    if plan.y.before or plan.x.before:
        y, x = (axis.padded(-axis.before * axis.stride, axis.after) for axis in plan.axes)
        yield keeping_size(plan.but(y=y, x=x), plan)


@fault(
    Stage.WINDOWS,
    title="The indirection buffer is stale",
    symptom="The first row is right, and later rows slide further and further.",
    fix="Rebuild the pointer buffer whenever any size changes, the output padding included.",
)
def stale_indirection(plan: Plan) -> Iterator[Variant]:
    height, width = plan.output_size
    if height < 2:
        return
    for earlier in range(width + 1, width + _MOST_STALE_COLUMNS + 1):
        rules = (_written_for(earlier), *plan.tap_rules)
        yield Variant(
            plan.but(buffer_layout=None, tap_rules=rules),
            f"It was written for output rows of {earlier} pixels, not {width}.",
        )


@lru_cache(maxsize=64)  # plans with the very same rule share their tables
def _written_for(output_width: int) -> TapRule:
    def rule(taps: Taps) -> Taps:
        earlier = Taps.of(taps.y_axis, taps.x_axis.sized(output_width), taps.outputs)
        return earlier.but(x_axis=taps.x_axis)

    return rule


@fault(
    Stage.TAPS,
    ("conv_transpose",),
    title="The output padding is filled with zeros",
    symptom="The last rows and columns hold zero, or only the bias.",
    fix="Output padding enlarges the output before the input is scattered into it; "
    "do not append it afterwards.",
)
def output_padding_zero_filled(plan: Plan) -> Iterator[Plan]:
    height, width = (axis.output_size - axis.output_padding for axis in plan.axes)

    def appended(taps: Taps) -> Taps:
        row, column = np.divmod(taps.outputs, taps.x_axis.output_size)
        inside = (row < height) & (column < width)
        return taps.reading(np.where(inside, taps.pointers, NoPixel.DROPPED))

    if any(plan.case.output_padding):
        yield retapped(plan, appended)
