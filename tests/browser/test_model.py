import json
from itertools import product

import numpy as np
from playwright.sync_api import expect

from engine.models.example import example_dumps, example_model, example_port
from tests.browser.board import BoardDriver
from tests.browser.serving import (
    address,
    choose,
    go_back,
    go_forward,
    link,
    number,
    reload,
    set_number,
    settle,
)
from tests.browser.test_lag import Line
from tests.engine.models.building import MODELS, layers_of

MIXED = "mixed_padding.onnx", (MODELS / "mixed_padding.onnx").read_bytes()


def upload(page, *files, uploader=0):
    """Each file is a name and its bytes."""
    before = page.url
    given = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files]
    page.locator("input[type=file]").nth(uploader).set_input_files(given)
    page.wait_for_url(lambda url: url != before)
    settle(page)


def press(page, label):
    page.get_by_role("button", name=label).click()
    settle(page)


def verdict(page):
    return page.locator(".st-key-diff_verdict")


def layer_box(page):
    return page.get_by_role("combobox", name="Layer")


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


def test_two_uploads_lead_to_the_wrong_layers_board_and_no_verdict_goes_stale(visit):
    page = visit("model")
    page.get_by_text("Compare two models").click()
    expect(verdict(page)).to_contain_text("Differs")
    upload(page, ("mine.onnx", example_model()))
    expect(verdict(page)).to_have_count(0)
    upload(page, ("ported.onnx", example_port()), uploader=1)
    expect(verdict(page)).to_contain_text("The first difference is at A's Conv 'block2.a'")
    expect(verdict(page)).to_contain_text("Fix. Put a pad node")
    board = BoardDriver(page)
    board.expect_line("Output (0, 0):")
    assert board.lit("input") == set(product(range(2), repeat=2))
    assert board.lit("other_input") == set(product(range(3), repeat=2))

    cut = {"name": "cut.onnx", "mimeType": "text/plain", "buffer": example_port()[:999]}
    page.locator("input[type=file]").nth(1).set_input_files(cut)
    expect(page.get_by_text("cut short")).to_be_visible()
    expect(verdict(page)).to_have_count(0)
    upload(page, ("mended.onnx", example_model()), uploader=1)
    expect(verdict(page)).to_contain_text("Same")
    expect(page.locator(".board")).to_have_count(0)
    go_back(page)
    expect(verdict(page)).to_contain_text("Differs")
    press(page, "Open B's layer")
    page.wait_for_url("**/convolution#*case=*")
    assert json.loads(link(page)["case"])["name"] == "port/block2.a"


def test_dumps_lead_to_a_diagnosis(visit):
    page = visit("model", task="dumps")
    upload(page, ("mine.onnx", example_model()))
    upload(page, *example_dumps().items(), uploader=1)
    reload(page)
    expect(page.get_by_text("mine.onnx against 15 dumps")).to_be_visible()
    expect(verdict(page)).to_contain_text("Equal padding became SAME")
    BoardDriver(page).expect_line("Observed")
    press(page, "Open in Diagnose")
    expect(page.get_by_role("heading", name="Equal padding became SAME")).to_be_visible()
    go_back(page)
    expect(verdict(page)).to_contain_text("block2.a")


def test_a_smaller_halo_shows_the_outputs_that_it_spoils(visit):
    page = visit("model", task="tiles")
    board = BoardDriver(page)
    board.expect_line("the same as from the whole input")
    page.get_by_role("slider", name="Halo").press("ArrowLeft")
    expect(page.get_by_text("a halo of 6 spoils 2 outputs")).to_be_visible()
    board.expect_line("Output 32, from tile 2: spoiled")
    assert len(board.lit("second_tile", "stray")) == 1
    board.expect_whole_in_view()


def test_a_model_survives_back_a_reload_and_a_restart(page, start_server):
    server = start_server()
    page.goto(address(server.url, "model"))
    settle(page)
    upload(page, MIXED)
    scanned = page.get_by_text("ONNX, 9 layers at 64×49")
    go_back(page)
    expect(page.get_by_text("as an example")).to_be_visible()
    go_forward(page)
    expect(scanned).to_be_visible()
    reload(page)
    expect(scanned).to_be_visible()
    server.stop()
    server.start()
    reload(page)
    expect(scanned).to_be_visible()


def test_height_then_width_typed_quickly_both_count(page, visit):
    line = Line(page)
    visit("model")
    with line.delaying_replies():
        for runs, (label, extent) in enumerate((("Height", "41"), ("Width", "45")), 1):
            number(page, label).fill(extent)
            number(page, label).press("Enter")
            line.wait_for_runs(runs)
    expect(page.get_by_text("8 layers at 41×45")).to_be_visible()
    number(page, "Height").fill("50")
    number(page, "Width").click()
    set_number(page, "Width", 52)
    expect(page.get_by_text("8 layers at 50×52")).to_be_visible()
    expect(number(page, "Height")).to_have_value("50")


def test_the_box_names_the_layer_that_is_drawn(visit):
    page = visit("model")
    upload(page, ("resnet.onnx", (MODELS / "resnet18_small.onnx").read_bytes()))
    first = layers_of((MODELS / "resnet18_small.onnx").read_bytes())[0].name
    expect(layer_box(page)).to_have_value(f"Layer 1: {first} · warning")
    press(page, "Try 225×225")  # at which another layer has the worst hazard
    expect(layer_box(page)).to_have_value(f"Layer 1: {first}")
    expect(page.locator(".board")).to_contain_text("Output of layer 1")


def test_each_action_is_one_entry_and_access_windows_opens_the_layer(visit):
    page = visit("model")

    def to_access_windows():
        page.get_by_role("button", name="Access windows").click()
        page.wait_for_url("**/access-windows#*access=*")

    addresses = []
    for act in (
        lambda: choose(page, "Layer", "Layer 2: block1.a"),
        lambda: set_number(page, "Height", 40),
        lambda: choose(page, "Port it to", "LiteRT"),
        to_access_windows,
    ):
        addresses.append(page.url)
        act()
        settle(page)
    case = json.loads(link(page)["access"])
    assert (case["name"], case["accesses"][0]["tensor"]["size"]) == ("block1.a", [20, 16])
    for earlier in reversed(addresses):
        go_back(page)
        assert page.url == earlier
    expect(layer_box(page)).to_have_value("Layer 4: pool · error")
