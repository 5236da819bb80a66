"""Taking in what the user's kernel gave, and diagnosing it once for each change."""

import numpy as np
import streamlit as st

from engine.case import Case
from engine.case.observed import Observed
from engine.case.schema import Json
from engine.diagnosis import Diagnosis, diagnose
from engine.readers.tensors import Choices, Reading, read_observed
from pages.views.document import Action, current, remembered
from pages.views.document.address import link_text
from pages.views.editor import CASE, tensor_input
from pages.views.shell import optional_number, progress_bar

from .examples import examples

_KEPT = "diagnosis"


def tolerance_control(draft: Json) -> None:
    CASE.widget(
        optional_number,
        "Tolerance",
        "tolerance",
        min_value=0.0,
        step=0.001,
        format="%g",
        placeholder="Automatic",
        help="The largest difference that counts as equal. Left empty, integers must match, and "
        "floats get their printed digits and the rounding of their sum.",
    )


def observed_input(case: Case) -> Case:
    """The case with the output that was pasted. Either of the two can be given first."""

    def read(data: bytes | str, name: str, choices: Choices) -> Reading:
        return read_observed(data, name, case.replace(observed=None), choices)

    def drop_earlier(_: Reading | None) -> list[Action]:
        return [CASE.edit(observed=None)]

    label, work = "Paste your own output", CASE.shown
    reading = tensor_input(label, "observed", read, drop_earlier, "Or its file", read_for=work)
    if reading is None:
        return case
    key = work, current().given["observed"]
    return remembered("observed case", key, lambda: case.replace(observed=reading.tensor))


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
