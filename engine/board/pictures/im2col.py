"""The copy that im2col makes, and that a pointer buffer spares."""

from itertools import product

import numpy as np

from ...case.words import number
from ...core.plan import Plan
from ..appearance import texts_where
from ..model import Board, Link, Panel
from ..scenes.viewport import MOST_CELLS, cells_at, elided, outputs_that_fit
from ..scenes.working import tap_name
from ..view import View
from .framing import board_of, scene_of
from .links import input_links, output_links
from .panels import input_panel, kinds_of, output_panel

# Every output in view takes a row of the matrix.
_MOST_OUTPUTS_AT = {1: (8,), 2: (4, 4), 3: (1, 2, 3)}


def im2col_board(plan: Plan, view: View) -> Board:
    scene = scene_of(
        plan, view, list(map(min, outputs_that_fit(plan), _MOST_OUTPUTS_AT[plan.rank]))
    )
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
        positions=(scene.taps.outputs, taps),
        centre=source.centre,
        reach=source.reach,
        joint="→",
    )
    cells = cells_at((outputs, taps), (outputs, np.arange(plan.kernel_taps)[:, None]))
    links = [*input_links(scene), Link("matrix", cells.ravel()), *output_links(scene, "output")]
    return board_of(scene, view, [source, matrix, output_panel(scene)], links)
