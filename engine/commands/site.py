"""Write the lessons and the gallery as a static site.

The files work on any static host, and straight from disk: open index.html.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..case.errors import CaseError
from ..case.words import counted, printable
from ..export.site import site_files
from ..learn.lessons.lesson import Lesson
from ..learn.lessons.library import lessons_in
from .saving import add_force_argument, save


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="where to write the site")
    parser.add_argument("--lessons", metavar="FOLDER", help="add the lessons in it")
    add_force_argument(parser)


def main(arguments: Namespace) -> int:
    folder = Path(arguments.folder)
    own = _own_lessons(Path(arguments.lessons)) if arguments.lessons else {}
    files = {folder / path: text.encode() for path, text in site_files(own).items()}
    save(files, arguments, make_folder=True)
    print(printable(f"Wrote {counted(len(files), 'file')}. Open {folder / 'index.html'}."))
    # Nothing is ever deleted, and a teacher would not want to publish a withdrawn lesson.
    for path in sorted({*folder.glob("lessons/*/*")} - files.keys()):
        print(printable(f"{path} is no part of this course, and was left as it is."))
    return 0


def _own_lessons(folder: Path) -> dict[str, Lesson]:
    lessons = {}
    for name, lesson in lessons_in(folder, f"--lessons: {folder}").items():
        if isinstance(lesson, CaseError):
            raise lesson
        lessons[name] = lesson
    if not lessons:
        raise CaseError(f"--lessons: {folder} holds no lesson. A lesson is a .toml file.")
    return lessons
