"""The files that a browser needs, beside the board's own, to show a step of a lesson."""

from functools import cache
from pathlib import Path

from ..board.assets import bundled

STEP_MODULES = Path(__file__).parent / "browser"


@cache
def board_and_step_js() -> str:
    """A module that exports `Board`, `Chart` and `Step`."""
    exported = "{ Board } = modules.board, { Chart } = modules.chart, { Step } = modules.step"
    return f"{bundled(STEP_MODULES)}\nexport const {exported};"


def step_style() -> str:
    return (STEP_MODULES / "step.css").read_text(encoding="utf-8")
