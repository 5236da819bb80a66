"""Strips, volumes and adaptive pools under a pointer and a keyboard."""

from itertools import product
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from engine import run
from tests.browser.board import BoardDriver
from tests.browser.plain_page import PlainPage
from tests.browser.serving import settle

CAUSAL = {
    "op": "conv",
    "input": {"shape": [1, 8, 1]},
    "weights": {"shape": [1, 3, 1]},
    "padding": [4, 0],
    "dilation": 2,
}
LONG = {"op": "avg_pool", "input": {"shape": [1, 5000, 1]}, "kernel": 3, "padding": 1}
VOLUME = {"op": "avg_pool", "input": {"shape": [1, 3, 3, 3, 1]}, "kernel": 3, "padding": 1}
ADAPTIVE = {"op": "avg_pool", "input": {"shape": [1, 5, 5, 1]}, "output_size": [3, 2]}


def test_a_strips_taps_fan_out_to_the_output(visit):
    board = BoardDriver(visit("convolution", CAUSAL))
    assert board.of_kind("input", "PADDING") == {(-4,), (-3,), (-2,), (-1,)}
    board.hover("output", 3)
    assert board.lit("input") == {(-1,), (1,), (3,)}
    assert board.fan("input", "output") == {(-1, 3), (1, 3), (3, 3)}
    board.expect_line("Output 3:  0×1 + 2×2 + 4×3 = 16")
    board.hover("input", 4)
    assert board.fan("input", "output") == {(4, 4), (4, 6)}
    board.click("output", 5)
    board.stage.press("ArrowUp")
    board.expect_pin("input", 5)
    board.expect_whole_in_view()


def test_a_long_strip_scrolls_and_jumps(visit):
    page = visit("pooling", LONG, pin="output,21", origin="0")
    board = BoardDriver(page)
    assert (22,) not in board.cells("output")
    board.stage.press("ArrowRight")
    board.expect_pin("output", 22)
    page.get_by_role("button", name="Go to the end").click()
    board.expect_line("4999 + 5000 = 9999;   ÷ 2 = 4999.5")
    assert board.fan("input", "total", "aimed") == {(5000, 4999)}


def test_on_a_phone_a_strip_keeps_its_numbers_and_follows_the_pin(page, visit):
    page.set_viewport_size({"width": 390, "height": 800})
    board = BoardDriver(visit("pooling", LONG))
    assert all(cell["text"] for cell in board.cells("output").values())
    board.stage.press("End")
    board.expect_pin("output", 21)
    assert 0 < board.stage.bounding_box()["x"] + board.cells("output")[21,]["x"] < 390


def test_a_volume_shows_the_windows_slices_and_steps_through_its_depth(visit):
    page = visit("pooling", VOLUME)
    board = BoardDriver(page)
    board.hover("output", 0, 0, 2)
    assert board.lit("input") == set(product([0, 1], [0, 1], [1, 2]))
    assert board.lit("input", "aimed") == set(product([-1, 0, 1], [-1, 0, 1], [1, 2, 3]))
    assert board.of_kind("input", "PADDING") > set(product([-1], range(-1, 4), range(-1, 4)))
    board.expect_line("2 + 3 + 5 + 6 + 11 + 12 + 14 + 15 = 68;   ÷ 8 = 8.5")
    board.expect_whole_in_view()

    board.click("output", 0, 1, 1)
    page.get_by_role("button", name="Next slice").click()
    board.expect_pin("output", 1, 1, 1)
    assert board.lit("input") == set(product(range(3), repeat=3))
    board.stage.press("Shift+ArrowRight")
    board.expect_pin("output", 2, 1, 1)

    board.click("input", 1, 0, 3)
    board.stage.press("ArrowRight")
    board.expect_pin("input", 2, 0, -1)
    page.wait_for_url("**pin=input%2C2%2C0%2C-1**")
    settle(page)
    page.reload()
    board.expect_pin("input", 2, 0, -1)
    expect(page.get_by_role("slider", name="Output slice")).to_have_value("2")


def test_adaptive_windows_are_unequal_and_overlap(visit):
    board = BoardDriver(visit("pooling", ADAPTIVE))
    expect(board.stage.locator("[data-bracket]")).to_have_text(["3", "3", "2", "3", "2"])
    board.hover("output", 0, 1)
    assert board.lit("input") == set(product([0, 1], [2, 3, 4]))
    board.expect_line("3 + 4 + 5 + 8 + 9 + 10 = 39;   ÷ 6 = 6.5")
    board.expect_line("6 taps: 6 on pixels.")
    board.hover("output", 1, 0)
    assert board.lit("input") == set(product([1, 2, 3], [0, 1, 2]))
    board.expect_line("9 taps: 9 on pixels.")
    board.hover("input", 1, 2)
    assert board.lit("output") == set(product([0, 1], [0, 1]))


@pytest.mark.parametrize(
    ("path", "case", "pin", "heatmaps", "frames"),
    [("convolution", CAUSAL, "output,6", 3, 8), ("pooling", VOLUME, "output,1,0,1", 6, 9)],
    ids=["strip", "volume"],
)
def test_exports_keep_a_links_pin(visit, tmp_path, path, case, pin, heatmaps, frames):
    page = visit(path, case, pin=pin)
    board = BoardDriver(page)
    board.expect_pin(pin)
    drawing = ElementTree.parse(board.export("SVG")).getroot()
    assert len(drawing.findall("{*}image")) == heatmaps
    assert Image.open(board.export("GIF"), formats=["GIF"]).n_frames == frames
    lit, exported = board.lit("input"), tmp_path / "board.html"
    exported.write_bytes(board.export("HTML").read_bytes())
    page.goto(exported.as_uri())
    assert BoardDriver(page).lit("input") == lit


def test_any_page_can_scroll_a_board_by_answering_its_moves(page):
    board = PlainPage(page, LONG)
    page.get_by_role("button", name="Go to the middle").click()
    board.expect_line("Output 2499:  2499 + 2500 + 2501 = 7500")


@pytest.mark.parametrize("case", [VOLUME, LONG | {"input": {"shape": [1, 12, 1]}}], ids=["3", "1"])
def test_both_sides_of_a_diagnosis_are_in_view(visit, case):
    observed = {"values": run(case | {"count_padding": True}).output.ravel().tolist()}
    board = BoardDriver(visit("diagnose", case | {"observed": observed}))
    board.expect_whole_in_view()
    assert all(cell["text"] for cell in board.cells("difference").values())
