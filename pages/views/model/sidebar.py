"""The model's file and input size, and its hazards as a way to its layers."""

import json
from functools import partial

import streamlit as st

from engine.case.layouts import axis_names
from engine.case.words import size_text
from engine.models import wording
from engine.models.hazards import Hazard
from engine.models.planes import Size
from pages.views.shell import bound, button, download, file_input, plain, two_columns, whole_number

from .layer import badge
from .opened import Opened, open_model, opened_model, resize

_MOST_LAYERS_PER_HAZARD = 12
_MEGABYTES = 500  # Streamlit would announce the engine's limit of 512 as "1GB"


def show_sidebar(opened: Opened) -> None:
    with st.sidebar, st.container(gap="xsmall"):
        file_input(
            "Your model, as ONNX or TFLite",
            "model",
            open_model,
            _MEGABYTES * 2**20,
            help="It is read, never run, and only those to whom you give this page's link see it.",
        )
        name = "A small residual network, as an example" if opened.name is None else opened.name
        st.markdown(f"**{plain(name)}**  \n{plain(wording.summary(opened.report))}")
        if opened.name is not None:
            button(
                "Back to the example",
                partial(open_model, None),
                type="tertiary",
                icon=":material/undo:",
            )
        _hazards(opened)
        if opened.report.input_size:
            _input_size(opened, opened.report.input_size)
        st.space("xxsmall")
        report = opened.report
        download(
            "Report as JSON",
            lambda: json.dumps(report.to_json()),
            "scan.json",
            mime="application/json",
        )


def _hazards(opened: Opened) -> None:
    kinds: dict[Hazard, list[int]] = {}
    for layer, hazard in opened.report.flagged:
        kinds.setdefault(hazard._replace(reason=""), []).append(layer.number)
    if not (kinds and opened.chosen):
        return
    st.subheader("Hazards, by layer number", anchor=False)
    chosen = opened.chosen.layer.number
    for kind, numbers in kinds.items():
        shown = numbers[:_MOST_LAYERS_PER_HAZARD]
        more = f" (the first {len(shown)} of {len(numbers)})" * (shown != numbers)
        bound(
            st.pills,
            f"{badge(kind.severity)} {kind.title}{more}",
            f"{kind.severity} {kind.id}",
            chosen if chosen in shown else None,
            opened.choose,
            options=shown,
        )


def _input_size(opened: Opened, size: Size) -> None:
    st.subheader("Input size", anchor=False)
    if opened.guessed_size:
        st.caption("The file leaves the size open, so this one is a guess. Set your own.")

    def set_extent(axis: int, extent: int) -> None:
        latest = opened_model().report.input_size or size
        resize((*latest[:axis], extent, *latest[axis + 1 :]))

    with two_columns():
        for axis, name in enumerate(axis_names(len(size))):
            whole_number(name.size.title(), size[axis], partial(set_extent, axis))
    if opened.report.findings:
        with st.spinner("Trying other input sizes"):
            advice = wording.size_advice(opened.report)
        st.caption(
            advice,
            help="A layer is even if its last window reaches as far past the input as its first "
            "starts before it. Otherwise one border meets more padding than the other.",
        )
    with st.container(horizontal=True, gap="xsmall"):
        for suggestion in opened.report.suggestions:
            button(f"Try {size_text(suggestion.size)}", partial(resize, suggestion.size))
