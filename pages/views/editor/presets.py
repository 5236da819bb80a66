"""The row of examples above the board, and the sentence that says what is on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from engine.case import Case
from engine.case.case import OPERATOR_TITLES
from engine.case.errors import CaseError
from engine.case.schema import Json
from engine.case.words import counted, size_text
from engine.runtimes import RUNTIMES
from pages.views.shell import bound

from .downloads import case_file_button
from .links import AnyCase, link_text, parsed
from .runnable import as_operator
from .slot import Slot


@dataclass(frozen=True)
class Preset:
    title: str
    notice: str  # what to notice, in Markdown
    case: Json

    @cached_property
    def link(self) -> str | None:
        case = parsed(self.case)
        return link_text(as_operator(case) if isinstance(case, Case) else case)


def show_presets(slot: Slot, presets: Sequence[Preset]) -> None:
    """An example is marked for as long as the case is that very one."""
    held, by_title = slot.held, {preset.title: preset for preset in presets}
    link = None if held.problem else held.version.link
    chosen = next((preset for preset in presets if link and preset.link == link), None)

    def choose(title: str | None) -> None:
        if title:
            slot.switch_to(by_title[title].case)

    with st.container(gap="xsmall", key="presets"):
        if presets:
            options = {"options": list(by_title), "label_visibility": "collapsed", "size": "small"}
            bound(st.pills, "Examples", "preset", chosen and chosen.title, choose, **options)
        case = held.version.case
        if held.problem or isinstance(case, CaseError):
            return
        if chosen and not held.notice:
            st.markdown(f":material/visibility: {chosen.notice}")
            return
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            parts = case.name, held.notice or _summary(case), *held.draft.remarks()
            st.text(" · ".join(filter(None, parts)))
            if link is None:
                _offer_file(case)


def _offer_file(case: AnyCase) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        st.caption("Too big for a link. To keep or share it:", width="content")
        case_file_button(case, "too_big", type="tertiary", size="small")


def _summary(case: AnyCase) -> str:
    if not isinstance(case, Case):
        return f"A window over {counted(len(case.accesses), 'tensor')}"
    kernel, shape = size_text(case.kernel_size), size_text(case.input.shape)
    return (
        f"{OPERATOR_TITLES[case.op]} {kernel} of a {shape} {case.input.dtype} tensor "
        f"({case.layout}), {RUNTIMES[case.runtime].title} rules"
    )
