"""The Streamlit component that carries a board, or a chart, to the browser."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from engine.board.assets import style
from engine.board.encoding import encode
from engine.board.model import Board
from engine.board.pictures import Side, pair_board, plan_board
from engine.board.view import View
from engine.case.schema import Array, Json
from engine.core.plan import Plan
from engine.learn.assets import step_style
from pages.views.document import Choose, Look, current, dispatch
from pages.views.shell import when_typed

from .first_paint import awaited_paint
from .routes import script_addresses

Editor = Callable[[object], None]

_KEY = "board"
_SHOWN = "board_shown"
# Streamlit renders all that has arrived before a component may draw. So the rest of the page
# holds back while the browser draws a new picture.
HEAD_START_SECONDS = 0.15

_register = partial(
    st.components.v2.component,
    "padscope_board",
    js=Path(__file__).with_name("streamlit.js").read_text(encoding="utf-8"),
    css=style()
    + step_style()
    + Path(__file__).with_name("streamlit.css").read_text(encoding="utf-8"),
    isolate_styles=False,  # plotly.js keeps its styles in the document's head
)


def current_view() -> View:
    return View.from_moves(current().view)


def show_board(board: Board, *, autoplay: bool = False, on_edit: Editor | None = None) -> None:
    """A pin, a jump or a change of channel comes back to the server. So does an edit, if wanted."""

    def report_edit() -> None:
        if on_edit and (edit := st.session_state[_KEY]["edit"]):
            when_typed(partial(on_edit, edit))

    source = encode(board)
    is_cold = _SHOWN not in st.session_state and st.context.url  # A test has no browser.
    with awaited_paint() if is_cold else nullcontext() as painted:
        data = {"autoplay": autoplay, "painted": painted, "editable": on_edit is not None}
        _mount(source, data, on_edit_change=report_edit)
    replaces_another = st.session_state.get(_SHOWN, hash(source)) != hash(source)
    st.session_state[_SHOWN] = hash(source)
    if replaces_another:
        time.sleep(HEAD_START_SECONDS)


def show_lesson_step(source: str, go_on: Callable[[], None]) -> None:
    """The browser judges a prediction. The document keeps it, so that Back returns to it."""

    def keep_prediction() -> None:
        text = str((st.session_state[_KEY]["prediction"] or {}).get("text", ""))[:200]
        when_typed(partial(dispatch, Choose(prediction=text), Look(), replace=True))

    _mount(
        source,
        {"step": {"prediction": current().choice("prediction")}},
        on_prediction_change=keep_prediction,
        on_next_change=lambda: when_typed(go_on),
    )


def show_plan(plan: Plan, picture: str | None = None, on_edit: Editor | None = None) -> None:
    show_board(plan_board(plan, replace(current_view(), picture=picture)), on_edit=on_edit)


def show_pair(first: Side, second: Side, wrong: Array | None = None) -> None:
    show_board(pair_board(first, second, current_view(), wrong))


def show_chart(traces: list[Json], layout: Json, *, key: str) -> None:
    """A Plotly chart. `st.plotly_chart` would make the browser load a second plotly.js."""
    chart = {"data": traces, "layout": layout}
    _register()(
        key=key, data={"scripts": script_addresses(), "chart": chart}, height=layout["height"]
    )


def _mount(source: str, data: Json, **callbacks: Any) -> None:
    pin = current_view().pin
    board = {"board": source, "pin": pin and [pin.panel, *pin.position]}
    data = data | board | {"scripts": script_addresses()}
    _register()(key=_KEY, data=data, on_view_change=_record_view, **callbacks)


def _record_view() -> None:
    when_typed(partial(dispatch, Look(st.session_state[_KEY]["view"] or {}), replace=True))
