import json
from itertools import product

import numpy as np
from playwright.sync_api import expect

from tests.browser.board import BoardDriver
from tests.browser.serving import go_back, link, settle
from tests.engine.models.building import MODELS, layers_of


def test_hovering_an_output_lights_its_receptive_field(visit):
    board = BoardDriver(visit("model"))
    board.expect_line("Output (0, 0) has a field of 11×11: 49 pixels and 72 of padding")
    assert board.lit("input") == set(product(range(7), repeat=2))
    assert board.lit("input", "aimed") == set(product(range(-4, 7), repeat=2))
    board.hover("output", 2, 3)
    board.expect_line("so 0% is padding")
    assert board.lit("input") == set(product(range(4, 15), range(8, 19)))
    board.expect_whole_in_view()


def test_the_chart_shares_the_boards_plotly(page, visit):
    requested = []
    page.on("request", lambda request: requested.append(request.url.rpartition("/")[2]))
    chart = visit("model").locator(".board-chart")
    expect(chart.locator(".bars .point")).to_have_count(8)
    chart.locator(".bars .point").nth(5).hover(force=True)
    expect(chart.locator(".hovertext")).to_have_text("Layer 6: 100%")
    assert [name for name in requested if "plotly" in name.lower()] == ["plotly.js"]


def test_a_flagged_layer_of_an_upload_opens_on_its_page(visit):
    page, path = visit("model"), MODELS / "same_stride_2_int8.tflite"
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_text("TFLite, 6 layers at 64×49")).to_be_visible()
    settle(page)
    flagged = page.get_by_test_id("stButtonGroup").filter(has_text="Asymmetric SAME")
    flagged.get_by_text("2", exact=True).click()
    expect(page.get_by_text("SAME pads 1 above but 2 below")).to_be_visible()
    settle(page)

    page.get_by_role("button", name="Open in Convolution").click()
    page.wait_for_url("**/convolution#*case=*")
    settle(page)
    case = json.loads(link(page)["case"])
    weights = layers_of(path.read_bytes())[1].case().weights.array
    assert case["weights"]["values"] == np.ravel(weights).tolist()
    assert (case["runtime"], case["input"]["zero_point"], case["groups"]) == ("litert", -7, 4)
    assert (-1, 0) in BoardDriver(page).of_kind("input", "PADDING")

    go_back(page)
    expect(page.get_by_text("SAME pads 1 above but 2 below")).to_be_visible()
