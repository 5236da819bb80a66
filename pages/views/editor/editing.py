"""The presets and the sidebar of a page, around the case that it shows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import streamlit as st

from engine.case import Case
from engine.case.access_case import AccessCase
from engine.case.case import OPERATORS
from engine.case.errors import CaseError
from engine.case.schema import Json
from engine.runtimes import RUNTIMES
from pages.views.shell import explained, picture_first

from .case_file import case_file_section
from .controls import geometry_controls, operator_controls
from .downloads import downloads
from .links import AnyCase
from .options import option_sections
from .presets import Preset, show_presets
from .runnable import adaptation, adaptation_in_words
from .slot import ACCESS_CASE, CASE, Slot
from .values import values_section

Controls = Callable[[Json], None]


@contextmanager
def edited_case(
    default: Json,
    *,
    operators: Sequence[str] = OPERATORS,
    runtimes: Sequence[str] | None = None,
    presets: Sequence[Preset] = (),
    extra: Controls | None = None,
) -> Iterator[Case]:
    """The linked case, else the one that the user brought, else `default`, as now edited.

    The block draws the picture, and `extra` the page's own controls, given the draft. A case
    that is malformed or has no result ends the page with the reason.
    """
    allowed = list(runtimes or RUNTIMES)
    CASE.arrive(default)
    if changes := adaptation(CASE.draft, _first(default["op"], operators), allowed):
        notice, problem = adaptation_in_words(CASE.draft, changes), CASE.held.problem
        CASE.update(**changes)
        CASE.held.notice, CASE.held.problem = notice, problem

    def controls(draft: Json) -> None:
        operator_controls(operators, allowed)
        if extra:
            extra(draft)
        values_section("input", "Input values", "upload")
        geometry_controls()
        st.space("xxsmall")
        values_section("weights", "Weights", "apps")
        option_sections()

    with _editing(CASE, controls, presets) as case:
        yield cast(Case, case)


@contextmanager
def edited_access_case(
    default: Json, controls: Controls, presets: Sequence[Preset] = ()
) -> Iterator[AccessCase]:
    """The same for an `access_window` case, whose `controls` use `ACCESS_CASE.widget`."""
    ACCESS_CASE.arrive(default)
    with _editing(ACCESS_CASE, controls, presets) as case:
        yield cast(AccessCase, case)


@contextmanager
def _editing(slot: Slot, controls: Controls, presets: Sequence[Preset]) -> Iterator[AnyCase]:
    slot.save()  # first, so that a run that is cut short has already told the browser
    with explained(), picture_first(lambda: _show_sidebar(slot, controls)):
        show_presets(slot, presets)
        yield slot.result()


def _show_sidebar(slot: Slot, controls: Controls) -> None:
    with st.sidebar, st.container(gap="xsmall"):
        controls(slot.draft)
        case_file_section(slot)
        if not isinstance(case := slot.held.version.case, CaseError):
            downloads(case)


def _first(preferred: str, choices: Sequence[str]) -> list[str]:
    return sorted(choices, key=lambda one: one != preferred)
