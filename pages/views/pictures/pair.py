"""Two outputs side by side: what each one read, what it gave, and where they differ."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from engine.board.scenes.pairing import Sample, Side, difference, mismatches
from engine.board.scenes.pooling import hoisted_lines, per_tap_lines, with_bounds
from engine.board.scenes.scene import Scene
from engine.board.scenes.viewport import Viewport, cells_at, outputs_that_fit, thumbnail_positions
from engine.board.scenes.working import censuses, workings
from engine.case.errors import Refused
from engine.case.schema import Array
from engine.case.words import number, size_text
from engine.core.plan import Plan
from pages.views.board import View
from pages.views.board.encoding import cell_text, reach_of, texts_where
from pages.views.board.model import Board, Flag, Jump, Kind, Link, Overview, Panel, Pin, Plane

from .parts import input_links, input_panel, joined, padding_of, scene_within, title_of

_CELLS_ACROSS = 9
_MOST_OUTPUTS = 6
_SEARCHED_TERMS = 2**22
_KEYS = ("input", "output"), ("other_input", "other_output")

Remarks = Callable[[Scene], list[str]]  # what to say of each output, after its arithmetic


def pair_board(
    first: Side,
    second: Side,
    view: View,
    wrong: Array | None = None,
    remarks: tuple[Remarks, Remarks] = (censuses, censuses),
) -> Board:
    """`wrong` (NHWC) marks the mismatches; without it, values are compared up to rounding."""
    sides, plan = (first, second), _any_plan(first, second)
    batch, height, width, channels = map(max, first.shape, second.shape)
    if not height * width:
        raise Refused("Both outputs are empty, so there is nothing to draw.")
    view = replace(view, batch=min(view.batch, batch - 1), channel=min(view.channel, channels - 1))
    thumbnail, label, jump = _survey(first, second, view, (height, width), wrong)
    opening = jump and Pin("difference", jump.row, jump.column)
    if jump and view.pin is None and not (view.batch or view.channel):
        view = View(opening, None, jump.planes.get("batch", 0), jump.planes.get("channel", 0))
    rows, columns = (min(most, _MOST_OUTPUTS) for most in outputs_that_fit(plan, _CELLS_ACROSS))
    viewport = view.viewport("difference", (height, width), (rows, columns))

    gap = compared(first, second, view.batch, view.channel, viewport, wrong)
    samples = [side.sample(view.batch, view.channel, *map(np.array, viewport)) for side in sides]
    scenes = [_scene(side, view, viewport) for side in sides]
    lines = [_lines(*parts, viewport) for parts in zip(sides, scenes, remarks, strict=True)]
    captions = ["\n".join(filter(None, parts)) for parts in zip(gap.captions, *lines, strict=True)]
    reach = max(reach_of(sample.values, plan.case.output_zero) for sample in samples)

    panels: list[Panel] = []
    results = "output", "other_output", "difference"
    relations = [[Link(key, np.arange(gap.values.size)) for key in results]]
    for side, scene, sample, (input_key, output_key) in zip(
        sides, scenes, samples, _KEYS, strict=True
    ):
        if scene:
            panels.append(replace(input_panel(scene, input_key), subtitle=padding_of(scene.plan)))
            cells = np.tile(_output_cells(scene, viewport), scene.plan.kernel_taps)
            relations.append(input_links(scene, input_key) + [Link(key, cells) for key in results])
        unknown = Kind.UNDEFINED if side.values is None else Kind.UNKNOWN
        panels.append(
            replace(
                gap,
                key=output_key,
                title=side.title,
                subtitle=size_text(side.shape[1:3]),
                values=sample.values,
                captions=captions,
                text=texts_where(sample.values, sample.known),
                kinds=np.select(
                    [~sample.present, ~sample.known], [Kind.ABSENT, unknown], Kind.PIXEL
                ),
                flags=None if side is first else np.where(sample.present, np.asarray(gap.flags), 0),
                scale="values",
                centre=plan.case.output_zero,
                reach=reach,
                joint="→" if scene else "",
            )
        )
    partial = viewport.shape != (height, width) or (jump and not np.any(gap.flags))
    jumps = {label: jump} if jump else {}
    inputs = plan.group_inputs
    return Board(
        f"{title_of(plan)}: {first.title} beside {second.title}",
        (*panels, replace(gap, captions=captions)),
        tuple(joined(*relations)),
        lead="difference",
        pin=opening,
        overview=Overview(thumbnail, (height, width), "error", jumps=jumps) if partial else None,
        planes=(
            Plane("batch", "Image", view.batch, batch),
            Plane("input_channel", "Input channel", min(view.input_channel, inputs - 1), inputs),
            Plane("channel", "Channel", view.channel, channels),
        ),
    )


def bounds_board(plan: Plan, view: View) -> Board:
    """A pooling loop whose bounds are worked out once, beside one that tests every tap."""
    hoisted = Side("Hoisted", with_bounds(plan, "hoisted"))
    per_tap = Side("Per tap", with_bounds(plan, "per_tap"))
    return pair_board(hoisted, per_tap, view, remarks=(hoisted_lines, per_tap_lines))


def compared(
    first: Side,
    second: Side,
    image: int,
    channel: int,
    viewport: Viewport,
    wrong: Array | None = None,
) -> Panel:
    """The difference panel."""
    rows, columns = map(np.array, viewport)
    ours, theirs, differs = _samples(first, second, image, channel, rows, columns, wrong)
    gaps = difference(ours, theirs, differs)
    captions, texts = [], cell_text(gaps)
    for cell, place in enumerate(product(*viewport)):
        told = [_told(side, sample, cell) for side, sample in ((first, ours), (second, theirs))]
        if not np.isfinite(gaps.item(cell)):
            texts[cell] = "≠" * differs.item(cell)
        elif differs.item(cell):
            told.append(f"difference {number(gaps.item(cell))}")
        captions.append(f"Output {place}:  {',  '.join(told)}")
    return Panel(
        "difference",
        "Difference",
        gaps,
        captions,
        subtitle=f"{second.title} − {first.title}",
        text=texts,
        kinds=np.where(ours.present | theirs.present, Kind.PIXEL, Kind.ABSENT),
        flags=np.where(differs, Flag.WRONG, Flag.NONE),
        rows=viewport.rows,
        columns=viewport.columns,
        scale="error",
    )


def _any_plan(first: Side, second: Side) -> Plan:
    plan = first.plan or second.plan
    assert plan, "one side must have a plan"
    return plan


def _samples(
    first: Side,
    second: Side,
    image: int,
    channel: int,
    rows: Array,
    columns: Array,
    wrong: Array | None,
) -> tuple[Sample, Sample, Array]:
    ours, theirs = (side.sample(image, channel, rows, columns) for side in (first, second))
    if wrong is None:
        return ours, theirs, mismatches(ours, theirs)
    marked = Side("", None, wrong).sample(image, channel, rows, columns).values == 1
    return ours, theirs, marked | (ours.present != theirs.present)


def _survey(
    first: Side, second: Side, view: View, size: tuple[int, int], wrong: Array | None
) -> tuple[Array, str, Jump | None]:
    """A thumbnail of the difference, and the way to a mismatch."""
    plan = _any_plan(first, second)
    cheap = prod(size) * plan.terms <= _SEARCHED_TERMS
    sampled = thumbnail_positions(size)
    rows, columns = map(np.arange, size) if cheap and wrong is None else sampled
    ours, theirs, differs = _samples(first, second, view.batch, view.channel, rows, columns, wrong)
    kept = np.ix_(np.isin(rows, sampled[0]), np.isin(columns, sampled[1]))
    thumbnail = difference(ours, theirs, differs)[kept]
    if wrong is not None and wrong.any():
        image, row, column, channel = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
        return thumbnail, "First mismatch", Jump(row, column, {"batch": image, "channel": channel})
    if not differs.any():
        return thumbnail, "", None
    row, column = map(int, np.unravel_index(differs.argmax(), differs.shape))
    label = "First mismatch" if cheap else "A mismatch"
    return thumbnail, label, Jump(int(rows[row]), int(columns[column]), {})


def _scene(side: Side, view: View, viewport: Viewport) -> Scene | None:
    if side.plan is None or 0 in viewport.within(side.plan.output_size).shape:
        return None
    return scene_within(side.plan, view, viewport)


def _output_cells(scene: Scene, viewport: Viewport) -> Array:
    rows, columns = map(np.array, viewport)
    return cells_at(rows, columns, *np.divmod(scene.taps.outputs, scene.plan.x.output_size))


def _lines(side: Side, scene: Scene | None, remarks: Remarks, viewport: Viewport) -> list[str]:
    """For each cell, how this side came by its value."""
    lines = [""] * prod(viewport.shape)
    if scene:
        cells = _output_cells(scene, viewport).tolist()
        for cell, working, remark in zip(cells, workings(scene), remarks(scene), strict=True):
            lines[cell] = f"{side.title}:  {working}  ({remark.removesuffix('.')})"
    return lines


def _told(side: Side, sample: Sample, cell: int) -> str:
    if sample.known.item(cell):
        return f"{side.title} {number(sample.values.item(cell), 7)}"
    unknown = "undefined" if side.values is None else "not known"
    return f"{side.title} {unknown if sample.present.item(cell) else 'has no such output'}"
