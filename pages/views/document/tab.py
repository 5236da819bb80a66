"""The document of one browser tab, and the steps that its history has yet to take."""

import os
import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from threading import RLock
from typing import Any, TypeVar

import streamlit as st

from engine.case.schema import Json
from engine.commands.serve import STORE_SETTING

from .actions import Action, Look, reduce
from .address import address_of, document_at
from .document import Document
from .store import PartStore, folder_for

T = TypeVar("T")

# The browser may skip a reply when the next is close behind, so each repeats the last few steps.
_MOST_STEPS, _MOST_REPEATED_CHARACTERS = 8, 2**15


@cache
def server_store() -> PartStore:
    return PartStore(folder_for(st.get_option("server.address"), os.environ.get(STORE_SETTING)))


@dataclass
class Tab:
    page: str
    store: PartStore
    document: Document = field(default_factory=Document)
    destination: str | None = None  # a page that an action leads to
    session: str = field(default_factory=lambda: secrets.token_hex(8))
    visits: int = 0  # the number of the last Back, Forward or reload that we have heard of
    count: int = 0  # of steps
    steps: deque[Json] = field(default_factory=lambda: deque(maxlen=_MOST_STEPS))
    # What the user has asked for since the last run. Fields come before buttons.
    typed: deque[Callable[[], object]] = field(default_factory=deque)
    pressed: deque[Callable[[], object]] = field(default_factory=deque)
    lock: RLock = field(default_factory=RLock)  # a new run starts before the last has stopped

    def act(self, *actions: Action, replace: bool = False) -> None:
        before, self.document = self.document, reduce(self.document, *actions)
        if self.document.but(problem="") != before.but(problem=""):
            self._step(push=not replace)

    def leave_for(self, page: str, *actions: Action) -> None:
        """Streamlit makes the new page's history entry, and `arrive` fills it in."""
        document = reduce(self.document, Look(), *actions)
        self.document, self.destination = document, None if document.problem else page

    def arrive(self, page: str) -> None:
        if self.destination is None:
            self.document = reduce(self.document, Look())
        self.page, self.destination = page, None
        self.steps.clear()
        self._step(push=False)

    def visit(self, page: str, address: str) -> None:
        """The browser is at this address. A faulty one stays in the bar, for the user to mend."""
        self.page, self.destination = page, None
        self.document = document_at(address, self.store)
        for outdated in (self.steps, self.typed, self.pressed):  # they were for the entry just left
            outdated.clear()
        if not self.document.problem:
            self._step(push=False)

    def catch_up(self) -> None:
        """A request leaves its queue only when it is done, since a run can be cut short."""
        for requests in (self.typed, self.pressed):
            while requests:
                try:
                    requests[0]()
                except Exception:  # Streamlit ends a run by another kind of exception
                    requests.popleft()  # or every later run would fail as well
                    raise
                requests.popleft()

    def _step(self, push: bool) -> None:
        address = address_of(self.document, self.page, self.store)
        while sum(len(one["link"] + one["rest"]) for one in self.steps) > _MOST_REPEATED_CHARACTERS:
            self.steps.popleft()
        self.count += 1
        self.steps.append({"number": self.count, "push": push, **address._asdict()})


def this_tab() -> Tab:
    return st.session_state["tab"]


def current() -> Document:
    return this_tab().document


def dispatch(*actions: Action, replace: bool = False) -> None:
    """Take these as one history entry, or in place of the present one. Never call it to draw."""
    this_tab().act(*actions, replace=replace)


def go_to(page: str, *actions: Action) -> None:
    """Take the actions and open the page at that path, all as one history entry."""
    tab = this_tab()
    if page == tab.page:
        tab.act(Look(), *actions)
    else:
        tab.leave_for(page, *actions)


def remembered(name: str, key: object, work: Callable[[], T]) -> T:
    """The result of `work`, which is kept under that name for as long as the key stays equal."""
    kept: dict[str, Any] = st.session_state.setdefault("remembered", {})
    if name not in kept or kept[name][0] != key:
        kept[name] = key, work()
    return kept[name][1]
