"""From a changed control to the new picture, against a bare Streamlit page, in Chromium."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Browser, Page, sync_playwright

from engine import run
from engine.case.schema import Json
from pages.views.learn.gallery.bug_list import BUGS_PER_PAGE
from tests.browser.serving import Server, address, launch_chromium, settle

from .timing import print_table

_ROUNDS, _ROUNDS_IF_LARGE = 15, 7
_SMALL, _LARGE = (8, 1), (224, 64)  # a side, and channels

# From the key or click that commits a change, to the frame after the picture was redrawn.
_STOPWATCH = """() => {
  window.elapsed = new Promise((resolve, reject) => {
    let start;
    for (const type of ["keydown", "pointerup"])
      addEventListener(type, (event) => (start ??= event.timeStamp), { capture: true, once: true });
    const redrawn = document.querySelector("[data-draws]") ? "data-draws" : "href";
    const observer = new MutationObserver((changes) => {
      if (!start || !changes.some((change) => change.attributeName === redrawn)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(document.body, { subtree: true, attributes: true });
    setTimeout(() => reject(new Error("The picture did not change.")), 20_000);
  });
}"""

# Gets ready for the change of one round, and returns the act that commits it.
Change = Callable[[Page, int], Callable[[], None]]


def _number(label: str, *values: int) -> Change:
    def prepare(page: Page, round: int) -> Callable[[], None]:
        field = page.get_by_role("spinbutton", name=label, exact=True).first
        field.fill(str(values[round % len(values)]))
        return lambda: field.press("Enter")

    return prepare


def _click(*selectors: str) -> Change:
    return lambda page, round: page.locator(selectors[round % len(selectors)]).first.click


def _another_bug(page: Page, round: int) -> Callable[[], None]:
    turns, place = divmod(round, BUGS_PER_PAGE - 1)  # a page opens on its first bug
    if turns and not place:
        page.get_by_role("button", name="Next page").click()
    return page.get_by_test_id("stRadioOption").nth(1 + place).click


class Scene(NamedTuple):
    change: Change
    case: Callable[[int, int], Json] | None = None  # of a side and a count of channels
    query: str = ""


def _pool(side: int, channels: int) -> Json:
    shape = [1, side, side, channels]
    return {"op": "avg_pool", "input": {"shape": shape, "seed": 1}, "kernel": 3, "padding": 1}


def _convolution(side: int, channels: int) -> Json:
    weights = {"shape": [channels, 3, 3, channels], "seed": 2}
    return _pool(side, channels) | {"op": "conv", "runtime": "xnnpack", "weights": weights}


def _report(side: int, channels: int) -> Json:
    """The first values that a kernel gave, which counted its padding."""
    case = _pool(side, channels)
    wrong = run(case | {"count_padding": True}).output.ravel()[:48]
    return case | {"observed": {"values": wrong.tolist(), "partial": True}}


def _access(side: int, channels: int) -> Json:
    size = {"size": [side, side]}
    return {
        "op": "access_window",
        "window": {"x": [0, side, 8], "y": [0, side, 1]},
        "accesses": [
            {"tensor": size, "x": -1, "y": -1, "width": 10, "height": 3},
            {"tensor": size, "width": 8},
        ],
    }


# No value comes twice, so that no cache can answer.
_PAD = _number("Pad bottom", *range(2, _ROUNDS + 3))
_SCENES = {
    "": Scene(_PAD, _pool),
    "indirection": Scene(_PAD, _convolution),
    "zero-pointer": Scene(_PAD, _convolution),
    "access-windows": Scene(_number("Step x", *range(9, 18), *range(1, 8)), _access),
    "pooling": Scene(_PAD, _pool),
    "convolution": Scene(_PAD, _convolution),
    "compare": Scene(_PAD, _pool),
    "diagnose": Scene(_PAD, _report),
    "model": Scene(_number("Height", *range(41, _ROUNDS + 42))),
    "lessons": Scene(
        _click("button:has-text('Next')", "button:has-text('Back')"), query="?lesson=windows"
    ),
    "gallery": Scene(_another_bug),
}
_BARE = _number("Height", *range(9, _ROUNDS + 10))


class Tab:
    """An open page, and the bytes that the server has sent to it."""

    def __init__(self, browser: Browser, url: str, change: Change) -> None:
        self.page, self._change = browser.new_page(viewport={"width": 1440, "height": 900}), change
        self.received = self._round = 0
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._count))
        self.page.goto(url)
        self.page.locator(".js-plotly-plot").first.wait_for()
        settle(self.page)

    def milliseconds(self) -> float:
        commit = self._change(self.page, self._round)
        self._round += 1
        settle(self.page)
        self.page.evaluate(_STOPWATCH)
        self.received = 0
        commit()
        elapsed = self.page.evaluate("window.elapsed")
        settle(self.page)
        return elapsed

    def _count(self, frame: bytes) -> None:
        self.received += len(frame)


def _open(browser: Browser, url: str, path: str, size: tuple[int, int]) -> Tab:
    scene = _SCENES[path]
    link = address(url, path, scene.case and scene.case(*size)) + scene.query
    return Tab(browser, link, scene.change)


def _against_bare(tab: Tab, bare: Tab, count: int) -> str:
    """They take turns, after one change each to warm up."""
    rounds = [(tab.milliseconds(), bare.milliseconds()) for _ in range(1 + count)]
    tab.page.close()
    ours, floor = map(median, zip(*rounds[1:], strict=True))
    return f"{ours / floor:.2f}× ({ours:.0f} ms against {floor:.0f})"


def _times(browser: Browser, url: str, bare_url: str) -> Iterator[list[str]]:
    bare = Tab(browser, bare_url, _BARE)
    for path, scene in _SCENES.items():
        sizes = {_SMALL: _ROUNDS} | ({_LARGE: _ROUNDS_IF_LARGE} if scene.case else {})
        cells = [
            _against_bare(_open(browser, url, path, size), bare, n) for size, n in sizes.items()
        ]
        yield [f"`/{path}`", *cells, "–"][:3]


def _bytes(browser: Browser, url: str) -> Iterator[list[str]]:
    def sent(path: str, side: int) -> int:
        tab = _open(browser, url, path, (side, 8))
        tab.milliseconds()
        tab.page.close()
        return tab.received

    for path in (path for path, scene in _SCENES.items() if scene.case):
        fewer, more = sent(path, 224), sent(path, 709)
        yield [
            f"`/{path}`",
            f"{fewer / 1000:.0f} kB",
            f"{more / 1000:.0f} kB",
            f"{more / fewer:.2f}×",
        ]


def main() -> None:
    bare_page = Path(__file__).with_name("_bare_page.py")
    with Server() as app, Server(bare_page) as bare, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        print_table(["page", "small", "224×224×64"], list(_times(browser, app.url, bare.url)))
        header = ["bytes for one change", "224×224×8", "709×709×8", "ratio"]
        print_table(header, list(_bytes(browser, app.url)))
