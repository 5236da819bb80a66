"""The files that a browser needs, beside the board's own, to show a step of a lesson."""

from functools import cache
from pathlib import Path

from ..board.assets import packed_js

STEP_MODULES = Path(__file__).parent / "browser"


@cache
def board_and_step_js() -> str:
    """A module that exports `Board`, `Chart` and `Step`."""
    loaded = 'await Promise.all(["board.js", "chart.js", "step.js"].map(load))'
    return (
        packed_js(STEP_MODULES) + f"export const [{{ Board }}, {{ Chart }}, {{ Step }}] = {loaded};"
    )


def step_style() -> str:
    return (STEP_MODULES / "step.css").read_text(encoding="utf-8")
