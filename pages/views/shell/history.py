"""The component that keeps the browser's history and the tab's document in step."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st

from pages.views.document.document import CASES, GIVEN
from pages.views.document.tab import Tab, server_store, this_tab

from .text import plain

_KEY = "history"
_register = partial(
    st.components.v2.component,
    "padscope_history",
    js=Path(__file__).with_name("history.js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def follow_history(page: str, pages: Mapping[str, st.Page]) -> None:
    """Bring the document up to date before the page draws it."""
    first_run = "tab" not in st.session_state
    if first_run:
        st.session_state["tab"] = _opened_tab(page)
    tab = this_tab()
    with tab.lock, st.container():  # always there, so that what follows keeps its place
        _hear_of_a_visit(tab)
        tab.catch_up()
        if tab.destination not in (None, page):
            st.switch_page(pages[tab.destination])
        if tab.page != page:
            tab.arrive(page)
        if tab.document.problem:
            st.error(plain(tab.document.problem), icon=":material/error:")
        for name, file in tab.document.expired.items():
            if page in ((CASES | GIVEN).get(name) or CASES["case"]):
                st.warning(_request_for(name, file), icon=":material/upload_file:")
    data = {"session": tab.session, "visits": tab.visits, "steps": list(tab.steps)}
    _register()(
        key=_KEY, data=data | {"page": page, "pages": list(pages)}, on_visit_change=lambda: None
    )


def _request_for(name: str, file: str) -> str:
    again = f"Upload **{plain(file)}** again" if file else "Paste or upload it again"
    lost = name.replace("_", " ").replace("observed", "observed output")
    return f"The server no longer has the {lost} of this link. {again}; all the rest is kept."


def _opened_tab(page: str) -> Tab:
    """A query is read here, once. The server learns of a fragment only from the component."""
    tab = Tab(page, server_store())
    query = {name: st.query_params.get_all(name) for name in st.query_params}
    tab.visit(page, urlencode(query, doseq=True))
    if "access" in tab.document.cases and page in CASES["case"]:
        tab.leave_for("access-windows")
    return tab


def _hear_of_a_visit(tab: Tab) -> None:
    """The browser repeats its last visit with every message, so each has a number."""
    match (st.session_state.get(_KEY) or {}).get("visit"):
        case {
            "session": tab.session,
            "number": int(number),
            "page": str(page),
            "address": str(address),
        } if number > tab.visits:
            tab.visit(page, address)
            tab.visits = number
