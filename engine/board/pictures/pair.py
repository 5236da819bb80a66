"""Two outputs side by side: what each one read, what it gave, and where they differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from ...case.errors import Refused
from ...case.schema import Array
from ...case.words import number, position_text
from ...core.plan import Plan
from ..appearance import cell_text, reach_of, texts_where
from ..model import Board, Chooser, Flag, Jump, Kind, Link, Overview, Panel, Pin, TapWalk
from ..scenes.pairing import Pair, Patch, Patches, Side
from ..scenes.pooling import hoisted_lines, per_tap_lines, with_bounds
from ..scenes.scene import Scene
from ..scenes.viewport import Viewport, cells_at, outputs_that_fit, thumbnail_positions
from ..scenes.walk import walk_of
from ..scenes.working import censuses, workings
from ..view import View
from .framing import depth_of, scene_within, title_of
from .handles import handles_of
from .links import distinct, input_links, is_short, joined
from .panels import extent_text, indent_of, input_panel, output_labels, padding_of

_CELLS_ACROSS = 9
_MOST_OUTPUTS = 6
_SEARCHED_TERMS = 2**22
_RESULTS = "output", "other_output", "difference"

Remarks = Callable[[Scene], list[str]]  # what to say of each output, after its arithmetic


class _Half(NamedTuple):
    """One side, for the outputs in view."""

    prefix: str  # of its panels' keys
    side: Side
    patch: Patch
    scene: Scene | None  # unless the side has no plan, or no output in view
    remarks: Remarks


def pair_board(
    first: Side,
    second: Side,
    view: View,
    wrong: Array | None = None,
    remarks: tuple[Remarks, Remarks] = (censuses, censuses),
    narrow: bool = False,
) -> Board:
    """`wrong` marks the mismatches, channels last. Without it, values may differ by rounding."""
    pair = Pair(first, second, wrong)
    plan, (batch, *size, channels) = pair.plan, pair.shape
    if not prod(size):
        raise Refused("Both outputs are empty, so there is nothing to draw.")
    view = replace(view, batch=min(view.batch, batch - 1), channel=min(view.channel, channels - 1))
    jumps = _way_to_a_mismatch(pair, view)
    jump = next(iter(jumps.values()), None)
    opening = jump and Pin("difference", jump.position)
    if jump and view.pin is None and not (view.batch or view.channel):
        image, channel = jump.planes.get("batch", 0), jump.planes.get("channel", 0)
        view = replace(view, pin=opening, origin=None, batch=image, channel=channel)
    viewport = view.viewport("difference", size, _outputs_in_view(plan))

    patches = pair.sample(view.batch, view.channel, viewport.positions)
    halves = (
        _Half("", first, patches.first, _scene(first, view, viewport), remarks[0]),
        _Half("other_", second, patches.second, _scene(second, view, viewport), remarks[1]),
    )
    panels = list(_panels(plan, halves, difference_panel(pair, patches, viewport), viewport))
    if plan.rank == 3 or (narrow and plan.rank == 2):  # Each side takes a shelf.
        panels = [replace(panel, below=panel.key not in ("input", "output")) for panel in panels]
    links, walks = _relation(halves, viewport)
    overview = None
    if viewport.needs_overview(size) or (jump and not patches.differs.any()):
        region = view.overview_region(size)
        gaps = pair.sample(view.batch, view.channel, viewport.sampled(region)).gaps
        overview = Overview(gaps, tuple(size), "error", jumps=jumps, region=region)
    inputs, own = plan.group_inputs, halves[0].scene
    return Board(
        f"{title_of(plan)}: {first.title} beside {second.title}",
        tuple(panels),
        links,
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
        handles=handles_of(own) if own and own.viewport == viewport else (),
        walks=walks,
    )


def bounds_board(plan: Plan, view: View) -> Board:
    """A pooling loop whose bounds are worked out once, beside one that tests every tap."""
    hoisted = Side("Hoisted", with_bounds(plan, "hoisted"))
    per_tap = Side("Per tap", with_bounds(plan, "per_tap"))
    return pair_board(hoisted, per_tap, view, remarks=(hoisted_lines, per_tap_lines))


def difference_panel(pair: Pair, patches: Patches, viewport: Viewport) -> Panel:
    (ours, theirs, differs), gaps = patches, patches.gaps
    captions, texts = [], cell_text(gaps)
    for cell, place in enumerate(product(*viewport)):
        told = [_told(pair.first, ours, cell), _told(pair.second, theirs, cell)]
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
        subtitle=f"{pair.second.title} − {pair.first.title}",
        text=texts,
        kinds=np.where(ours.present | theirs.present, Kind.PIXEL, Kind.ABSENT),
        flags=np.where(differs, Flag.WRONG, Flag.NONE),
        positions=viewport,
        labels=output_labels(viewport),
        scale="error",
    )


def _way_to_a_mismatch(pair: Pair, view: View) -> dict[str, Jump]:
    """At most one jump, by its name. Of a large output, only a sample is searched."""
    wrong, size = pair.wrong, pair.shape[1:-1]
    if wrong is not None and wrong.any():
        image, *position, channel = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
        return {"First mismatch": Jump(tuple(position), {"batch": image, "channel": channel})}
    cheap = prod(size) * pair.plan.terms <= _SEARCHED_TERMS
    whole = cheap and wrong is None
    searched = [np.arange(n) for n in size] if whole else thumbnail_positions(size)
    found = pair.first_mismatch(view.batch, view.channel, searched)
    return {"First mismatch" if cheap else "A mismatch": Jump(found, {})} if found else {}


def _outputs_in_view(plan: Plan) -> Sequence[int]:
    fitting = outputs_that_fit(plan, _CELLS_ACROSS)
    return fitting if plan.rank == 1 else [min(most, _MOST_OUTPUTS) for most in fitting]


def _scene(side: Side, view: View, viewport: Viewport) -> Scene | None:
    if side.plan is None or 0 in viewport.within(side.plan.output_size).shape:
        return None
    return scene_within(side.plan, view, viewport)


def _panels(plan: Plan, halves: Sequence[_Half], gap: Panel, viewport: Viewport) -> Iterator[Panel]:
    """Each side's input and output, then the difference. The last three share their captions."""
    lines = zip(gap.captions, *(_lines(half, viewport) for half in halves), strict=True)
    captions, own = ["\n".join(filter(None, parts)) for parts in lines], halves[0].scene
    gap = replace(gap, captions=captions, indent=indent_of(own) if own else None)
    reach = max(reach_of(half.patch.values, plan.case.output_zero) for half in halves)
    for prefix, side, patch, scene, _ in halves:
        if scene:
            source = replace(input_panel(scene, f"{prefix}input"), subtitle=padding_of(scene.plan))
            # The first side is the case as the user gave it, so only that one takes edits.
            yield replace(source, typing=None, may_wrap=plan.rank == 2) if prefix else source
        unknown = Kind.UNDEFINED if side.values is None else Kind.UNKNOWN
        yield replace(
            gap,
            key=f"{prefix}output",
            title=side.title,
            subtitle=extent_text(side.shape[1:-1]),
            values=patch.values,
            text=texts_where(patch.values, patch.known),
            kinds=np.select([~patch.present, ~patch.known], [Kind.ABSENT, unknown], Kind.PIXEL),
            flags=np.where(patch.present, np.asarray(gap.flags), Flag.NONE) if prefix else None,
            scale="values",
            centre=plan.case.output_zero,
            reach=reach,
            joint="→" if scene else "",
            fan_from=f"{prefix}input" if scene else "",
        )
    yield gap


