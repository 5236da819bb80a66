"""The model that a user has open. It stays in their session while they visit other pages."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import streamlit as st

from engine.board.model import Panel
from engine.case.errors import CaseError
from engine.models.example import example_model
from engine.models.inputs import NeedsSize, parse_size, typed_size
from engine.models.layer import Layer
from engine.models.planes import Size
from engine.models.report import Finding, Report
from engine.models.scan import scan
from engine.readers.models import read_model
from engine.readers.models.graph import Graph, clean_name
from pages.views.board import forget_view
from pages.views.shell import progress_bar, update_address

UPLOAD = "model_upload"
_OPENED = "opened_model"


@dataclass
class Opened:
    name: str | None  # None for the example
    graph: Graph
    report: Report
    guessed_size: bool = False
    number: int | None = None  # of the chosen layer; by default the most serious
    output_slice: int = 0  # the one that is drawn, if the chosen layer is 3-D
    # What the controls ask for, until the next run has done it or said why not.
    wanted_size: Size | None = None
    uploaded: bool = False
    paths: tuple[Layer, Panel | str] | None = None  # or why not; kept while the pin moves

    @property
    def chosen(self) -> Finding | None:
        findings = self.report.findings
        numbered = [one for one in findings if one.layer.number == self.number]
        return min(numbered or findings, key=lambda one: one.rank, default=None)

    def choose(self, number: int | None) -> None:
        if number is not None:
            self.number, self.output_slice = number, 0
            forget_view()

    def choose_slice(self, output_slice: int) -> None:
        self.output_slice = output_slice

    def resize(self, size: Size) -> None:
        self.wanted_size = size


def current() -> Opened:
    """A new session opens the example, at the layer and the size in the address bar."""
    if _OPENED not in st.session_state:
        opened = st.session_state[_OPENED] = Opened(None, *_example())
        with suppress(ValueError):
            opened.number = int(st.query_params.get("layer", ""))
        with suppress(CaseError):
            opened.wanted_size = parse_size(st.query_params.get("size", ""))
    return st.session_state[_OPENED]


def note_upload() -> None:
    current().uploaded = True


def close() -> None:
    st.session_state[_OPENED] = Opened(None, *_example())
    st.session_state[UPLOAD] = upload_round() + 1  # a new key empties the uploader
    forget_view()


def upload_round() -> int:
    return st.session_state.get(UPLOAD, 0)


def catch_up() -> None:
    """Do what the controls asked for. After a `CaseError` the model is the one from before."""
    opened = current()
    try:
        if opened.uploaded and (file := st.session_state.get(f"{UPLOAD}{upload_round()}")):
            st.session_state[_OPENED] = _read(clean_name(file.name), file.getvalue())
            forget_view()
        elif opened.wanted_size:
            opened.report, opened.guessed_size = _scanned(opened.graph, opened.wanted_size), False
    except CaseError:
        opened.uploaded, opened.wanted_size = False, None
        raise
    opened.uploaded, opened.wanted_size = False, None


def save_address() -> None:
    """Only the example can be reopened from a link."""
    opened = current()
    size = opened.report.input_size
    resized = size and size != _example()[1].input_size
    wanted = {
        "layer": opened.number,
        "size": size and resized and typed_size(size),
    }
    is_example = opened.name is None
    update_address({key: value if is_example and value else None for key, value in wanted.items()})


@cache
def _example() -> tuple[Graph, Report]:
    graph = read_model(example_model())
    return graph, scan(graph)


def _read(name: str, data: bytes) -> Opened:
    try:
        with st.spinner("Reading the model"):
            graph = read_model(data)
        try:
            return Opened(name, graph, _scanned(graph, None))
        except NeedsSize as error:
            return Opened(name, graph, _scanned(graph, error.usual), guessed_size=True)
    except CaseError as error:
        raise CaseError(f"{name}: {error}") from None


def _scanned(graph: Graph, size: Size | None) -> Report:
    with progress_bar() as progress:
        return scan(graph, size, progress)
