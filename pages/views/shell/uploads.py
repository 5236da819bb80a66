"""The uploader. The document holds the file, so the widget only passes it on."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from engine.readers.models.graph import clean_name
from pages.views.document import File, current
from pages.views.document.document import GIVEN

from .text import plain
from .widgets import button, when_typed


def file_input(
    label: str, name: str, take: Callable[[list[File]], None], most_bytes: int, **options: Any
) -> None:
    """For the file that the document holds under that name. `take` gets no files to remove it.

    The widget is replaced by an empty one after each upload. One that still held a file would
    report the next upload as two changes, the first of which removes the old file.
    """
    state, rounds = st.session_state, f"uploads/{name}"
    key = f"{rounds}/{state.setdefault(rounds, 0)}"

    def report() -> None:
        if uploaded := state.get(key):
            state[rounds] += 1
            uploads = uploaded if isinstance(uploaded, list) else [uploaded]
            when_typed(partial(take, [File(one.name, one.getvalue()) for one in uploads]))

    megabytes = most_bytes // 2**20
    st.file_uploader(label, key=key, on_change=report, max_upload_size=megabytes, **options)
    given = current().given.get(name)
    held = given.file.name if given else ""
    # A lost tensor of the case cannot be removed: it needs new values.
    if held or (name in current().expired and GIVEN[name]):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            if held:
                st.markdown(f":material/draft: **{plain(clean_name(held))}**")
            button("Remove", partial(take, []), key=f"remove/{name}", type="tertiary")
