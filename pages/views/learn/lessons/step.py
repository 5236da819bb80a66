"""One step of a lesson: a few sentences and a question, beside a live board."""

from dataclasses import replace
from functools import partial

import streamlit as st

from engine.learn.lessons.boards import full_page
from engine.learn.lessons.encoding import encode_step, onward_label
from pages.views.board import current_view, show_lesson_step
from pages.views.editor import open_case
from pages.views.shell import button, download, explained, plain
from pages.views.shell.navigation import PAGES

from .address import Place, leave_lesson


def show_step(place: Place) -> None:
    following = place.following
    label = onward_label(place.lesson, place.number, following is not None)
    go_on = following.go if following else leave_lesson
    with st.container(key="header", horizontal=True, vertical_alignment="center"):
        st.title(plain(place.lesson.title), anchor=False)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            button("All lessons", leave_lesson, type="tertiary")
            button("Back", replace(place, number=place.number - 1).go, disabled=place.number == 1)
            st.text(f"Step {place.number} of {len(place.lesson.steps)}")
            button(label, go_on, key="next")
    with explained():
        show_lesson_step(encode_step(place.lesson, place.number, current_view(), label), go_on)
    _ways_out(place)


def _ways_out(place: Place) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        case, page, choices = full_page(place.lesson.steps[place.number - 1])
        label = f"Open this case in {PAGES[page].title}"
        go = partial(open_case, case, page, **choices)
        button(label, go, icon=":material/tune:", type="tertiary")
        download(
            "Download this lesson",
            lambda: place.lesson.source,
            f"{place.name or 'lesson'}.toml",
            type="tertiary",
        )
        if link := place.link:
            st.link_button("Link to this step", link, icon=":material/link:", type="tertiary")
        else:
            st.caption("This lesson is too long for a link. Share its file.", width="content")
