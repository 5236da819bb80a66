"""The list of pages, and the frame that they all share."""

from copy import copy
from functools import cache
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from .history import follow_history
from .stopping import stopping_when_unwanted

_HERE = Path(__file__).parent
_CURRENT = "current_page"


class Entry(NamedTuple):
    path: str  # in the address
    title: str
    icon: str

    def page(self) -> st.Page:
        return copy(_page(self))  # a run marks the one that it shows


@cache  # each looks its script up on the disk
def _page(entry: Entry) -> st.Page:
    return st.Page(
        _HERE.parents[1] / f"{entry.path.replace('-', '_') or 'home'}.py",
        title=entry.title,
        icon=f":material/{entry.icon}:",
        url_path=entry.path or None,
        default=not entry.path,
    )


SECTIONS = {
    "Explore": (
        Entry("", "Start", "home"),
        Entry("indirection", "Indirection", "account_tree"),
        Entry("zero-pointer", "Zero pointer", "exposure_zero"),
        Entry("access-windows", "Access windows", "select_all"),
        Entry("pooling", "Pooling", "grid_view"),
        Entry("convolution", "Convolution", "grid_on"),
    ),
    "Debug": (
        Entry("compare", "Compare", "compare"),
        Entry("diagnose", "Diagnose", "troubleshoot"),
        Entry("model", "Model", "layers"),
    ),
    "Learn": (
        Entry("lessons", "Lessons", "school"),
        Entry("gallery", "Gallery", "bug_report"),
    ),
}
PAGES = {entry.path: entry for entries in SECTIONS.values() for entry in entries}


def show_requested_page() -> None:
    # Before the navigation, or the browser fetches the page's own icon from Google for its tab.
    st.set_page_config(page_icon=_HERE / "icon.svg", layout="wide", initial_sidebar_state=320)
    sections = {
        section: [entry.page() for entry in entries] for section, entries in SECTIONS.items()
    }
    page = st.navigation(sections, position="top")
    st.session_state[_CURRENT] = page.url_path
    st.set_page_config(page_title=f"{page.title} · Padscope")
    st.logo(_HERE / "logo.svg")
    st.html(_HERE / "shell.css")
    with stopping_when_unwanted():
        pages = {path: entry.page() for path, entry in PAGES.items()}
        follow_history(page.url_path, pages)
        page.run()


def current_page() -> str:
    return st.session_state.get(_CURRENT, "")
