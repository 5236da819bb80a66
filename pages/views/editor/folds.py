"""Sections that stay folded until something in them is set."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.views.document import current
from pages.views.shell import section
from pages.views.shell.navigation import current_page

from .unread import waits_in


def fold(label: str, icon: str, is_set: bool = False) -> DeltaGenerator | None:
    """It unfolds when it becomes set, or gains a question. The user may fold it again."""
    key, reasons = f"{current_page()}/{label}", (is_set, waits_in(current(), label))
    earlier = st.session_state.get(f"{key}/reasons", (False, False))
    if any(now and not before for now, before in zip(reasons, earlier, strict=True)):
        st.session_state[key] = True
    st.session_state[f"{key}/reasons"] = reasons
    return section(label, icon)
