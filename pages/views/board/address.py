"""The board's view lives in the address bar, beside the case."""

from collections.abc import Mapping

import streamlit as st

from engine.board.view import MOVES, View
from pages.views.shell import update_address


def current_view() -> View:
    return View.from_moves(st.query_params.to_dict())


def record_view(changes: Mapping[str, object]) -> None:
    """A zero is the default, so it is left out of the address."""
    texts = {key: str(changes[key]) for key in MOVES if key in changes}
    update_address({key: text if text.strip("0,") else None for key, text in texts.items()})


def forget_view() -> None:
    """The next board opens on its own pin."""
    update_address(dict.fromkeys(MOVES))
