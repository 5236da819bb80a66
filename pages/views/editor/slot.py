"""Where a user's case lives between reruns, and how it meets the address bar."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st

from engine.case import Case
from engine.case.access_case import AccessCase
from engine.case.errors import CaseError
from engine.case.schema import Json
from engine.runtimes import runtime_named
from pages.views.board import forget_view
from pages.views.shell import Widget, bound, update_address
from pages.views.shell.navigation import PAGES, current_page

from .draft import Draft, Place, value_at, with_value
from .links import AnyCase, link_text, linked_case, parsed
from .operator_draft import OperatorDraft
from .runnable import as_operator


class Version:
    """The draft between two changes, parsed at most once."""

    def __init__(self, source: Json | AnyCase) -> None:
        self._source = source

    @cached_property
    def case(self) -> AnyCase | CaseError:
        try:
            return parsed(self._source)
        except CaseError as error:
            return error.with_traceback(None)

    @cached_property
    def link(self) -> str | None:
        return None if isinstance(self.case, CaseError) else link_text(self.case)


@dataclass
class Held:
    draft: Draft
    version: Version
    opening: int  # counts the cases opened in this session
    own: bool  # False for a page's default, which does not follow the user
    page: str | None = None  # the last to show it
    address: str | None = None  # `?case=` as last read or written
    unsaved: bool = True  # changed since then
    problem: CaseError | None = None  # of a link or a change that was not taken
    notice: str = ""


class Slot:
    """One kind of case. It holds nothing itself: each user's is in their own session."""

    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def is_open(self) -> bool:
        return self._name in st.session_state

    @property
    def held(self) -> Held:
        return st.session_state[self._name]

    @property
    def draft(self) -> Json:
        """The case as the controls show it, defaults spelled out. Change it through `update`."""
        return self.held.draft.case

    @property
    def stays_here(self) -> bool:
        """The user's own case was last edited on this page."""
        return self.is_open and self.held.own and self.held.page == current_page()

    def current(self) -> AnyCase | None:
        """The case that the user last saw, on any page, if it is well-formed."""
        case = self.held.version.case if self.is_open else None
        return None if isinstance(case, CaseError) else case

    def open(self, case: Json | AnyCase, own: bool = True) -> None:
        """Start afresh from another case. Raises `CaseError` if it is malformed."""
        case = parsed(case)
        draft: Draft
        if isinstance(case, Case):
            runtime_named(case.runtime)
            case = as_operator(case)
            draft = OperatorDraft(case)
        else:
            draft = Draft(case)
        opening = self.held.opening + 1 if self.is_open else 0
        st.session_state[self._name] = Held(draft, Version(case), opening, own, current_page())

    def switch_to(self, case: Json | AnyCase) -> None:
        """Open another case on this page, from the board's opening view."""
        self.open(case)
        forget_view()

    def update(self, **changes: Any) -> None:
        held = self.held
        held.own, held.unsaved, held.problem, held.notice = True, True, None, ""
        try:
            held.draft.update(**changes)
        except CaseError as error:
            held.problem = error
        held.version = Version(held.draft.case)

    def widget(
        self, widget: Widget, label: str, key: str | Place, default: Any = None, **options: Any
    ) -> Any:
        """Draw any input widget for one key, or for a place such as `("window", "x", 2)`."""
        place = (key,) if isinstance(key, str) else key

        def write(value: Any) -> None:
            self.update(**{str(place[0]): with_value(self.draft, place, value)[place[0]]})

        value = value_at(self.draft, place, default)
        return bound(widget, label, ".".join(map(str, place)), value, write, **options)

    def arrive(self, default: Json) -> None:
        """Take the case in the address bar, else the one that the user brought, else `default`."""
        address = st.query_params.get("case")
        if not self.is_open or not (self.held.own or self.held.page == current_page()):
            self.open(default, own=False)
            self.held.unsaved = False
        held = self.held
        if held.page != current_page():
            held.page, held.address, held.unsaved = current_page(), None, False
            held.problem, held.notice = None, ""
        # A browser that is behind the server sends an old address along with a new change.
        if held.unsaved or address == held.address:
            return
        held.problem = None
        if address is not None and not (held.own and address == held.version.link):
            self._follow(address)

    def _follow(self, address: str) -> None:
        try:
            case = linked_case(address)
            if slot_for(case) is self:
                self.open(case)
            elif self is CASE:
                open_case(case, "access-windows")
            else:
                CASE.open(case)
                update_address({"case": None})
                self.held.notice = "The link holds an operator, which is now your current case."
                return
        except CaseError as error:
            self.held.problem = CaseError(f"The case in this link cannot be opened. {error}")
        self.held.address, self.held.unsaved = address, False

    def save(self) -> None:
        """Keep the address bar on the last well-formed case."""
        held = self.held
        behind = held.unsaved or (held.own and "case" not in st.query_params)
        if behind and not held.problem and not isinstance(held.version.case, CaseError):
            update_address({"case": held.version.link})
        held.address, held.unsaved = st.query_params.get("case"), False

    def result(self) -> AnyCase:
        """Raises `CaseError` if there is no case to show."""
        outcome = self.held.problem or self.held.version.case
        if isinstance(outcome, CaseError):
            raise CaseError(str(outcome))
        return outcome


CASE = Slot("operator_case")
ACCESS_CASE = Slot("access_case")


def slot_for(case: AnyCase) -> Slot:
    return ACCESS_CASE if isinstance(case, AccessCase) else CASE


def open_case(case: Json | AnyCase, page: str, **parameters: str) -> None:
    """Go to the page at that path with a case of any size, and any other query parameters."""
    case = parsed(case)
    slot_for(case).open(case)
    st.switch_page(PAGES[page].page(), query_params=parameters)
