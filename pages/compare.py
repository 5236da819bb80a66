"""One case on every runtime at once, and any two of them side by side."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.comparison import compare, contrast
from pages.views.compare.advice import show_rewrites, show_rules
from pages.views.compare.choice import against_control, chosen_pair, per_case
from pages.views.compare.fault import show_fault, show_faulty_pair
from pages.views.compare.results import show_both, show_groups, show_without_result
from pages.views.document import Choose, current, dispatch
from pages.views.editor import edited_case
from pages.views.presets import presets_of
from pages.views.shell import bound, explained, header

header(
    "Compare",
    "The same call on every runtime: who agrees, which rule parts the others, and how to write "
    "the call so that one matches another.",
)
presets = presets_of("compare")
# The page's own controls depend on the comparison, so their place is held until that is done.
sidebar_slots: list[DeltaGenerator] = []
with edited_case(
    presets[0].case,
    presets=presets,
    extra=lambda draft: sidebar_slots.append(st.container(gap="xsmall")),
) as case:
    if case.as_if:
        fault = show_faulty_pair(case)
    else:
        every_output = bool(current().choice("every_output"))
        comparison = per_case(compare, case, every_output)
        first, second = chosen_pair(comparison, case.runtime)
        show_groups(comparison, first, second)
        found = per_case(contrast, case, first, second, every_output)
        show_both(first, second, found)

if case.as_if:
    show_fault(fault)
    st.stop()

with sidebar_slots[0]:
    against_control(comparison, first, second)
    if every_output or comparison.sampled:
        bound(
            st.toggle,
            "Compare every output",
            "every_output",
            every_output,
            lambda on: dispatch(Choose(every_output=on)),
            help="Slow on a large layer.",
        )
with explained():
    show_rules(first, second, found)
    show_rewrites(case, first, second, found, every_output)
    show_without_result(comparison)