def _relation(
    halves: Sequence[_Half], viewport: Viewport
) -> tuple[tuple[Link, ...], tuple[TapWalk, ...]]:
    """A row for each output in view, and then one for each tap of either side."""
    relations = [[Link(key, np.arange(prod(viewport.shape))) for key in _RESULTS]]
    walkers = []
    for prefix, side, _, scene, _ in halves:
        if scene:
            outputs = _output_cells(scene, viewport)
            first_row = sum(len(relation[0].cells) for relation in relations)
            walkers.append((scene, outputs.tolist(), side.title, first_row))
            results = (Link(key, np.tile(outputs, scene.plan.kernel_taps)) for key in _RESULTS)
            relations.append([*input_links(scene, f"{prefix}input"), *results])
    links = joined(*relations)
    return distinct(links), tuple(walk_of(*walker) for walker in walkers if is_short(links))


def _output_cells(scene: Scene, viewport: Viewport) -> Array:
    return cells_at(viewport.positions, scene.taps.positions)


def _lines(half: _Half, viewport: Viewport) -> list[str]:
    """For each cell, how this side came by its value."""
    lines = [""] * prod(viewport.shape)
    if scene := half.scene:
        cells = _output_cells(scene, viewport).tolist()
        for cell, working, remark in zip(cells, workings(scene), half.remarks(scene), strict=True):
            lines[cell] = f"{half.side.title}:  {working}  ({remark.removesuffix('.')})"
    return lines


def _told(side: Side, patch: Patch, cell: int) -> str:
    if patch.known.item(cell):
        return f"{side.title} {number(patch.values.item(cell), 7)}"
    unknown = "undefined" if side.values is None else "not known"
    return f"{side.title} {unknown if patch.present.item(cell) else 'has no such output'}"
