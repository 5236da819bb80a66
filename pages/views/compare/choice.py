"""Which two runtimes are side by side, and what was last worked out about them."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from engine.case import Case
from engine.comparison import Comparison, RuntimeOutcome
from pages.views.document import Choose, current, dispatch
from pages.views.shell import bound

T = TypeVar("T")

_AGAINST = "against"
_REMEMBERED = "comparison_results"


def chosen_pair(comparison: Comparison, runtime: str) -> tuple[RuntimeOutcome, RuntimeOutcome]:
    """The case's own runtime, and the chosen one or else the most different."""
    against = current().choice(_AGAINST)
    if against == runtime or against not in comparison.outcomes:
        against = comparison.rival_of(runtime)
    return comparison.outcomes[runtime], comparison.outcomes[against]


def against_control(comparison: Comparison, first: RuntimeOutcome, second: RuntimeOutcome) -> None:
    others = {name: one.title for name, one in comparison.outcomes.items() if one is not first}
    bound(
        st.selectbox,
        "Against",
        _AGAINST,
        second.runtime,
        lambda name: dispatch(Choose(against=name)),
        options=list(others),
        format_func=others.get,
        filter_mode=None,
        help="The second runtime on the board. Until you pick one, it is one that differs most.",
    )


def remembered(work: Callable[..., T], case: Case, *arguments: object) -> T:
    """A pin reruns the page. Results are kept, in the user's session, until the case changes."""
    kept_for, results = st.session_state.get(_REMEMBERED, (None, {}))
    if kept_for is not case:
        results = {}
        st.session_state[_REMEMBERED] = case, results
    key = (work.__name__, *arguments)
    if key not in results:
        results[key] = work(case, *arguments)
    return results[key]
