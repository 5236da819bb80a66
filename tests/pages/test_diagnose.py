"""The Diagnose page shows a single cause at once, and still lists every pair."""

from engine.case import Case
from engine.diagnosis import diagnose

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
