"""The gallery's search, and the choice among what it finds."""

from typing import Any

import streamlit as st

from engine.case.words import counted
from engine.learn.gallery import Bug, bugs, search
from pages.views.document import Choose, Look, current, dispatch
from pages.views.shell import bound, plain

BUGS_PER_PAGE = 8  # the browser renders each one again before it sends a click


def matching_bugs() -> list[Bug]:
    everything = bugs().values()
    query = bound(
        st.text_input,
        "Search",
        "search",
        current().choice("search")[:200],
        lambda text: dispatch(Choose(search=text), Look()),
        max_chars=200,
        placeholder="last row, int8, dilation",
        icon=":material/search:",
    )
    choices = {
        "Symptom": dict.fromkeys(bug.kind for bug in everything),
        "Operator": sorted({bug.operator for bug in everything}),
        "Runtime": sorted({name for bug in everything for name in bug.runtimes}, key=str.lower),
    }
    return search(query, *(_filter(label, list(options)) for label, options in choices.items()))


def _filter(label: str, options: list[str]) -> list[str]:
    def write(chosen: list[str]) -> None:
        dispatch(Choose(**{name: chosen}), Look())

    name = label.lower()
    chosen = [one for one in dict.fromkeys(current().listed(name)) if one in options]
    return bound(st.multiselect, label, name, chosen, write, options=options, placeholder="Any")


def chosen_bug(matches: list[Bug]) -> Bug:
    """The one in the link if it matches, else the first that does."""
    return next((bug for bug in matches if bug.name == current().choice("bug")), matches[0])


def bug_choice(matches: list[Bug], chosen: Bug) -> None:
    """The list turns to the page that holds the chosen bug."""
    names = [bug.name for bug in matches]
    pages = [names[start : start + BUGS_PER_PAGE] for start in range(0, len(names), BUGS_PER_PAGE)]
    page = names.index(chosen.name) // BUGS_PER_PAGE

    def turn_to(number: int) -> None:
        open_bug(pages[number - 1][0])

    with st.sidebar, st.container(gap="xsmall"):
        st.text(counted(len(names), "bug"))
        if len(pages) > 1:
            bound(_pager, "Page", "page", page + 1, turn_to, num_pages=len(pages))
        options = {"options": pages[page], "format_func": _label, "label_visibility": "collapsed"}
        bound(st.radio, "Bug", "bug", chosen.name, open_bug, **options)


def _pager(_: str, **options: Any) -> int:
    return st.pagination(**options)


def _label(name: str) -> str:
    """With its runtimes, since the radio's own captions would double what the browser renders."""
    bug = bugs()[name]
    return f"{plain(bug.title)}  \n:gray[{plain(', '.join(bug.runtimes))}]"


def open_bug(name: str) -> None:
    dispatch(Choose(bug=name), Look())
