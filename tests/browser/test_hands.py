"""Taking hold of the picture, by mouse, by finger and by keyboard."""

import pytest
from playwright.sync_api import expect

from tests.browser.plain_page import PlainPage

POOL = {"op": "avg_pool", "input": {"shape": [1, 4, 4, 1]}, "kernel": 3, "padding": 1}
STRIP = POOL | {"input": {"shape": [1, 8, 1]}}
VOLUME = POOL | {"input": {"shape": [1, 3, 3, 3, 1]}}
LARGE = POOL | {"input": {"shape": [1, 256, 256, 1]}}
POINTERS = {
    "op": "conv",
    "runtime": "xnnpack",
    "input": {"shape": [1, 4, 4, 1]},
    "weights": {"shape": [1, 3, 3, 1], "fill": "ones"},
    "padding": 1,
}


class Mouse:
    def __init__(self, page):
        self.page = page

    def hold(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)

    def let_go(self):
        self.page.mouse.up()

    def tap(self, point):
        self.page.mouse.click(*point)


class Finger:
    def __init__(self, page):
        self.session = page.context.new_cdp_session(page)
        self.session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(self, phase, *points):
        touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
        self.session.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": touches})

    def hold(self, start, end):
        self.touch("touchStart", start)
        self.touch("touchMove", end)

    def let_go(self):
        self.touch("touchEnd")

    def tap(self, point):
        self.touch("touchStart", point)
        self.let_go()


@pytest.fixture(params=[Mouse, Finger])
def hand(request, page):
    return request.param(page)


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def point_of(board, panel, *position):
    box, cell = board.stage.bounding_box(), board.cells(panel)[position]
    return box["x"] + cell["x"], box["y"] + cell["y"]


def pull(board, hand, name, down, across):
    """Holds a grip that many cells from where it was."""
    first, second, *_ = board.cells("input").values()
    side, (x, y) = second["x"] - first["x"], middle(button(board, f"Drag {name}"))
    hand.hold((x, y), (x + across * side, y + down * side))


def button(board, name):
    return board.root.get_by_role("button", name=name, exact=True)


def press(board, name, *keys):
    button(board, name).focus()
    for key in keys:
        board.page.keyboard.press(key)


def after_redraw(board, act):
    draws = board.draws
    act()
    expect(board.root).not_to_have_attribute("data-draws", str(draws))
    return board.case


def arrow_ends(board):
    """For each slot on the rail, the panel and position that its arrow's head touches."""
    heads = board.root.evaluate(
        """(root) => [...root.querySelectorAll("[data-slot] > path:last-child")].map((head) => {
          const { e: x, f: y } = head.transform.baseVal.consolidate().matrix;
          return [Number(head.parentNode.dataset.slot), x, y];
        })"""
    )
    cells = {(key, *at): cell for key in ("input", "zero") for at, cell in board.cells(key).items()}
    return {
        slot: min(cells, key=lambda at: abs(complex(cells[at]["x"] - x, cells[at]["y"] - y)))
        for slot, x, y in heads
    }


def test_the_border_and_both_corners_are_dragged_and_nothing_is_sent_until_the_drop(page, hand):
    board = PlainPage(page, POOL)
    pull(board, hand, "pad right", 0, 2)
    board.expect_line("Pad right 3")
    outline = board.root.locator(".board-ghost > rect").first.bounding_box()
    assert outline["width"] / outline["height"] == pytest.approx(8 / 6, abs=0.02)
    assert board.heard == []
    assert after_redraw(board, hand.let_go).padding == (1, 1, 1, 3)
    pull(board, hand, "pad top", 3, 0)
    assert after_redraw(board, hand.let_go).padding == (0, 1, 1, 3)
    pull(board, hand, "kernel", -1, 1)
    assert after_redraw(board, hand.let_go).kernel == (2, 4)
    pull(board, hand, "input size", 1, -2)
    assert after_redraw(board, hand.let_go).input_size == (5, 2)
    assert [kind for kind, _ in board.heard] == ["edit"] * 4


def test_a_strip_and_a_volume_have_their_grips(page, hand):
    board = PlainPage(page, VOLUME)
    pull(board, hand, "kernel", 0, -1)
    assert after_redraw(board, hand.let_go).kernel == (3, 3, 2)
    x, y = middle(button(board, "Drag pad back"))
    hand.hold((x, y), (x + 50, y))
    assert after_redraw(board, hand.let_go).padding == (1, 1, 1, 3, 1, 1)

    board = PlainPage(page.context.new_page(), STRIP | {"dilation": 2})
    hand = type(hand)(board.page)
    pull(board, hand, "kernel", 0, 2)
    assert after_redraw(board, hand.let_go).kernel == (4,)
    pull(board, hand, "pad left", 0, -1)
    assert after_redraw(board, hand.let_go).padding == (2, 1)


def test_keys_move_a_grip_which_keeps_the_focus_and_escape_cancels(page):
    board = PlainPage(page, POOL)
    press(board, "Drag input size", "ArrowDown", "Escape", "Enter")
    pull(board, Mouse(page), "kernel", 1, 1)
    page.keyboard.press("Escape")
    page.mouse.up()
    assert board.heard == []
    case = after_redraw(board, lambda: press(board, "Drag pad left", "ArrowLeft", "Enter"))
    assert case.padding == (1, 2, 1, 1)
    expect(button(board, "Drag pad left")).to_be_focused()
    page.keyboard.press("Tab")
    expect(button(board, "Drag pad bottom")).to_be_focused()
    board.expect_pin("output", 0, 0)


