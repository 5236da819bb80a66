"""The Streamlit component that carries a board, or a chart, to the browser."""

import time
from functools import partial
from pathlib import Path

import streamlit as st

from engine.case.errors import CaseError
from engine.case.schema import Json

from .animation import gif_of
from .encoding import encode
from .model import Board
from .routes import script_addresses
from .scripts import style
from .view import current_view, record_view

_KEY = "board"
_ANIMATION = "board_animation"
_SHOWN = "board_shown"
# Streamlit renders all that has arrived before a component may draw. So the rest of the page
# holds back while the browser draws a new picture.
HEAD_START_SECONDS = 0.15

_register = partial(
    st.components.v2.component,
    "padscope_board",
    js=Path(__file__).with_name("streamlit.js").read_text(encoding="utf-8"),
    css=style() + Path(__file__).with_name("streamlit.css").read_text(encoding="utf-8"),
    isolate_styles=False,  # plotly.js keeps its styles in the document's head
)


def show_board(board: Board, *, autoplay: bool = False) -> None:
    """Only a pin, a jump or a change of channel comes back to the server."""
    source = encode(board)
    _register()(
        key=_KEY,
        data={
            "scripts": script_addresses(),
            "board": source,
            "pin": current_view().pin,
            "autoplay": autoplay,
            "gif": st.session_state.pop(_ANIMATION, None),
        },
        on_view_change=lambda: record_view(st.session_state[_KEY]["view"] or {}),
        on_frames_change=_animate,
    )
    replaces_another = st.session_state.get(_SHOWN, hash(source)) != hash(source)
    st.session_state[_SHOWN] = hash(source)
    if replaces_another:
        time.sleep(HEAD_START_SECONDS)


def show_chart(traces: list[Json], layout: Json, *, key: str) -> None:
    """A Plotly chart. `st.plotly_chart` would make the browser load a second plotly.js."""
    chart = {"data": traces, "layout": layout}
    _register()(
        key=key, data={"scripts": script_addresses(), "chart": chart}, height=layout["height"]
    )


def _animate() -> None:
    try:
        st.session_state[_ANIMATION] = gif_of(st.session_state[_KEY]["frames"] or ())
    except CaseError as error:
        st.toast(str(error))
