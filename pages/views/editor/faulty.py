"""A case with `as_if` stands for a faulty kernel, which must never pass for the runtime's own."""

import streamlit as st

from engine.case import Case
from engine.case.errors import CaseError, Refused, Undefined
from engine.diagnosis import Explanation
from engine.diagnosis.as_if import kernel_of
from engine.diagnosis.hypothesis import intent_of
from pages.views.document import go_to, remembered
from pages.views.shell import button, plain
from pages.views.shell.navigation import current_page

from .slot import CASE


def fault_of(case: Case) -> Explanation:
    """Raises `CaseError` if the fault cannot happen in this call."""
    return remembered("fault", CASE.shown, lambda: Explanation(kernel_of(case), intent_of(case)))


def fault_notice() -> None:
    if not CASE.draft["as_if"]:
        return
    try:
        case = CASE.current()
        what = f"{fault_of(case).title}." if isinstance(case, Case) else ""
    except (CaseError, Refused, Undefined) as problem:
        what = str(problem)
    st.warning(f"**This case's kernel is a faulty one.** {plain(what)}")
    if current_page() != "compare":
        button("See the fault in Compare", lambda: go_to("compare"), width="stretch")
    button("Remove the fault", lambda: CASE.update(as_if=None), width="stretch")
