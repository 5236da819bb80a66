"""The whole network: how far padding has spread at each layer, and the table of layers."""

from functools import partial

import streamlit as st

from engine.models import wording
from engine.models.report import Report
from pages.views.board import show_chart
from pages.views.shell import MOST_TABLE_ROWS, plain, show_table, when_typed

from .opened import Opened

_BAR = "#1f929d"  # legible on light and on dark
_TABLE = "model_layers"


def show_spread(report: Report, chosen: int) -> None:
    st.subheader("Outputs that padding touches", anchor=False)
    st.caption("An output is touched if padding, in its own layer or in any before, can change it.")
    numbers = [one.layer.number for one in report.findings]
    bars = {
        "type": "bar",
        "x": numbers,
        "y": [one.touched for one in report.findings],
        "marker": {"color": _BAR, "opacity": [1 if one == chosen else 0.45 for one in numbers]},
        "hovertemplate": "Layer %{x}: %{y:.0%}<extra></extra>",
    }
    layout = {
        "height": 220,
        "margin": {"l": 0, "r": 0, "t": 8, "b": 0},
        "xaxis": {
            "title": {"text": "Layer"},
            "type": "category",
            "fixedrange": True,
            "tickangle": 0,
        },
        "yaxis": {"range": [0, 1.02], "tickformat": ".0%", "fixedrange": True},
    }
    show_chart([bars], layout, key="model_spread")


def show_layers(opened: Opened) -> None:
    st.subheader("Layers", anchor=False)
    rows = [
        {
            "#": layer.number,
            "Name": layer.name,
            **wording.columns(layer),
            "Hazards": ", ".join(one.title for one in hazards),
        }
        for layer, hazards, _ in opened.report.findings
    ]

    def choose() -> None:
        for row, _ in st.session_state[_TABLE].selection.cells:
            when_typed(partial(opened.choose, row + 1))

    st.dataframe(rows, hide_index=True, key=_TABLE, on_select=choose, selection_mode="single-cell")


def show_skipped(report: Report) -> None:
    for _, hazard in report.failures[:MOST_TABLE_ROWS]:
        st.error(f"**{hazard.title}.** {plain(hazard.reason)}")
    if not report.skipped:
        return
    st.subheader("Not analysed", anchor=False)
    shown = sorted(report.skipped, key=lambda one: not one.unchecked)[:MOST_TABLE_ROWS]
    show_table(["Node", "Why"], [(plain(node), plain(reason)) for node, reason, _ in shown])
    if left_out := len(report.skipped) - len(shown):
        st.caption(f"The JSON report lists {left_out:,} more.")
