"""The kernel's loop beside the board."""

import json

from playwright.sync_api import expect

import engine
from tests.browser.board import BoardDriver
from tests.browser.serving import go_back, link, reload, settle

CASE = {
    "op": "conv",
    "padding": 1,
    "input": {"shape": [1, 4, 4, 1], "seed": 1},
    "weights": {"shape": [1, 3, 3, 1], "seed": 2},
}


def test_the_line_is_lit_and_a_changed_number_is_a_link(page, visit):
    visit("convolution", CASE)
    page.get_by_text("Show the loop").click()
    loop = page.get_by_role("list", name="The kernel's loop")
    lit = loop.locator("[aria-current]")
    expect(lit).to_contain_text("output[")
    page.get_by_role("button", name="Next tap").click()
    expect(lit).to_contain_text("this tap is skipped")
    for _ in range(4):
        page.get_by_role("button", name="Next tap").click()
    expect(lit).to_contain_text("acc = acc + term")

    leading_pad = loop.locator("#ix-2")
    leading_pad.fill("0")
    leading_pad.press("Enter")
    expect(loop).to_contain_text("should be: ix = ox·1 + kx·1 − 1")
    settle(page)
    shifted = engine.run(CASE | {"padding": [1, 0, 1, 2]}).output
    assert (engine.run(json.loads(link(page)["case"])).output == shifted).all()
    reload(page)
    expect(loop).to_contain_text("should be")
    BoardDriver(page).expect_line("Faulty")

    go_back(page)
    expect(loop).not_to_contain_text("should be")
