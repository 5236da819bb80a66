"""The model that a user has open. It is read and scanned once for each file and size."""

from dataclasses import dataclass
from functools import cache

import streamlit as st

from engine.case.errors import CaseError
from engine.models.example import example_model
from engine.models.inputs import NeedsSize, parse_size, typed_size
from engine.models.planes import Size
from engine.models.report import Finding, Report
from engine.models.scan import scan
from engine.readers.models import read_model
from engine.readers.models.graph import Graph, clean_name
from pages.views.document import (
    Choose,
    Fail,
    File,
    Give,
    Given,
    Look,
    current,
    dispatch,
    remembered,
)
from pages.views.shell import progress_bar


@dataclass(frozen=True)
class Opened:
    name: str | None  # None for the example
    graph: Graph
    report: Report
    guessed_size: bool = False
    number: int | None = None  # of the chosen layer; by default the most serious
    output_slice: int = 0  # the one that is drawn, if the chosen layer is 3-D

    @property
    def chosen(self) -> Finding | None:
        findings = self.report.findings
        numbered = [one for one in findings if one.layer.number == self.number]
        return min(numbered or findings, key=lambda one: one.rank, default=None)

    def choose(self, number: int | None) -> None:
        if number is not None:
            dispatch(Choose(layer=number, slice=None), Look())

    def choose_slice(self, output_slice: int) -> None:
        dispatch(Choose(slice=output_slice or None))


def opened_model() -> Opened:
    """A size that the model cannot take can come only from a link, and is ignored."""
    document = current()
    given = document.given.get("model")
    file = given.file if given else None
    try:
        graph, report, guessed = _scan_of(file, parse_size(document.choice("size")))
    except CaseError:
        graph, report, guessed = _scan_of(file, None)
    name = clean_name(file.name) if file else None
    return Opened(name, graph, report, guessed, document.number("layer"), document.number("slice"))


def open_model(file: File | None) -> None:
    """A file that cannot be read leaves the present model open. None opens the example."""
    try:
        _scan_of(file, None)
    except CaseError as error:
        dispatch(Fail(f"{clean_name(file.name if file else '')}: {error}"))
    else:
        unset = Choose(layer=None, size=None, slice=None)
        dispatch(Give("model", Given(file) if file else None), unset, Look())


def resize(size: Size) -> None:
    given, chosen = current().given.get("model"), opened_model().chosen
    try:
        _scan_of(given.file if given else None, size)
    except CaseError as error:
        dispatch(Fail(str(error)))
    else:
        dispatch(Choose(size=typed_size(size), layer=chosen and chosen.layer.number))


@cache
def _example() -> tuple[Graph, Report]:
    graph = read_model(example_model())
    return graph, scan(graph)


def _scan_of(file: File | None, size: Size | None) -> tuple[Graph, Report, bool]:
    """The last value says whether the size was guessed."""

    def read() -> Graph:
        if file is None:
            return _example()[0]
        with st.spinner("Reading the model"):
            return read_model(file.data.encode() if isinstance(file.data, str) else file.data)

    def scanned() -> tuple[Graph, Report, bool]:
        graph = remembered("model", part, read)
        try:
            return graph, _scanned(graph, size), False
        except NeedsSize as error:
            return graph, _scanned(graph, error.usual), True

    if file is None and size is None:
        return *_example(), False
    part = file and file.part
    return remembered("scan", (part, size), scanned)


def _scanned(graph: Graph, size: Size | None) -> Report:
    with progress_bar() as progress:
        return scan(graph, size, progress)
