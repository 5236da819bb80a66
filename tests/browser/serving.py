"""A real server and a real browser, for tests and benchmarks."""

import json
import shutil
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import expect

from pages.views.shell.navigation import SECTIONS

ROOT = Path(__file__).parents[2]
SETTLING = Path(__file__).with_name("settling.js").read_text(encoding="utf-8")
_LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Server:
    """A Streamlit script, or a `padscope serve` command, on a free loopback port."""

    def __init__(self, script=ROOT / "app.py", env=None, serve=None, cwd=ROOT, port=0):
        self.port = free_port(port)
        self.url = f"http://127.0.0.1:{self.port}"
        streamlit = [sys.executable, "-m", "streamlit", "run", script, "--server.port"]
        command = [*([*serve, "--port"] if serve else streamlit), str(self.port)]
        self._launch = partial(subprocess.Popen, command, cwd=cwd, env=env)
        self.start()

    def start(self):
        self.process = self._launch(stdout=subprocess.DEVNULL)
        wait_until_serving(self.url, self.process)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def free_port(preferred=0):
    try:
        probe = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    with probe:
        return probe.getsockname()[1]


def wait_until_serving(url, process):
    """The health check runs no page, so the server stays cold."""
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            build_opener(ProxyHandler({})).open(f"{url}/_stcore/health", timeout=5).close()
            return
        except OSError:
            time.sleep(0.03)
    process.kill()
    raise RuntimeError("The server did not start.")


def find_chromium(playwright):
    """The one on PATH, or else Playwright's own."""
    names = "chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path
    return next(filter(None, map(shutil.which, names)), None)


def launch_chromium(playwright, *flags):
    return playwright.chromium.launch(
        executable_path=find_chromium(playwright), args=[*_LOOPBACK_ONLY, *flags]
    )


def address(url, path="", case=None, **parameters):
    if case is not None:
        parameters["case"] = case if isinstance(case, str) else json.dumps(case)
    query = urlencode(parameters, quote_via=quote)
    return f"{url}/{path.strip('/')}{'?' if query else ''}{query}"


def settle(page):
    """Wait until the server has answered all that the page asked, and the answer is drawn."""
    page.locator("[data-testid=stMain] [data-testid=stElementContainer]").first.wait_for(
        state="attached"
    )
    page.evaluate(f"{SETTLING} settled()")


def go_to(page, title):
    """By the menu, which is several times as quick as loading the page's address."""
    (section,) = (name for name, pages in SECTIONS.items() for one in pages if one.title == title)
    page.get_by_test_id("stHeader").get_by_role("button", name=section).click()
    page.get_by_test_id("stTopNavPopoverBody").get_by_role("menuitem", name=title).click()
    expect(page).to_have_title(f"{title} · Padscope")
    settle(page)


def go_back(page):
    page.go_back()
    settle(page)


def go_forward(page):
    page.go_forward()
    settle(page)


def reload(page):
    page.reload()
    settle(page)


def link(page):
    """The parameters in the address's fragment."""
    return dict(parse_qsl(urlsplit(page.url).fragment))


def number(page, label):
    return page.get_by_role("spinbutton", name=label, exact=True)


def open_section(page, label):
    page.get_by_test_id("stSidebar").get_by_text(label, exact=True).click()
    settle(page)


def set_number(page, label, value):
    field = number(page, label)
    field.fill(str(value))
    field.press("Enter")
    settle(page)


def choose(page, label, option, exact=True):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=exact).click()
    settle(page)
