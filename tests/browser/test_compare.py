"""Groups, the pair on the board, the rule and the rewrite."""

from playwright.sync_api import expect

from pages.views.presets import presets_of
from tests.browser.board import BoardDriver
from tests.browser.serving import choose, go_back, number, set_number, settle

NEGATIVE_SAME = {
    "op": "conv",
    "runtime": "onnxruntime",
    "input": {"shape": [1, 1, 8, 1]},
    "weights": {"shape": [1, 1, 1, 1]},
    "stride": [1, 4],
    "padding": "same_upper",
}


def main(page):
    return page.get_by_test_id("stMain")


def test_a_differing_cell_shows_both_windows_and_both_sums(visit):
    page = visit("compare", NEGATIVE_SAME, against="litert")
    expect(page.locator(".st-key-groups")).to_contain_text("Result 2 · other values")
    board = BoardDriver(page)
    board.hover("difference", 0, 1)
    assert (board.lit("input"), board.lit("other_input")) == ({(0, 5)}, {(0, 4)})
    board.expect_line("ONNX Runtime:  6×1 = 6")
    board.expect_line("LiteRT:  5×1 = 5")
    expect(page.get_by_role("row", name="Padding")).to_contain_text("left −1")
    expect(main(page)).to_contain_text("Drop the input's first column.")
    expect(main(page).get_by_text("Verified", exact=True)).to_have_count(2)


def test_the_chosen_pair_survives_a_reload_and_a_change(visit):
    page = visit("compare", NEGATIVE_SAME)
    choose(page, "Against", "XNNPACK")
    page.reload()
    settle(page)
    set_number(page, "Stride x", 1)
    expect(page.get_by_role("combobox", name="Against")).to_have_value("XNNPACK")
    expect(main(page)).to_contain_text("None. Both give the same result")


def test_a_refused_call_is_rewritten(visit):
    pool = {"op": "max_pool", "input": {"shape": [1, 6, 6, 1]}, "kernel": 3, "stride": 2}
    page = visit("compare", pool | {"runtime": "litert", "padding": 1})
    expect(main(page)).to_contain_text("LiteRT has no output: padding [1, 1, 1, 1] is neither")
    expect(main(page)).to_contain_text('constant_values=float("-inf")')
    expect(main(page)).to_contain_text("Ethos-N, refused: there is no max_pool.")


def test_a_large_layer_says_that_it_is_sampled_until_asked(visit):
    pool = {"op": "avg_pool", "input": {"shape": [1, 224, 224, 64], "seed": 1}, "kernel": 3}
    page = visit("compare", pool | {"stride": 2, "padding": 1})
    expect(main(page)).to_contain_text("of the 12,544 output pixels")
    page.get_by_text("Compare every output").click()
    expect(main(page)).not_to_contain_text("output pixels")


def test_every_example_is_in_view_with_its_arithmetic(visit):
    page = visit("compare")
    for preset in presets_of("compare"):
        page.get_by_text(preset.title, exact=True).first.click()
        settle(page)
        BoardDriver(page).expect_whole_in_view()


def test_a_1d_layer_is_given_a_height_where_the_runtime_has_only_2d(visit):
    layer = {"op": "conv", "input": {"shape": [1, 8, 1]}, "weights": {"shape": [1, 3, 1]}}
    page = visit("compare", layer | {"runtime": "litert", "padding": [2, 0]})
    expect(page.locator(".st-key-groups")).to_contain_text("Result 1 · length 8")
    expect(main(page)).to_contain_text("Give the layer a height of 1")
    expect(main(page).get_by_text("Verified", exact=True)).to_have_count(1)


def test_a_3d_pair_names_its_rule(visit):
    pool = {"op": "avg_pool", "input": {"shape": [1, 6, 6, 6, 1]}, "kernel": 1, "stride": 3}
    page = visit("compare", pool | {"runtime": "onnxruntime", "padding": "same"})
    expect(page.get_by_role("row", name="Padding")).to_contain_text("front −1")
    expect(main(page)).to_contain_text("Drop the input's first plane, first row and first column.")


def test_unequal_adaptive_windows_are_not_called_impossible(visit):
    pool = {"op": "avg_pool", "input": {"shape": [1, 5, 5, 1]}, "output_size": 3}
    page = visit("compare", pool | {"runtime": "litert"})
    expect(main(page)).to_contain_text("Slice each window out of the input")
    expect(main(page)).not_to_contain_text("No such way")


def test_a_rewrite_is_applied_in_one_step(visit):
    pool = {"op": "max_pool", "input": {"shape": [1, 6, 6, 1]}, "kernel": 3, "stride": 2}
    page = visit("compare", pool | {"runtime": "pytorch", "padding": "same"}, against="litert")
    page.get_by_role("button", name="Apply").click()
    settle(page)
    expect(number(page, "Pad right")).to_have_value("0")
    expect(page.get_by_role("combobox", name="Against")).to_have_value("LiteRT")
    go_back(page)
    expect(number(page, "Pad right")).to_have_value("1")
