"""The board of a lesson's step, and the full page that draws the same."""

from dataclasses import replace

from ...board.model import Board, Panel, Pin
from ...board.pictures import PICTURES, Side, pair_board
from ...board.pictures.access.board import access_board
from ...board.view import View
from ...case import Case
from ...case.access_case import AccessCase
from ...case.words import size_text
from ...runtimes import runtime_named
from .concealment import concealed
from .example import Example
from .lesson import LessonStep

_PAGES = {"indirection": "indirection", "zero_pointer": "zero-pointer"}


def step_board(step: LessonStep, view: View, answered: bool) -> Board:
    board = _whole_board(step, view)
    if answered or step.question is None:
        return board
    board = concealed(board, step.question.secret)
    return replace(board, panels=tuple(_with_depth(panel, step.example) for panel in board.panels))


def full_page(step: LessonStep) -> tuple[Case | AccessCase, str, dict[str, str]]:
    """The case to open, the path of the page that draws it, and that page's choices."""
    case = step.example.case
    if isinstance(case, AccessCase):
        return case, "access-windows", {}
    other = step.against.case if step.against else case
    if isinstance(other, Case) and other.as_if:
        return other, "compare", {"against": case.runtime}
    if isinstance(other, Case) and other.runtime != case.runtime:
        return case, "compare", {"against": other.runtime}
    page = _PAGES.get(step.picture, "convolution" if case.operator.weighted else "pooling")
    return case, page, {"pin": ",".join(["output", *map(str, step.example.pin)])}


def _whole_board(step: LessonStep, view: View) -> Board:
    example = step.example
    if isinstance(example.case, AccessCase):
        return access_board(example.case, view)
    paired = step.against or step.picture == "bounds"
    pin = Pin("difference" if paired else "output", example.pin)
    view = replace(view, pin=view.pin or pin)
    if step.against:
        return replace(pair_board(_side(example), _side(step.against), view), pin=pin)
    return replace(PICTURES[step.picture](example.plan, view), pin=pin)


def _with_depth(panel: Panel, example: Example) -> Panel:
    """Only some slices of a volume are drawn, so the learner is told the size of the whole."""
    if panel.key != "input" or panel.values.ndim < 3:
        return panel
    return replace(panel, subtitle=f"{size_text(example.plan.case.input_size)} in all")


def _side(example: Example) -> Side:
    case = example.plan.case
    return Side(case.name or runtime_named(case.runtime).title, example.plan)
