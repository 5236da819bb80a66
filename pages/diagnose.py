"""Why a wrong output came out: the cause and its fix, then the taps that show it."""

import streamlit as st

from engine.board.pictures.evidence import evidence_board
from engine.diagnosis.hypothesis import intent_of
from pages.views.board import current_view, show_board, show_plan
from pages.views.diagnose.examples import examples
from pages.views.diagnose.observation import (
    diagnosis_of,
    finish_diagnosis,
    has_leftover_output,
    observed_input,
    tolerance_section,
    why_no_verdict,
)
from pages.views.diagnose.probes import show_doubt, show_next_steps
from pages.views.diagnose.verdict import show_loop, show_verdict
from pages.views.editor import edited_case
from pages.views.shell import explained, header

header(
    "Diagnose",
    "Set the intended layer and its input in the sidebar, then paste what came out. "
    "A cause is named only if it gives every value that you saw.",
)
with edited_case(examples()[0].case, presets=examples()) as case:
    verdict, paste = st.columns([5, 3])
    with paste, st.container(gap="xxsmall"):
        case = observed_input(case)
    if reason := why_no_verdict(case):
        verdict.info(reason, icon=":material/content_paste:")
        show_plan(intent_of(case).plan, "window")
    else:
        with verdict, st.container(border=True, gap="xxsmall", key="verdict"):
            diagnosis = diagnosis_of(case)
            explanation = show_verdict(diagnosis)
            if has_leftover_output(case):
                st.caption("This output is still the example's. Paste yours in its place.")
        show_doubt(diagnosis)
        show_board(evidence_board(diagnosis, explanation, current_view()))
        if explanation:
            show_loop(explanation)

with explained():
    tolerance_section()
    show_next_steps(case)
    if not reason:
        finish_diagnosis(case)
