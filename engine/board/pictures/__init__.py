"""From a case and a view to a board. Each picture lays out what a scene already holds."""

from collections.abc import Callable

from ... import runtimes
from ...case import Case
from ...case.access_case import AccessCase
from ...case.errors import CaseError
from ...core.plan import Plan
from ...diagnosis import diagnose
from ...diagnosis.as_if import plan_to_draw
from ..model import Board
from ..scenes.pairing import Side
from ..view import View
from .access.board import access_board
from .evidence import evidence_board
from .framing import pinned_scene
from .im2col import im2col_board
from .pair import bounds_board, pair_board
from .pointers import indirection_board, zero_pointer_board
from .windows import convolution_board, pooling_board, window_board

PICTURES: dict[str, Callable[[Plan, View], Board]] = {
    "window": window_board,
    "convolution": convolution_board,
    "pooling": pooling_board,
    "indirection": indirection_board,
    "im2col": im2col_board,
    "zero_pointer": zero_pointer_board,
    "bounds": bounds_board,
}

__all__ = ["PICTURES", "Side", "board_for", "pair_board", "pinned_scene", "plan_board"]


def board_for(case: Case | AccessCase, view: View) -> Board:
    """The same case and view always give the same board. To scroll, ask with another view."""
    if isinstance(case, AccessCase):
        return access_board(case, view)
    if case.op == "indirection":
        raise CaseError("A bare buffer has no output; use op 'conv' with runtime 'xnnpack'.")
    if view.picture == "diagnosis":
        diagnosis = diagnose(case)
        return evidence_board(diagnosis, next(iter(diagnosis.explanations), None), view)
    plan = plan_to_draw(case, view.batch, view.channel, view.input_channel)
    if view.against is None:
        return plan_board(plan, view)
    title = "Faulty kernel" if case.as_if else runtimes.runtime_named(case.runtime).title
    first = Side(title, plan)
    second = Side(runtimes.runtime_named(view.against).title, runtimes.plan(case, view.against))
    return pair_board(first, second, view)


def plan_board(plan: Plan, view: View) -> Board:
    """For a caller that has planned the case already, or has put a fault into the plan."""
    fitting = pictures_of(plan)
    picture = view.picture or fitting[0]
    if picture not in fitting:
        raise CaseError(f"picture: this case has {', '.join(fitting)}, but no {picture[:40]!r}.")
    return PICTURES[picture](plan, view)


def pictures_of(plan: Plan) -> list[str]:
    """The pictures that can show a plan, the usual one first."""
    own = ["convolution"] if plan.operator.weighted else ["pooling", "bounds"]
    return [*own, "window", "im2col", *["indirection", "zero_pointer"] * bool(plan.buffer_layout)]
