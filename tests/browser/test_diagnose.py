"""An engineer pastes what came out, and reads the cause."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.board import BoardDriver
from tests.browser.serving import choose, open_section, reload, settle
from tests.pages.firmware_layer import BIAS, HEADER, SCALES, START, printed

AVERAGE = {
    "op": "avg_pool",
    "runtime": "onnxruntime",
    "layout": "NCHW",
    "input": {"shape": [1, 1, 3, 3]},
    "kernel": 3,
    "padding": 1,
}
PRINT = """tensor([[[[1.3333, 2.3333, 1.7778],
          [3.0000, 5.0000, 3.6667],
          [2.6667, 4.3333, 3.1111]]]], grad_fn=<AvgPool2DBackward0>)"""


def paste(page, text):
    box = page.get_by_label("Paste your own output")
    box.fill(text)
    box.press("Control+Enter")
    settle(page)
    return page.locator(".st-key-verdict")


def test_it_opens_on_a_worked_example_with_its_board_in_view(visit):
    page = visit("diagnose")
    expect(page.locator(".st-key-verdict")).to_contain_text("Equal padding became SAME")
    board = BoardDriver(page)
    assert (min(board.lit("input")), min(board.lit("other_input"))) == ((-1, -1), (0, 0))
    board.expect_whole_in_view()


def test_the_arithmetic_stays_in_sight_on_a_projector(page, visit):
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(BoardDriver(visit("diagnose")).status).to_be_in_viewport(ratio=1)


def test_a_pytorch_print_gets_its_cause_and_a_report(visit):
    page = visit("diagnose", AVERAGE)
    verdict = paste(page, PRINT)
    expect(verdict).to_contain_text("The divisor counts padding")
    expect(verdict).to_contain_text("count_include_pad=0")
    expect(verdict).to_contain_text("printed to 4 decimals")
    BoardDriver(page).expect_line("Intended 3")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    assert download.value.path().read_text().startswith("## The divisor counts padding")
    page.reload()
    expect(verdict).to_contain_text("The divisor counts padding")


@pytest.mark.parametrize(
    ("options", "text", "cause"),
    [
        (
            {"input": {"shape": [1, 1, 5], "values": [3, 6, 9, 12, 15]}},
            "tensor([[[3., 6., 9., 12., 9.]]])",
            "The divisor counts padding",
        ),
        (
            {
                "op": "max_pool",
                "input": {"shape": [1, 1, 2, 2, 2], "values": [-1, -2, -3, -4, -5, -6, -7, -8]},
                "kernel": [2, 1, 1],
                "padding": [1, 0, 0],
            },
            "[[[[[0, 0], [0, 0]], [[-1, -2], [-3, -4]], [[0, 0], [0, 0]]]]]",
            "Padding enters the maximum as 0",
        ),
        (
            {
                "runtime": "pytorch",
                "input": {"shape": [1, 1, 7], "values": [1, 3, 8, 2, 10, 4, 13]},
                "kernel": None,
                "padding": 0,
                "output_size": [3],
            },
            "tensor([[[2., 5., 9.]]])",
            "An adaptive window's end is rounded down",
        ),
    ],
    ids=["1-D", "3-D", "adaptive"],
)
def test_other_ranks_and_adaptive_pools_get_a_cause_and_a_board(visit, options, text, cause):
    page = visit("diagnose", AVERAGE | options)
    expect(paste(page, text)).to_contain_text(cause)
    BoardDriver(page).expect_line("Intended")


def test_a_broken_paste_is_named_and_kept(visit):
    page = visit("diagnose", AVERAGE)
    paste(page, PRINT[:60])
    expect(page.get_by_role("alert").filter(has_text="bracket")).to_be_visible()
    expect(page.get_by_label("Paste your own output")).to_have_value(PRINT[:60])


def test_an_int8_layer_is_diagnosed_from_its_header(visit):
    page = visit("diagnose", START)
    open_section(page, "From a C header")
    page.get_by_label("Paste the header").fill(HEADER)
    page.get_by_label("Paste the header").press("Control+Enter")
    settle(page)
    verdict = paste(page, printed("pad_raw_zero"))
    expect(page.get_by_text("No verdict yet")).to_be_visible()
    choose(page, "In which order are the axes", "OHWI: O = 4, H = 3, W = 3, I = 2")
    expect(verdict).to_contain_text("Cause found")

    open_section(page, "Download")
    with page.expect_download() as download:
        page.get_by_role("button", name="Case file").click()
    case = json.loads(download.value.path().read_text())
    assert (case["bias"]["values"], case["weights"]["scale"]) == (BIAS.tolist(), SCALES)
    assert ", ".join(map(str, case["observed"]["values"])) == printed("pad_raw_zero")

    expect(paste(page, printed())).to_contain_text("The output is right")
    expect(paste(page, "Segmentation fault")).to_have_count(0)
    reload(page)
    expect(page.get_by_text("No verdict yet")).to_be_visible()
