"""One step of a lesson: a few sentences and a question, beside a live board."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import streamlit as st

from engine.learn.lessons.boards import full_page, step_board
from engine.learn.lessons.lesson import LessonStep
from engine.learn.lessons.library import course
from pages.views.board import current_view, show_board
from pages.views.editor import open_case
from pages.views.shell import button, download, explained, plain, prose
from pages.views.shell.navigation import PAGES

from .address import Place, leave_lesson
from .prediction import ask


def show_step(place: Place) -> None:
    step = place.lesson.steps[place.number - 1]
    st.html(Path(__file__).with_name("step.css"))
    _heading(place)
    with st.container(key="step"):
        with st.container(gap="xsmall"):
            st.subheader(plain(step.title), anchor=False)
            st.markdown(prose(step.text))
        picture, below = st.container(), st.container(gap="xsmall")
    with below:
        key = f"{hash(place.lesson.source)}/{place.number}"
        answered = step.question is None or ask(step.question, key)
    with picture, explained():
        show_board(step_board(step, current_view(), answered))
    _ways_out(place, step)


def _heading(place: Place) -> None:
    count = len(place.lesson.steps)
    with st.container(key="header", horizontal=True, vertical_alignment="center"):
        st.title(plain(place.lesson.title), anchor=False)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            button("All lessons", press=leave_lesson, type="tertiary")
            button(
                "Back",
                press=replace(place, number=place.number - 1).go,
                disabled=place.number == 1,
            )
            st.text(f"Step {place.number} of {count}")
            if place.number < count:
                button("Next", key="next", press=replace(place, number=place.number + 1).go)
            elif following := _next_lesson(place):
                button("Next lesson", key="next", press=following.go)
            else:
                button("Finish", key="next", press=leave_lesson)


def _next_lesson(place: Place) -> Place | None:
    name = dict(pairwise(course())).get(place.name or "")
    return None if name is None else Place(course()[name], name)


def _ways_out(place: Place, step: LessonStep) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        page, parameters = full_page(step)
        label = f"Open this case in {PAGES[page].title}"
        go = partial(open_case, step.example.case, page, **parameters)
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
