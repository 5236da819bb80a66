"""Ending a page's work once its user has left, or has asked for something else."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from engine.core.progress import stoppable

_SECONDS_BETWEEN_LOOKS = 0.05


@contextmanager
def stopping_when_unwanted() -> Iterator[None]:
    """Streamlit ends an unwanted run only when that run calls it, so the engine's checkpoints do.

    It wraps every page. A fragment reruns without its page, so it needs this as a decorator.
    """
    last_look = time.monotonic()

    def look() -> None:
        nonlocal last_look
        if time.monotonic() - last_look > _SECONDS_BETWEEN_LOOKS:
            last_look = time.monotonic()
            st.session_state.get("any key")  # unlike drawing, this sends nothing to the browser

    with stoppable(look):
        yield
