"""The wrong amount of padding, or the right amount on the wrong side."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from ...case.case import NamedPadding
from ...case.layouts import Pads, is_symmetric, pads_text
from ...core.axis import Axes, axes_of, pads_of
from ...core.plan import Plan
from ..edits import SLIDING, keeping_size
from ..fault import Phase, Variant, fault

_SAME: tuple[NamedPadding, ...] = ("same_upper", "same_lower")


def _padded(plan: Plan, choices: Iterable[Pads], keep_size: bool = False) -> Iterator[Variant]:
    verb = "crops" if plan.transposed else "pads"
    for pads in dict.fromkeys(choices):
        if pads != plan.pads:
            edited = plan.with_pads(pads)
            yield Variant(
                keeping_size(edited, plan) if keep_size else edited,
                f"The kernel {verb} {pads_text(pads)}.",
                name=f"pads {' '.join(map(str, pads))}",
            )


@lru_cache(maxsize=64)
def _same_pads(axes: Axes, name: NamedPadding) -> tuple[Pads, ...]:
    """Libraries disagree on whether a transposed SAME takes in the output padding."""
    bare = tuple(axis.but(output_padding=0) for axis in axes)
    return tuple(pads_of(tuple(axis.padded_as(name) for axis in one)) for one in (axes, bare))


def _same_names(plan: Plan) -> list[NamedPadding]:
    """The kinds of SAME that the call asks for, by name or by its numbers."""
    if plan.case.padding in _SAME:
        return [name for name in _SAME if name == plan.case.padding]
    written = {plan.pads, pads_of(axes_of(plan.case))}
    return [name for name in _SAME if written.intersection(_same_pads(plan.axes, name))]


def _same_with_dilation(plan: Plan, dilation: tuple[int, ...]) -> Iterator[Variant]:
    if dilation != plan.case.dilation:
        axes = tuple(axis.but(dilation=one) for axis, one in zip(plan.axes, dilation, strict=True))
        choices = (pads for name in _same_names(plan) for pads in _same_pads(axes, name))
        yield from _padded(plan, choices)


def _leading_and_trailing(plan: Plan) -> tuple[Pads, Pads]:
    return plan.pads[: plan.rank], plan.pads[plan.rank :]


def _last_two_swapped(numbers: tuple[int, ...]) -> tuple[int, ...]:
    """Those of height and width change places. A single axis has nothing to swap with."""
    return numbers[:-2] + numbers[-2:][::-1]


@fault(
    Phase.PADS,
    title="SAME became equal padding on both sides",
    symptom="The shape is right and the image shifted; with an odd kernel, only when strided.",
    fix="SAME depends on the size and the stride. Give each side its own number: {pads}.",
)
def same_as_symmetric(plan: Plan) -> Iterator[Variant]:
    halves = tuple((axis.span - 1) // 2 for axis in plan.axes)
    if _same_names(plan):
        yield from _padded(plan, [halves + halves], keep_size=plan.transposed)


@fault(
    Phase.PADS,
    title="Equal padding became SAME",
    symptom="Layers of stride 1 agree, and strided ones do not.",
    fix="Do not ask for SAME. Pad explicitly with {pads}; where the kernel takes no numbers, "
    "use a pad operator and then VALID.",
)
def symmetric_as_same(plan: Plan) -> Iterator[Variant]:
    if is_symmetric(plan.pads):
        yield from _padded(plan, _same_pads(plan.axes, "same_upper"))


@fault(
    Phase.PADS,
    title="SAME put its odd pixel on the wrong side",
    symptom="A shift by one pixel, on each axis whose total padding is odd.",
    fix="SAME upper puts the odd pixel last, SAME lower first. This call needs {pads}.",
)
def same_side_swapped(plan: Plan) -> Iterator[Variant]:
    leading, trailing = _leading_and_trailing(plan)
    if _same_names(plan):
        yield from _padded(plan, [trailing + leading])


@fault(
    Phase.PADS,
    title="SAME ignores the dilation",
    symptom="The output of a dilated layer is too small.",
    fix="Work out SAME from the dilated span, (kernel − 1) × dilation + 1. That gives {pads}.",
)
def same_ignores_dilation(plan: Plan) -> Iterator[Variant]:
    return _same_with_dilation(plan, (1,) * plan.rank)


@fault(
    Phase.PADS,
    title="SAME uses the other axis's dilation",
    symptom="One axis of the output grows, and the other shrinks.",
    fix="Reorder the dilation together with the kernel's sizes. SAME is then {pads}.",
)
def same_dilation_axes_swapped(plan: Plan) -> Iterator[Variant]:
    dilation = tuple(axis.dilation for axis in plan.axes)
    for mixed_up in dict.fromkeys((_last_two_swapped(dilation), dilation[::-1])):
        yield from _same_with_dilation(plan, mixed_up)


@fault(
    Phase.PADS,
    title="The pads of height and width are swapped",
    symptom="Wrong only where the two axes are padded differently.",
    fix="Swap them back. This call needs {pads}.",
)
def pad_axes_swapped(plan: Plan) -> Iterator[Variant]:
    leading, trailing = map(_last_two_swapped, _leading_and_trailing(plan))
    return _padded(plan, [leading + trailing], keep_size=plan.transposed)


@fault(
    Phase.PADS,
    title="The pads are read as {top_bottom_left_right}",
    symptom="The shape is wrong; hidden when {left_and_bottom} are equal.",
    fix="Permute the list: it is written as {top_left_bottom_right}. This call needs {pads}.",
)
def pad_order_interleaved(plan: Plan) -> Iterator[Variant]:
    return _padded(plan, [plan.pads[::2] + plan.pads[1::2]])


@fault(
    Phase.PADS,
    title="The pads are read as {left_right_top_bottom}",
    symptom="The shape is wrong where the pads are uneven.",
    fix="Permute the list: the kernel takes the last axis first. This call needs {pads}.",
)
def pad_order_last_axis_first(plan: Plan) -> Iterator[Variant]:
    return _padded(plan, [plan.pads[-2::-2] + plan.pads[::-2]])


@fault(
    Phase.PADS,
    title="The end pads copy the leading ones",
    symptom="The last {row_and_column} {are} {missing}, and the rest is right.",
    fix="Carry all {four} pads through, not one for each axis: {pads}.",
)
def end_pad_copies_begin(plan: Plan) -> Iterator[Variant]:
    leading, _ = _leading_and_trailing(plan)
    return _padded(plan, [leading + leading])


@fault(
    Phase.PADS,
    SLIDING,
    title="The pad mode is ignored",
    symptom="Only the border is wrong.",
    fix="The kernel pads with zeros. Put a separate {case.pad_mode} pad in front, with the "
    "amounts of {separate_pad}, and no padding on the layer itself.",
    border_only=True,
)
def pad_mode_ignored(plan: Plan) -> Iterator[Plan]:
    if plan.pad_mode != "zeros":
        yield plan.but(tap_rules=())
