"""The copy that im2col makes, and that a pointer buffer spares."""

from itertools import product

import numpy as np

from engine.board.scenes.viewport import MOST_CELLS, cells_at, elided, outputs_that_fit
from engine.board.scenes.working import tap_name
from engine.case.words import number
from engine.core.plan import Plan
from pages.views.board import View
from pages.views.board.encoding import texts_where
from pages.views.board.model import Board, Link, Panel

from .parts import (
    board_of,
    input_links,
    input_panel,
    kinds_of,
    output_links,
    output_panel,
    scene_of,
)


def im2col_board(plan: Plan, view: View) -> Board:
    fitting = outputs_that_fit(plan)
    scene = scene_of(plan, view, (min(fitting[0], 4), min(fitting[1], 4)))
    source, taps = input_panel(scene), elided(np.arange(plan.kernel_taps), MOST_CELLS)
    values, held = scene.tap_values[taps].T, ~scene.skipped[taps].T
    outputs = np.arange(len(values))
    matrix = Panel(
        "matrix",
        "im2col matrix",
        np.where(held, values, np.nan),
        [
            f"{tap_name(scene, tap, output)}: a copy of "
            + number(scene.tap_values.item(tap, output))
            for output, tap in product(outputs.tolist(), taps.tolist())
        ],
        subtitle="a row per output, a column per tap",
        text=texts_where(values, held),
        kinds=kinds_of(scene.tap_kinds[taps].T),
        rows=scene.taps.outputs.tolist(),
        columns=taps.tolist(),
        centre=source.centre,
        reach=source.reach,
        joint="→",
    )
    cells = cells_at(outputs, taps, outputs, np.arange(plan.kernel_taps)[:, None])
    links = [*input_links(scene), Link("matrix", cells.ravel()), *output_links(scene, "output")]
    return board_of(scene, [source, matrix, output_panel(scene)], links)
