"""Downloads. A file is made by the run that the click starts, so it has every number typed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response

from engine.case.errors import CaseError
from pages.views.document.store import PartStore, new_name
from pages.views.document.tab import this_tab

from .routing import route
from .text import plain
from .widgets import button

_WANTED, _MADE = "wanted_download", "made_download"
_waiting = PartStore()  # in memory, until the browser has fetched them
_register = partial(
    st.components.v2.component,
    "padscope_saving",
    js=Path(__file__).with_name("saving.js").read_text(encoding="utf-8"),
)


def download(
    label: str, make: Callable[[], str | bytes], name: str, mime: str = "", **options: Any
) -> None:
    state, tab, this = st.session_state, this_tab(), options.get("key", label)

    def ask() -> None:
        state[_WANTED] = this, tab.count

    button(label, ask, icon=":material/download:", **options)
    if state.get(_WANTED) == (this, tab.count):  # after a later action it is no longer wanted
        try:
            state[_MADE] = this, {"address": _offer(make()), "name": name, "type": mime}
        except CaseError as error:
            st.toast(plain(error))
        del state[_WANTED]
    made_for, file = state.get(_MADE, (None, None))
    if made_for == this:
        _register()(key=f"saved-file-{hash(this)}", data=file)


def _offer(data: str | bytes) -> str:
    _waiting.put(part := new_name("saved"), data.encode() if isinstance(data, str) else data)
    return f"saved/{part}"


def _serve(request: Request) -> Response:
    part = request.path_params["part"]
    if (data := _waiting.get(part, "saved")) is None:
        return Response(status_code=404)
    _waiting.discard(part)
    headers = {"Content-Disposition": "attachment", "Cache-Control": "no-store"}
    return Response(data, media_type="application/octet-stream", headers=headers)


SAVING_ROUTE = route("saved/{part}", _serve)
