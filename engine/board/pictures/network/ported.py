"""The board for a place at which a port departs from its model."""

from dataclasses import replace
from math import prod
from typing import NamedTuple

from .... import runtimes
from ....case import Case
from ....core.progress import checkpoint
from ....models.diff import Remark
from ...model import Board, Pin
from ...scenes.pairing import Pair, Side
from ...scenes.viewport import thumbnail_positions
from ...view import View
from ..evidence import evidence_board
from ..pair import pair_board
from ..windows import window_board

_SEARCHED_TERMS = 2**24


class PortedLayer(NamedTuple):
    """What there is to draw at one place. It is worked out once, and serves every view."""

    remark: Remark
    sides: tuple[Side, ...] = ()
    opening: View | None = None  # at an output that differs
    note: str = ""

    def board(self, view: View) -> Board | None:
        if diagnosis := self.remark.diagnosis:
            return evidence_board(diagnosis, next(iter(diagnosis.explanations), None), view)
        if len(self.sides) < 2:
            plan = self.sides[0].plan if self.sides else None
            return window_board(plan, view) if plan else None
        first, second = self.sides
        if self.opening and view.pin is None and not view.channel:
            return replace(pair_board(first, second, self.opening), pin=self.opening.pin)
        return pair_board(first, second, view)


def ported_layer(remark: Remark) -> PortedLayer:
    """Raises `CaseError` if a layer is past the limits of a case."""
    if remark.diagnosis:
        return PortedLayer(remark, note="The input is the port's own dump.")
    if remark.alike:
        ours, theirs = remark.alike()
        if (ours.input_size, ours.channels) == (theirs.input_size, theirs.channels):
            sides = _side("Model A", ours), _side("Model B", theirs)
            opening = _at_a_mismatch(Pair(*sides))
            note = "Both are drawn in float32 on one made-up input, without their activations."
            hidden = " No output that was tried differs on that input." * (not opening)
            return PortedLayer(remark, sides, opening, note + hidden)
    for name, case in zip("AB", remark.cases, strict=True):
        if case:
            note = f"Only {name}'s layer is drawn, on a made-up input."
            return PortedLayer(remark, (_side(f"Model {name}", case),), note=note)
    return PortedLayer(remark, note="This place has no window to draw.")


def _side(title: str, case: Case) -> Side:
    return Side(title, runtimes.plan(case))


def _at_a_mismatch(pair: Pair) -> View | None:
    """A wrong pad value or weight may show in only some channels, so several are tried."""
    _, *size, channels = pair.shape
    positions = thumbnail_positions(size)
    terms = pair.plan.terms * prod(map(len, positions))
    for channel in range(min(channels, 1 + _SEARCHED_TERMS // max(terms, 1))):
        checkpoint()
        if found := pair.first_mismatch(0, channel, positions):
            return View(Pin("difference", found), channel=channel)
    return None
