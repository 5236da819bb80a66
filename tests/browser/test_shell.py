"""What holds on every page: links, reloads, users' text and users' privacy."""

import io
import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from engine import run
from pages.views.shell.navigation import PAGES
from tests.browser.board import BoardDriver
from tests.browser.serving import (
    ROOT,
    address,
    choose,
    go_back,
    go_to,
    number,
    open_section,
    set_number,
    settle,
)
from tests.pages.controls import picture

POOL = {
    "op": "max_pool",
    "runtime": "xnnpack",
    "input": {"shape": [1, 7, 6, 1], "seed": 3},
    "kernel": [3, 3],
    "padding": [1, 1, 1, 1],
}
ACCESS = {
    "op": "access_window",
    "window": {"x": [0, 16, 8], "y": [0, 4, 1]},
    "accesses": [{"tensor": {"size": [4, 13]}, "x": -1, "width": 10}],
}
WITHOUT_A_CASE = ("model", "lessons", "gallery")
NAME = (
    """<img src=x onerror="alert('x')"></script> **bold** [link](http://127.0.0.1:9/) """
    '![picture](x.png) :smile: :red[red] $x^2$ `code` "quoted" \\ &amp;'
)
SLOW_PAGE = f"""
import pathlib, time, streamlit as st
st.html(pathlib.Path({str(ROOT / "pages/views/shell/shell.css")!r}))
if st.button("Run"):
    while not pathlib.Path(__file__).with_name("done").exists():
        time.sleep(0.05)
st.text("A result")
st.sidebar.button("A control")
"""


def upload_input(page, name, data):
    open_section(page, "Input values")
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.get_by_test_id("stSidebar").locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_role("radio", name="Yours")).to_be_checked()
    settle(page)


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).first.click()
    return download.value.path().read_bytes()


def assert_no_markup(page):
    made = "img[src^=x], a[href*=':9/'], strong:text-is('bold'), code:text-is('code'), .katex"
    assert page.locator(made).count() == 0


def test_a_name_stays_plain_text_on_every_page(visit):
    def assert_plain(page, path):
        if path not in WITHOUT_A_CASE:
            expect(page.get_by_test_id("stMain").get_by_text(NAME).first).to_be_visible()
        assert_no_markup(page)

    page = visit("access-windows", ACCESS | {"name": NAME})
    assert_plain(page, "access-windows")
    visit("pooling", POOL | {"name": NAME})
    for path, entry in PAGES.items():
        if path != "access-windows":
            go_to(page, entry.title)
            assert_plain(page, path)


def test_a_link_opens_on_a_cold_server_and_a_reload_outlasts_a_restart(page, start_server):
    server = start_server()
    page.goto(address(server.url, "pooling"))
    settle(page)
    expect(page).to_have_title("Pooling · Padscope")
    expect(page.get_by_role("dialog")).to_have_count(0)  # such as "Page not found"
    set_number(page, "Width", 9)
    choose(page, "Type", "uint8")
    choose(page, "Runtime", "Textbook")
    BoardDriver(page).click("output", 1, 2)
    settle(page)
    before = BoardDriver(page).cells("output"), BoardDriver(page).line
    server.stop()
    server.start()
    page.reload()
    settle(page)
    expect(number(page, "Width")).to_have_value("9")
    BoardDriver(page).expect_pin("output", 1, 2)
    assert (BoardDriver(page).cells("output"), BoardDriver(page).line) == before


@pytest.mark.parametrize(
    ("path", "label", "key"),
    [
        ("diagnose", "Tolerance", "tolerance"),
        ("indirection", "Primary tile", "primary_tile"),
        ("zero-pointer", "The zero buffer holds", "zero_buffer"),
    ],
)
def test_an_optional_number_can_be_emptied_again(visit, path, label, key):
    case = {"op": "conv", "input": POOL["input"], "weights": {"shape": [1, 3, 3, 1]}, key: 9}
    page = visit(path, case | {"runtime": "xnnpack"})
    set_number(page, label, "")
    expect(number(page, label)).to_have_value("")
    assert key not in page.url


