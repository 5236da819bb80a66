"""One entry of the gallery: right beside wrong, with the cause, the fix and the source."""

from functools import partial

import streamlit as st

from engine.learn.gallery import Bug
from pages.views.board import current_view, show_board
from pages.views.editor import open_case
from pages.views.shell import button, plain

from .bug_list import open_bug


def show_bug(bug: Bug, matches: list[Bug]) -> None:
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.subheader(plain(bug.title), anchor=False)
            with st.container(horizontal=True, width="content", gap="xsmall"):
                _neighbours(bug, matches)
        badges = " ".join(f":gray-badge[{tag}]" for tag in bug.tags)
        st.markdown(f"{badges}  \n{plain(bug.symptom)}")
    show_board(bug.board(current_view()))
    cause, fix, source = st.columns(3, gap="medium")
    cause.markdown(f"**Cause**  \n{plain(bug.cause)}")
    fix.markdown(f"**Fix**  \n{plain(bug.fix)}")
    link, remark = map(plain, bug.source)
    source.markdown(f"**Source**  \n[{link}]({bug.url}){remark}")
    st.caption(plain(bug.provenance))
    _ways_out(bug)


def _neighbours(bug: Bug, matches: list[Bug]) -> None:
    names = [match.name for match in matches]
    for label, step in (("Previous", -1), ("Next", 1)):
        other = names[(names.index(bug.name) + step) % len(names)]
        button(label, partial(open_bug, other), disabled=other == bug.name)


def _ways_out(bug: Bug) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        diagnose = partial(open_case, bug.case, "diagnose")
        button("Open in Diagnose", diagnose, icon=":material/troubleshoot:")
        case, against = bug.compared
        compare = partial(open_case, case, "compare", against=against)
        button("Open in Compare", compare, icon=":material/compare:")
        link = f"./gallery?bug={bug.name}"
        st.link_button("Link to this bug", link, icon=":material/link:", type="tertiary")
