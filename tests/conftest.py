"""Fixtures for tests of pages without a browser."""

import json

import pytest
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from pages.views.board import component


@pytest.fixture
def open_page():
    """`open_page("pooling", case, pin="…")` runs the whole app at that address."""

    def open_page(path="", case=None, **parameters):
        app = AppTest.from_string("from app import main; main()", default_timeout=120)
        if case is not None:
            parameters["case"] = case if isinstance(case, str) else json.dumps(case)
        app.query_params.update(parameters)
        # `switch_page` knows the pages only after a run, and that run would use up the link.
        app._page_hash = calc_hash(path) if path else ""
        return app.run()

    return open_page


@pytest.fixture(autouse=True)
def no_head_start(monkeypatch):
    """Without a browser there is nothing to wait for. A real server is not affected."""
    monkeypatch.setattr(component, "HEAD_START_SECONDS", 0)