def test_results_dim_while_a_run_is_slow_and_controls_do_not(page, start_server, tmp_path):
    script = tmp_path / "slow.py"
    script.write_text(SLOW_PAGE)
    page.goto(start_server(script=script).url)
    result, control = (
        page.get_by_test_id("stElementContainer").filter(has_text=text)
        for text in ("A result", "A control")
    )
    page.get_by_role("button", name="Run").click()
    expect(result).to_have_css("opacity", "0.33")
    expect(control).to_have_attribute("data-stale", "true")
    expect(control).to_have_css("opacity", "1")
    script.with_name("done").touch()
    expect(result).to_have_css("opacity", "1")


def test_a_change_starts_no_fade_that_would_delay_the_picture(visit):
    page = visit("pooling", POOL)
    page.evaluate(
        """() => {
          window.fades = 0;
          addEventListener("transitionrun", ({ propertyName, target }) => {
            if (propertyName === "opacity") fades += target.matches("[data-stale], details *");
          });
        }"""
    )
    set_number(page, "Width", 9)
    assert page.evaluate("fades") == 0


def test_the_back_button_undoes_changes_and_leaves_the_page(visit):
    page = visit("pooling", POOL)
    set_number(page, "Width", 9)
    go_to(page, "Indirection")
    expect(number(page, "Width")).to_have_value("9")
    go_back(page)
    expect(page).to_have_title("Pooling · Padscope")
    expect(number(page, "Width")).to_have_value("9")
    page.go_back()
    expect(number(page, "Width")).to_have_value("6")


@pytest.mark.parametrize("key", ["**bold** `code` ![a](x.png) :smile:", "http://127.0.0.1:9/ $x$"])
def test_a_users_words_stay_plain_text_in_a_message(visit, key):
    page = visit("pooling", POOL | {key: 1})
    assert key in page.get_by_role("alert").inner_text().replace("\u2060", "")
    assert_no_markup(page)


def test_one_users_data_never_shows_for_another(visit, new_page, server):
    def tensor(value):
        file = io.BytesIO()
        np.save(file, np.full((1, 7, 6, 1), value, np.float32))
        return file.getvalue()

    first, second = visit("pooling", POOL | {"name": "Secret layer"}), new_page()
    upload_input(first, "input.npy", tensor(731))
    second.goto(address(server, "gallery"))
    for entry in PAGES.values():
        go_to(second, entry.title)
        assert not re.search(r"Secret layer|\b731\b", second.locator("body").inner_text())
    second.goto(address(server, "pooling", POOL))
    upload_input(second, "input.npy", tensor(862))
    set_number(first, "Stride y", 2)
    assert [BoardDriver(one).text("output", 0, 0) for one in (first, second)] == ["731", "862"]


def test_a_picture_follows_the_user_and_downloads_as_a_case(visit):
    pixels, png = picture()
    page = visit("convolution")
    choose(page, "Type", "uint8")
    upload_input(page, "photo.png", png)
    set_number(page, "Kernel height", 7)
    for title in ("Pooling", "Zero pointer", "Convolution"):
        go_to(page, title)
        expect(number(page, "Height")).to_have_value("224")
    open_section(page, "Download")
    case = json.loads(downloaded(page, "Case file"))
    assert (case["input"]["values"], case["kernel"][0]) == (pixels.ravel().tolist(), 7)
    output = np.load(io.BytesIO(downloaded(page, "Output as .npy")))
    assert np.array_equal(output, run(case).output)


def test_an_edited_cell_reaches_the_board(visit):
    page = visit("pooling", POOL)
    open_section(page, "Input values")
    page.get_by_text("Edit cells").click()
    grid = page.get_by_test_id("stDataFrame")
    for position, value in (({"x": 20, "y": 50}, "99"), ({"x": 70, "y": 50}, "77")):
        settle(page)
        grid.dblclick(position=position, delay=50)
        page.locator("#portal input").fill(value)
        page.keyboard.press("Enter")
    settle(page)
    assert [BoardDriver(page).text("output", 0, x) for x in range(3)] == ["99", "99", "77"]
