"""From a first visit to a lesson's picture: the static course against the app, in Chromium."""

import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

from tests.browser.serving import (
    ROOT,
    Server,
    address,
    free_port,
    launch_chromium,
)

from .cold import BOARD, first_visit
from .timing import print_table

_ROUNDS = 5
_STEPS = (("slips", 4),)


def _rows(browser: Browser, label: str, urls: dict[str, str]) -> list[list[str]]:
    """They take turns, after one visit each to warm the servers up. The app comes first."""
    rounds = [
        [first_visit(browser, url, BOARD)[0] for url in urls.values()] for _ in range(1 + _ROUNDS)
    ]
    times = [*map(median, zip(*rounds[1:], strict=True))]
    return [
        [label, name, f"{own / times[0]:.2f}× ({own:.0f} ms)"]
        for name, own in zip(urls, times, strict=True)
    ]


def main() -> None:
    port, rows = free_port(), []
    hosting = [sys.executable, "-m", "http.server", str(port), "--bind", "127.0.0.1"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with TemporaryDirectory() as folder, Server() as app, sync_playwright() as playwright:
        subprocess.run(
            [sys.executable, "-m", "engine", "site", folder], cwd=ROOT, check=True, **quiet
        )
        browser = launch_chromium(playwright)
        with subprocess.Popen(hosting, cwd=folder, **quiet) as host:
            try:
                for name, number in _STEPS:
                    path = f"lessons/{name}/{number}.html"
                    urls = {
                        "the app": address(app.url, "lessons", lesson=name, step=number),
                        "a static host": f"http://127.0.0.1:{port}/{path}",
                        "disk": Path(folder, path).as_uri(),
                    }
                    rows += _rows(browser, f"`{name}` {number}", urls)
            finally:
                host.kill()
    print_table(["step", "from", "board"], rows)
