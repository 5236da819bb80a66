"""For a case with `as_if`: the right kernel beside the faulty one."""

import streamlit as st

from engine.board.pictures import Side
from engine.case import Case
from engine.diagnosis import Explanation
from engine.diagnosis.as_if import plan_to_draw
from engine.runtimes import RUNTIMES
from pages.views.board import current_view, show_pair
from pages.views.diagnose.verdict import show_details, show_loop
from pages.views.editor import CASE
from pages.views.editor.faulty import fault_of
from pages.views.shell import button, plain

from .choice import per_case


def show_faulty_pair(case: Case) -> Explanation:
    fault, view = fault_of(case), current_view()
    runtime = RUNTIMES[fault.intent.runtime].title
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f":orange-badge[:material/pest_control: Faulty kernel] **{plain(fault.title)}.** "
            f"The right kernel follows the {runtime} rules."
        )
        button("Compare runtimes instead", lambda: CASE.update(as_if=None), type="tertiary")
    planes = min(view.batch, case.batch - 1), min(view.channel, case.output_channels - 1)
    faulty = per_case(plan_to_draw, case, *planes)
    show_pair(Side("Right", fault.intent.plan), Side("Faulty", faulty))
    return fault


def show_fault(fault: Explanation) -> None:
    show_details(fault)
    if fault.intent.note:
        st.caption(plain(fault.intent.note))
    show_loop(fault)
