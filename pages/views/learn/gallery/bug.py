"""One entry of the gallery: right beside wrong, with the cause, the fix and the source."""

from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from engine import runtimes
from engine.board.model import Board
from engine.board.pictures import Side, pair_board
from engine.board.view import View
from engine.learn.gallery import Bug
from pages.views.board import current_view, show_board
from pages.views.editor import open_case
from pages.views.shell import button, plain

from .bug_list import open_bug


def bug_board(bug: Bug, view: View) -> Board:
    wrong = Side("Wrong", bug.wrong_plan, bug.wrong_output)
    return pair_board(Side("Right", runtimes.plan(bug.case)), wrong, view)


def show_bug(bug: Bug, matches: list[Bug]) -> None:
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.subheader(plain(bug.title), anchor=False)
            with st.container(horizontal=True, width="content", gap="xsmall"):
                _neighbours(bug, matches)
        origin = "Measured" if bug.measured_with else "Simulated"
        tags = (*bug.runtimes, bug.operator, bug.kind, f"{origin} output")
        st.markdown(" ".join(f":gray-badge[{tag}]" for tag in tags) + f"  \n{plain(bug.symptom)}")
    show_board(bug_board(bug, current_view()))
    cause, fix, source = st.columns(3, gap="medium")
    cause.markdown(f"**Cause**  \n{plain(bug.cause)}")
    fix.markdown(f"**Fix**  \n{plain(bug.fix)}")
    source.markdown(f"**Source**  \n{_source(bug)}  \n{plain(_version(bug))}")
    st.caption(plain(_provenance(bug)))
    _ways_out(bug)


def _neighbours(bug: Bug, matches: list[Bug]) -> None:
    names = [match.name for match in matches]
    for label, step in (("Previous", -1), ("Next", 1)):
        other = names[(names.index(bug.name) + step) % len(names)]
        button(label, partial(open_bug, other), disabled=other == bug.name)


def _source(bug: Bug) -> str:
    owner, project, *rest = urlsplit(bug.url).path.strip("/").split("/")
    if bug.reported:
        return f"[{plain(f'{owner}/{project} #{rest[-1]}')}]({bug.url}), {bug.reported}."
    return f"[{plain(f'{owner}/{project}')}]({bug.url}): the code itself, not a report."


def _version(bug: Bug) -> str:
    if bug.version:
        return f"Version: {bug.version}."
    return "Version: we found none named in the report."


def _provenance(bug: Bug) -> str:
    right = runtimes.runtime_named(bug.case.runtime).title
    wrong = (
        f"was measured with {bug.measured_with}"
        if bug.measured_with
        else "is simulated: it comes from our model of the fault, not from the faulty program"
    )
    return f"The input is our own. The right output follows {right} rules. The wrong one {wrong}."


def _ways_out(bug: Bug) -> None:
    _, is_runtime, other = bug.fault.partition("runtime:")
    with st.container(horizontal=True, vertical_alignment="center"):
        diagnose = partial(open_case, bug.case, "diagnose")
        button("Open in Diagnose", diagnose, icon=":material/troubleshoot:")
        case, against = bug.case.replace(observed=None), other if is_runtime else None
        compare = partial(open_case, case, "compare", against=against)
        button("Open in Compare", compare, icon=":material/compare:")
        link = f"./gallery?bug={bug.name}"
        st.link_button("Link to this bug", link, icon=":material/link:", type="tertiary")
