"""The chosen layer: what it is, what is wrong with it, and the ways to the other pages."""

from functools import partial
from math import prod

import streamlit as st

from engine.board.model import Panel
from engine.case.errors import CaseError
from engine.models import wording
from engine.models.hazards import Severity
from engine.models.layer import Layer
from engine.models.report import Finding
from pages.views.board import current_view, show_board
from pages.views.document import Fail, dispatch, remembered
from pages.views.editor import open_case
from pages.views.shell import bound, button, plain, show_problem
from pages.views.shell.navigation import PAGES

from .opened import Opened, opened_model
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
    own_page = "convolution" if layer.window.operator.weighted else "pooling"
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
            label = f"Open in {PAGES[own_page].title}"
            button(label, partial(_open_layer, own_page), type="primary")
            for page in _OTHER_PAGES:
                button(PAGES[page].title, partial(_open_layer, page))
        lines = [f"{badge(one.severity)} **{one.title}.** {plain(one.reason)}" for one in hazards]
        st.markdown("  \n".join([_facts(layer), *(lines or [":green-badge[No hazard]"])]))


def _open_layer(page: str) -> None:
    try:
        if finding := opened_model().chosen:
            open_case(finding.layer.case(), page)
    except CaseError as error:
        dispatch(Fail(str(error)))


def _paths_or_why_not(layer: Layer) -> Panel | str:
    try:
        return paths_panel(layer)
    except CaseError as error:
        return str(error)


def show_fields(opened: Opened, layer: Layer) -> None:
    # The layer is in the key to keep its id from being used again.
    paths = remembered("paths", (id(layer), layer), partial(_paths_or_why_not, layer))
    drawn = None if isinstance(paths, str) else paths
    output_slice = _chosen_slice(opened, layer)
    try:
        show_board(field_board(layer, current_view(), drawn, output_slice))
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


def _chosen_slice(opened: Opened, layer: Layer) -> int:
    """Only a 3-D output has slices to choose from."""
    last = prod(layer.plane.size[:-2]) - 1
    shown = min(opened.output_slice, last)
    if last:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"One of the output's {last + 1:,} slices is drawn. Its fields are seen from the "
                "front, and their numbers count the whole depth.",
                width="content",
            )
            bound(
                st.slider,
                "Output slice",
                f"slice of {last}",
                shown,
                opened.choose_slice,
                min_value=0,
                max_value=last,
                format="z = %d",
                label_visibility="collapsed",
                width=240,
            )
    return shown


def _label(finding: Finding) -> str:
    worst = f" · {wording.NOUNS[finding.hazards[0].severity]}" if finding.hazards else ""
    name = wording.shortened(finding.layer.name, _LONGEST_NAME)
    return f"Layer {finding.layer.number}: {name}{worst}"


def _facts(layer: Layer) -> str:
    told = wording.columns(layer)
    facts = [
        f"{told['Operator']} {told['Window']}",
        f"{told['Input']} → {told['Output']}",
        f"padding {told['Padding']} ({', '.join(wording.padding_sides(layer))})",
        told["Type"],
    ]
    if clamp := layer.operands.activation:
        facts.append("clamps to [{:g}, {:g}]".format(*clamp))
    return f":gray[{plain(' · '.join([*facts, *layer.notes]))}]"
