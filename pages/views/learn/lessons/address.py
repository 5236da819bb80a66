"""Which lesson and step are open. The address bar says, so that every step has a link."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

import streamlit as st

from engine.case import limits
from engine.case.errors import CaseError
from engine.learn.lessons.lesson import Lesson, read_lesson
from engine.learn.lessons.library import FOLDER_SETTING, course, lessons_in
from pages.views.shell import replace_address

UPLOAD = "uploaded_lesson"


@dataclass(frozen=True)
class Place:
    lesson: Lesson
    name: str | None  # None for an upload, which travels in the link if it fits
    number: int = 1

    @property
    def link(self) -> str | None:
        return None if UPLOAD in self.parameters else f"./lessons?{_encoded(self.parameters)}"

    @property
    def parameters(self) -> dict[str, str]:
        which = {"text": self.lesson.source} if self.name is None else {"lesson": self.name}
        if len(_encoded(which)) > limits.LINK_LENGTH.most:
            which = {UPLOAD: "1"}
        return {"step": str(self.number), **which}

    def go(self) -> None:
        if self.name is None:
            st.session_state[UPLOAD] = self.lesson
        replace_address(self.parameters)


def leave_lesson() -> None:
    replace_address({})


def folder_lessons() -> dict[str, Lesson | CaseError]:
    folder = os.environ.get(FOLDER_SETTING)
    return lessons_in(Path(folder).expanduser()) if folder else {}


def current_place() -> Place | None:
    """None on the list of lessons. Raises `CaseError` if the link leads nowhere."""
    name, text = st.query_params.get("lesson"), st.query_params.get("text")
    if name is not None:
        lesson = _named(name)
    elif text is not None:
        limits.LINK_LENGTH.check(len(text), "The lesson")
        lesson = read_lesson(text)
    elif UPLOAD not in st.query_params:
        return None
    elif UPLOAD in st.session_state:
        lesson = st.session_state[UPLOAD]
    else:
        raise CaseError("That lesson was too long to travel in a link. Upload its file again.")
    numbers = {str(number): number for number in range(1, len(lesson.steps) + 1)}
    return Place(lesson, name, numbers.get(st.query_params.get("step", ""), 1))


def _named(name: str) -> Lesson:
    """A teacher's file takes the place of a lesson of the course with the same name."""
    try:
        lesson = folder_lessons().get(name) or course().get(name)
    except CaseError:
        if name not in course():
            raise
        lesson = course()[name]
    if lesson is None:
        raise CaseError(f"There is no lesson named {name[:60]!r} here.")
    if isinstance(lesson, CaseError):
        raise CaseError(str(lesson))
    return lesson


def _encoded(parameters: dict[str, str]) -> str:
    return urlencode(parameters, quote_via=quote)
