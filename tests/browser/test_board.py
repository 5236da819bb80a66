"""The board under a pointer and a keyboard, and what it exports."""

from itertools import product
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageChops
from playwright.sync_api import expect

from tests.browser.board import BoardDriver
from tests.browser.serving import address, settle

AVERAGE = {"op": "avg_pool", "input": {"shape": [1, 4, 4, 1]}, "kernel": 3, "padding": 1}
LARGE = AVERAGE | {"input": {"shape": [2, 224, 224, 3]}}
HOSTILE = '</script><img src=x onerror="alert(1)"> **bold** $& "quoted"'


def square(rows, columns=None):
    return set(product(rows, columns or rows))


@pytest.fixture
def board(visit):
    return BoardDriver(visit("pooling", AVERAGE))


def test_it_opens_with_a_corner_pinned_and_in_view(board):
    assert board.lit("input") == square([0, 1])
    assert board.lit("input", "aimed") == square([-1, 0, 1])
    assert board.of_kind("input", "PADDING") == square(range(-1, 5)) - square(range(4))
    board.expect_line("1 + 2 + 5 + 6 = 14")
    board.expect_whole_in_view()
    expect(board.status).to_have_attribute("aria-live", "polite")


def test_hover_neither_asks_the_server_nor_redraws(page, server):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.on("request", lambda request: sent.append(request.url))
    page.goto(address(server, "pooling", AVERAGE))
    board = BoardDriver(page)
    settle(page)
    assert any(isinstance(message, bytes) for message in sent)
    sent.clear()
    page.evaluate(
        """() => {
          window.changes = 0;
          const watcher = new MutationObserver((records) => (changes += records.length));
          for (const layer of document.querySelectorAll(".js-plotly-plot, .board-cells"))
            watcher.observe(layer, { subtree: true, childList: true, attributes: true });
        }"""
    )
    board.hover("output", 1, 2)
    assert board.lit("input") == square([0, 1, 2], [1, 2, 3])
    assert (board.text("divisor", 1, 2), board.text("output", 1, 2)) == ("9", "7")
    board.hover("input", 3, 0)
    assert board.lit("output") == square([2, 3], [0, 1])
    board.expect_line("Pixel (3, 0) = 13")
    settle(page)
    assert (sent, page.evaluate("changes")) == ([], 0)
    assert page.locator(".js-plotly-plot .heatmaplayer image").count() == 4


def test_a_pin_outlasts_the_pointer_and_a_reload(board, page):
    board.click("output", 3, 3)
    page.mouse.move(0, 0)
    page.wait_for_url("**pin=output%2C3%2C3**")
    page.reload()
    board.expect_pin("output", 3, 3)
    assert board.lit("input") == square([2, 3])


