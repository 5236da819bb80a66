"""The list of lessons, and the way to add one."""

from collections.abc import Mapping

import streamlit as st

from engine.case.errors import CaseError
from engine.case.words import counted
from engine.learn.lessons.lesson import Lesson
from engine.learn.lessons.library import FOLDER_SETTING, shelves
from pages.views.document import File, Give, Given
from pages.views.shell import button, file_input, plain, prose, show_problem

from .address import Place, folder_lessons, leave_lesson


def show_contents() -> None:
    try:
        added = folder_lessons()
    except CaseError as problem:
        show_problem(problem)
        added = {}
    for title, lessons in shelves(added).items():
        if title:
            st.subheader(title, anchor=False)
        _cards(lessons)
    _upload()


def _cards(lessons: Mapping[str, Lesson | CaseError]) -> None:
    with st.grid(3, min_column_width=300, gap="small"):
        for number, (name, lesson) in enumerate(lessons.items(), 1):
            if isinstance(lesson, CaseError):
                show_problem(lesson)
                continue
            with st.container(border=True, height="stretch", gap="xxsmall"):
                label = f":primary[**{number}. {plain(lesson.title)}**]"
                button(label, Place(lesson, name).go, key=f"open/{name}", type="tertiary")
                steps = counted(len(lesson.steps), "step").replace(" ", "\u00a0")
                st.caption(f"{prose(lesson.summary)} {steps}.")


def _upload() -> None:
    st.subheader("Bring your own", anchor=False)
    st.markdown(
        "A lesson is a TOML file, and any lesson above can be downloaded as a start. Upload one to "
        "open it and get links for your class, or put it in the folder that the server's "
        f"`{FOLDER_SETTING}` names."
    )
    file_input("Lesson file", "lesson_file", _open_file, 2**20)


def _open_file(files: list[File]) -> None:
    leave_lesson(Give("lesson_file", Given(files[0]) if files else None))
