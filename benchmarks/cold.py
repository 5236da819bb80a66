"""From a first visit to the board, against an empty Streamlit page, in Chromium."""

from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from tests.browser.serving import Server, address, launch_chromium

from .timing import print_table

_ROUNDS = 7
_PAGES = ("", "indirection", "pooling", "convolution", "diagnose")
_WORD, BOARD, _PLOTTED = "[data-testid=stMarkdown] p", "[data-draws]", "[data-coloured]"

# For each selector, the time from the start of the visit to the frame that first shows it.
_STOPWATCH = """window.shownAt = Promise.all(%s.map((selector) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!document.querySelector(selector)) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  });
  observer.observe(document, { subtree: true, childList: true, attributes: true });
})))"""


def first_visit(browser: Browser, url: str, *selectors: str) -> list[float]:
    """Each visit has a new profile, and so an empty cache."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(_STOPWATCH % list(selectors))
    page.goto(url, wait_until="commit")
    milliseconds: list[float] = page.evaluate("window.shownAt")
    page.close()
    return milliseconds


def _row(browser: Browser, url: str, empty_url: str) -> list[str]:
    """The two take turns, after one visit each to warm the servers up."""
    rounds = [
        (*first_visit(browser, empty_url, _WORD), *first_visit(browser, url, BOARD, _PLOTTED))
        for _ in range(1 + _ROUNDS)
    ]
    empty, *ours = map(median, zip(*rounds[1:], strict=True))
    return [f"{empty:.0f} ms", *(f"{one / empty:.2f}× ({one:.0f} ms)" for one in ours)]


def main() -> None:
    empty_page = Path(__file__).with_name("_empty_page.py")
    with Server() as app, Server(empty_page) as empty, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        rows = [
            [f"`/{path}`", *_row(browser, address(app.url, path), empty.url)] for path in _PAGES
        ]
    print_table(["page", "empty page", "board", "Plotly takes over"], rows)
