"""Iterations, their rectangles, and what locking a tensor does to them."""

from itertools import product

from playwright.sync_api import expect

from tests.browser.board import BoardDriver
from tests.browser.serving import go_to, settle
from tests.browser.test_shell import POOL


def test_an_iteration_lights_its_access_and_what_it_overruns(visit):
    board = BoardDriver(visit("access-windows"))
    board.hover("iterations", 1, 2)
    access = set(product(range(3), range(7, 13)))
    assert board.lit("input") == board.lit("input_after") == access
    assert board.lit("input", "stray") == {(y, x) for y, x in access if x >= 10}
    assert not board.lit("input_after", "stray")
    board.expect_line("Overruns the input by 3 at the right")
    board.click("iterations", 0, 0)
    board.stage.press("ArrowRight")
    board.expect_line("Iteration 2 at y = 0, x = 4")


def test_a_locked_output_shrinks_the_window_and_leaves_cells_unwritten(visit):
    page = visit("access-windows")
    page.get_by_text("Lock output").click()
    expect(page.get_by_test_id("stMain")).to_contain_text("adjust_down(12, 10, 4)")
    settle(page)
    unwritten = BoardDriver(page).of_kind("output_after", "UNWRITTEN")
    assert unwritten == set(product(range(4), (8, 9)))


def test_the_accesses_follow_from_the_current_case(visit):
    page = visit("pooling", POOL)
    go_to(page, "Access windows")
    page.get_by_role("button", name="Derive from current case").click()
    expect(page.get_by_role("spinbutton", name="End y")).to_have_value("7")
    BoardDriver(page).expect_line("loads rows −1 to 1, columns −1 to 4")
