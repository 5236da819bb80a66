"""The lessons on offer: the course that ships, and a teacher's folder."""

from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from ...case import limits
from ...case.errors import CaseError
from ...readers.files import read_file
from .lesson import Lesson, read_lesson

FOLDER_SETTING = "PADSCOPE_LESSONS"
INTRODUCTION = (
    "From what a window is to the tricks of production kernels. At each step you make a "
    "prediction, then see the answer and why."
)

Added = TypeVar("Added")  # a teacher's lesson, or what is wrong with it


@cache
def course() -> dict[str, Lesson]:
    """By the name in their links, in teaching order."""
    files = sorted(Path(__file__).with_name("course").glob("*.toml"))
    return {file.stem.partition("-")[2]: read_lesson(file.read_bytes()) for file in files}


def shelves(added: Mapping[str, Added]) -> dict[str, dict[str, Lesson | Added]]:
    """The lessons under their headings. A teacher's replaces one of the course with its name."""
    taught = {name: added.get(name, lesson) for name, lesson in course().items()}
    if added.keys() <= taught.keys():
        return {"": taught}
    own: dict[str, Lesson | Added] = {name: added[name] for name in added if name not in taught}
    return {"From your teacher": own, "The course": taught}


def lessons_in(
    folder: Path, called: str = f"The folder that {FOLDER_SETTING} names"
) -> dict[str, Lesson | CaseError]:
    """Each lesson by its file's name, or what is wrong with it. Edits show on the next call."""
    try:
        files = sorted(
            file
            for file in folder.iterdir()
            if file.suffix.lower() == ".toml" and not file.name.startswith(".") and file.is_file()
        )
        limits.LESSON_FILES.check(len(files), called)
        return {file.stem: _read(file, file.stat().st_mtime_ns) for file in files}
    except OSError as error:
        raise CaseError(f"{called} cannot be read: {error.strerror}.") from None


@lru_cache(maxsize=limits.LESSON_FILES.most)
def _read(file: Path, modified: int) -> Lesson | CaseError:
    try:
        return read_lesson(read_file(file, limits.LESSON_BYTES))
    except CaseError as error:
        # Learners see this too, and have no use for the server's paths.
        return CaseError(f"{file.name}: {str(error).replace(str(file), 'the file')}")
