"""Scanning a model: every layer with its hazards, and every layer that could not be analysed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import prod
from typing import NamedTuple

import numpy as np

from ..case.errors import CaseError
from ..case.schema import Array, Json, json_value
from ..core.progress import Progress, checkpoint, silent
from ..readers.models.graph import Graph, Node
from .hazards import SEVERITIES, Hazard, Severity, hazards_of
from .inputs import chosen_size, find_picture
from .layer import Layer
from .operands import operands_of
from .planes import Size, touched_by_padding
from .rules.resampling import GLOBAL_POOLS
from .sizes import Suggestion, evenness
from .values import MALFORMED, Call, NotUnderstood
from .walk import Visit, Walk

_SLIDES_A_WINDOW = re.compile(r"conv(?!ert)|pool|reduce_window|roialign", re.IGNORECASE)


class Finding(NamedTuple):
    layer: Layer
    hazards: list[Hazard]  # most serious first
    touched: float  # the share of its outputs that depend on padding, its own or any before it

    @property
    def rank(self) -> int:
        """A key that sorts the findings with the most serious hazards first."""
        return SEVERITIES.index(self.hazards[0].severity) if self.hazards else len(SEVERITIES)


class Skipped(NamedTuple):
    node: Node
    reason: str
    unchecked: bool = True  # whether it may hide a hazard


@dataclass(frozen=True, eq=False)
class Report:
    format: str
    input_size: Size | None
    findings: list[Finding]  # in the file's order
    skipped: list[Skipped]
    # This walks the graph at many sizes, so it runs only when its result is needed.
    try_sizes: Callable[[], tuple[int, list[Suggestion]]]

    @property
    def uneven(self) -> int:
        """Strided layers that do not use their padding evenly."""
        return self.try_sizes()[0]

    @property
    def suggestions(self) -> list[Suggestion]:
        return self.try_sizes()[1]

    @property
    def flagged(self) -> list[tuple[Layer, Hazard]]:
        """Every hazard, most serious first."""
        pairs = [(one.layer, hazard) for one in self.findings for hazard in one.hazards]
        return sorted(pairs, key=lambda pair: SEVERITIES.index(pair[1].severity))

    @property
    def counts(self) -> Counter[Severity]:
        return Counter(hazard.severity for _, hazard in self.flagged)

    def fails(self, severity: Severity) -> bool:
        """A layer that could not be checked counts as a warning."""
        found = {*self.counts, *("warning" for one in self.skipped if one.unchecked)}
        return bool(found & set(SEVERITIES[: SEVERITIES.index(severity) + 1]))

    def to_json(self) -> Json:
        layers = [
            layer.to_json()
            | {"touched_by_padding": touched, "hazards": [one._asdict() for one in hazards]}
            for layer, hazards, touched in self.findings
        ]
        skipped = [
            {"name": node.name, "node": node.op, "reason": reason, "unchecked": unchecked}
            for node, reason, unchecked in self.skipped
        ]
        return json_value(
            {
                "format": self.format,
                "input_size": self.input_size,
                "layers": layers,
                "not_analysed": skipped,
                "uneven_layers": self.uneven,
                "suggested_input_sizes": [one._asdict() for one in self.suggestions],
            }
        )


def scan(graph: Graph, input_size: Size | None = None, progress: Progress = silent) -> Report:
    progress(0, "Working out shapes")
    _check_for_layers(graph)
    picture = find_picture(graph)
    size = chosen_size(picture, input_size)
    walk = Walk.starting(graph, picture, size or ())
    layers, skipped = find_layers(walk, list(walk))
    touched, findings = touched_by_padding(*(layer.plane for layer in layers)), []
    for layer in layers:
        checkpoint()
        progress(
            layer.number / (len(layers) + 1), f"Checking layer {layer.number} of {len(layers)}"
        )
        share = 1 - prod(map(_untouched, touched[layer.plane]))
        findings.append(Finding(layer, hazards_of(layer), share))
    progress(1, "Every layer is checked")
    try_sizes = cache(partial(evenness, graph, picture, size, layers))
    return Report(graph.format, size, findings, skipped, try_sizes)


def _untouched(touched: Array) -> float:
    return (len(touched) - int(np.count_nonzero(touched))) / len(touched)


def _check_for_layers(graph: Graph) -> None:
    nodes = [*graph.nodes, *(node for node, _ in graph.nested)]
    if not any(_SLIDES_A_WINDOW.search(one.op) and one.kind not in GLOBAL_POOLS for one in nodes):
        seen = ", ".join(op for op, _ in Counter(node.op for node in nodes).most_common(5))
        raise CaseError(
            f"This {graph.format} model has no convolution, transposed convolution or pool with a "
            f"window, so it has no padding to check. Its operators: {seen or 'none'}."
        )


def find_layers(walk: Walk, visits: list[Visit]) -> tuple[list[Layer], list[Skipped]]:
    graph = walk.graph
    readers: dict[str, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        for name in node.inputs if node.kind != "Shape" else ():
            readers[name].append(node)

    def follower(node: Node) -> Call | None:
        name = node.outputs[0]
        alone = len(readers[name]) == 1 and name not in graph.outputs
        return walk.call(readers[name][0]) if alone and readers[name][0].inputs[0] == name else None

    layers: list[Layer] = []
    skipped = []
    for node, window, problem in visits:
        if window:
            try:
                output, operands = walk.values[node.outputs[0]], operands_of(window, follower)
                if not output.plane:
                    raise ValueError("another node writes the same tensor")
                number = len(layers) + 1
                layers.append(
                    Layer(number, window, operands, graph.runtime, output.plane, output.gap)
                )
            except (NotUnderstood, *MALFORMED):
                skipped.append(Skipped(node, f"{node} does not fit its operands."))
        elif _SLIDES_A_WINDOW.search(node.op):
            skipped.append(_skipped(node, problem or f"{node.op} has rules of its own"))
    for node, place in graph.nested:
        if _SLIDES_A_WINDOW.search(node.op):
            skipped.append(_skipped(node, f"it lies in {place}, and subgraphs are not entered"))
    return layers, skipped


def _skipped(node: Node, reason: str) -> Skipped:
    if node.kind in GLOBAL_POOLS:
        return Skipped(node, "A global pool has no window and no padding.", unchecked=False)
    return Skipped(node, f"{reason[0].upper()}{reason[1:]}.")