def test_the_keyboard_moves_changes_panel_and_plays(board, page):
    board.stage.focus()
    for key in ("ArrowRight", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    settle(page)
    board.expect_pin("output", 2, 1)
    assert board.lit("input") == square([1, 2, 3], [0, 1, 2])
    page.keyboard.press("PageDown")
    board.expect_line("Padding at (−1, −1)")
    page.keyboard.press("Home")
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('.board').dataset.pin > 'output,0,1'")
    page.keyboard.press("Space")
    expect(board.root.get_by_role("button", name="Play")).to_be_visible()


def test_with_reduced_motion_nothing_moves_by_itself(new_page, server):
    page = new_page(reduced_motion="reduce")
    page.clock.install()
    page.goto(server)
    board = BoardDriver(page)
    board.root.get_by_role("button", name="Step").click()
    page.clock.run_for(1500)
    board.expect_pin("difference", 0, 1)


def test_a_large_tensor_scrolls_jumps_and_changes_channel(visit):
    page = visit("pooling", LARGE, pin="output,0,9", origin="0,0")
    board = BoardDriver(page)
    board.stage.press("ArrowRight")
    board.expect_pin("output", 0, 10)
    page.get_by_role("button", name="bottom right corner").click()
    board.expect_pin("output", 223, 223)
    assert board.lit("input") == square([222, 223])
    board.root.get_by_label("Channel").fill("2")
    board.root.get_by_label("Channel").press("Enter")
    board.expect_line(f"+ {224 * 224 * 3} = ")
    settle(page)
    page.reload()
    board.expect_line(f"+ {224 * 224 * 3} = ")


def test_on_a_phone_the_panels_stack(page, visit):
    page.set_viewport_size({"width": 390, "height": 800})
    board = BoardDriver(visit("pooling", AVERAGE))
    assert board.cells("input")[4, 4]["y"] < board.cells("total")[0, 0]["y"]
    assert max(cell["x"] for cell in board.cells("output").values()) < 390


def test_an_exported_page_works_alone_from_disk(visit, new_page, tmp_path):
    page = visit("pooling", AVERAGE | {"name": HOSTILE}, pin="output,3,0")
    exported = tmp_path / "board.html"
    exported.write_bytes(BoardDriver(page).export("HTML").read_bytes())

    page, requested = new_page(offline=True), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(exported.as_uri())
    board = BoardDriver(page)
    assert page.locator("h1").inner_text() == HOSTILE
    assert page.locator("img").count() == 0
    board.expect_pin("output", 3, 0)
    board.hover("output", 0, 3)
    assert board.lit("input") == square([0, 1], [2, 3])
    board.click("output", 0, 3)
    page.clock.pause_at("2100-01-01")  # Play then takes its first step, and no second.
    board.stage.press("Space")
    board.expect_pin("output", 1, 0)
    assert [url for url in requested if not url.startswith("blob:")] == [exported.as_uri()]


def test_pictures_keep_the_highlight_and_the_name(visit):
    board = BoardDriver(visit("pooling", AVERAGE | {"name": HOSTILE}))
    drawing = ElementTree.parse(board.export("SVG")).getroot()
    assert drawing.find("{*}title").text == HOSTILE
    assert drawing.find("{*}g[@data-lit='input']") is not None
    assert len(drawing.findall("{*}image")) == 4
    corner = Image.open(board.export("PNG")).convert("RGB")
    board.click("output", 3, 3)
    moved = Image.open(board.export("PNG")).convert("RGB")
    assert ImageChops.difference(corner, moved).getbbox()


def test_the_animation_has_a_frame_for_each_output_and_comes_only_when_asked(board, page):
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    for _ in range(2):
        assert Image.open(board.export("GIF"), formats=["GIF"]).n_frames == 16
    draws = board.draws
    page.emulate_media(color_scheme="dark")
    expect(board.root).not_to_have_attribute("data-draws", str(draws))
    settle(page)
    assert len(downloads) == 2


@pytest.mark.parametrize(
    ("body", "kind", "status"),
    [("[]", "json", 400), ("[1]", "json", 400), ("{", "json", 400), ("[]", "xml", 415)],
)
def test_bad_frames_are_refused(page, server, body, kind, status):
    headers = {"Content-Type": f"application/{kind}"}
    reply = page.request.post(f"{server}/board/animation.gif", data=body.encode(), headers=headers)
    assert reply.status == status


def test_a_picture_carries_the_pages_font_and_names_its_image_and_channel(visit):
    case = AVERAGE | {"input": {"shape": [2, 4, 4, 3]}}
    board = BoardDriver(visit("pooling", case, batch=1, channel=2))
    drawing = ElementTree.parse(board.export("SVG")).getroot()
    family = drawing.get("font-family").split(",")[0]
    assert f"font-family: {family}" in drawing.find("{*}style").text
    assert 'url("data:font/woff2;base64,' in drawing.find("{*}style").text
    assert "Image 1, channel 2" in [text.text for text in drawing.findall("{*}text")]


def test_nothing_waits_for_plotly_which_then_takes_the_colours_over(page, server):
    held = []
    page.route("**/plotly.js", lambda route: held.append(route))
    page.goto(address(server, "pooling", AVERAGE))
    board = BoardDriver(page)
    board.hover("output", 1, 2)
    assert (board.text("output", 1, 2), len(board.lit("input"))) == ("7", 9)
    assert page.evaluate("typeof Plotly") == "undefined"
    assert page.locator(".heatmaplayer image").count() == 4
    page.unroute_all()
    expect(page.locator(".js-plotly-plot .heatmaplayer image")).to_have_count(4)
    assert page.locator(".heatmaplayer image").count() == 4


def test_a_number_is_painted_in_its_own_cell_and_nowhere_else(board):
    inked = """(canvas, { x, y }) =>
      canvas.getContext("2d").getImageData(x - 8, y - 8, 16, 16).data.some(Boolean)"""
    canvas, cells = board.stage.locator("> canvas"), board.cells("input")
    assert {at for at, cell in cells.items() if canvas.evaluate(inked, cell)} == square(range(4))
