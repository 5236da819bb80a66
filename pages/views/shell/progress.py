"""A progress bar for work that is usually over before one would help."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from engine.core.progress import Progress, at_most_every

_PATIENCE_SECONDS = 0.4  # before the first update and between two, as each redraws the page


@contextmanager
def progress_bar() -> Iterator[Progress]:
    bar = st.empty()

    def show(share: float, work: str) -> None:
        bar.progress(share, f"{work}…")

    try:
        yield at_most_every(_PATIENCE_SECONDS, show)
    finally:
        bar.empty()
