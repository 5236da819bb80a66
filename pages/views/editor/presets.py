"""The row of examples above the board, and the sentence that says what is on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from engine.case import Case
from engine.case.schema import Json
from engine.case.words import counted, size_text
from engine.runtimes import RUNTIMES
from pages.views.document import current
from pages.views.document.address import link_text
from pages.views.document.runnable import as_operator
from pages.views.document.work import AnyCase, parsed
from pages.views.shell import bound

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
    work, by_title = slot.shown, {preset.title: preset for preset in presets}
    whole = not (current().from_bad_link or work.fault)
    link = link_text(work.case) if whole else None
    chosen = next((preset for preset in presets if link and preset.link == link), None)

    def choose(title: str | None) -> None:
        if title:
            slot.switch_to(by_title[title].case)

    with st.container(gap="xsmall", key="presets"):
        if presets:
            options = {"options": list(by_title), "label_visibility": "collapsed", "size": "small"}
            bound(st.pills, "Examples", "preset", chosen and chosen.title, choose, **options)
        if chosen and not work.notice:
            st.markdown(f":material/visibility: {chosen.notice}")
        elif whole:
            parts = work.case.name, work.notice or _summary(work.case), *work.draft.remarks()
            st.text(" · ".join(filter(None, parts)))


def _summary(case: AnyCase) -> str:
    if not isinstance(case, Case):
        return f"A window over {counted(len(case.accesses), 'tensor')}"
    call = f"{case.operator.title} {size_text(case.kernel_size)}"
    if case.output_size:
        call = f"Adaptive {case.operator.title.lower()} to {size_text(case.output_size)}"
    return (
        f"{call} of a {size_text(case.input.shape)} {case.input.dtype} tensor "
        f"({case.layout}), {RUNTIMES[case.runtime].title} rules"
    )
