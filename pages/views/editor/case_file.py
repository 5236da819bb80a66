"""Opening a case file, or one case out of a file of many."""

import streamlit as st

from engine.case import limits
from engine.case.access_case import AccessCase
from engine.case.errors import CaseError
from engine.readers.cases import read_cases
from pages.views.document import (
    Action,
    Choose,
    File,
    Give,
    Given,
    Open,
    current,
    dispatch,
    go_to,
    remembered,
)
from pages.views.document.work import AnyCase
from pages.views.shell import bound, file_input, section, show_problem

from .slot import Slot


def case_file_section(slot: Slot) -> None:
    if not (box := section("Open a case file", "file_open")):
        return

    def take(files: list[File]) -> None:
        if files:
            _open(slot, files[0], 0, Give("case_file", Given(files[0])))
        else:
            dispatch(Give("case_file", None))

    with box:
        file_input("A case in JSON, or one a line", "case_file", take, limits.TEXT_BYTES.most)
        if not (given := current().given.get("case_file")):
            return
        cases = _cases_in(given.file)
        chosen = min(current().number("case_number"), len(cases) - 1)
        if len(cases) > 1:
            titles = [f"{n}. {getattr(one, 'name', '') or ''}" for n, one in enumerate(cases, 1)]
            bound(
                st.selectbox,
                "Case",
                f"case of {given.file.part}",
                chosen,
                lambda number: _open(slot, given.file, number),
                options=range(len(cases)),
                format_func=titles.__getitem__,
            )
        if isinstance(problem := cases[chosen], CaseError):
            show_problem(problem)


def _cases_in(file: File) -> list[AnyCase | CaseError]:
    def read() -> list[AnyCase | CaseError]:
        try:
            return read_cases(file.data)
        except CaseError as error:
            return [error.with_traceback(None)]

    return remembered("case_file", file.part, read)


def _open(slot: Slot, file: File, number: int, *actions: Action) -> None:
    case, actions = _cases_in(file)[number], (*actions, Choose(case_number=number or None))
    if isinstance(case, CaseError):
        dispatch(*actions)
    elif (is_access := isinstance(case, AccessCase)) == (slot.kind == "access"):
        dispatch(*actions, Open(case))
    else:
        go_to("access-windows" if is_access else "compare", *actions, Open(case))
