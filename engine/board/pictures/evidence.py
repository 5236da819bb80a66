"""The board of a diagnosis: what a kernel should have read and given, beside what it did."""

from ...case.layouts import channels_last
from ...diagnosis import Diagnosis, Explanation
from ..model import Board
from ..scenes.pairing import Side
from ..view import View
from .pair import pair_board
from .windows import window_board


def evidence_board(diagnosis: Diagnosis, explanation: Explanation | None, view: View) -> Board:
    plan, standing = diagnosis.intent.plan, diagnosis.standing
    intended, observed = Side("Intended", plan), diagnosis.observation.observed
    faulty = explanation.plan if explanation else None
    if faulty and faulty.output_shape != plan.output_shape:
        title = "Observed" if observed.values is not None else "Implied"
        return pair_board(intended, Side(title, faulty), view)
    if standing and observed.values is not None:
        cells = standing.shown.values, standing.shown.known, standing.check.wrong
        values, known, wrong = (standing.shown.spread_over(plan, one) for one in cells)
        return pair_board(intended, Side("Observed", faulty, values, known), view, wrong)
    if observed.shape and observed.values is not None and not (observed.gaps or observed.partial):
        values = channels_last(observed.values.reshape(observed.shape), plan.layout)
        return pair_board(intended, Side("Observed", None, values), view)
    return window_board(plan, view)
