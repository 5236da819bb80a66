"""What the start page and the four pages of kernels light up and say."""

import json
from itertools import product

from playwright.sync_api import expect

from tests.browser.board import BoardDriver
from tests.browser.serving import open_section, set_number, settle

RAMP = {
    "op": "conv",
    "runtime": "xnnpack",
    "input": {"shape": [1, 4, 4, 1]},
    "weights": {"shape": [1, 3, 3, 1], "fill": "ones"},
    "padding": 1,
}


def pick(page, example):
    page.get_by_text(example, exact=True).first.click()
    settle(page)


def test_the_start_page_shows_two_runtimes_apart_and_leads_on(visit):
    page = visit()
    board = BoardDriver(page)
    board.hover("difference", 0, 0)
    board.expect_line("ONNX Runtime 9,  PyTorch 4,  difference −5")
    page.get_by_test_id("stMain").get_by_role("link", name="Zero pointer").click()
    expect(page.get_by_role("heading", name="Zero pointer")).to_be_visible()


def test_indirection_links_outputs_slots_and_pixels(visit):
    page = visit("indirection", RAMP)
    board = BoardDriver(page)
    board.hover("output", 0, 1)
    assert board.lit("memory") == {(0, slot) for slot in range(3, 12)}
    assert board.lit("input") == set(product([-1, 0, 1], [0, 1, 2]))
    board.hover("memory", 0, 8)
    board.expect_line("Slot 8 → pixel #5 at (1, 1), byte offset 5 × 4 = 20")
    assert board.lit("output") == {(0, 0), (0, 1), (0, 2)}
    board.click("input", 0, 0)
    assert board.lit("memory") == {(0, 4), (1, 3)}
    page.keyboard.press("ArrowRight")
    assert board.lit("memory") == {(0, 7), (1, 6)}
    expect(page.get_by_text("= 9 + (4 − 1) × 1 × 3 = 18")).to_be_visible()


def test_the_old_step_height_wastes_slots(visit):
    page = visit("indirection", RAMP | {"stride": 2})
    board = BoardDriver(page)
    assert not board.of_kind("memory", "UNWRITTEN")
    page.get_by_text("formula", exact=False).first.click()
    expect(page.get_by_text("= 9 + (2 × 2 − 1) × 3 = 18")).to_be_attached()
    settle(page)
    assert board.of_kind("memory", "UNWRITTEN") == set(product([0, 1], [15, 16, 17]))


def test_tampering_shows_which_outputs_go_wrong(visit):
    page = visit("zero-pointer", RAMP)
    board = BoardDriver(page)
    board.click("pointers", 0, 1)
    board.expect_line("18446744073709551615 < 4 is false")
    assert board.lit("zero") == {(0, 0)}
    page.keyboard.press("ArrowDown")
    assert (board.lit("zero"), board.lit("input")) == (set(), {(0, 0)})
    settle(page)
    set_number(page, "The zero buffer holds", 10)
    assert [board.text("difference", *at) for at in ((0, 0), (0, 1), (1, 1))] == ["50", "30", "0"]
    pick(page, "Restore")
    set_number(page, "Redirect slot", 8)
    pick(page, "Redirect")
    assert [board.text("difference", 0, column) for column in range(4)] == ["−5"] * 3 + ["0"]
    expect(page.get_by_text("3 of 16 outputs")).to_be_visible()


def test_pooling_sets_per_tap_checks_beside_hoisted_bounds(visit):
    page = visit("pooling")
    pick(page, "Old float16 guard")
    pick(page, "Bounds checks")
    board = BoardDriver(page)
    board.hover("difference", 3, 3)
    assert board.lit("input") == set(product([1, 2, 3], [1, 2, 3]))
    assert board.lit("other_input") == set(product([1, 2], [1, 2]))
    board.expect_line("Hoisted 16,  Per tap 11")


def test_convolution_skips_weights_over_padding_and_shows_each_step(visit):
    page = visit("convolution")
    pick(page, "Quantized")
    board = BoardDriver(page)
    assert board.lit("weights") == {(1, 1), (1, 2), (2, 1), (2, 2)}
    board.click("output", 0, 1)
    page.keyboard.press("ArrowLeft")
    board.expect_line("bias 10 = −27")
    assert (board.text("total", 0, 0), board.text("output", 0, 0)) == ("−27", "89")
    expect(page.get_by_role("row", name="round half away")).to_contain_text("−11")


def test_a_call_that_cannot_run_names_the_numbers_and_keeps_the_controls(visit):
    page = visit("convolution", RAMP)
    set_number(page, "Kernel height", 9)
    expect(page.get_by_text("spans 9 in height")).to_be_visible()
    expect(page.get_by_role("spinbutton", name="Kernel height")).to_have_value("9")


def test_a_1d_case_is_led_from_the_pointers_to_a_page_that_draws_it(visit):
    causal = {
        "op": "conv",
        "input": {"shape": [1, 6, 1]},
        "weights": {"shape": [1, 3, 1], "values": [100, 10, 1]},
        "padding": [2, 0],
    }
    page = visit("indirection", causal)
    expect(page.get_by_text("your case is 1-D")).to_be_visible()
    page.get_by_role("link", name="See your case in Convolution").click()
    BoardDriver(page).expect_line("Output 0")
    settle(page)
    open_section(page, "Download")
    with page.expect_download() as download:
        page.get_by_role("button", name="Case file").click()
    assert json.loads(download.value.path().read_text()) == {"format": 1} | causal
