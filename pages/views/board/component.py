"""The board as a Streamlit component."""

from functools import partial

import streamlit as st

from engine.errors import CaseError

from .animation import gif_of
from .encoding import encode
from .model import Board
from .routes import read_source, script_url
from .view import current_view, record_view

_KEY = "board"
_ANIMATION = "board_animation"

_register = partial(
    st.components.v2.component,
    "padscope_board",
    js=read_source("streamlit.js"),
    css=read_source("board.css"),
    isolate_styles=False,  # plotly.js keeps its styles in the document's head
)


def show_board(board: Board, *, autoplay: bool = False) -> None:
    """Only a pin, a jump or a change of channel comes back to the server."""
    _register()(
        key=_KEY,
        data={
            "script": script_url(),
            "board": encode(board),
            "pin": current_view().pin,
            "autoplay": autoplay,
            "gif": st.session_state.pop(_ANIMATION, None),
        },
        on_view_change=lambda: record_view(st.session_state[_KEY]["view"] or {}),
        on_frames_change=_animate,
    )


def _animate() -> None:
    try:
        st.session_state[_ANIMATION] = gif_of(st.session_state[_KEY]["frames"] or ())
    except CaseError as error:
        st.toast(str(error))
