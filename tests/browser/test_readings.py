"""An engineer sees how a paste was read, and changes that."""

from playwright.sync_api import expect

from tests.browser.serving import choose, settle
from tests.browser.test_diagnose import paste

POOL = {"op": "max_pool", "kernel": 2, "input": {"shape": [1, 3, 3, 1]}}
LOG = "\n".join(f"i={n} got=0 want={want}" for n, want in enumerate([5, 6, 8, 9]))


def test_the_other_column_of_a_comparison_can_be_chosen(visit):
    page = visit("diagnose", POOL)
    verdict = paste(page, LOG)
    expect(page.get_by_text("the one named 'got' was read")).to_be_visible()
    expect(verdict).not_to_contain_text("Agrees")
    page.get_by_text("Change how it is read").click()
    page.get_by_role("combobox", name="Array").click()
    page.get_by_role("option", name="want").click()
    settle(page)
    expect(verdict).to_contain_text("Agrees")
    expect(page.get_by_role("combobox", name="Order of axes")).to_be_visible()


def test_weights_that_fit_two_orders_are_asked_about(visit):
    conv = {"op": "conv", "input": {"shape": [1, 4, 4, 2]}, "weights": {"shape": [1, 2, 2, 2]}}
    page = visit("diagnose", conv)
    page.get_by_text("Weights", exact=True).click()
    box = page.get_by_label("Paste the weights")
    box.fill("[[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]]")
    box.press("Control+Enter")
    settle(page)
    choose(page, "In which order", "OIHW", exact=False)
    page.get_by_text("Change how it is read").click()
    expect(page.get_by_role("combobox", name="Element type")).to_be_visible()
