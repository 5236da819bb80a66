"""The files of the static course. tests/browser/test_site.py uses them in a browser."""

from html.parser import HTMLParser
from urllib.parse import unquote

import pytest

from engine.commands import main
from engine.learn.gallery import bugs
from engine.learn.lessons.library import course

OWN = """format = 1
title = "Mine"
case = { op = "max_pool", input = { shape = [1, 4, 4, 1] }, kernel = 2 }
[[step]]
title = "Look"
text = "It has {output_height} rows."
"""


class Links(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        leading = ("href", "src", "data-onward")
        self.found += [value for name, value in attributes if name in leading]


def write_site(folder, *options):
    return main(["site", str(folder / "site"), "--lessons", str(folder / "own"), *options])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/my #1.toml").write_text(OWN)
    return tmp_path


def test_every_step_and_bug_has_a_page_that_links_lead_to(folder):
    assert write_site(folder) == 0
    pages = {page.resolve() for page in folder.glob("site/**/*.html")}
    targets, outside = set(), set()
    for page in pages:
        for link in Links(page).found:
            if ":" in link:
                outside.add(link)
            else:
                targets.add((page.parent / unquote(link.partition("#")[0])).resolve())
    assert pages <= targets
    assert all(target.is_file() for target in targets)
    assert outside == {"data:,", *(bug.url for bug in bugs().values())}
    steps = sum(len(lesson.steps) for lesson in course().values())
    assert len(pages) == 2 + steps + 1 + len(bugs())


def test_an_update_keeps_edited_and_foreign_files(folder, capsys):
    index, notes = folder / "site/index.html", folder / "site/notes.txt"
    write_site(folder)
    notes.write_text("mine")
    (folder / "own/my #1.toml").rename(folder / "own/renamed.toml")
    assert write_site(folder) == 0
    assert "1.html is no part of this course" in capsys.readouterr().out
    assert "lessons/renamed/1.html" in index.read_text(encoding="utf-8")
    index.write_text("edited")
    assert write_site(folder) == 2
    assert "index.html exists, and is not as Padscope left it" in capsys.readouterr().err
    assert (index.read_text(), notes.read_text()) == ("edited", "mine")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("bad.toml", OWN.replace("height}", "height"), "bad.toml: Step 1: text: {output_height is"),
        ("Same.toml", OWN, "'same' and 'Same' differ only in case"),
        ("a\tb.toml", OWN, "has a name that cannot be shown"),
    ],
    ids=["mistake", "case", "unprintable"],
)
def test_a_bad_lesson_stops_the_command_before_it_writes(folder, capsys, name, text, message):
    (folder / "own" / name).write_text(text)
    assert write_site(folder) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "site").exists()


@pytest.mark.parametrize(("name", "message"), [("gone", "cannot be read"), ("", "holds no lesson")])
def test_a_folder_without_lessons_is_named(tmp_path, capsys, name, message):
    assert main(["site", str(tmp_path / "site"), "--lessons", str(tmp_path / name)]) == 2
    assert f"--lessons: {tmp_path / name} {message}" in capsys.readouterr().err
