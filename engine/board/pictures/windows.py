"""A window over the input, and what convolution and pooling make of it."""

from dataclasses import replace
from itertools import product

import numpy as np

from ...case.words import counted, number, position_text
from ...core.plan import Plan
from ...core.taps import kernel_positions
from ..model import Board, Link, Panel
from ..scenes.pooling import limit_lines
from ..scenes.scene import Scene
from ..scenes.viewport import MOST_CELLS_AT, cells_at, elided, outputs_that_fit
from ..scenes.working import censuses
from ..view import View
from .framing import board_of, scene_of
from .handles import typing_of
from .links import input_links, output_links
from .panels import extent_text, input_panel, output_panel, per_output

_MOST_WEIGHTS = 16  # along one axis
_POOL_CELLS = 13  # across the input, which shares the width with three more panels


def window_board(plan: Plan, view: View) -> Board:
    scene = scene_of(plan, view)
    panels = input_panel(scene), *_fed([output_panel(scene)])
    return board_of(scene, view, panels, input_links(scene) + output_links(scene, "output"))


def convolution_board(plan: Plan, view: View) -> Board:
    scene = scene_of(plan, view)
    weights, weight_links = _weights(scene)
    results = [output_panel(scene)]
    if plan.quantized:
        totals = scene.steps[0].value
        results.insert(0, per_output(results[0], "total", "Accumulator", totals, subtitle="int32"))
    links = input_links(scene) + weight_links + output_links(scene, *(one.key for one in results))
    # Nothing may stand between a strip and the results that its taps fan out to.
    operands = [weights, input_panel(scene)] if plan.rank == 1 else [input_panel(scene), weights]
    return board_of(scene, view, [*operands, *_fed(results)], links)


def pooling_board(plan: Plan, view: View) -> Board:
    scene = scene_of(plan, view, outputs_that_fit(plan, _POOL_CELLS))
    remarks = [" ".join(pair) for pair in zip(censuses(scene), limit_lines(scene), strict=True)]
    output = output_panel(scene, remarks)
    if plan.operator.selects:
        seen = (~scene.skipped).sum(axis=0)
        between = [
            per_output(output, "count", "Values compared", seen, scale="amount", centre=seen.min())
        ]
    else:
        summed = "Sum of squares" if plan.operator.squares else "Sum"
        between = [per_output(output, "total", summed, scene.steps[0].value)]
        if scene.divides:
            divisors = per_output(
                output,
                "divisor",
                "Divisor",
                scene.divisors,
                scale="amount",
                centre=scene.divisors.min(),
                joint="÷",
            )
            between.append(divisors)
    links = input_links(scene) + output_links(scene, "output", *(one.key for one in between))
    return board_of(scene, view, [input_panel(scene), *_fed([*between, output])], links)


def _fed(results: list[Panel]) -> list[Panel]:
    """The input's taps lead to the first of the results."""
    return [replace(results[0], fan_from="input"), *results[1:]]


def _weights(scene: Scene) -> tuple[Panel, list[Link]]:
    plan = scene.plan
    assert plan.weights is not None
    shown = [
        elided(np.arange(size), min(most, _MOST_WEIGHTS))
        for size, most in zip(plan.kernel_size, MOST_CELLS_AT[plan.rank], strict=True)
    ]
    values = plan.weights[0, ..., scene.input_channel][np.ix_(*shown)]
    padded = (scene.tap_kinds < 0).sum(axis=1).reshape(plan.kernel_size)
    captions = [
        f"Weight {position_text(tap)} = {number(values.item(cell))}\nIt meets no pixel in "
        f"{padded[tap]} of the {counted(len(scene.taps.outputs), 'window')} shown."
        for cell, tap in enumerate(product(*(along.tolist() for along in shown)))
    ]
    labels = [list(map(str, along)) for along in shown]
    if plan.rank == 3:
        labels[0] = [f"slice {depth}" for depth in labels[0]]
    panel = Panel(
        "weights",
        "Weights",
        values,
        captions,
        subtitle=extent_text(plan.kernel_size),
        positions=shown,
        labels=labels,
        centre=plan.scales.weight_zero_point,
        joint="×",
        typing=typing_of(
            {"kind": "cell", "tensor": "weights"},
            (plan.case.weights or plan.case.input).dtype,
            scene.channel,
            *(along.tolist() for along in shown),
            scene.input_channel,
        ),
    )
    per_tap = cells_at(shown, kernel_positions(plan.axes))
    cells = np.broadcast_to(per_tap[:, None], scene.pointers.shape)
    applied = Link("weights", np.where(scene.skipped, -1, cells).ravel())
    return panel, [applied, Link("weights", cells.ravel(), "aimed")]
