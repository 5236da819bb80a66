"""The command from another folder: as installed in PADSCOPE_INSTALLED, or the checkout's."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PIL import ImageColor
from playwright.sync_api import expect

import engine
from pages.views.shell.navigation import PAGES
from tests.browser.board import BoardDriver
from tests.browser.jupyter import Lab, board_in
from tests.browser.lessons import predict, verdict
from tests.browser.serving import ROOT, address, go_to

INSTALLED = os.environ.get("PADSCOPE_INSTALLED")
COMMAND = [Path(INSTALLED, "bin/padscope")] if INSTALLED else [sys.executable, "-m", "engine"]
ENV = os.environ | {"PYTHONPATH": "" if INSTALLED else str(ROOT)}
POOL = {"op": "max_pool", "input": {"shape": [1, 2, 2, 1]}, "kernel": [2, 2]}


def called(folder, *command):
    return subprocess.run(command, cwd=folder, env=ENV, capture_output=True, text=True)


def test_the_commands_run(tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(POOL))
    assert called(tmp_path, *COMMAND, "--version").stdout == f"padscope {engine.__version__}\n"
    result = json.loads(called(tmp_path, *COMMAND, "run", "case.json", "--json").stdout)
    assert result["output"]["values"] == [4]


@pytest.mark.parametrize("option", [["--lessons", "missing"], ["--port", "70000"]])
def test_serve_names_an_unusable_option(tmp_path, option):
    ended = called(tmp_path, *COMMAND, "serve", *option)
    assert ended.returncode == 2
    assert ended.stderr.startswith(f"error: {option[0]}: {option[1]} is not")


@pytest.mark.may_skip
@pytest.mark.skipif(not INSTALLED, reason=".ci/install runs this")
def test_everything_lands_in_one_package(tmp_path):
    script = (
        "from importlib.util import find_spec; from padscope import engine;"
        f"print(engine.run({POOL}).output.item(), *map(find_spec, ['app', 'engine', 'pages']))"
    )
    printed = called(tmp_path, Path(INSTALLED, "bin/python"), "-c", script).stdout
    assert printed == "4.0 None None None\n"


def test_the_static_course_works_from_disk(tmp_path, new_page):
    assert called(tmp_path, *COMMAND, "site", "course").returncode == 0
    page = new_page()
    page.goto((tmp_path / "course/lessons/windows/1.html").as_uri())
    predict(page, 13)
    expect(verdict(page)).to_have_text("Right: 13.")
    expect(BoardDriver(page).root).to_have_attribute("data-coloured", "")


@pytest.mark.may_skip
@pytest.mark.skipif(not INSTALLED, reason=".ci/install runs this")
def test_the_types_are_installed():
    assert list(Path(INSTALLED).glob("lib/*/site-packages/padscope/engine/py.typed"))


@pytest.mark.may_skip
@pytest.mark.skipif(not INSTALLED, reason=".ci/install runs this")
def test_a_notebook_board_works(tmp_path, new_page):
    case = POOL | {"input": {"shape": [1, 2, 2, 2]}}
    page = new_page()
    with Lab(tmp_path, INSTALLED) as lab:
        source = f"from padscope import engine\nprint(engine.__file__)\nengine.show({case})"
        lab.run(page, "board.ipynb", source)
        board = board_in(page, 0)
        expect(page.locator(".jp-OutputArea")).to_contain_text(INSTALLED)
        board.root.locator("[name=channel]").fill("1")
        board.root.locator("[name=channel]").press("Enter")
        board.expect_line(f"= {engine.run(case).output[0, 0, 0, 1]:g}")


def test_serve_shows_the_same_app_from_any_folder(tmp_path, start_server, page):
    lesson = (ROOT / "engine/learn/lessons/course/01-windows.toml").read_text(encoding="utf-8")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/own.toml").write_text(lesson.replace("What is a window", "A teacher's own"))
    server = start_server(serve=[*COMMAND, "serve", "--lessons", "mine"], cwd=tmp_path, env=ENV)

    page.goto(address(server.url, "gallery"))
    for entry in PAGES.values():
        go_to(page, entry.title)
    go_to(page, "Lessons")
    for title in ("What is a window", "A teacher's own"):
        expect(page.get_by_text(title).first).to_be_visible()

    page.goto(address(server.url, "pooling", POOL))
    assert BoardDriver(page).text("output", 0, 0) == "4"
    theme = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())["theme"]
    colour = ImageColor.getrgb(theme["light"]["sidebar"]["backgroundColor"])
    expect(page.get_by_test_id("stSidebar")).to_have_css("background-color", f"rgb{colour}")
