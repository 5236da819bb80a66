"""Fixtures for tests in Chromium. Each worker has one server and one browser for all its tests."""

from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.serving import (
    SETTLING,
    Server,
    address,
    find_chromium,
    free_port,
    launch_chromium,
    settle,
)

_PATIENCE = 60_000  # milliseconds; only a failing test waits this long
expect.set_options(timeout=_PATIENCE / 2)

_THRIFTY_FLAGS = [
    "--disable-gpu",
    # The tabs of one profile share a process, and with it the scripts that it has compiled.
    "--process-per-site",
    # A tab lives for seconds, too short for optimizing its code or collecting its garbage to pay.
    "--js-flags=--no-flush-bytecode --max-optimized-bytecode-size=0 --no-maglev"
    " --min-semi-space-size=64 --initial-old-space-size=512"
    # A streamed script is parsed anew, even if the process has compiled it before.
    " --no-script-streaming",
]

# An exception may be on screen for one run only.
_REPORT_EXCEPTIONS = """new MutationObserver(() => {
  const shown = document.querySelector('[data-testid=stException]');
  if (shown) window.reportException(shown.textContent);
}).observe(document, {childList: true, subtree: true})"""

# A section takes half a second to unfold, and a list that opens meanwhile closes again.
_UNFOLD_AT_ONCE = """HTMLDetailsElement.prototype.animate = function (keyframes) {
  return Element.prototype.animate.call(this, keyframes, 0);
}"""


class User:
    """A browser profile. It notes errors, exceptions and outside requests on all of its pages."""

    def __init__(self, browser, **options):
        self.problems = set()
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options)
        context.set_default_timeout(_PATIENCE)
        context.expose_function("reportException", lambda text: self.problems.add(text))
        for script in (_REPORT_EXCEPTIONS, _UNFOLD_AT_ONCE, SETTLING):
            context.add_init_script(script)
        # No outside name resolves, so every such request fails.
        context.on("requestfailed", lambda request: self._note_outside(request.url))
        context.on("weberror", lambda error: self.problems.add(f"page error: {error.error}"))
        self.context = context

    def _note_outside(self, url):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname != "127.0.0.1":
            self.problems.add(f"outside request: {url}")


@pytest.fixture(scope="session")
def server():
    """The base URL of a server that all tests share."""
    with Server() as shared:
        yield shared.url


@pytest.fixture(scope="session")
def spare_port():
    return free_port()


@pytest.fixture
def start_server(spare_port):
    """Starts a server that nobody has visited. It has `url`, `stop()` and `start()`.

    It takes the same port in each test, where it can, so that the browser's cache still serves.
    """
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(Server(port=spare_port, **options))


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            pytest.skip("needs Chromium on PATH, or `.venv/bin/playwright install chromium`")
        yield launch_chromium(playwright, *_THRIFTY_FLAGS)


@pytest.fixture(scope="session")
def returning_user(browser, server):
    """A user who has the app's scripts already, which halves the cost of opening a page."""
    user = User(browser)
    # This tab stays open, to keep the process alive between tests.
    user.context.new_page().goto(f"{server}/_stcore/health")
    return user


@pytest.fixture
def page(returning_user):
    """A new tab. An error, an exception or an outside request fails the test.

    Only cached files outlast the test. To change the profile itself, use `new_page`.
    """
    context = returning_user.context
    returning_user.problems.clear()
    yield context.new_page()
    lasting, *opened = context.pages
    for tab in opened:
        tab.close()
    lasting.evaluate("localStorage.clear()")
    context.clear_cookies()
    assert not returning_user.problems


@pytest.fixture
def new_page(browser):
    """Opens the page of another user, with an empty cache. It is checked as `page` is."""
    users = []

    def new_page(**options):
        users.append(User(browser, **options))
        return users[-1].context.new_page()

    yield new_page
    for user in users:
        user.context.close()
    assert not [problem for user in users for problem in user.problems]


@pytest.fixture
def visit(page, server):
    """`visit("pooling", case, pin="…")` opens that address in `page` and waits for it."""

    def visit(path="", case=None, **parameters):
        page.goto(address(server, path, case, **parameters))
        settle(page)
        return page

    return visit
