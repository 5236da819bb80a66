"""No work is lost, Back is one step, nothing on screen is stale, and no message is a dead end."""

import json
import os

from playwright.sync_api import expect

from engine.commands.serve import STORE_SETTING
from tests.browser.board import BoardDriver
from tests.browser.serving import (
    address,
    go_back,
    go_forward,
    go_to,
    link,
    number,
    open_section,
    reload,
    set_number,
    settle,
)
from tests.browser.test_hands import Mouse, pull
from tests.browser.test_shell import POOL, downloaded, upload_input
from tests.engine.models.building import MODELS
from tests.pages.controls import picture
from tests.pages.document.test_actions import THIRTEEN

CONV = POOL | {"op": "conv", "weights": {"shape": [1, 3, 3, 1], "seed": 2}}


def press(page, label):
    page.get_by_role("button", name=label).first.click()
    settle(page)


def case_of(page):
    return json.loads(link(page)["case"])


def values(page):
    return [cell["text"] for cell in BoardDriver(page).cells("output").values()]


def test_an_upload_outlasts_back_an_example_and_a_restart(page, start_server, tmp_path):
    server = start_server(env=os.environ | {STORE_SETTING: str(tmp_path)})
    page.goto(address(server.url, "convolution"))
    set_number(page, "Stride x", 2)
    upload_input(page, "photo.png", picture()[1])
    seen, shared = values(page), page.url
    go_back(page)
    expect(number(page, "Height")).not_to_have_value("224")
    go_forward(page)
    page.locator(".st-key-presets").get_by_role("radio").nth(1).click()
    settle(page)
    go_back(page)
    assert values(page) == seen

    set_number(page, "Height", 4)
    server.stop()
    server.start()
    reload(page)
    set_number(page, "Height", 224)
    assert values(page) == seen

    other = page.context.new_page()
    other.goto(shared)
    settle(other)
    assert values(other) == seen
    for part in tmp_path.glob("parts/*"):
        part.unlink()
    reload(other)
    expect(other.get_by_role("alert")).to_contain_text("Upload photo.png again")
    expect(number(other, "Stride x")).to_have_value("2")
    expect(other.locator(".board")).to_have_count(0)


def test_an_upload_in_place_of_another_is_one_entry(visit):
    page = visit("convolution")
    upload_input(page, "first.png", picture(12)[1])
    file = {"name": "second.png", "mimeType": "image/png", "buffer": picture(9)[1]}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(number(page, "Height")).to_have_value("9")
    settle(page)
    go_back(page)
    expect(number(page, "Height")).to_have_value("12")
    expect(page.get_by_test_id("stSidebar").get_by_text("first.png")).to_be_visible()


def test_a_model_outlasts_a_reload_on_another_page_whose_link_does_not_hold_it(visit):
    page = visit("model")
    page.locator("input[type=file]").set_input_files(MODELS / "resnet18_small.onnx")
    expect(page.get_by_text("21 layers at")).to_be_visible()
    go_to(page, "Pooling")
    assert link(page) == {"v": "1"}
    reload(page)
    go_to(page, "Model")
    expect(page.get_by_text("21 layers at")).to_be_visible()


def test_a_visit_leaves_the_case_as_it_is(visit):
    halves = POOL | {"runtime": "pytorch", "input": POOL["input"] | {"dtype": "float16"}}
    page = visit("pooling", halves)
    before = page.url
    for title in ("Convolution", "Indirection"):
        go_to(page, title)
        expect(page.get_by_text("adapted to this page")).to_be_visible()
    go_to(page, "Pooling")
    assert page.url == before


def test_back_from_a_link_to_another_page_is_one_step(visit):
    page = visit("gallery", search="int8")
    press(page, "Open in Diagnose")
    expect(page.get_by_text("Cause found")).to_be_visible()
    go_back(page)
    expect(page.get_by_role("textbox", name="Search")).to_have_value("int8")
    visit("lessons", lesson="same", step="2")
    press(page, "Open this case in")
    assert "case" in link(page)
    go_back(page)
    expect(page.get_by_text("Step 2 of")).to_be_visible()


def test_a_drag_is_one_entry_and_a_pin_is_none(visit):
    page = visit("convolution", CONV)
    board, mouse = BoardDriver(page), Mouse(page)
    pull(board, mouse, "input size", 0, -2)
    mouse.let_go()
    settle(page)
    expect(number(page, "Width")).to_have_value("4")
    board.click("output", 1, 1)
    settle(page)
    assert link(page)["pin"] == "output,1,1"
    go_back(page)
    expect(number(page, "Width")).to_have_value("6")


def test_a_number_typed_without_enter_counts(visit):
    page = visit("zero-pointer", CONV)
    number(page, "Redirect slot").fill("5")
    number(page, "to pixel #").fill("3")
    page.get_by_role("button", name="Redirect", exact=True).click()
    settle(page)
    assert case_of(page)["redirects"] == [[5, 3]]
    open_section(page, "Download")
    number(page, "Width").fill("9")
    assert json.loads(downloaded(page, "Case file"))["input"]["shape"] == [1, 7, 9, 1]
    go_to(page, "Access windows")
    number(page, "Step x").fill("7")
    press(page, "Fit window to output")
    expect(number(page, "End x")).to_have_value("14")


def test_a_slot_that_does_not_exist_leaves_the_board(visit):
    page = visit("zero-pointer")
    before = values(page)
    number(page, "Redirect slot").fill("999")
    page.get_by_role("button", name="Redirect", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("slot 999 is not among")
    settle(page)
    assert values(page) == before


def test_one_click_mends_a_refusal_by_a_hidden_option(visit):
    page = visit("convolution", CONV | {"ceil_mode": True})
    press(page, "Turn ceil mode off")
    assert values(page) and "ceil_mode" not in case_of(page)


def test_an_emptied_window_is_drawn_with_a_way_out(visit):
    page = visit("access-windows", THIRTEEN)
    expect(page.get_by_text("52 outputs would never be written")).to_be_visible()
    assert len(BoardDriver(page).of_kind("output_after", "UNWRITTEN")) == 52
    press(page, "Add the padding")
    expect(page.get_by_text("never be written")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)
