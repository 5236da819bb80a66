"""The panels and links that most pictures share."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from engine.board.scenes.scene import Scene
from engine.board.scenes.viewport import Viewport, outputs_that_fit
from engine.board.scenes.working import censuses, output_names, workings
from engine.case.case import OPERATOR_TITLES
from engine.case.errors import Refused
from engine.case.schema import Array
from engine.case.words import counted, number, size_text
from engine.core.axis import NoPixel
from engine.core.plan import Plan
from pages.views.board import View
from pages.views.board.encoding import reach_of, texts_where
from pages.views.board.model import Board, Flag, Kind, Link, Overview, Panel, Plane

_PER_OUTPUT_PANELS = ("total", "divisor", "count", "other_output", "difference")
_KINDS = {NoPixel.PADDING: Kind.PADDING, NoPixel.OVERHANG: Kind.OVERHANG, NoPixel.HOLE: Kind.HOLE}
_CELL_NAMES = {
    Kind.PIXEL: "Pixel",
    Kind.PADDING: "Padding at",
    Kind.OVERHANG: "Overhang past the padding at",
    Kind.HOLE: "Hole between pixels at",
}


def scene_of(plan: Plan, view: View, most: tuple[int, int] | None = None) -> Scene:
    if 0 in plan.output_size:
        raise Refused(" ".join(["The output is empty, so there is nothing to draw.", *plan.notes]))
    viewport = view.viewport("output", plan.output_size, most or outputs_that_fit(plan))
    return scene_within(plan, view, viewport)


def scene_within(plan: Plan, view: View, viewport: Viewport) -> Scene:
    batch, _, _, channels = plan.nhwc_output_shape
    return Scene(
        plan,
        viewport.within(plan.output_size),
        min(view.batch, batch - 1),
        min(view.channel, channels - 1),
        min(view.input_channel, plan.group_inputs - 1),
    )


def pinned_scene(plan: Plan, view: View) -> Scene:
    """The pinned output alone; if the pin is on another panel, the first output in view."""
    if view.pin and view.pin.panel in _PER_OUTPUT_PANELS:
        view = replace(view, pin=view.pin._replace(panel="output"))
    return scene_of(plan, view, (1, 1))


def planes_of(scene: Scene) -> tuple[Plane, ...]:
    batch, _, _, channels = scene.whole.nhwc_output_shape
    inputs = scene.whole.group_inputs
    return (
        Plane("batch", "Image", scene.image, batch),
        Plane("input_channel", "Input channel", scene.input_channel, inputs),
        Plane("channel", "Output channel" if inputs > 1 else "Channel", scene.channel, channels),
    )


def title_of(plan: Plan) -> str:
    case = plan.case
    kernel, size = size_text(case.kernel_size), size_text(case.input_size)
    return case.name or f"{OPERATOR_TITLES[case.op]}, {kernel} over {size}"


def board_of(scene: Scene, panels: Sequence[Panel], links: Sequence[Link], **more: Any) -> Board:
    plan, overview = scene.whole, None
    if scene.viewport.shape != plan.output_size:
        overview = Overview(scene.thumbnail(), plan.output_size, centre=plan.case.output_zero)
    planes = planes_of(scene)
    return Board(
        title_of(plan), tuple(panels), tuple(links), overview=overview, planes=planes, **more
    )


def kinds_of(pixels: Array) -> Array:
    return np.select([pixels == code for code in _KINDS], list(_KINDS.values()), Kind.PIXEL)


def padding_of(plan: Plan) -> str:
    return f"padding [{', '.join(map(number, plan.pads))}]" if any(plan.pads) else "no padding"


def input_panel(scene: Scene, key: str = "input") -> Panel:
    values, held = scene.cell_values
    zero = scene.plan.case.real_zero
    kinds, unread = kinds_of(scene.cell_pixels), scene.unread_cells
    rows, columns = scene.rows - scene.ring[0], scene.columns - scene.ring[1]
    read = scene.read_cells[scene.read_cells >= 0]
    readers = np.bincount(read, minlength=values.size).tolist()
    scope = "" if scene.viewport.shape == scene.plan.output_size else " in view"
    places = [
        [number(round(at, 2), 12) for at in axis.tolist()] for axis in scene.pixel_coordinates
    ]
    row_labels, column_labels = ([at * ("." not in at) for at in axis] for axis in places)
    captions = []
    for cell, (y, x) in enumerate(product(*places)):
        holds = f" = {number(values.item(cell))}" if held.item(cell) else ""
        use = f"Read by {counted(readers[cell], 'tap')}{scope}."
        if not readers[cell]:
            use = "No window reaches it." if unread.item(cell) else f"No tap{scope} reads it."
        captions.append(f"{_CELL_NAMES[kinds.item(cell)]} ({y}, {x}){holds}\n{use}")
    return Panel(
        key,
        "Input",
        values,
        captions,
        subtitle="{}×{}, ".format(*scene.plan.case.input_size) + padding_of(scene.plan),
        text=texts_where(values, held),
        kinds=kinds,
        flags=np.where(unread, Flag.UNREAD, Flag.NONE),
        rows=rows.tolist(),
        columns=columns.tolist(),
        labels=(row_labels, column_labels),
        centre=zero,
        reach=reach_of(values[kinds == Kind.PIXEL], zero),
    )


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
        subtitle=size_text(scene.plan.output_size),
        text=texts_where(values, ~undefined),
        kinds=np.where(undefined, Kind.UNDEFINED, Kind.PIXEL),
        rows=scene.viewport.rows,
        columns=scene.viewport.columns,
        centre=scene.plan.case.output_zero,
        joint="→",
    )


def per_output(output: Panel, key: str, title: str, values: Array, **more: Any) -> Panel:
    """Another number for each output, with the output's own arithmetic as its caption."""
    plain: dict[str, Any] = {"subtitle": "", "text": None, "kinds": None, "centre": 0}
    return replace(
        output, key=key, title=title, values=values.reshape(output.values.shape), **plain | more
    )


def input_links(scene: Scene, key: str = "input") -> list[Link]:
    """A row per tap."""
    elsewhere = bool((scene.read_cells != scene.aimed_cells).any())
    return [
        Link(key, scene.read_cells.ravel(), label="read" * elsewhere),
        Link(key, scene.aimed_cells.ravel(), "aimed", label="whole window" * elsewhere),
    ]


def output_links(scene: Scene, *keys: str) -> list[Link]:
    cells = np.tile(np.arange(len(scene.taps.outputs)), scene.plan.kernel_taps)
    return [Link(key, cells) for key in keys]


def joined(*relations: Sequence[Link]) -> list[Link]:
    """Stack relations, each with rows of its own, into one."""
    heights = [len(relation[0].cells) for relation in relations]
    columns: dict[tuple[str, str], Link] = {}
    for first, relation in zip(np.cumsum([0, *heights]), relations, strict=False):
        for link in relation:
            blank = replace(link, cells=np.full(sum(heights), -1))
            column = columns.setdefault((link.panel, link.role), blank)
            column.cells[first : first + len(link.cells)] = link.cells
    return list(columns.values())
