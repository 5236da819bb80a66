"""Answering a lesson's question as a learner does, in the app or in a static course."""

from playwright.sync_api import expect

from engine.learn.lessons.facts.fact import LineNumber

PHONE = {"width": 375, "height": 667}


def predict(page, answer):
    if isinstance(answer, LineNumber):
        page.get_by_role("radio").nth(answer - 1).check()
    elif isinstance(answer, tuple):
        for label, value in zip(("Rows", "Columns"), answer, strict=True):
            page.get_by_label(label, exact=True).fill(str(value))
    else:
        page.get_by_label("Your prediction").fill(str(answer))
    page.get_by_role("button", name="Check").click()


def verdict(page):
    return page.get_by_role("region", name="Question").get_by_role("status")


def expect_verdict_beside_next(page, words):
    expect(verdict(page)).to_have_text(words)
    onward = page.get_by_role("region", name="Question").locator(":focus")
    assert onward.inner_text() in ("Next", "Next lesson", "Finish")
    for part in (verdict(page), onward):
        expect(part).to_be_in_viewport(ratio=0.99)
