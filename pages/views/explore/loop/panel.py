"""The Streamlit component for the kernel's loop, in which a learner can change any number."""

from functools import partial
from pathlib import Path
from typing import cast

import streamlit as st

from engine.board.loop_panel import loop_panel
from engine.board.model import Board
from engine.case import Case
from engine.case.errors import CaseError
from engine.case.schema import Json
from engine.diagnosis.as_if import loop_to_show
from engine.diagnosis.loop.cause import loop_as_if
from engine.diagnosis.loop.listing import listing, with_number
from pages.views.board import current_view
from pages.views.document import Fail, dispatch
from pages.views.editor import CASE
from pages.views.shell import when_typed

_KEY = "loop"
_register = partial(
    st.components.v2.component,
    "padscope_loop",
    js=Path(__file__).with_name("loop.js").read_text(encoding="utf-8"),
    css=Path(__file__).with_name("loop.css").read_text(encoding="utf-8"),
)


def show_loop(case: Case, board: Board) -> None:
    if (loop := loop_to_show(case)) is None:
        st.info("This fault is not a change to one of the loop's lines.", icon=":material/info:")
        return
    data = loop_panel(loop, board, current_view())
    _register()(key=_KEY, data=data, on_number_change=_take_number)


def _take_number() -> None:
    when_typed(partial(_change_number, st.session_state[_KEY]["number"]))


def _change_number(typed: Json) -> None:
    case = cast(Case, CASE.current())
    try:
        if not (loop := case and loop_to_show(case)):
            return
        changed = with_number(loop, str(typed["line"]), int(typed["place"]), float(typed["value"]))
    except CaseError as error:
        dispatch(Fail(str(error)))
        return
    others = [change.to_json() for change in case.as_if if not change.loop]
    is_wrong = any(line.should_be for line in listing(changed))
    CASE.update(as_if=[*others, *loop_as_if(changed) * is_wrong] or None)
