"""The panels and links that most pictures share."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ...case.errors import Refused
from ...case.schema import Array
from ...case.words import counted, number, size_text
from ...core.axis import NoPixel
from ...core.plan import Plan
from ..encoding import reach_of, texts_where
from ..model import Board, Bracket, Chooser, Flag, Kind, Link, Overview, Panel
from ..scenes.scene import Scene
from ..scenes.viewport import Viewport, outputs_that_fit
from ..scenes.working import censuses, output_names, walk_of, workings
from ..view import View
from .handles import handles_of, input_typing
from .links import distinct, is_short

_PER_OUTPUT_PANELS = ("total", "divisor", "count", "other_output", "difference")
_KINDS = {
    NoPixel.PADDING: Kind.PADDING,
    NoPixel.OVERHANG: Kind.OVERHANG,
    NoPixel.HOLE: Kind.HOLE,
    NoPixel.ABSENT: Kind.ABSENT,
}
_CELL_NAMES = {
    Kind.PIXEL: "Pixel",
    Kind.PADDING: "Padding at",
    Kind.OVERHANG: "Overhang past the padding at",
    Kind.HOLE: "Hole between pixels at",
}


def scene_of(plan: Plan, view: View, most: Sequence[int] | None = None) -> Scene:
    if 0 in plan.output_size:
        raise Refused(" ".join(["The output is empty, so there is nothing to draw.", *plan.notes]))
    viewport = view.viewport("output", plan.output_size, most or outputs_that_fit(plan))
    return scene_within(plan, view, viewport)


def scene_within(plan: Plan, view: View, viewport: Viewport) -> Scene:
    return Scene(
        plan,
        viewport.within(plan.output_size),
        min(view.batch, plan.batch - 1),
        min(view.channel, plan.output_channels - 1),
        min(view.input_channel, plan.group_inputs - 1),
    )


def pinned_scene(plan: Plan, view: View) -> Scene:
    """The pinned output alone; if the pin is on another panel, the first output in view."""
    if view.pin and view.pin.panel in _PER_OUTPUT_PANELS:
        view = replace(view, pin=view.pin._replace(panel="output"))
    return scene_of(plan, view, (1,) * plan.rank)


def planes_of(scene: Scene) -> tuple[Chooser, ...]:
    batch, channels = scene.whole.batch, scene.whole.output_channels
    inputs = scene.whole.group_inputs
    return (
        Chooser("batch", "Image", scene.image, batch),
        Chooser("input_channel", "Input channel", scene.input_channel, inputs),
        Chooser("channel", "Output channel" if inputs > 1 else "Channel", scene.channel, channels),
    )


def title_of(plan: Plan) -> str:
    case = plan.case
    kernel, size = size_text(case.kernel_size), size_text(case.input_size)
    if plan.adaptive:
        sizes = f"{size} to {size_text(plan.output_size)}"
        return case.name or f"Adaptive {plan.operator.title.lower()}, {sizes}"
    return case.name or f"{plan.operator.title}, {kernel} over {size}"


def board_of(
    scene: Scene, view: View, panels: Sequence[Panel], links: Sequence[Link], **more: Any
) -> Board:
    """The first of the panels is the input."""
    plan, overview = scene.whole, None
    if scene.viewport.needs_overview(plan.output_size):
        region, zero = view.overview_region(plan.output_size), plan.case.output_zero
        overview = Overview(scene.thumbnail(region), plan.output_size, centre=zero, region=region)
    if plan.rank == 3:  # The input's slices take a shelf to themselves.
        panels = [panels[0], *(replace(panel, below=True) for panel in panels[1:])]
    return Board(
        title_of(plan),
        tuple(panels),
        distinct(links),
        overview=overview,
        depth=depth_of(plan.output_size),
        planes=planes_of(scene),
        handles=handles_of(scene),
        walks=(walk_of(scene, range(len(scene.taps.outputs))),) if is_short(links) else (),
        **more,
    )


def depth_of(size: Sequence[int]) -> int:
    return size[0] if len(size) == 3 else 1


def placed_at(coordinates: Sequence[Array]) -> dict[str, Any]:
    """A panel's `slices`, `rows` and `columns`, as many as there are axes."""
    names = ("slices", "rows", "columns")[-len(coordinates) :]
    return {name: shown.tolist() for name, shown in zip(names, coordinates, strict=True)}


def extent_text(size: Sequence[int]) -> str:
    return f"length {size[0]}" if len(size) == 1 else size_text(size)


def indent_of(scene: Scene) -> int | None:
    """Where an output is as long as its input, each cell stands under the pixel of its number."""
    if scene.plan.rank > 1 or scene.plan.output_size != scene.plan.case.input_size:
        return None
    (under,) = np.nonzero(scene.pixel_coordinates[0] == scene.viewport.columns.start)
    return int(under[0]) if len(under) else None


def kinds_of(pixels: Array) -> Array:
    return np.select([pixels == code for code in _KINDS], list(_KINDS.values()), Kind.PIXEL)


