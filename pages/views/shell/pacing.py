"""The order in which a page reaches the browser."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st


@contextmanager
def picture_first(show_sidebar: Callable[[], None]) -> Iterator[None]:
    """The block draws the picture. The sidebar, which takes longer to send, always follows it.

    An empty sidebar leads, or on arrival the picture would be laid out for a page without one.
    It is sent on every run, because a control whose place in the page changes loses its focus.
    """
    st.sidebar.container()
    try:
        yield
    finally:
        show_sidebar()
