"""The option that CI runs with, and fixtures for tests of pages without a browser."""

import gc
import json

import pytest
from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from engine.commands.serve import STORE_SETTING
from pages.views.board import component

# The libraries and the collected tests are millions of lasting objects. At the default threshold,
# looking through them takes a tenth of the time.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption(
        "--forbid-skips",
        action="store_true",
        help="fail a test that skips, as for want of PyTorch or Chromium, unless marked may_skip",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail"):
        _forbid_skip(report, item)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.skipped:
        _forbid_skip(report, collector)
    return report


def _forbid_skip(report, node):
    if node.config.getoption("--forbid-skips") and not node.get_closest_marker("may_skip"):
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"--forbid-skips: {reason}"


@pytest.fixture(autouse=True, scope="session")
def own_store(tmp_path_factory):
    """No test, and no server that one starts, writes to the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(STORE_SETTING, str(tmp_path_factory.mktemp("store")))
        yield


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


@pytest.fixture(autouse=True)
def no_search_for_components(monkeypatch):
    """Each `AppTest` would search all installed packages for components. The app uses none."""
    monkeypatch.setattr(manifest_scanner, "scan_component_manifests", list)
