"""How a page's controls read and change the case that it shows."""

from typing import Any

import streamlit as st

from engine.case.errors import CaseError
from engine.case.schema import Json
from pages.views.document import Action, Choose, Edit, Look, Open, current, dispatch, go_to
from pages.views.document.board_edit import EditOnBoard
from pages.views.document.draft import Place, value_at, with_value
from pages.views.document.work import AnyCase, PageScope, Work
from pages.views.shell import Widget, bound


class Slot:
    """One kind of case in the current document. It holds nothing itself."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    @property
    def scope(self) -> PageScope:
        """That of the page whose controls are on screen."""
        return st.session_state[f"scope/{self.kind}"]

    def show_within(self, scope: PageScope) -> None:
        kept = st.session_state.get(f"scope/{self.kind}")
        # The same scope is kept, as it remembers the cases that it has made.
        if not (kept and kept.default is scope.default and kept == scope):
            st.session_state[f"scope/{self.kind}"] = scope
        self.before_each_edit(None)

    def before_each_edit(self, action: Action | None) -> None:
        """Lets a page hold on to a choice that it has derived from the case as it is now."""
        st.session_state[f"before_edit/{self.kind}"] = action

    @property
    def shown(self) -> Work:
        """The user's case, adapted to the page, or else the page's example."""
        return self.scope.shown(current().cases.get(self.kind))

    @property
    def draft(self) -> Json:
        """The case as the controls show it, defaults spelled out. Change it through `update`."""
        return self.shown.draft.case

    def current(self) -> AnyCase | None:
        """The case that the page shows, if it is well-formed."""
        return None if self.shown.fault else self.shown.case

    def last_seen(self) -> AnyCase | None:
        """For a page of the other kind: the user's own case, or else the last example shown."""
        work = current().cases.get(self.kind)
        if work is None and f"scope/{self.kind}" in st.session_state:
            work = self.scope.example
        return None if work is None or work.fault else work.case

    def result(self) -> AnyCase:
        """Raises `CaseError` if the draft is malformed."""
        if self.shown.fault:
            raise CaseError(self.shown.fault)
        return self.shown.case

    def edit(self, **changes: Any) -> Edit:
        return Edit(self.scope, changes, st.session_state.get(f"before_edit/{self.kind}"))

    def update(self, **changes: Any) -> None:
        dispatch(self.edit(**changes))

    def switch_to(self, case: Json | AnyCase) -> None:
        dispatch(Open(case))

    def widget(
        self, widget: Widget, label: str, key: str | Place, default: Any = None, **options: Any
    ) -> Any:
        """Draw any input widget for one key, or for a place such as `("window", "x", 2)`."""
        place = (key,) if isinstance(key, str) else key

        def write(value: Any) -> None:
            self.update(**{str(place[0]): with_value(self.draft, place, value)[place[0]]})

        value = value_at(self.draft, place, default)
        return bound(widget, label, ".".join(map(str, place)), value, write, **options)


CASE = Slot("case")
ACCESS_CASE = Slot("access")


def edit_on_board(edit: object) -> None:
    """For `show_plan`, on a page whose board draws the very case that its sidebar edits."""
    dispatch(EditOnBoard(CASE.scope, edit))


def open_case(case: Json | AnyCase, page: str, pin: str = "", **choices: object) -> None:
    """Go to the page at that path with a case of any size, as one history entry."""
    go_to(page, Open(case), Choose(**choices), Look({"pin": pin}))
