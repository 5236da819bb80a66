"""The input's panel and the output's, which most pictures share."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ...case.schema import Array
from ...case.words import counted, number, size_text
from ...core.axis import NoPixel
from ...core.plan import Plan
from ..appearance import reach_of, texts_where
from ..model import Bracket, Flag, Kind, Panel
from ..scenes.scene import Scene
from ..scenes.viewport import Viewport
from ..scenes.working import censuses, output_names, workings
from .handles import input_typing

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
        positions=list(map(np.subtract, scene.coordinates, scene.ring)),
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


def output_labels(viewport: Viewport) -> list[list[str]]:
    labels = [list(map(str, shown)) for shown in viewport]
    if len(viewport) == 3:
        labels[0] = [f"z = {depth}" for depth in labels[0]]
    return labels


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
        positions=scene.viewport,
        labels=output_labels(scene.viewport),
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
