"""The presets and the sidebar of a page, around the case that it shows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn, cast

import streamlit as st

from engine.case import Case
from engine.case.access_case import AccessCase
from engine.case.errors import CaseError, Refused, Undefined
from engine.case.operators import OPERATORS
from engine.case.schema import Json
from engine.runtimes import RUNTIMES
from pages.views.document import current
from pages.views.document.mending import mend
from pages.views.document.operator_draft import rank_of
from pages.views.document.work import AnyCase, PageScope
from pages.views.shell import button, picture_first, show_problem
from pages.views.shell.navigation import PAGES

from .case_file import case_file_section
from .controls import geometry_controls, operator_controls
from .downloads import downloads
from .options import option_sections
from .presets import Preset, show_presets
from .slot import ACCESS_CASE, CASE, Slot
from .values import header_section, values_section, weight_sections

Controls = Callable[[Json], None]


class _NothingToDraw(Exception):
    """Ends a page whose reason is already on screen. After `st.stop`, no sidebar could follow."""


def end_page() -> NoReturn:
    """Inside `edited_case`: draw the sidebar, and nothing further."""
    raise _NothingToDraw


@contextmanager
def edited_case(
    default: Json,
    *,
    operators: Sequence[str] | None = None,
    runtimes: Sequence[str] | None = None,
    presets: Sequence[Preset] = (),
    extra: Controls | None = None,
) -> Iterator[Case]:
    """The user's case, adapted to these operators and runtimes, or else `default`.

    The block draws the picture, and `extra` the page's own controls, given the draft. A case
    that is malformed or has no result ends the page with the reason. So does one of a rank that
    none of the page's runtimes has, and that case is left as it is.
    """
    offered, allowed = list(operators or OPERATORS), list(runtimes or RUNTIMES)
    CASE.show_within(PageScope(default, offered, allowed))
    fits = CASE.scope.fits(CASE.shown)

    def controls(draft: Json) -> None:
        operator_controls(offered, allowed)
        if extra and fits:
            extra(draft)
        values_section("input", "Input values", "upload")
        header_section()
        geometry_controls()
        st.space("xxsmall")
        weight_sections()
        option_sections()

    with _editing(CASE, controls, presets) as case:
        if not fits:
            _turn_away(allowed)
        yield cast(Case, case)


def link_to_own_page(case: Case) -> None:
    """A link to the page that draws the case, whatever its rank."""
    entry = PAGES["convolution" if case.operator.weighted else "pooling"]
    st.page_link(entry.page(), label=f"See your case in **{entry.title}**")


def _turn_away(runtimes: Sequence[str]) -> None:
    titles = " and ".join(RUNTIMES[name].title for name in runtimes)
    kind = "an adaptive pool" if "output_size" in CASE.draft else f"{rank_of(CASE.draft)}-D"
    st.info(
        f"This page shows how {titles} slides a window of one size over a 2-D image, and your case "
        f"is {kind}. It is kept as it is. Follow the link, or choose an example above.",
        icon=":material/info:",
    )
    link_to_own_page(cast(Case, CASE.shown.case))
    raise _NothingToDraw


@contextmanager
def edited_access_case(
    default: Json, controls: Controls, presets: Sequence[Preset] = ()
) -> Iterator[AccessCase]:
    """The same for an `access_window` case, whose `controls` use `ACCESS_CASE.widget`."""
    ACCESS_CASE.show_within(PageScope(default))
    with _editing(ACCESS_CASE, controls, presets) as case:
        yield cast(AccessCase, case)


@contextmanager
def _editing(slot: Slot, controls: Controls, presets: Sequence[Preset]) -> Iterator[AnyCase]:
    with suppress(_NothingToDraw), picture_first(lambda: _show_sidebar(slot, controls)):
        show_presets(slot, presets)
        if current().from_bad_link or _lacks_values(slot):  # the frame has said so
            raise _NothingToDraw
        try:
            yield slot.result()
            return
        except (CaseError, Refused, Undefined) as problem:
            show_problem(problem)
            _offer_mend(slot)
    st.stop()


def _offer_mend(slot: Slot) -> None:
    if slot is CASE and (found := mend(slot.shown)):
        words, changes = found
        button(words, lambda: slot.update(**changes), type="primary", icon=":material/build:")


def _show_sidebar(slot: Slot, controls: Controls) -> None:
    with st.sidebar, st.container(gap="xsmall"):
        controls(slot.draft)
        case_file_section(slot)
        if case := slot.current():
            downloads(case)


def _lacks_values(slot: Slot) -> bool:
    """A fill stands in for values that have expired, and its result must not pass for theirs."""
    return slot is CASE and bool(current().expired.keys() & {"input", "weights", "bias"})
