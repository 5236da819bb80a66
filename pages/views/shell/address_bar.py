"""Writing to the address bar, whose contents the browser sends back with every rerun."""

from collections import deque
from collections.abc import Mapping

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_MOST_UNHEARD = 16  # writes that the browser may be behind by


def update_address(changes: Mapping[str, object]) -> None:
    """None takes a parameter out."""
    catch_up_address()  # a widget's callback runs before the page does
    _remember()
    _apply(changes)
    _remember()


def replace_address(parameters: Mapping[str, str]) -> None:
    _remember()
    st.query_params.from_dict(parameters)
    _remember()


def catch_up_address() -> None:
    """A click that crosses our reply brings an address that we have since replaced."""
    trail, present, run = _trail(), st.query_params.to_dict(), get_script_run_ctx()
    if present in trail and not (run and run.is_history_navigation):  # Back asks for it
        _apply(dict.fromkeys(present) | trail[-1])
    else:
        trail.clear()


def forget_addresses() -> None:
    _trail().clear()


def _apply(changes: Mapping[str, object]) -> None:
    """Each write is a history entry, and Streamlit refuses one to a widget's own parameter."""
    for key, value in changes.items():
        if value is None:
            st.query_params.pop(key, None)
        elif str(value) != st.query_params.get(key):
            st.query_params[key] = str(value)


def _remember() -> None:
    trail, present = _trail(), st.query_params.to_dict()
    if not trail or trail[-1] != present:
        trail.append(present)


def _trail() -> deque[dict[str, str]]:
    """This page's last addresses, oldest first."""
    return st.session_state.setdefault("address_trail", deque(maxlen=_MOST_UNHEARD))
