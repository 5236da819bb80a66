"""The gallery's search, and the choice among what it finds."""

import streamlit as st

from engine.gallery import Bug, bugs, search
from engine.words import counted
from pages.views.board import forget_view
from pages.views.shell import bound, plain, update_address


def matching_bugs() -> list[Bug]:
    everything = bugs().values()
    query = st.text_input(
        "Search",
        key="search",
        bind="query-params",
        max_chars=200,
        placeholder="last row, int8, dilation",
        icon=":material/search:",
    )
    choices = {
        "Symptom": dict.fromkeys(bug.kind for bug in everything),
        "Operator": sorted({bug.operator for bug in everything}),
        "Runtime": sorted({name for bug in everything for name in bug.runtimes}, key=str.lower),
    }
    chosen = [
        st.multiselect(label, options, key=label.lower(), bind="query-params", placeholder="Any")
        for label, options in choices.items()
    ]
    return search(query, *chosen)


def chosen_bug(matches: list[Bug]) -> Bug:
    """The one in the link if it matches, else the first that does."""
    names = [bug.name for bug in matches]
    if st.query_params.get("bug", names[0]) not in names:
        open_bug(names[0])
    return bugs()[st.query_params.get("bug", names[0])]


def bug_choice(matches: list[Bug], chosen: Bug) -> None:
    bound(
        st.sidebar.radio,
        counted(len(matches), "bug"),
        "bug",
        chosen.name,
        open_bug,
        options=[bug.name for bug in matches],
        format_func=_label,
    )


def _label(name: str) -> str:
    """With its runtimes, since the radio's own captions would double what the browser renders."""
    bug = bugs()[name]
    return f"{plain(bug.title)}  \n:gray[{plain(', '.join(bug.runtimes))}]"


def open_bug(name: str) -> None:
    update_address({"bug": name})
    forget_view()
