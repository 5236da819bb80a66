"""The static course, opened from disk. It also tries the step's script, which the app shares."""

import pytest
from playwright.sync_api import expect

from engine.commands import main
from engine.learn.gallery import search
from engine.learn.lessons.library import course
from tests.browser.board import BoardDriver
from tests.browser.lessons import PHONE, expect_verdict_beside_next, predict, verdict

MARKUP = "</script><img src=x onerror=alert(1)><!--"
OWN = f"""format = 1
title = "{MARKUP}"
summary = "{MARKUP}"
case = {{ name = "{MARKUP}", op = "max_pool", input.shape = [1, 4, 4, 1], kernel = 2, padding = 1 }}
[[step]]
title = "{MARKUP}"
text = "**{MARKUP}** and `{MARKUP}`"
question = "{MARKUP}"
answer = "unsigned_y(0)"
explanation = "{MARKUP}"
[[step]]
title = "No question"
text = "Look."
[[step]]
title = "Volumes"
text = "Look."
case.input.shape = [1, 5, 5, 5, 1]
variants.wide.kernel = 3
against = "wide"
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "own.toml").write_text(OWN)
    assert main(["site", str(folder / "site"), "--lessons", str(folder)]) == 0
    return (folder / "site").as_uri()


def test_a_volumes_controls_stay_in_view_on_a_low_screen(site, new_page):
    page = new_page(viewport={"width": 1280, "height": 600})
    page.goto(f"{site}/lessons/own/3.html")
    expect(page.locator(".board-toolbar")).to_be_in_viewport(ratio=1)


def test_a_learner_finds_every_slip_on_a_phone(site, new_page):
    page, lesson = new_page(viewport=PHONE), course()["slips"]
    page.goto(f"{site}/index.html")
    page.get_by_role("link", name=lesson.title).click()
    for number, step in enumerate(lesson.steps, 1):
        expect(page).to_have_url(f"{site}/lessons/slips/{number}.html")
        BoardDriver(page)
        expect(page.get_by_text("should be: ")).to_have_count(0)
        predict(page, step.question.answer)
        expect_verdict_beside_next(page, f"Right: {step.question.written_answer}.")
        expect(page.get_by_text("should be: ")).to_have_count(int(number > 1))
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site}/index.html")


@pytest.mark.parametrize(
    ("step", "verdicts"),
    [
        ("divisors/1", {"4.49": "You said 4.49.", "4.50": "Right", " 4,5 ": "Right"}),
        ("zero-pointer/2", {"−1": "Right", "– 1": "Right", "-1.0": "Right", "1": "You said 1."}),
        ("own/1", {f"{2**64 - 1:,}": "Right", str(2**64 - 2): "You said"}),
    ],
)
def test_a_prediction_is_read_as_it_was_typed(site, new_page, step, verdicts):
    page = new_page()
    page.goto(f"{site}/lessons/{step}.html")
    for typed, said in verdicts.items():
        predict(page, typed)
        expect(verdict(page)).to_contain_text(said)
        page.get_by_role("button", name="Ask again").click()


def test_half_an_answer_is_prompted_for_and_reveals_nothing(site, new_page):
    page = new_page()
    page.goto(f"{site}/lessons/output-size/1.html")
    board = BoardDriver(page)
    for typed, prompt in {"": "Type the number of columns", "4x": "“4x” is not a number"}.items():
        predict(page, (3, typed))
        expect(verdict(page)).to_contain_text(prompt)
        expect(page.get_by_label("Columns", exact=True)).to_be_focused()
        expect(page.get_by_label("Rows", exact=True)).to_have_value("3")
        assert board.root.locator("[data-panel=output]").count() == 0
    page.get_by_role("button", name="Show me").click()
    board.hover("output", 1, 2)
    assert board.lit("input") == {(row, column) for row in (1, 2, 3) for column in (2, 3, 4)}
    expect(board.root).to_have_attribute("data-coloured", "")


def test_a_prediction_outlasts_back_and_a_reload_but_not_a_link(site, new_page):
    page = new_page()
    page.goto(f"{site}/lessons/windows/1.html")
    predict(page, 12)
    page.get_by_role("button", name="Next", exact=True).click()
    expect(page).to_have_url(f"{site}/lessons/windows/2.html")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(verdict(page)).to_contain_text("You said 12.")
    page.go_forward()
    page.get_by_role("link", name="Back").click()
    expect(page.get_by_role("button", name="Show me")).to_be_visible()


def test_the_colours_follow_the_theme_and_reach_an_export(site, new_page):
    page = new_page()
    page.goto(f"{site}/gallery/tvm_tflite_pad_zero.html")
    board = BoardDriver(page)
    image = board.root.locator(".heatmaplayer image").first
    light = image.get_attribute("href")
    page.emulate_media(color_scheme="dark")
    expect(image).not_to_have_attribute("href", light)
    assert image.get_attribute("href") in board.export("SVG").read_text()


def test_a_teachers_text_stays_text(site, new_page):
    page = new_page()
    page.goto(f"{site}/index.html")
    assert page.locator("img").count() == 0
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("button", name="Show me").click()
    for element in ("h1", "h2", ".step-text strong", ".step-text code"):
        expect(page.locator(element)).to_have_text(MARKUP)
    assert page.locator("img").count() == 0
    page.get_by_role("button", name="Next", exact=True).click()
    expect(page).to_have_url(f"{site}/lessons/own/2.html")
    page.get_by_role("button", name="Next", exact=True).click()
    page.get_by_role("button", name="Finish").click()
    expect(page.get_by_role("heading", name="From your teacher")).to_be_visible()


def test_the_gallery_finds_what_the_app_finds_and_back_keeps_the_search(site, new_page):
    page = new_page()
    page.goto(f"{site}/gallery/index.html")
    titles = page.get_by_role("heading", level=3)
    for query in (
        "zebra",
        "7×7 AvgPool",
        "ceil_mode, (max)",
        "größe",
        "-",
        "quantiz",
        "onnxruntime",
    ):
        page.get_by_label("Search").fill(query)
        expect(titles).to_have_text([bug.title for bug in search(query)])
    titles.first.click()
    assert BoardDriver(page).cells("difference")
    page.go_back()
    expect(titles).to_have_count(len(search(query)))