def test_arrows_go_from_the_hovered_outputs_slots_to_their_pixels_or_the_zero_buffer(page):
    board = PlainPage(page, POINTERS, picture="indirection")
    pixels = {4: ("input", 0, 0), 5: ("input", 1, 0), 7: ("input", 0, 1), 8: ("input", 1, 1)}
    assert arrow_ends(board) == dict.fromkeys(range(9), ("zero", 0, 0)) | pixels
    board.hover("output", 2, 2)
    assert set(arrow_ends(board).values()) == {
        ("input", y, x) for y in (1, 2, 3) for x in (1, 2, 3)
    }


def test_an_arrow_is_redirected_by_its_head_or_its_slot(page, hand):
    board = PlainPage(page, POINTERS, picture="zero_pointer")
    hand.hold(middle(board.root.locator('[data-head="4"]')), point_of(board, "input", 3, 2))
    board.expect_line("Slot 4 → pixel #14")
    assert after_redraw(board, hand.let_go).redirects == ((4, 14),)
    assert arrow_ends(board)[4] == ("input", 3, 2)
    hand.hold(middle(button(board, "Redirect slot 8")), point_of(board, "zero", 0, 0))
    assert after_redraw(board, hand.let_go).redirects == ((4, 14), (8, -1))
    assert board.text("output", 0, 0) == str(15 + 2 + 5)


def test_keys_redirect_an_arrow(page):
    board = PlainPage(page, POINTERS, picture="zero_pointer")
    after_redraw(board, lambda: press(board, "Redirect slot 0", "ArrowDown", "ArrowDown", "Enter"))
    case = after_redraw(board, lambda: press(board, "Redirect slot 4", "z", "Enter"))
    assert case.redirects == ((0, 4), (4, -1))


def test_a_second_tap_opens_a_value_for_typing(page, hand):
    board = PlainPage(page, POOL)
    hand.tap(point_of(board, "input", 2, 3))
    board.expect_pin("input", 2, 3)
    hand.tap(point_of(board, "input", 2, 3))
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.type("−2.5")
    assert after_redraw(board, lambda: page.keyboard.press("Enter")).input.array[0, 2, 3] == -2.5
    board.expect_pin("input", 2, 3)


def test_typing_starts_at_once_and_a_bad_number_stays_to_be_mended(page):
    board = PlainPage(page, POOL | {"input": {"shape": [1, 4, 4, 1], "dtype": "int8"}})
    board.click("input", -1, -1)
    page.keyboard.type("5")
    expect(page.get_by_role("textbox")).to_have_count(0)
    for key in ("ArrowDown", "ArrowRight", "3", "0", "0", "Enter"):
        page.keyboard.press(key)
    board.expect_line("whole numbers from -128 to 127")
    page.keyboard.press("Backspace")
    assert after_redraw(board, lambda: page.keyboard.press("Enter")).input.array[0, 0, 0] == 30
    expect(board.stage).to_be_focused()


def test_an_output_is_stepped_through_with_its_running_sum(page, hand):
    board = PlainPage(page, POINTERS, editable=False)
    for _ in range(5):
        hand.tap(middle(button(board, "Next tap")))
    board.expect_line("Tap 5 of 9 at (1, 1):  0 + 1×1 = 1")
    board.stage.press("t")
    board.expect_line("Tap 6 of 9 at (1, 2):  1 + 2×1 = 3")
    assert (board.lit("input"), board.lit("weights")) == ({(0, 1)}, {(1, 2)})
    assert page.evaluate("taps.at(-1)") == {"output": [0, 0], "tap": [1, 2]}
    board.stage.press("Shift+T")
    board.expect_line("Tap 5 of 9")
    board.stage.press("Escape")
    assert len(board.lit("input")) == 9
    assert page.evaluate("taps.at(-1)") == {"output": [0, 0], "tap": None}


def test_a_board_that_takes_no_edits_has_arrows_but_no_handles(page):
    board = PlainPage(page, POINTERS, editable=False, picture="indirection")
    assert len(arrow_ends(board)) == 9
    board.click("input", 2, 2)
    board.stage.press("7")
    expect(board.stage.locator("button, input")).to_have_count(0)
    expect(board.root).not_to_contain_text("Drag")


def test_the_overview_zooms_and_pans_and_gets_a_finer_sample(page, hand):
    board = PlainPage(page, LARGE)
    overview = board.root.locator(".board-thumbnail")
    (x, y), side = middle(overview), overview.bounding_box()["width"]
    if isinstance(hand, Mouse):
        page.mouse.move(x, y)
        page.mouse.wheel(0, -100)
    else:
        hand.touch("touchStart", (x - 20, y), (x + 20, y))
        hand.touch("touchMove", (x - 31, y), (x + 31, y))
        hand.let_go()
    expect(overview).not_to_have_attribute("data-zoom", "0")
    hand.hold((x, y), (x - side, y - side))
    hand.let_go()
    expect(overview).to_have_attribute("data-zoom", "2,128,128")
    expect(overview.locator("canvas")).to_have_css("width", f"{side:g}px")
    board.expect_pin("output", 0, 0)
    for key in ("+", "ArrowLeft", "Enter"):
        overview.press(key)
    board.expect_pin("output", 192, 176)


def test_a_panel_has_numbers_in_all_of_its_cells_or_in_none(page):
    page.set_viewport_size({"width": 700, "height": 700})
    values = [1] * 99 + [-1234567]
    board = PlainPage(page, POOL | {"input": {"shape": [1, 10, 10, 1], "values": values}})
    assert not any(cell["text"] for cell in board.cells("input").values())
    assert all(cell["text"] for cell in board.cells("divisor").values())
