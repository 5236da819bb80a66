"""Taking in what the user's kernel gave, and diagnosing it once for each change."""

from functools import partial

import numpy as np
import streamlit as st

from engine.case import Case
from engine.case.observed import Observed
from engine.diagnosis import Diagnosis, diagnose
from engine.readers.tensors import Reading
from pages.views.document import Action, current
from pages.views.document.address import link_text
from pages.views.editor import CASE, tensor_input
from pages.views.editor.folds import fold
from pages.views.editor.observed import read_output, with_pasted_output
from pages.views.editor.unread import PLACES, unread
from pages.views.shell import optional_number, progress_bar

from .examples import examples

_KEPT = "diagnosis"


def tolerance_section() -> None:
    if not (box := fold("Allow small differences", "straighten", "tolerance" in CASE.draft)):
        return
    with box:
        CASE.widget(
            optional_number,
            "Tolerance",
            "tolerance",
            min_value=0.0,
            step=0.001,
            format="%g",
            placeholder="Automatic",
            width=240,
        )
        st.caption(
            "The largest difference that counts as equal. Left empty, integers must match, and "
            "floats get their printed digits and the rounding of their sum."
        )


def observed_input(case: Case) -> Case:
    """The case with the output that was pasted."""

    def drop_earlier(_: Reading | None) -> list[Action]:
        return [CASE.edit(observed=None)]

    label, read = "Paste your own output", partial(read_output, case)
    tensor_input(label, "observed", read, drop_earlier, "Or its file", read_for=CASE.shown)
    return with_pasted_output(case)


def why_no_verdict(case: Case) -> str | None:
    """A verdict needs an output, and a case that holds all that the user has given."""
    weighted = case.operator.weighted
    for name in unread(current()):
        if weighted or name.startswith(("input", "output")):
            what, section = PLACES[name]
            return (
                f"**No verdict yet.** What you gave for {what} is not in the case. Answer the "
                f"question or mend the error under **{section}** in the sidebar, or clear it."
            )
    if case.observed is not None:
        return None
    if "observed" in current().given:
        return "**No verdict yet.** Your output has not been read. The reason is below it."
    return (
        "This is your layer. Paste what your kernel gave for it: a print, even one with `...`, "
        "rows of numbers, or only the shape."
    )


def has_leftover_output(case: Case) -> bool:
    """The user has changed an example's layer, but not pasted an output of their own."""
    return "observed" not in current().given and any(
        _is_same(Observed.parse(example.case["observed"]), case.observed)
        and link_text(Case.parse(example.case)) != link_text(case)
        for example in examples()
    )


def _is_same(pasted: Observed, held: Observed | None) -> bool:
    if held is None or pasted.model_dump(exclude={"values"}) != held.model_dump(exclude={"values"}):
        return False
    if pasted.values is None or held.values is None:
        return pasted.values is held.values
    return np.array_equal(pasted.values, held.values, equal_nan=True)


def diagnosis_of(case: Case) -> Diagnosis:
    """Kept in the user's own session, so that moving about the board searches nothing again."""
    if _KEPT not in st.session_state or st.session_state[_KEPT].case is not case:
        with progress_bar() as progress:
            st.session_state[_KEPT] = diagnose(case, progress, hurry=True)
    return st.session_state[_KEPT]


def finish_diagnosis(case: Case) -> None:
    """With the simplest cause already on the page, look for pairs of faults that fit as well."""
    shown = st.session_state.get(_KEPT)
    if shown and shown.case is case and shown.pairs_untried:
        with progress_bar() as progress:
            whole = st.session_state[_KEPT] = diagnose(case, progress)
        if len(whole.explanations) != len(shown.explanations):
            st.rerun()
