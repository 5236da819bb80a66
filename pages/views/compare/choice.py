"""Which two runtimes are side by side, and what was last worked out about them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from engine.case import Case
from engine.comparison import Comparison, RuntimeOutcome
from pages.views.document import Choose, Document, current, dispatch, remembered
from pages.views.editor import CASE
from pages.views.shell import bound

T = TypeVar("T")

_AGAINST = "against"


@dataclass(frozen=True)
class KeepAgainst:
    """Make the runtime on the board the user's choice, so that an edit does not replace it."""

    shown: str
    chosen: str  # when the page was drawn; a choice that was made since then stands

    def after(self, document: Document) -> Document:
        is_unchanged = document.choice(_AGAINST) == self.chosen
        return Choose(against=self.shown).after(document) if is_unchanged else document


def chosen_pair(comparison: Comparison, runtime: str) -> tuple[RuntimeOutcome, RuntimeOutcome]:
    """The case's own runtime, and the chosen one or else the most different."""
    against = current().choice(_AGAINST)
    if against == runtime or against not in comparison.outcomes:
        against = comparison.rival_of(runtime)
    CASE.before_each_edit(KeepAgainst(against, current().choice(_AGAINST)))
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
        help="The second runtime on the board. A new case starts with one that differs most.",
    )


def per_case(work: Callable[..., T], case: Case, *arguments: object) -> T:
    """A pin reruns the page, so results are kept until the case changes."""
    results: dict[object, T] = remembered("comparison", CASE.shown, dict)
    key = (work.__name__, *arguments)
    if key not in results:
        results[key] = work(case, *arguments)
    return results[key]
