"""Taps that read the wrong pixel, or are taken for padding when they are not."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...case.schema import Array
from ...core import bounds
from ...core.axis import Axis, NoPixel
from ...core.divisors import PADDED_TAPS, REAL_TAPS, Divisor
from ...core.plan import Plan
from ...core.taps import TapRule, Taps
from ..fault import Stage, Variant, fault
from .edits import (
    AVERAGES,
    SLIDING,
    Kinds,
    counts_padding,
    dividing_by,
    including,
    overhangs,
    padding_kinds,
    retapped,
)


def _with_either_divisor(plan: Plan, rule: TapRule, detail: str = "") -> Iterator[Variant]:
    """An average may count the taps that it read, or work its divisor out from the window."""
    edited = retapped(plan, rule)
    if plan.case.op not in AVERAGES or (counts_padding(plan) and not overhangs(plan)):
        yield Variant(edited, detail)
        return
    as_aimed = Divisor(plan.divisor.counts, lambda taps: plan.divisor.of(taps.reading(taps.aimed)))
    yield Variant(dividing_by(edited, PADDED_TAPS if counts_padding(plan) else REAL_TAPS), detail)
    yield Variant(edited.but(divisor=as_aimed), f"{detail} The divisor is right.")


def _nearest_pixel(axis: Axis, coordinates: Array) -> Array:
    return np.minimum(np.maximum(coordinates, 0), axis.size - 1)


def _leaves_input(axis: Axis) -> bool:
    return axis.before > 0 or axis.past_end > 0


@fault(
    Stage.TAPS,
    SLIDING,
    title="Padding repeats the edge pixel",
    symptom="The border leans towards the value at the edge.",
    fix="Do not clamp coordinates to the edge: test them, and let a tap outside the input "
    "follow the call's own padding rule.",
    border_only=True,
)
def pad_replicated(plan: Plan) -> Iterator[Variant]:
    for kinds in padding_kinds(plan):
        edited = retapped(plan, partial(_replicating, kinds))
        counted = edited if counts_padding(plan) else dividing_by(edited, REAL_TAPS)
        yield Variant(counted, including(kinds))


def _replicating(kinds: Kinds, taps: Taps) -> Taps:
    kind = np.minimum(taps.pointers, taps.aimed)
    outside = (kind <= max(kinds)) & (kind >= min(kinds))
    return taps.reading(np.where(outside, taps.redirected(_nearest_pixel).pointers, taps.pointers))


@fault(
    Stage.TAPS,
    SLIDING,
    title="Reads run on into the neighbouring row",
    symptom="Only the side columns are wrong, with data from the next or the previous row.",
    fix="Test the column as well as the row, or pad all four sides: {separate_pad}.",
    border_only=True,
)
def row_wraparound(plan: Plan) -> Iterator[Variant]:
    if _leaves_input(plan.x):
        yield from _with_either_divisor(plan, partial(_wrapping, False))
        if _leaves_input(plan.y):
            yield from _with_either_divisor(plan, partial(_wrapping, True), "Rows are tested.")


def _wrapping(rows_tested: bool, taps: Taps) -> Taps:
    height, width = taps.y_axis.size, taps.x_axis.size
    flat = taps.y * width + taps.x
    inside = (flat >= 0) & (flat < height * width)
    if rows_tested:
        inside &= (taps.y >= 0) & (taps.y < height)
    wrapped = np.where(inside, flat, np.minimum(taps.pointers, NoPixel.PADDING))
    return taps.reading(np.where(taps.aimed < 0, wrapped, taps.pointers))


@fault(
    Stage.TAPS,
    SLIDING,
    title="Bounds are tested against the output size",
    symptom="The bottom and the right are wrong, even without padding.",
    fix="Compare a tap's coordinates with the input's size, "
    "{case.input_size[0]}×{case.input_size[1]}.",
)
def bounds_use_output_size(plan: Plan) -> Iterator[Variant]:
    height, width = plan.output_size

    def tested(taps: Taps) -> Taps:
        beyond = ((taps.y >= height) | (taps.x >= width)) & (taps.pointers >= 0)
        return taps.reading(np.where(beyond, NoPixel.PADDING, taps.pointers))

    if height < plan.y.size or width < plan.x.size:
        yield from _with_either_divisor(plan, tested)


@fault(
    Stage.TAPS,
    ("max_pool",),
    title="A dilated window's start is clamped to the edge",
    symptom="The first rows and columns of a dilated max pool are wrong.",
    fix="Test each tap against the edge. Clamping the start moves every tap off its grid.",
    border_only=True,
)
def dilated_start_clamped(plan: Plan) -> Iterator[Plan]:
    if any(axis.dilation > 1 and axis.before > 0 for axis in plan.axes):
        yield retapped(plan, lambda taps: taps.redirected(_from_clamped_start))


def _from_clamped_start(axis: Axis, coordinates: Array) -> Array:
    start = coordinates[:1, :1]
    moved = coordinates + np.maximum(-start, 0)
    visited = moved < np.minimum(start + axis.span, axis.size)
    return np.where(visited, moved, np.minimum(axis.pixels(coordinates), NoPixel.PADDING))


@fault(
    Stage.TAPS,
    ("max_pool",),
    title="Dilated taps are clamped to the edge, as in old XNNPACK",
    symptom="At the border a dilated max pool takes in a pixel that its window skips.",
    fix="Move a tap that lies outside by whole dilation steps until it is inside, "
    "as XNNPACK has done since commit c58bd34.",
    border_only=True,
)
def old_dilated_max_clamp(plan: Plan) -> Iterator[Plan]:
    if any(axis.dilation > 1 and _leaves_input(axis) for axis in plan.axes):
        yield retapped(plan, lambda taps: taps.redirected(_nearest_pixel))


@fault(
    Stage.TAPS,
    ("max_pool",),
    title="The Compute Library's old float16 guard",
    symptom="The last rows and columns miss a pixel or read one too many, unless the pad is 1.",
    fix="Drop a tap where output × stride + tap − leading pad ≥ input size. "
    "The Compute Library has done so since commit ced2557d.",
)
def old_float16_guard(plan: Plan) -> Iterator[Plan]:
    if plan.case.input.dtype == "float16":
        yield retapped(plan, bounds.old_float16_guard(len(plan.input))).but(max_start=-np.inf)
