"""Which lesson and step are open. The document says, so that every step has a link."""

import os
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from engine.case import limits
from engine.case.errors import CaseError
from engine.learn.lessons.lesson import Lesson, read_lesson
from engine.learn.lessons.library import FOLDER_SETTING, course, lessons_in
from pages.views.document import Action, Choose, Give, Look, current, dispatch
from pages.views.document.address import encoded


@dataclass(frozen=True)
class Place:
    lesson: Lesson
    name: str | None  # None for an upload, which travels in the link if it fits
    number: int = 1

    @property
    def link(self) -> str | None:
        which = {"text": self.lesson.source} if self.name is None else {"lesson": self.name}
        if len(encoded(which)) > limits.LINK_LENGTH.most:
            return None
        return f"./lessons?{encoded({'step': str(self.number), **which})}"

    @property
    def following(self) -> "Place | None":
        """The next step or, within the course, the next lesson."""
        if self.number < len(self.lesson.steps):
            return replace(self, number=self.number + 1)
        name = dict(pairwise(course())).get(self.name or "")
        return None if name is None else Place(course()[name], name)

    def go(self) -> None:
        dispatch(Choose(lesson=self.name, step=self.number, prediction=None), Look())


def leave_lesson(*then: Action) -> None:
    unset = Choose(lesson=None, text=None, step=None, prediction=None)
    dispatch(unset, Give("lesson_file", None), Look(), *then)


def folder_lessons() -> dict[str, Lesson | CaseError]:
    folder = os.environ.get(FOLDER_SETTING)
    return lessons_in(Path(folder).expanduser()) if folder else {}


def current_place() -> Place | None:
    """None on the list of lessons. Raises `CaseError` if the link leads nowhere."""
    document = current()
    if name := document.choices.get("lesson"):
        lesson = _named(name)
    elif given := document.given.get("lesson_file"):
        lesson = read_lesson(given.file.data)
    elif text := document.choice("text"):
        lesson = read_lesson(text)
    else:
        return None
    number = document.number("step")
    return Place(lesson, name, number if 1 <= number <= len(lesson.steps) else 1)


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
