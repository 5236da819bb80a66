"""Taps that read the wrong pixel, or are taken for padding when they are not."""

from collections.abc import Iterator
from math import prod

import numpy as np

from ...case.layouts import axis_names
from ...case.schema import Array
from ...case.words import with_and
from ...core.axis import Axis, NoPixel
from ...core.bounds import OldFloat16Guard
from ...core.divisors import PADDED_TAPS, REAL_TAPS, Divisor
from ...core.plan import Plan
from ...core.taps import TapRule, Taps, addresses
from ..edits import (
    MAXIMA,
    SLIDING,
    Kinds,
    dividing_by,
    including,
    kinds_name,
    overhangs,
    padding_kinds,
    retapped,
)
from ..fault import Phase, Variant, fault


class AsAimed(Divisor):
    """Counts the taps by where they aim, and so is right even if they read something else."""

    divisor: Divisor = REAL_TAPS

    def count(self, taps: Taps) -> Array:
        return self.divisor.of(taps.reading(taps.aimed))


def _with_either_divisor(
    plan: Plan, rule: TapRule, detail: str = "", name: str = "plain"
) -> Iterator[Variant]:
    """An average may count the taps that it read, or work its divisor out from the window."""
    edited = retapped(plan, rule)
    if not plan.operator.sums_pixels or (plan.divisor.padding and not overhangs(plan)):
        yield Variant(edited, detail, name=name)
        return
    as_aimed = AsAimed(plan.divisor.padding, plan.divisor.overhang, divisor=plan.divisor)
    counted = dividing_by(edited, PADDED_TAPS if plan.divisor.padding else REAL_TAPS)
    yield Variant(counted, detail, name=name)
    yield Variant(
        edited.but(divisor=as_aimed),
        f"{detail} The divisor is right.",
        name=f"{name}, right divisor",
    )


def _nearest_pixel(axis: Axis, coordinates: Array) -> Array:
    return np.minimum(np.maximum(coordinates, 0), axis.size - 1)


def _leaves_input(axis: Axis) -> bool:
    return axis.before > 0 or axis.past_end > 0


class ClampedToEdge(TapRule):
    """Taps of these kinds read the nearest pixel."""

    kinds: Kinds

    def apply(self, taps: Taps) -> Taps:
        kind = np.minimum(taps.pointers, taps.aimed)
        outside = (kind <= max(self.kinds)) & (kind >= min(self.kinds))
        nearest = taps.redirected(_nearest_pixel).pointers
        return taps.reading(np.where(outside, nearest, taps.pointers))


@fault(
    Phase.TAPS,
    SLIDING,
    title="Padding repeats the edge pixel",
    symptom="The border leans towards the value at the edge.",
    fix="Do not clamp coordinates to the edge: test them, and let a tap outside the input "
    "follow the call's own padding rule.",
    border_only=True,
)
def pad_replicated(plan: Plan) -> Iterator[Variant]:
    for kinds in padding_kinds(plan):
        edited = retapped(plan, ClampedToEdge(kinds))
        counted = edited if plan.divisor.padding else dividing_by(edited, REAL_TAPS)
        yield Variant(counted, including(kinds), name=kinds_name(kinds))


class UntestedInnerAxes(TapRule):
    """A tap outside the input reads whichever pixel of the image has its flat address."""

    tested: int  # how many of the outer axes the kernel does test

    def apply(self, taps: Taps) -> Taps:
        flat = addresses(taps.coordinates, taps.axes)
        inside = (flat >= 0) & (flat < prod(axis.size for axis in taps.axes))
        for index, axis in enumerate(taps.axes[: self.tested]):
            inside &= (taps.along(index) >= 0) & (taps.along(index) < axis.size)
        wrapped = np.where(inside, flat, np.minimum(taps.pointers, NoPixel.PADDING))
        return taps.reading(np.where(taps.aimed < 0, wrapped, taps.pointers))


