"""A user who is quicker than the page, or than the network, loses nothing."""

import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.board import BoardDriver
from tests.browser.serving import address, link, number, open_section, set_number, settle
from tests.browser.test_shell import POOL


class Line:
    """The page's WebSocket. It must be tapped before the page opens."""

    def __init__(self, page):
        self._page, self._held = page, None
        page.route_web_socket("**/_stcore/stream", self._connect)

    @contextmanager
    def delaying_replies(self):
        """The server carries out what is done in the block, and the browser hears of it after."""
        self._held = held = []
        yield
        while held:  # more may arrive meanwhile, and must not overtake these
            self._browser.send(held.pop(0))
        self._held = None
        settle(self._page)

    def wait_for_runs(self, count):
        for _ in range(3000):
            replies = map(ForwardMsg.FromString, self._held)
            if sum(reply.HasField("script_finished") for reply in replies) >= count:
                return
            self._page.wait_for_timeout(20)
        pytest.fail(f"The server did not finish {count} runs.")

    def _connect(self, browser):
        self._browser = browser
        browser.connect_to_server().on_message(self._reply)

    def _reply(self, message):
        (self._browser.send if self._held is None else self._held.append)(message)


def click_before_the_reply(page, line, act):
    with line.delaying_replies():
        act()
        line.wait_for_runs(1)
        page.get_by_text("Input values", exact=True).click()
        line.wait_for_runs(2)


def test_a_click_before_the_controls_have_loaded_keeps_the_case(page, server):
    waiting = []
    page.route("**/{NumberInput,Selectbox,ButtonGroup,Checkbox}.*.js", lambda r: waiting.append(r))
    page.goto(address(server, "pooling", POOL | {"ceil_mode": True}))
    page.wait_for_url("**#*")
    opened_at = page.url
    page.get_by_text("Input values", exact=True).click()
    expect(page.get_by_text("Paste the input")).to_be_visible()
    page.wait_for_selector("[data-test-script-state=notRunning]")
    assert waiting
    page.unroute_all()  # which lets the waiting requests go on
    expect(number(page, "Kernel height")).to_have_value("3")
    open_section(page, "Download")
    assert page.url == opened_at


def test_a_click_that_crosses_the_reply_keeps_a_change(page, visit):
    line = Line(page)
    visit("pooling", POOL)
    number(page, "Width").fill("9")
    click_before_the_reply(page, line, lambda: page.keyboard.press("Enter"))
    expect(number(page, "Width")).to_have_value("9")
    assert json.loads(link(page)["case"])["input"]["shape"] == [1, 7, 9, 1]


def test_a_click_that_crosses_the_reply_keeps_a_preset(page, visit):
    line = Line(page)
    visit("pooling", POOL)
    preset = page.get_by_role("radio", name="Unread pixels")
    click_before_the_reply(page, line, preset.click)
    expect(preset).to_be_checked()
    expect(number(page, "Stride y")).to_have_value("2")


def test_a_click_that_crosses_the_reply_keeps_the_view(page, visit):
    line = Line(page)
    visit("pooling", POOL)
    click_before_the_reply(page, line, lambda: BoardDriver(page).click("output", 1, 2))
    BoardDriver(page).expect_pin("output", 1, 2)
    open_section(page, "Input values")
    bounds = page.get_by_role("radio", name="Bounds checks")
    click_before_the_reply(page, line, bounds.click)
    expect(bounds).to_be_checked()


def test_a_click_that_crosses_the_reply_keeps_the_first_parameter(page, visit):
    line = Line(page)
    visit("gallery")
    with line.delaying_replies():
        page.get_by_test_id("stRadioOption").nth(1).click()
        line.wait_for_runs(1)
        BoardDriver(page).click("output", 0, 0)
        line.wait_for_runs(2)
    expect(page.get_by_role("radio").nth(1)).to_be_checked()


def test_back_is_not_taken_for_lag(visit):
    page = visit("pooling", POOL)
    for width in (9, 10):
        set_number(page, "Width", width)
    page.go_back()
    settle(page)  # a replaced control that has the focus stays until the run ends
    expect(number(page, "Width")).to_have_value("9")


def test_a_replaced_number_shows_its_value_from_the_first_frame(visit):
    page = visit("pooling", POOL)
    page.evaluate(
        """() => {
          window.shown = new Set();
          new MutationObserver(() => {
            for (const field of document.querySelectorAll('input[aria-label=Width]'))
              shown.add(field.value);
          }).observe(document, {childList: true, subtree: true});
        }"""
    )
    page.get_by_role("radio", name="Unread pixels").click()
    settle(page)
    assert page.evaluate("[...shown]") == ["6", "7"]


def test_a_control_keeps_the_focus_through_its_own_change(visit):
    page = visit("pooling", POOL)
    for width in (9, 10):
        set_number(page, "Width", width)
        expect(number(page, "Width")).to_be_focused()
