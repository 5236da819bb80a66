"""The order in which a page reaches the browser."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from .navigation import just_arrived


@contextmanager
def picture_first(show_sidebar: Callable[[], None]) -> Iterator[None]:
    """The block draws the picture. The sidebar, which takes longer to send, always follows it.

    On arrival an empty sidebar leads, or the picture would be laid out for a page without one.
    """
    if just_arrived():
        st.sidebar.container()
    try:
        yield
    finally:
        show_sidebar()
