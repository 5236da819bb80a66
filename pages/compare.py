"""One case on every runtime at once, and any two of them side by side."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.comparison import compare, contrast
from pages.views.comparison.advice import show_rewrites, show_rules
from pages.views.comparison.choice import chosen_pair, remembered
from pages.views.comparison.results import show_both, show_groups, show_without_result
from pages.views.presets import presets_of
from pages.views.shell import edit_case, explained, header

header(
    "Compare",
    "The same call on every runtime: who agrees, which rule parts the others, and how to write "
    "the call so that one matches another.",
)
presets = presets_of("compare")
# The page's own controls depend on the comparison, so their place is held until that is done.
sidebar_slots: list[DeltaGenerator] = []
case = edit_case(
    presets[0].case,
    presets=presets,
    extra=lambda draft: sidebar_slots.append(st.container(gap="xsmall")),
)
with explained():
    every_output = st.session_state.get("every_output", False)
    comparison = remembered(compare, case, every_output)
    with sidebar_slots[0]:
        first, second = chosen_pair(comparison, case.runtime)
        if every_output or comparison.sampled:
            st.toggle("Compare every output", key="every_output", help="Slow on a large layer.")
    show_groups(comparison, first, second)
    found = remembered(contrast, case, first, second, every_output)
    show_both(first, second, found)
    show_rules(first, second, found)
    show_rewrites(case, first, second, found, every_output)
    show_without_result(comparison)
