"""The steps around a picture's panels: from a view to its scene, and from panels to a board."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...case.errors import Refused
from ...case.words import size_text
from ...core.plan import Plan
from ..model import Board, Chooser, Link, Overview, Panel
from ..scenes.scene import Scene
from ..scenes.viewport import Viewport, outputs_that_fit
from ..scenes.walk import walk_of
from ..view import View
from .handles import handles_of
from .links import distinct, is_short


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
