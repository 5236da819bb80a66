"""The model that a user has open, at the sizes that they chose, and its scan."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from engine.case.errors import CaseError
from engine.models.inputs import (
    NeedsSize,
    chosen_size,
    find_picture,
    parse_shape,
    parse_size,
    with_shapes,
)
from engine.models.planes import Size
from engine.models.report import Finding, Report
from engine.models.scan import scan
from engine.models.walk import Picture
from engine.readers.models import read_model
from engine.readers.models.graph import Graph
from pages.views.document import Choose, Document, Look, current, dispatch, remembered
from pages.views.shell import progress_bar

from .files import given_file, graph_of, has_expired

Example = Callable[[], bytes]


@dataclass(frozen=True, eq=False)
class Opened:
    """Each part is worked out when it is first asked for, and may raise `CaseError` then.

    So a size that the model cannot take stays in its field, beside the reason.
    """

    is_example: bool
    graph: Graph  # as the file has it
    size_text: str
    shape_texts: dict[str, str]  # as they were typed, by the inputs' names in the graph
    target: str

    @cached_property
    def shaped(self) -> Graph:
        titles = {name: self.graph.titles.get(name, name) for name in self.shape_texts}
        texts = {titles[name]: text for name, text in self.shape_texts.items()}
        shapes = {title: parse_shape(text, f"{title}={text}") for title, text in texts.items()}
        return with_shapes(self.graph, shapes)

    @cached_property
    def picture(self) -> Picture | None:
        return find_picture(self.shaped)

    @cached_property
    def sizing(self) -> tuple[Size | None, bool]:
        """The input's size, and whether that is a guess."""
        try:
            given = parse_size(self.size_text) if self.size_text else None
            return chosen_size(self.picture, given), False
        except NeedsSize as error:
            return chosen_size(self.picture, error.usual), True

    @cached_property
    def report(self) -> Report:
        with progress_bar() as progress:
            return scan(self.shaped, self.sizing[0], progress, self.target or None)

    @property
    def report_if_any(self) -> Report | None:
        try:
            return self.report
        except CaseError:
            return None

    def numbered(self) -> Finding | None:
        """The layer that the user chose."""
        number = current().number("layer")
        return next((one for one in self.report.findings if one.layer.number == number), None)

    def shown(self) -> Finding | None:
        """The layer that the user chose, or else the one with the most serious hazard."""
        ignored = current().listed("ignore")

        def rank(finding: Finding) -> int:
            counted = [one for one in finding.hazards if one.id not in ignored]
            return finding._replace(hazards=counted).rank

        return self.numbered() or min(self.report.findings, key=rank, default=None)


def opened_model(example: Example, target: str = "") -> Opened | None:
    """None if the user's model has expired. Raises `CaseError` if a link's is no model."""
    if has_expired("model"):
        return None
    document, file = current(), given_file("model")
    graph = graph_of(file, "model") if file else example_graph(example)
    size, shapes = document.choice("size"), shape_texts(document, graph)
    key = file.part if file else example, size, shapes, target
    return remembered("opened", key, lambda: Opened(not file, graph, size, shapes, target))


def shape_texts(document: Document, graph: Graph) -> dict[str, str]:
    """A link gives an input by its position, since a name may hold any character."""
    names = {str(position): name for position, name in enumerate(graph.inputs)}
    items = (item.partition("=") for item in document.listed("shapes"))
    return {names[position]: text for position, _, text in items if position in names}


class KeepLayer(NamedTuple):
    """Makes the layer on screen the user's choice, as another may be the worst at a new size."""

    number: int

    def after(self, document: Document) -> Document:
        return document if document.choice("layer") else Choose(layer=self.number).after(document)


def choose_layer(number: int | None) -> None:
    if number is not None:
        dispatch(Choose(layer=number or None, slice=None, halo=None, output=None), Look())


@cache
def example_graph(example: Example) -> Graph:
    return read_model(example())
