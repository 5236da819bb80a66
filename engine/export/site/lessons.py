"""The site's list of lessons, and a page for each step."""

from collections.abc import Mapping
from itertools import pairwise
from urllib.parse import quote

from ...board.view import View
from ...case.errors import CaseError, Refused, Undefined
from ...case.words import counted
from ...core.progress import checkpoint
from ...learn.lessons.encoding import encode_step, onward_label
from ...learn.lessons.lesson import Lesson
from ...learn.lessons.library import INTRODUCTION, course, shelves
from .markup import Markup, cards, drawn, heading, page, prose, tag


def lesson_pages(own: Mapping[str, Lesson]) -> dict[str, str]:
    _check_names([*(course() | dict(own))])
    files, contents = {}, [tag("h1", "Lessons"), tag("p", INTRODUCTION, class_="lead")]
    for title, lessons in shelves(own).items():
        contents += [tag("h2", title)] if title else []
        contents.append(cards(_card(at, *named) for at, named in enumerate(lessons.items(), 1)))
        following = dict(pairwise(lessons))
        for name, lesson in lessons.items():
            files[f"lessons/{name}/lesson.toml"] = lesson.source
            for number in range(1, len(lesson.steps) + 1):
                checkpoint()
                files |= _step_page(name, lesson, number, following.get(name))
    return page("index.html", "Lessons", *contents) | files


def _check_names(names: list[str]) -> None:
    """Each name becomes a folder, and on many disks `Same` and `same` are one folder."""
    for name in names:
        if not name.isprintable():
            raise CaseError(
                f"The lesson {name!r} has a name that cannot be shown; rename its file."
            )
    for first, second in pairwise(sorted(names, key=str.casefold)):
        if first.casefold() == second.casefold():
            raise CaseError(
                f"The lessons {first!r} and {second!r} differ only in case; rename one."
            )


def _card(number: int, name: str, lesson: Lesson) -> Markup:
    return tag(
        "a",
        tag("h3", f"{number}. {lesson.title}"),
        *prose(lesson.summary),
        tag("small", counted(len(lesson.steps), "step")),
        href=f"lessons/{quote(name)}/1.html",
    )


def _step_page(name: str, lesson: Lesson, number: int, following: str | None) -> dict[str, str]:
    label = onward_label(lesson, number, following is not None)
    onward = f"../{quote(following)}/1.html" if following else "../../index.html"
    if number < len(lesson.steps):
        onward = f"{number + 1}.html"
    try:
        source = encode_step(lesson, number, View(), label)
    except (CaseError, Refused, Undefined) as problem:
        raise CaseError(
            f"Step {number} of the lesson {name!r} cannot be drawn: {problem}"
        ) from None
    back = [tag("a", "Back", href=f"{number - 1}.html")] if number > 1 else []
    count = tag("span", f"Step {number} of {len(lesson.steps)}")
    download = tag("a", "Download this lesson", href="lesson.toml", download=f"{name}.toml")
    return page(
        f"lessons/{name}/{number}.html",
        f"{lesson.steps[number - 1].title} · {lesson.title}",
        heading(lesson.title, *back, count, tag("a", label, href=onward)),
        drawn("step", source, data_onward=onward),
        tag("footer", download),
    )
