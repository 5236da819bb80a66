"""The list of lessons, and the way to add one."""

from collections.abc import Mapping

import streamlit as st

from engine.case.errors import CaseError
from engine.case.words import counted
from engine.learn.lessons.lesson import Lesson, read_lesson
from engine.learn.lessons.library import FOLDER_SETTING, course
from pages.views.shell import plain, prose, show_problem

from .address import Place, folder_lessons


def show_contents() -> None:
    try:
        added = folder_lessons()
    except CaseError as problem:
        show_problem(problem)
        added = {}
    if own := {name: lesson for name, lesson in added.items() if name not in course()}:
        st.subheader("From your teacher", anchor=False)
        _cards(own)
        st.subheader("The course", anchor=False)
    _cards({name: added.get(name, lesson) for name, lesson in course().items()})
    _upload()


def _cards(lessons: Mapping[str, Lesson | CaseError]) -> None:
    with st.grid(3, min_column_width=300, gap="small"):
        for number, (name, lesson) in enumerate(lessons.items(), 1):
            if isinstance(lesson, CaseError):
                show_problem(lesson)
                continue
            with st.container(border=True, height="stretch", gap="xxsmall"):
                label = f":primary[**{number}. {plain(lesson.title)}**]"
                st.button(label, f"open/{name}", on_click=Place(lesson, name).go, type="tertiary")
                steps = counted(len(lesson.steps), "step").replace(" ", "\u00a0")
                st.caption(f"{prose(lesson.summary)} {steps}.")


def _upload() -> None:
    st.subheader("Bring your own", anchor=False)
    st.markdown(
        "A lesson is a TOML file, and any lesson above can be downloaded as a start. Upload one to "
        "open it and get links for your class, or put it in the folder that the server's "
        f"`{FOLDER_SETTING}` names."
    )
    upload = st.file_uploader("Lesson file", max_upload_size=1)
    if upload is None:
        return
    try:
        lesson = read_lesson(upload.getvalue())
    except CaseError as problem:
        show_problem(problem)
    else:
        Place(lesson, None).go()
        st.rerun()
