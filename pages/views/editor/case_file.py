"""Opening a case file, or one case out of a file of many."""

import streamlit as st

from engine.case import limits
from engine.case.errors import CaseError
from engine.readers.cases import read_cases
from pages.views.shell import section, show_problem

from .links import AnyCase
from .slot import ACCESS_CASE, Slot, open_case, slot_for

_FILE, _CASES, _CHOSEN, _PROBLEM = (
    f"case_file/{k}" for k in ("file", "cases", "chosen", "problem")
)


def case_file_section(slot: Slot) -> None:
    if not (box := section("Open a case file", "file_open")):
        return
    state = st.session_state

    def read() -> None:
        try:
            state[_CASES] = read_cases(state[_FILE].getvalue()) if state[_FILE] else []
        except CaseError as error:
            state[_CASES] = [error]
        state[_CHOSEN] = 0
        if state[_CASES]:
            show_chosen()

    def show_chosen() -> None:
        case = state[_CASES][state[_CHOSEN]]
        state[_PROBLEM] = None
        try:
            _open(case, slot)
        except CaseError as error:
            state[_PROBLEM] = error

    with box:
        file = st.file_uploader(
            "A case in JSON, or one a line",
            key=_FILE,
            on_change=read,
            max_upload_size=limits.TEXT_BYTES.most // 2**20,
        )
        cases = state.setdefault(_CASES, [])
        if not file:
            cases.clear()
        if len(cases) > 1:
            titles = [f"{n}. {getattr(one, 'name', '') or ''}" for n, one in enumerate(cases, 1)]
            numbers = range(len(cases))
            st.selectbox("Case", numbers, 0, titles.__getitem__, _CHOSEN, on_change=show_chosen)
        if cases and state[_PROBLEM]:
            show_problem(state[_PROBLEM])


def _open(case: AnyCase | CaseError, slot: Slot) -> None:
    if isinstance(case, CaseError):
        raise case
    if slot_for(case) is slot:
        slot.switch_to(case)
    else:
        open_case(case, "compare" if slot is ACCESS_CASE else "access-windows")
