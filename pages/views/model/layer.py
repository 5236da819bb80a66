"""The chosen layer: what it is, what is wrong with it, and the ways to the other pages."""

from collections.abc import Callable
from functools import partial
from math import prod

import streamlit as st

from engine.access.derive import derived_accesses
from engine.board.model import Panel
from engine.board.pictures.network.fields import field_board, paths_panel
from engine.case import Case
from engine.case.errors import CaseError, Refused
from engine.models import wording
from engine.models.hazards import Hazard
from engine.models.layer import Layer
from engine.models.report import Finding, Report
from pages.views.board import current_view, show_board
from pages.views.document import Choose, Fail, current, dispatch, remembered
from pages.views.editor import open_case
from pages.views.shell import bound, button, named_box, plain, prose, show_problem
from pages.views.shell.navigation import PAGES

from .opened import choose_layer

_BADGES = {
    "error": ":red-badge[Error]",
    "warning": ":orange-badge[Warning]",
    "info": ":gray-badge[Note]",
}
_ACCESSES = "access-windows"
_OTHER_PAGES = ("indirection", "zero-pointer", _ACCESSES, "compare", "diagnose")
_LONGEST_NAME = 28


def badge(hazard: Hazard) -> str:
    if hazard.id in current().listed("ignore"):
        return ":gray-badge[Ignored]"
    return ":gray-badge[Not checked]" if hazard.unchecked else _BADGES[hazard.severity]


def layer_label(layer: Layer) -> str:
    return f"Layer {layer.number}: {wording.shortened(layer.name, _LONGEST_NAME)}"


def open_layer(make_case: Callable[[], Case | None], page: str | None = None) -> None:
    """By default it opens on its operator's own page."""
    try:
        if case := make_case():
            own_page = "convolution" if case.operator.weighted else "pooling"
            open_case(derived_accesses(case) if page == _ACCESSES else case, page or own_page)
    except (CaseError, Refused) as error:
        dispatch(Fail(str(error)))


def show_layer(report: Report, finding: Finding) -> None:
    layer, hazards, _ = finding
    names = {one.layer.number: _label(one) for one in report.findings}
    own_page = PAGES["convolution" if layer.window.operator.weighted else "pooling"]

    def case() -> Case:
        # The box may have changed since the buttons were drawn.
        layers = {one.layer.number: one.layer for one in report.findings}
        return layers.get(current().number("layer"), layer).case()

    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            named_box("Layer", names, layer.number, choose_layer, width=290)
            button(f"Open in {own_page.title}", partial(open_layer, case), type="primary")
            for page in _OTHER_PAGES:
                if page != _ACCESSES or layer.window.geometry.rank == 2:
                    button(PAGES[page].title, partial(open_layer, case, page))
        lines = [_hazard_text(one) for one in hazards] or [":green-badge[No hazard in this layer]"]
        st.markdown("  \n".join([_facts(layer), *lines]))


def _hazard_text(hazard: Hazard) -> str:
    steps = (f"&emsp;{at}\\. {prose(step)}" for at, step in enumerate(hazard.rewrite, 1))
    return "  \n".join([f"{badge(hazard)} **{hazard.title}.** {plain(hazard.reason)}", *steps])


def _paths_or_why_not(layer: Layer) -> Panel | str:
    try:
        return paths_panel(layer)
    except CaseError as error:
        return str(error)


def show_fields(layer: Layer) -> None:
    if layer.unsized:
        st.info(
            f"Its receptive fields are not drawn, because its size is not known: "
            f"{plain(layer.unsized)}.",
            icon=":material/help:",
        )
        return
    paths = remembered("paths", layer, partial(_paths_or_why_not, layer))
    drawn = None if isinstance(paths, str) else paths
    output_slice = _chosen_slice(layer)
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


def _chosen_slice(layer: Layer) -> int:
    """Only a 3-D output has slices to choose from."""
    last = prod(layer.plane.size[:-2]) - 1
    shown = min(current().number("slice"), last)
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
                lambda chosen: dispatch(Choose(slice=chosen or None)),
                min_value=0,
                max_value=last,
                format="z = %d",
                label_visibility="collapsed",
                width=240,
            )
    return shown


def _label(finding: Finding) -> str:
    worst = f" · {wording.NOUNS[finding.hazards[0].severity]}" if finding.hazards else ""
    return layer_label(finding.layer) + worst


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