def padding_of(plan: Plan) -> str:
    if plan.adaptive:
        return "adaptive windows"
    return f"padding [{', '.join(map(number, plan.pads))}]" if any(plan.pads) else "no padding"


def input_panel(scene: Scene, key: str = "input") -> Panel:
    values, held = scene.cell_values
    zero = scene.plan.case.real_zero
    kinds, unread = kinds_of(scene.cell_pixels), scene.unread_cells
    read = scene.read_cells[scene.read_cells >= 0]
    readers = np.bincount(read, minlength=values.size).tolist()
    scope = "" if scene.viewport.shape == scene.plan.output_size else " in view"
    places = [
        [number(round(at, 2), 12) for at in axis.tolist()] for axis in scene.pixel_coordinates
    ]
    labels = [[at * ("." not in at) for at in axis] for axis in places]
    if scene.plan.rank == 3:
        labels[0] = list(map(_slice_name, places[0], kinds))
    captions = []
    for cell, place in enumerate(product(*places)):
        holds = f" = {number(values.item(cell))}" if held.item(cell) else ""
        use = f"Read by {counted(readers[cell], 'tap')}{scope}."
        if not readers[cell]:
            use = "No window reaches it." if unread.item(cell) else f"No tap{scope} reads it."
        name = place[0] if len(place) == 1 else f"({', '.join(place)})"
        captions.append(f"{_CELL_NAMES[kinds.item(cell)]} {name}{holds}\n{use}")
    return Panel(
        key,
        "Input",
        values,
        captions,
        subtitle=f"{extent_text(scene.plan.case.input_size)}, {padding_of(scene.plan)}",
        text=texts_where(values, held),
        kinds=kinds,
        flags=np.where(unread, Flag.UNREAD, Flag.NONE),
        **placed_at(list(map(np.subtract, scene.coordinates, scene.ring))),
        labels=labels,
        brackets=_brackets(scene) if scene.plan.adaptive else (),
        centre=zero,
        reach=reach_of(values[kinds == Kind.PIXEL], zero),
        typing=input_typing(scene),
    )


def _slice_name(depth: str, kinds: Array) -> str:
    if (kinds == Kind.PIXEL).any():
        return f"z = {depth}"
    if "." in depth:
        return "holes"
    return f"z = {depth}, " + ("overhang" if (kinds == Kind.OVERHANG).all() else "padding")


def _brackets(scene: Scene) -> tuple[Bracket, ...]:
    """One for each window in view, down the rows and along the columns, named by its length.

    A window reaches as far as the taps that the kernel visits, which a fault may cut short.
    """
    brackets, visited = [], ~scene.absent & (scene.pointers != NoPixel.DROPPED)
    for direction, axis in zip((1, 0), reversed(range(scene.plan.rank)), strict=False):
        shown, aimed = scene.coordinates[axis], scene.taps.along(axis)
        for output in scene.viewport[axis]:
            reached = aimed[visited & (scene.taps.positions[axis] == output)]
            if not reached.size:
                continue
            start, end = int(reached.min()), int(reached.max())
            first, past = np.searchsorted(shown, [start, end + 1]).tolist()
            if first < past:
                brackets.append(Bracket(direction, first, past - 1, str(end + 1 - start)))
    return tuple(dict.fromkeys(brackets))


def placed_like(viewport: Viewport) -> dict[str, Any]:
    """Places a panel that has a cell for each output in view."""
    labels = [list(map(str, shown)) for shown in viewport]
    if len(viewport) == 3:
        labels[0] = [f"z = {depth}" for depth in labels[0]]
    return placed_at(viewport.positions) | {"labels": labels}


def output_panel(scene: Scene, remarks: Sequence[str] | None = None) -> Panel:
    """Under each output's arithmetic stands a remark: by default, where its taps fall."""
    undefined = np.array(scene.undefined, bool).reshape(scene.viewport.shape)
    lines = zip(output_names(scene), workings(scene), remarks or censuses(scene), strict=True)
    values = np.where(undefined, np.nan, scene.output)
    return Panel(
        "output",
        "Output",
        values,
        [f"{name}:  {working}\n{remark}" for name, working, remark in lines],
        subtitle=extent_text(scene.plan.output_size),
        text=texts_where(values, ~undefined),
        kinds=np.where(undefined, Kind.UNDEFINED, Kind.PIXEL),
        **placed_like(scene.viewport),
        indent=indent_of(scene),
        centre=scene.plan.case.output_zero,
        joint="→",
    )


def per_output(output: Panel, key: str, title: str, values: Array, **more: Any) -> Panel:
    """Another number for each output, with the output's own arithmetic as its caption."""
    plain: dict[str, Any] = {"subtitle": "", "text": None, "kinds": None, "centre": 0}
    return replace(
        output, key=key, title=title, values=values.reshape(output.values.shape), **plain | more
    )
