"""The scan: a sidebar with the model's hazards, the chosen layer, and the whole network."""

import json
from functools import partial

import streamlit as st

from engine.case.errors import CaseError
from engine.models import wording
from engine.models.example import example_model
from engine.models.hazards import TITLES, Hazard
from engine.models.report import NOT_ANALYSED, Report
from engine.runtimes import RUNTIMES
from pages.views.document import Choose, current, dispatch
from pages.views.shell import bound, choice, download, explained, picture_first, plain

from .files import model_input
from .layer import badge, show_fields, show_layer
from .opened import KeepLayer, Opened, choose_layer, opened_model
from .overview import show_gaps, show_layers, show_skipped, show_spread
from .sizes import show_size_advice, show_sizes

_MOST_LAYERS_PER_HAZARD = 12
_IGNORABLE = TITLES | {NOT_ANALYSED: "Nodes not analysed"}
_GATE = {
    "passed": ":green-badge[passes]",
    "failed": ":red-badge[fails]",
    "incomplete": ":gray-badge[is incomplete]",
}


def show_scan() -> None:
    with explained(), picture_first(_show_sidebar):
        if not (opened := _opened()):
            return
        with st.container():  # always there, so that what follows keeps its place
            report, finding = opened.report, opened.shown()
            show_gaps(report)
            if finding:
                show_layer(report, finding)
        if finding:
            show_fields(finding.layer)
    if finding:
        show_spread(report, finding.layer.number)
        show_layers(report)
    show_skipped(report)


def _target() -> str:
    return name if (name := current().choice("target")) in RUNTIMES else ""


def _opened() -> Opened | None:
    return opened_model(example_model, _target())


def _show_sidebar() -> None:
    with st.sidebar, st.container(gap="xsmall"):
        model_input("Your model, as ONNX or TFLite")
        try:
            opened = _opened()
        except CaseError:
            return
        if not opened:
            return
        report = opened.report_if_any
        shown = report and opened.shown()
        kept = [KeepLayer(shown.layer.number)] if shown else []
        with st.container(gap="xsmall"):
            if report:
                name = "**A small residual network, as an example**  \n" * opened.is_example
                st.markdown(name + plain(wording.summary(report)))
            if report and shown:
                _hazards(report, shown.layer.number)
        with st.container(gap="xsmall"):
            show_sizes(opened, *kept)
        if report:
            show_size_advice(opened, report, *kept)
            _options(report)


def _hazards(report: Report, chosen: int) -> None:
    kinds: dict[Hazard, dict[int, None]] = {}
    for layer, hazard in report.flagged:
        if hazard.id not in current().listed("ignore"):
            kinds.setdefault(Hazard(hazard.severity, hazard.id, ""), {})[layer.number] = None
    if kinds:
        st.subheader("Hazards, by layer number", anchor=False)
    for kind, numbers in kinds.items():
        shown = list(numbers)[:_MOST_LAYERS_PER_HAZARD]
        more = f" (the first {len(shown)} of {len(numbers)})" * (len(shown) < len(numbers))
        bound(
            st.pills,
            f"{badge(kind)} {kind.title}{more}",
            f"{kind.severity} {kind.id} {shown}",
            chosen if chosen in shown else None,
            choose_layer,
            options=shown,
        )


def _options(report: Report) -> None:
    choice(
        "Port it to",
        ["", *RUNTIMES],
        _target(),
        lambda name: dispatch(Choose(target=name)),
        format_func=lambda name: RUNTIMES[name].title if name else "No other runtime",
        help="Flags each layer that this runtime refuses or computes otherwise, with its rewrite.",
    )
    ignored = [one for one in dict.fromkeys(current().listed("ignore")) if one in _IGNORABLE]
    found = [one.id for one in report.hazards]
    found += [NOT_ANALYSED] * any(one.unchecked for one in report.skipped)
    bound(
        st.multiselect,
        "Ignore",
        "ignore",
        ignored,
        lambda ids: dispatch(Choose(ignore=ids)),
        options=[one for one in _IGNORABLE if one in (*found, *ignored)],
        format_func=_IGNORABLE.get,
        placeholder="Hazards that you know of",
    )
    flags = "".join(f" `--ignore {one}`" for one in ignored)
    st.caption(f"In CI, `--fail-on warning`{flags} {_GATE[report.verdict('warning', ignored)]}")
    make = partial(report.to_json, "warning", ignored)
    download("Report as JSON", lambda: json.dumps(make()), "scan.json", mime="application/json")
