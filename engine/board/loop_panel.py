"""The kernel's loop beside a board: its lines, and what they hold at each tap that is in view."""

from itertools import product

import numpy as np

from ..case.layouts import axis_names
from ..case.schema import Json
from ..case.words import number
from ..diagnosis.loop.listing import listing
from ..diagnosis.loop.loop import KernelLoop
from ..diagnosis.loop.looped import Watch
from .model import Board
from .view import View

_MOST_TURNS = 5000


def loop_panel(loop: KernelLoop, board: Board, view: View) -> Json:
    """The browser only looks up the output and the tap that the board announces."""
    plan, letters = loop.plan, [name.coordinate for name in axis_names(loop.plan.rank)]
    (lead,) = (panel for panel in board.panels if panel.key == board.lead)
    places = [at for at in product(*lead.coordinates) if np.less(at, loop.output_size).all()]
    places = places[: _MOST_TURNS // plan.kernel_taps] if loop.inner else []
    planes = view.batch, view.channel, view.input_channel
    counts = plan.batch, plan.output_channels, plan.group_inputs
    watch = Watch(loop, *(min(at, count - 1) for at, count in zip(planes, counts, strict=True)))
    return {
        "lines": [line.to_json() for line in listing(loop)],
        "fixed": dict(
            zip(("n", "oc", "ic"), (watch.image, watch.channel, watch.input_channel), strict=True)
        ),
        "outputs": [f"o{letter}" for letter in letters],
        "taps": [f"k{letter}" for letter in letters],
        "kernel": plan.kernel_size,
        "store": loop.outer.address,
        "turns": _turns(watch, places) if places else {},
    }


def _turns(watch: Watch, places: list[tuple[int, ...]]) -> Json:
    """For each output and tap: the last line that the turn reaches, and the values on its way."""
    loop = watch.loop
    outputs = np.ravel_multi_index(tuple(np.transpose(places)), loop.output_size)
    held = {name: table.T.tolist() for name, table in watch.inner_lines(outputs).items()}

    def turn(output: int, tap: int) -> Json:
        values = {}
        for name, table in held.items():
            value = table[output][tap]
            if loop.lines[name].kind != "if":
                values[name] = number(value, 4)
            elif not value > 0:
                return {"line": name, "values": values | {name: "no, so this tap is skipped"}}
        return {"line": "acc", "values": values}

    reached = watch.reached(outputs).T.tolist()
    return {
        ",".join(map(str, place)): [
            turn(output, tap) if is_reached else None
            for tap, is_reached in enumerate(reached[output])
        ]
        for output, place in enumerate(places)
    }
