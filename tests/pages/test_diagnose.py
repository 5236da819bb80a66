"""The Diagnose page gives a verdict on just what is on screen, with every cause that fits."""

import pytest

from engine.case import Case
from engine.diagnosis import diagnose
from tests.pages.controls import case_in_address, change, link, open_section, press
from tests.pages.firmware_layer import LAYER, WEIGHTS, listed, printed

OUTPUT = "Paste your own output"

ONE_FAULT_OR_TWO = {
    "op": "max_pool",
    "input": {"shape": [1, 6, 7, 1]},
    "kernel": 3,
    "stride": 2,
    "padding": [1, 0, 0, 1],
    "observed": {"shape": [1, 3, 4, 1]},
}


def test_a_pair_joins_the_single_cause_that_was_shown_first(open_page):
    (first,) = diagnose(Case.parse(ONE_FAULT_OR_TWO), hurry=True).explanations
    assert first.causes == ("ceil_mode_flipped",)
    (causes,) = open_page("diagnose", ONE_FAULT_OR_TWO).main.selectbox
    assert causes.label == "2 causes give this output, simplest first"
    assert causes.value == f"1. {first.title}"


def words(app):
    return " ".join(one.value for kind in ("markdown", "subheader") for one in app.main.get(kind))


def test_causes_that_look_alike_stand_side_by_side(open_page):
    app = open_page("diagnose", ONE_FAULT_OR_TWO)
    assert words(app).count("**Fix.**") == 2


@pytest.fixture
def agreeing(open_page):
    app = change(open_page("diagnose", Case.parse(LAYER).to_json()), OUTPUT, printed())
    assert "The output is right" in words(app)
    return app


@pytest.mark.parametrize("text", ["Segmentation fault", "[[1, 2, 3], [4,", printed()[:99], " "])
def test_a_right_output_does_not_outlast_the_next_paste(agreeing, open_page, text):
    app = change(agreeing, OUTPUT, text)
    assert "The output is right" not in words(app)
    assert "The output is right" not in words(open_page("diagnose", **link(app)))


def test_there_is_no_verdict_while_the_weights_wait_for_an_answer(agreeing):
    app = change(open_section(agreeing, "Weights"), "Paste the weights", listed(WEIGHTS))
    assert "the weights" in app.main.info[0].value
    assert "The output is right" not in words(app)
    change(app, "In which order are the axes of the weights tensor?", "OHWI")
    assert "The output is right" in words(app)


def test_a_cause_opens_in_compare(agreeing):
    app = press(change(agreeing, OUTPUT, printed("pad_raw_zero")), "Open in Compare")
    assert case_in_address(app).as_if[0].fault == "pad_raw_zero"
    assert "Faulty kernel" in words(app)
