"""Real padding bugs, each as right beside wrong."""

import streamlit as st

from engine.learn.gallery import bugs
from pages.views.document import current
from pages.views.learn.gallery.bug import show_bug
from pages.views.learn.gallery.bug_list import bug_choice, chosen_bug, matching_bugs
from pages.views.shell import header, picture_first, plain

header(
    "Gallery",
    f"{len(bugs())} real padding bugs, each reduced to a few pixels. Search them in the sidebar; "
    "point at a wrong cell to see both windows.",
)
linked = current().choice("bug")
if linked and linked not in bugs():
    st.warning(f"The gallery has no bug named {plain(linked[:60])}, so here is the first.")
with st.sidebar:
    matches = matching_bugs()
if matches:
    bug = chosen_bug(matches)
    with picture_first(lambda: bug_choice(matches, bug)):
        show_bug(bug, matches)
else:
    st.info("No bug matches. Try fewer words, or clear a filter. Diagnose can examine your own.")
