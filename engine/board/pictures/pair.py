"""Two outputs side by side: what each one read, what it gave, and where they differ."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from ...case.errors import Refused
from ...case.schema import Array
from ...case.words import number, position_text
from ...core.plan import Plan
from ..encoding import cell_text, reach_of, texts_where
from ..model import Board, Chooser, Flag, Jump, Kind, Link, Overview, Panel, Pin
from ..scenes.pairing import Patch, Side, difference, mismatches
from ..scenes.pooling import hoisted_lines, per_tap_lines, with_bounds
from ..scenes.scene import Scene
from ..scenes.viewport import Viewport, cells_at, outputs_that_fit, thumbnail_positions
from ..scenes.working import censuses, walk_of, workings
from ..view import View
from .handles import handles_of
from .links import distinct, input_links, is_short, joined
from .parts import (
    depth_of,
    extent_text,
    indent_of,
    input_panel,
    padding_of,
    placed_like,
    scene_within,
    title_of,
)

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
    narrow: bool = False,
) -> Board:
    """`wrong` marks the mismatches, channels last. Without it, values may differ by rounding."""
    sides, plan = (first, second), _any_plan(first, second)
    batch, *size, channels = map(max, first.shape, second.shape)
    if not prod(size):
        raise Refused("Both outputs are empty, so there is nothing to draw.")
    view = replace(view, batch=min(view.batch, batch - 1), channel=min(view.channel, channels - 1))
    label, jump = _mismatch(first, second, view, size, wrong)
    opening = jump and Pin("difference", jump.position)
    if jump and view.pin is None and not (view.batch or view.channel):
        planes = jump.planes.get("batch", 0), jump.planes.get("channel", 0)
        view = View(opening, None, *planes, zoom=view.zoom)
    most = outputs_that_fit(plan, _CELLS_ACROSS)
    if plan.rank > 1:
        most = tuple(min(fitting, _MOST_OUTPUTS) for fitting in most)
    viewport = view.viewport("difference", size, most)

    gap = compared(first, second, view.batch, view.channel, viewport, wrong)
    samples = [side.sample(view.batch, view.channel, *viewport.positions) for side in sides]
    scenes = [_scene(side, view, viewport) for side in sides]
    gap = replace(gap, indent=indent_of(scenes[0]) if scenes[0] else None)
    lines = [_lines(*parts, viewport) for parts in zip(sides, scenes, remarks, strict=True)]
    captions = ["\n".join(filter(None, parts)) for parts in zip(gap.captions, *lines, strict=True)]
    reach = max(reach_of(sample.values, plan.case.output_zero) for sample in samples)

    panels: list[Panel] = []
    walkers: list[tuple[Scene, list[int], str, int]] = []
    results = "output", "other_output", "difference"
    relations = [[Link(key, np.arange(gap.values.size)) for key in results]]
    for side, scene, sample, (input_key, output_key) in zip(
        sides, scenes, samples, _KEYS, strict=True
    ):
        if scene:
            source = replace(input_panel(scene, input_key), subtitle=padding_of(scene.plan))
            # The first side is the case as the user gave it, so only that one takes edits.
            panels.append(source if side is first else replace(source, typing=None))
            outputs, first_row = (
                _output_cells(scene, viewport),
                sum(len(r[0].cells) for r in relations),
            )
            walkers.append((scene, outputs.tolist(), side.title, first_row))
            cells = np.tile(outputs, scene.plan.kernel_taps)
            relations.append(input_links(scene, input_key) + [Link(key, cells) for key in results])
        unknown = Kind.UNDEFINED if side.values is None else Kind.UNKNOWN
        panels.append(
            replace(
                gap,
                key=output_key,
                title=side.title,
                subtitle=extent_text(side.shape[1:-1]),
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
                fan_from=input_key if scene else "",
            )
        )
    panels.append(replace(gap, captions=captions))
    if plan.rank == 3 or (narrow and plan.rank == 2):  # Each side takes a shelf.
        panels = [replace(panel, below=panel.key not in _KEYS[0]) for panel in panels]
    overview = None
    if viewport.needs_overview(size) or (jump and not np.any(gap.flags)):
        region = view.overview_region(size)
        sampled = _samples(first, second, view.batch, view.channel, viewport.sampled(region), wrong)
        jumps = {label: jump} if jump else {}
        overview = Overview(difference(*sampled), tuple(size), "error", jumps=jumps, region=region)
    inputs, links = plan.group_inputs, joined(*relations)
    return Board(
        f"{title_of(plan)}: {first.title} beside {second.title}",
        tuple(panels),
        distinct(links),
        lead="difference",
        pin=opening,
        overview=overview,
        depth=depth_of(size),
        planes=(
            Chooser("batch", "Image", view.batch, batch),
            Chooser("input_channel", "Input channel", min(view.input_channel, inputs - 1), inputs),
            Chooser("channel", "Channel", view.channel, channels),
        ),
        # A window's handle needs a box for each cell in view, which a smaller output lacks.
        handles=handles_of(scenes[0]) if scenes[0] and scenes[0].viewport == viewport else (),
        walks=tuple(walk_of(*walker) for walker in walkers) if is_short(links) else (),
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
    ours, theirs, differs = _samples(first, second, image, channel, viewport.positions, wrong)
    gaps = difference(ours, theirs, differs)
    captions, texts = [], cell_text(gaps)
    for cell, place in enumerate(product(*viewport)):
        told = [_told(side, sample, cell) for side, sample in ((first, ours), (second, theirs))]
        if not np.isfinite(gaps.item(cell)):
            texts[cell] = "≠" * differs.item(cell)
        elif differs.item(cell):
            told.append(f"difference {number(gaps.item(cell))}")
        captions.append(f"Output {position_text(place)}:  {',  '.join(told)}")
    return Panel(
        "difference",
        "Difference",
        gaps,
        captions,
        subtitle=f"{second.title} − {first.title}",
        text=texts,
        kinds=np.where(ours.present | theirs.present, Kind.PIXEL, Kind.ABSENT),
        flags=np.where(differs, Flag.WRONG, Flag.NONE),
        **placed_like(viewport),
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
    positions: Sequence[Array],
    wrong: Array | None,
) -> tuple[Patch, Patch, Array]:
    ours, theirs = (side.sample(image, channel, *positions) for side in (first, second))
    if wrong is None:
        return ours, theirs, mismatches(ours, theirs)
    marked = Side("", None, wrong).sample(image, channel, *positions).values == 1
    return ours, theirs, marked | (ours.present != theirs.present)


def _mismatch(
    first: Side, second: Side, view: View, size: Sequence[int], wrong: Array | None
) -> tuple[str, Jump | None]:
    """The way to a mismatch, and its name. Of a large output, only a sample is searched."""
    if wrong is not None and wrong.any():
        image, *position, channel = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
        return "First mismatch", Jump(tuple(position), {"batch": image, "channel": channel})
    cheap = prod(size) * _any_plan(first, second).terms <= _SEARCHED_TERMS
    searched = (
        [np.arange(n) for n in size] if cheap and wrong is None else thumbnail_positions(size)
    )
    *_, differs = _samples(first, second, view.batch, view.channel, searched, wrong)
    if not differs.any():
        return "", None
    found = np.unravel_index(differs.argmax(), differs.shape)
    position = [int(along[at]) for along, at in zip(searched, found, strict=True)]
    return "First mismatch" if cheap else "A mismatch", Jump(tuple(position), {})


def _scene(side: Side, view: View, viewport: Viewport) -> Scene | None:
    if side.plan is None or 0 in viewport.within(side.plan.output_size).shape:
        return None
    return scene_within(side.plan, view, viewport)


def _output_cells(scene: Scene, viewport: Viewport) -> Array:
    return cells_at(viewport.positions, scene.taps.positions)


def _lines(side: Side, scene: Scene | None, remarks: Remarks, viewport: Viewport) -> list[str]:
    """For each cell, how this side came by its value."""
    lines = [""] * prod(viewport.shape)
    if scene:
        cells = _output_cells(scene, viewport).tolist()
        for cell, working, remark in zip(cells, workings(scene), remarks(scene), strict=True):
            lines[cell] = f"{side.title}:  {working}  ({remark.removesuffix('.')})"
    return lines


def _told(side: Side, sample: Patch, cell: int) -> str:
    if sample.known.item(cell):
        return f"{side.title} {number(sample.values.item(cell), 7)}"
    unknown = "undefined" if side.values is None else "not known"
    return f"{side.title} {unknown if sample.present.item(cell) else 'has no such output'}"
