"""A window over the input, and what convolution and pooling make of it."""

from itertools import product

import numpy as np

from engine.board.scenes.pooling import limit_lines
from engine.board.scenes.scene import Scene
from engine.board.scenes.viewport import LEGIBLE_CELLS, cells_at, elided, outputs_that_fit
from engine.board.scenes.working import censuses
from engine.case.words import counted, number
from engine.core.plan import Plan
from pages.views.board import View
from pages.views.board.model import Board, Link, Panel

from .parts import (
    board_of,
    input_links,
    input_panel,
    output_links,
    output_panel,
    per_output,
    scene_of,
)

_POOL_CELLS = 13  # across the input, which shares the width with three more panels


def window_board(plan: Plan, view: View) -> Board:
    scene = scene_of(plan, view)
    panels = input_panel(scene), output_panel(scene)
    return board_of(scene, panels, input_links(scene) + output_links(scene, "output"))


def convolution_board(plan: Plan, view: View) -> Board:
    scene = scene_of(plan, view)
    weights, weight_links = _weights(scene)
    results = [output_panel(scene)]
    if plan.case.input.quantized:
        totals = scene.steps[0].value
        results.insert(0, per_output(results[0], "total", "Accumulator", totals, subtitle="int32"))
    links = input_links(scene) + weight_links + output_links(scene, *(one.key for one in results))
    return board_of(scene, [input_panel(scene), weights, *results], links)


def pooling_board(plan: Plan, view: View) -> Board:
    scene = scene_of(plan, view, outputs_that_fit(plan, _POOL_CELLS))
    remarks = [" ".join(pair) for pair in zip(censuses(scene), limit_lines(scene), strict=True)]
    output = output_panel(scene, remarks)
    if plan.case.op == "max_pool":
        seen = (~scene.skipped).sum(axis=0)
        between = [
            per_output(output, "count", "Values compared", seen, scale="amount", centre=seen.min())
        ]
    else:
        summed = "Sum of squares" if plan.case.op == "l2_pool" else "Sum"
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
    return board_of(scene, [input_panel(scene), *between, output], links)


def _weights(scene: Scene) -> tuple[Panel, list[Link]]:
    plan, tensor = scene.plan, scene.plan.case.weights
    assert plan.weights is not None and tensor
    rows, columns = (elided(np.arange(axis.kernel), LEGIBLE_CELLS - 1) for axis in plan.axes)
    values = plan.weights[0, :, :, scene.input_channel][np.ix_(rows, columns)]
    padded = (scene.tap_kinds < 0).sum(axis=1).reshape(plan.y.kernel, -1)
    captions = [
        f"Weight ({y}, {x}) = {number(values.item(cell))}\nIt meets no pixel in "
        f"{padded[y, x]} of the {counted(len(scene.taps.outputs), 'window')} shown."
        for cell, (y, x) in enumerate(product(rows.tolist(), columns.tolist()))
    ]
    panel = Panel(
        "weights",
        "Weights",
        values,
        captions,
        subtitle=f"{plan.y.kernel}×{plan.x.kernel}",
        rows=rows.tolist(),
        columns=columns.tolist(),
        centre=tensor.zero_point if tensor.quantized else 0,
        joint="×",
    )
    cells = scene.per_tap(cells_at(rows, columns, *scene.kernel_positions))
    applied = Link("weights", np.where(scene.skipped, -1, cells).ravel())
    return panel, [applied, Link("weights", cells.ravel(), "aimed")]
