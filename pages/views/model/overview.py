"""The whole network: what was not checked, how far padding has spread, and the table of layers."""

from functools import partial

import streamlit as st

from engine.case.words import with_and
from engine.models import wording
from engine.models.report import Report
from engine.readers.models.graph import clean_name
from pages.views.board import show_chart
from pages.views.document import current
from pages.views.shell import MOST_TABLE_ROWS, plain, show_table, when_typed

from .opened import choose_layer

_BAR = "#1f929d"  # legible on light and on dark
_MOST_NAMED = 3


def show_failures(report: Report) -> None:
    for _, hazard in report.failures[:_MOST_NAMED]:
        st.error(f"**{hazard.title}.** {plain(hazard.reason)}", icon=":material/error:")
    if more := report.failures[_MOST_NAMED:]:
        st.caption(f"The JSON report lists {len(more):,} more.")


def show_gaps(report: Report) -> None:
    """What stops the model, and what the scan could not check, come before all else."""
    show_failures(report)
    sentences = [plain(one) for one in wording.not_checked(report)]
    if report.open_inputs:
        names = with_and([clean_name(name) for name in report.open_inputs[:_MOST_NAMED]])
        sentences.append(f"Give the shape of {plain(names)} in the sidebar.")
    if sentences:
        st.warning(f"**Not everything was checked.** {' '.join(sentences)}", icon=":material/help:")


def show_spread(report: Report, chosen: int) -> None:
    st.subheader("Outputs that padding touches", anchor=False)
    st.caption("An output is touched if padding, in its own layer or in any before, can change it.")
    numbers = [one.layer.number for one in report.findings]
    unknown = [one for one in report.findings if one.touched is None]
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
        # A missing bar would otherwise pass for 0%.
        "annotations": [
            {"x": one.layer.number - 1, "y": 0.06, "text": "?", "showarrow": False}
            for one in unknown
        ],
    }
    if len(unknown) < len(numbers):
        show_chart([bars], layout, key="model_spread")
    for reason in list(dict.fromkeys(one.why_not_traced for one in unknown))[:_MOST_NAMED]:
        st.caption(plain(reason))


def show_layers(report: Report) -> None:
    st.subheader("Layers", anchor=False)
    rows = [
        {
            "#": layer.number,
            "Name": layer.name,
            **wording.columns(layer),
            "Hazards": ", ".join(one.title for one in hazards),
        }
        for layer, hazards, _ in report.findings
    ]
    layer_table(rows)


def layer_table(rows: list[dict[str, object]]) -> None:
    """A click on a row chooses its layer. A selection lasts only as long as that choice."""
    key = f"model_layers/{current().choice('layer')}"

    def choose() -> None:
        for row, _ in st.session_state[key].selection.cells if key in st.session_state else ():
            when_typed(partial(choose_layer, row + 1))

    st.dataframe(rows, hide_index=True, key=key, on_select=choose, selection_mode="single-cell")


def show_skipped(report: Report) -> None:
    if not report.skipped:
        return
    st.subheader("Not analysed", anchor=False)
    shown = sorted(report.skipped, key=lambda one: not one.unchecked)[:MOST_TABLE_ROWS]
    show_table(["Node", "Why"], [(plain(node), plain(reason)) for node, reason, _ in shown])
    if left_out := len(report.skipped) - len(shown):
        st.caption(f"The JSON report lists {left_out:,} more.")
