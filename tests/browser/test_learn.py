"""A learner takes a lesson, and looks a bug up."""

import re

from playwright.sync_api import expect

from engine.learn.gallery import bugs, search
from engine.learn.lessons.facts.fact import Size
from engine.learn.lessons.library import course
from pages.views.learn.gallery.bug_list import BUGS_PER_PAGE
from tests.browser.board import BoardDriver
from tests.browser.lessons import PHONE, expect_verdict_beside_next, predict, verdict
from tests.browser.serving import go_back, link, settle


def test_a_learner_completes_a_lesson_on_a_phone(page, visit):
    page.set_viewport_size(PHONE)
    page, lesson = visit("lessons"), course()["output-size"]
    page.get_by_role("button", name=lesson.title).click()
    for number, step in enumerate(lesson.steps, 1):
        expect(page.get_by_text(f"Step {number} of {len(lesson.steps)}")).to_be_visible()
        settle(page)
        assert f"step={number}" in page.url
        expect(page.get_by_role("heading", name=step.title)).to_be_in_viewport()
        expect(verdict(page)).to_be_empty()
        predict(page, step.question.answer)
        settle(page)
        expect_verdict_beside_next(page, f"Right: {step.question.written_answer}.")
        expect(BoardDriver(page).status).to_contain_text("=")
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=course()["same"].title)).to_be_visible()


def test_play_stops_at_a_new_step(visit):
    page = visit("lessons", lesson="windows")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.get_by_role("button", name="Next", exact=True).click()
    expect(page.get_by_role("heading", name=course()["windows"].steps[1].title)).to_be_visible()
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    BoardDriver(page).expect_pin("output", 1, 1)


def test_the_answer_returns_to_the_steps_own_pin(visit):
    board = BoardDriver(page := visit("lessons", lesson="windows"))
    board.click("output", 0, 0)
    expect(page).to_have_url(re.compile("pin="))
    settle(page)
    page.get_by_role("button", name="Show me").click()
    settle(page)
    board.expect_pin("output", 1, 2)


def test_one_back_returns_to_the_step_as_it_was_left(visit):
    page = visit("lessons", lesson="slips", step=2)
    page.get_by_role("radio").nth(2).check()
    page.get_by_role("button", name="Check").click()
    page.get_by_role("button", name="Open this case in Compare").click()
    expect(page).to_have_title("Compare · Padscope")
    settle(page)
    assert "as_if" in link(page)["case"]
    go_back(page)
    expect(verdict(page)).to_have_text("You said line 3. The answer is line 7.")


def test_one_back_returns_to_the_search(visit):
    page = visit("gallery")
    field = page.get_by_label("Search", exact=True)
    field.fill("armnn")
    field.press("Enter")
    title = page.get_by_role("heading", name=bugs()["armnn_dilation_fallback"].title)
    for name in ("Diagnose", "Compare"):
        expect(title).to_be_visible()
        settle(page)
        page.get_by_role("button", name=f"Open in {name}").click()
        expect(page).to_have_title(f"{name} · Padscope")
        settle(page)
        assert {cell["text"] for cell in BoardDriver(page).cells("difference").values()} - {"0"}
        go_back(page)
        expect(field).to_have_value("armnn")


def test_a_wrong_prediction_is_shown_beside_the_answer_on_a_projector(page, visit):
    page.set_viewport_size({"width": 1280, "height": 720})
    board = BoardDriver(visit("lessons", lesson="output-size"))
    assert board.root.locator("[data-panel=output]").count() == 0
    predict(page, Size(5, 6))
    expect(page.get_by_text("You said 5×6. The answer is 3×4.")).to_be_in_viewport()
    settle(page)
    assert len(board.cells("output")) == 12
    board.expect_whole_in_view()


def test_a_bug_is_found_by_its_symptom_and_opens_in_compare(visit):
    page = visit("gallery")
    field = page.get_by_label("Search", exact=True)
    field.fill("negative SAME first pixel")
    field.press("Enter")
    expect(page.get_by_role("heading", name="Negative SAME padding")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Open in Compare").click()
    expect(page).to_have_title("Compare · Padscope")
    expect(page.get_by_role("combobox", name="Against")).to_have_value("ONNX Runtime")


def test_the_list_of_bugs_turns_to_the_open_one(visit):
    last, next_one = list(bugs().values())[BUGS_PER_PAGE - 1 : BUGS_PER_PAGE + 1]
    page = visit("gallery", bug=last.name)
    page.get_by_test_id("stMain").get_by_role("button", name="Next", exact=True).click()
    expect(page.get_by_role("radio", name=next_one.title)).to_be_checked()
    page.get_by_role("button", name="Previous page").click()
    expect(page.get_by_role("heading", name=next(iter(bugs().values())).title)).to_be_visible()
    expect(page.get_by_role("radio")).to_have_count(BUGS_PER_PAGE)


def test_choosing_a_bug_keeps_the_filters(visit):
    page = visit("gallery", runtime="ONNX Runtime")
    second = search("", [], [], ["ONNX Runtime"])[1]
    page.get_by_test_id("stRadioOption").nth(1).click()
    expect(page.get_by_role("heading", name=second.title)).to_be_visible()
    assert "runtime=ONNX" in page.url