@fault(
    Phase.TAPS,
    SLIDING,
    title="Reads run on into the neighbouring {row}",
    symptom="Only the {side_columns} are wrong, with data from the next or the previous {row}.",
    fix="Test {the_column_as_well_as_the_row}, or pad all {four} sides: {separate_pad}.",
    border_only=True,
)
def row_wraparound(plan: Plan) -> Iterator[Variant]:
    leaves = list(map(_leaves_input, plan.axes))
    for tested in range(plan.rank):
        # Leaving the first axis leaves the image, so only a later axis can run on.
        runs_on = any(leaves[max(tested, 1) :])
        last_test_matters = tested == 0 or leaves[tested - 1]
        if runs_on and last_test_matters:
            lines = with_and([f"{name.line}s" for name in axis_names(plan.rank)[:tested]])
            detail = f"{lines.capitalize()} are tested." if tested else ""
            yield from _with_either_divisor(
                plan, UntestedInnerAxes(tested), detail, f"{tested} tested"
            )


class BoundedByOutputSize(TapRule):
    """A pixel that lies past the output's size is taken for padding."""

    def apply(self, taps: Taps) -> Taps:
        accepted = taps.on_all_axes(lambda axis, coordinates: coordinates < axis.output_size)
        lost = ~accepted & (taps.pointers >= 0)
        return taps.reading(np.where(lost, NoPixel.PADDING, taps.pointers))


@fault(
    Phase.TAPS,
    SLIDING,
    title="Bounds are tested against the output size",
    symptom="{the_bottom_and_the_right} {are} wrong, even without padding.",
    fix="Compare a tap's coordinates with the input's size, {input_size}.",
)
def bounds_use_output_size(plan: Plan) -> Iterator[Variant]:
    if any(axis.output_size < axis.size for axis in plan.axes):
        yield from _with_either_divisor(plan, BoundedByOutputSize())


class ClampedStart(TapRule):
    """A window that starts in the padding starts at the first pixel instead, but ends as before."""

    def apply(self, taps: Taps) -> Taps:
        return taps.redirected(self._pixel_at)

    def _pixel_at(self, axis: Axis, coordinates: Array) -> Array:
        start = coordinates[0]
        moved = coordinates + np.maximum(-start, 0)
        visited = moved < np.minimum(start + axis.span, axis.size)
        return np.where(visited, moved, np.minimum(axis.pixels(coordinates), NoPixel.PADDING))


@fault(
    Phase.TAPS,
    MAXIMA,
    title="A dilated window's start is clamped to the edge",
    symptom="The first {rows_and_columns} of a dilated max pool are wrong.",
    fix="Test each tap against the edge. Clamping the start moves every tap off its grid.",
    border_only=True,
)
def dilated_start_clamped(plan: Plan) -> Iterator[Plan]:
    if any(axis.dilation > 1 and axis.before > 0 for axis in plan.axes):
        yield retapped(plan, ClampedStart())


@fault(
    Phase.TAPS,
    MAXIMA,
    title="Dilated taps are clamped to the edge, as in old XNNPACK",
    symptom="At the border a dilated max pool takes in a pixel that its window skips.",
    fix="Move a tap that lies outside by whole dilation steps until it is inside, "
    "as XNNPACK has done since commit c58bd34.",
    border_only=True,
)
def old_dilated_max_clamp(plan: Plan) -> Iterator[Plan]:
    if any(axis.dilation > 1 and _leaves_input(axis) for axis in plan.axes):
        yield retapped(plan, ClampedToEdge((NoPixel.PADDING, NoPixel.OVERHANG)))


@fault(
    Phase.TAPS,
    MAXIMA,
    title="The Compute Library's old float16 guard",
    symptom="The last {rows_and_columns} miss a pixel or read one too many, unless the pad is 1.",
    fix="Drop a tap where output × stride + tap − leading pad ≥ input size. "
    "The Compute Library has done so since commit ced2557d.",
)
def old_float16_guard(plan: Plan) -> Iterator[Plan]:
    if plan.dtype == "float16" and plan.rank < 3:  # its 3-D pools are other kernels
        yield retapped(plan, OldFloat16Guard(plan.batch)).but(start=-np.inf)
