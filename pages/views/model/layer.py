"""The chosen layer: what it is, what is wrong with it, and the ways to the other pages."""

import streamlit as st

from engine.case.case import CONVOLUTIONS
from engine.case.errors import CaseError
from engine.models import wording
from engine.models.hazards import Severity
from engine.models.layer import Layer
from engine.models.scan import Finding
from pages.views.board import current_view, show_board
from pages.views.editor import open_case
from pages.views.shell import bound, plain, show_problem, stopping_when_unwanted
from pages.views.shell.navigation import PAGES

from .opened import Opened
from .picture import field_board, paths_panel

_BADGES = {
    "error": ":red-badge[Error]",
    "warning": ":orange-badge[Warning]",
    "info": ":gray-badge[Note]",
}
_OTHER_PAGES = ("indirection", "zero-pointer", "access-windows", "compare", "diagnose")
_LONGEST_NAME = 28


def badge(severity: Severity) -> str:
    return _BADGES[severity]


def show_layer(opened: Opened, finding: Finding) -> None:
    layer, hazards, _ = finding
    names = {one.layer.number: _label(one) for one in opened.report.findings}
    own_page = "convolution" if layer.window.op in CONVOLUTIONS else "pooling"
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            bound(
                st.selectbox,
                "Layer",
                "layer",
                layer.number,
                opened.choose,
                options=names,
                format_func=names.get,
                label_visibility="collapsed",
                width=290,
            )
            asked = (
                [own_page] if st.button(f"Open in {PAGES[own_page].title}", type="primary") else []
            )
            asked += [page for page in _OTHER_PAGES if st.button(PAGES[page].title)]
        try:
            for page in asked:
                open_case(layer.case(), page)
        except CaseError as error:
            show_problem(error)
        lines = [f"{badge(one.severity)} **{one.title}.** {plain(one.reason)}" for one in hazards]
        st.markdown("  \n".join([_facts(layer), *(lines or [":green-badge[No hazard]"])]))


@st.fragment  # a pin redraws the board alone
@stopping_when_unwanted()
def show_fields(opened: Opened, layer: Layer) -> None:
    if not opened.paths or opened.paths[0] is not layer:
        try:
            opened.paths = layer, paths_panel(layer)
        except CaseError as error:
            opened.paths = layer, str(error)
    paths = opened.paths[1]
    try:
        show_board(field_board(layer, current_view(), None if isinstance(paths, str) else paths))
    except CaseError as error:
        show_problem(error)
    if isinstance(paths, str):
        st.caption(plain(f"The paths to this layer are not drawn. {paths}"))
    if layer.gap:
        st.caption(
            plain(
                f"Pixels cannot be followed through {layer.gap}. What is drawn starts at "
                f"{layer.plane.origin.title}, and leaves out every path through there."
            )
        )


def _label(finding: Finding) -> str:
    worst = f" · {wording.NOUNS[finding.hazards[0].severity]}" if finding.hazards else ""
    name = wording.shortened(finding.layer.name, _LONGEST_NAME)
    return f"Layer {finding.layer.number}: {name}{worst}"


def _facts(layer: Layer) -> str:
    told = wording.columns(layer)
    facts = [
        f"{told['Operator']} {told['Window']}",
        f"{told['Input']} → {told['Output']}",
        f"padding {told['Padding']} (top, left, bottom, right)",
        told["Type"],
    ]
    if clamp := layer.operands.activation:
        facts.append("clamps to [{:g}, {:g}]".format(*clamp))
    return f":gray[{plain(' · '.join([*facts, *layer.notes]))}]"
