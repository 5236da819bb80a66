"""Work that would never end by itself stops once its user no longer wants it."""

import os
import time

import pytest

from tests.browser.serving import ROOT, address

# The real app, in which planning a case with that name passes checkpoints for ever.
ENDLESS_APP = """
import pathlib, time
import streamlit as st
from engine import runtimes
from engine.core.progress import checkpoint
from pages.views.board.routes import ROUTES
from pages.views.shell.navigation import show_requested_page

def plan(case, runtime=None, real=runtimes.plan):
    if not (case.name or "").startswith("endless"):
        return real(case, runtime)
    marks = pathlib.Path(__file__).with_name(case.name)
    marks.with_suffix(".started").touch()
    try:
        while True:
            checkpoint()
            time.sleep(0.01)
    finally:
        marks.with_suffix(".stopped").touch()

def main():
    show_requested_page()

runtimes.plan = plan
app = st.App(main, routes=ROUTES)
"""
POOL = {"op": "max_pool", "input": {"shape": [1, 4, 4, 1]}, "kernel": 2}


def wait_for(mark):
    for _ in range(600):  # only a failing test waits this long
        if mark.exists():
            return
        time.sleep(0.1)
    pytest.fail(f"{mark.name} never came")


def move_on(page):
    page.get_by_test_id("stHeader").get_by_role("button", name="Learn").click()
    page.get_by_test_id("stTopNavPopoverBody").get_by_role("menuitem", name="Gallery").click()


def test_work_stops_when_its_user_leaves_or_moves_on(start_server, new_page, tmp_path):
    (tmp_path / "app.py").write_text(ENDLESS_APP)
    server = start_server(script=tmp_path / "app.py", env=os.environ | {"PYTHONPATH": str(ROOT)})
    pages = {name: new_page() for name in ("endless_left", "endless_moved")}
    for name, page in pages.items():
        page.goto(address(server.url, "pooling", POOL | {"name": name}))
        wait_for(tmp_path / f"{name}.started")
    assert not list(tmp_path.glob("*.stopped"))

    pages["endless_left"].close()
    wait_for(tmp_path / "endless_left.stopped")
    assert not (tmp_path / "endless_moved.stopped").exists()  # another user's work goes on

    move_on(pages["endless_moved"])
    wait_for(tmp_path / "endless_moved.stopped")
