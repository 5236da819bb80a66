"""The model's file and input size, and its hazards as a way to its layers."""

import json

import streamlit as st

from engine.case.words import size_text
from engine.models import wording
from engine.models.hazards import Hazard
from engine.models.planes import Size
from pages.views.shell import bound, download, plain, two_columns, whole_number

from .layer import badge
from .opened import UPLOAD, Opened, close, note_upload, upload_round

_MOST_LAYERS_PER_HAZARD = 12
_MEGABYTES = 500  # Streamlit would announce the engine's limit of 512 as "1GB"


def show_sidebar(opened: Opened) -> None:
    with st.sidebar, st.container(gap="xsmall"):
        st.file_uploader(
            "Your model, as ONNX or TFLite",
            key=f"{UPLOAD}{upload_round()}",
            on_change=note_upload,
            max_upload_size=_MEGABYTES,
            help="It is read, never run, and no other user sees it.",
        )
        name = "A small residual network, as an example" if opened.name is None else opened.name
        st.markdown(f"**{plain(name)}**  \n{plain(wording.summary(opened.report))}")
        if opened.name is not None:
            st.button(
                "Back to the example", on_click=close, type="tertiary", icon=":material/undo:"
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
    height, width = size
    with two_columns():
        whole_number("Height", height, lambda new: opened.resize((new, width)))
        whole_number("Width", width, lambda new: opened.resize((height, new)))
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
            st.button(
                f"Try {size_text(suggestion.size)}", on_click=opened.resize, args=[suggestion.size]
            )
