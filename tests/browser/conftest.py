"""Fixtures for tests in Chromium."""

from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.serving import Server, address, find_chromium, launch_chromium, settle

_PATIENCE = 60_000  # milliseconds; only a failing test waits this long
expect.set_options(timeout=_PATIENCE / 2)

# An exception may be on screen for one run only.
_REPORT_EXCEPTIONS = """new MutationObserver(() => {
  const shown = document.querySelector('[data-testid=stException]');
  if (shown) window.reportException(shown.textContent);
}).observe(document, {childList: true, subtree: true})"""


@pytest.fixture(scope="session")
def server():
    """The base URL of a server that all tests share."""
    with Server() as shared:
        yield shared.url


@pytest.fixture
def start_server():
    """Starts a server that nobody has visited. It has `url`, `stop()` and `start()`."""
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(Server(**options))


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            pytest.skip("needs Chromium on PATH, or `.venv/bin/playwright install chromium`")
        yield launch_chromium(playwright)


@pytest.fixture
def new_page(browser):
    """Opens another user's page. An error, an exception or an outside request fails the test."""
    problems, contexts = set(), []

    def note_outside(request):
        url = urlsplit(request.url)
        if url.scheme in ("http", "https") and url.hostname != "127.0.0.1":
            problems.add(f"outside request: {request.url}")

    def new_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options)
        contexts.append(context)
        context.set_default_timeout(_PATIENCE)
        context.expose_function("reportException", lambda text: problems.add(text))
        context.add_init_script(_REPORT_EXCEPTIONS)
        context.on("request", note_outside)
        context.on("weberror", lambda error: problems.add(f"page error: {error.error}"))
        return context.new_page()

    yield new_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def visit(page, server):
    """`visit("pooling", case, pin="…")` opens that address in `page` and waits for it."""

    def visit(path="", case=None, **parameters):
        page.goto(address(server, path, case, **parameters))
        settle(page)
        return page

    return visit
