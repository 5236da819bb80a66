"""A progress bar for work that is usually over before one would help."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

_PATIENCE_SECONDS = 0.4  # before the first update and between two, as each redraws the page


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Gives a function to call with the share that is done, and the work in hand."""
    bar, shown_at = st.empty(), time.monotonic()

    def show(share: float, work: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _PATIENCE_SECONDS:
            shown_at = time.monotonic()
            bar.progress(share, f"{work}…")

    try:
        yield show
    finally:
        bar.empty()
