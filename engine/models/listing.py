"""Sorting a walk's nodes: layers, nodes that were not analysed, and nodes that cannot run."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..case.errors import CaseError
from ..readers.models.graph import DYNAMIC, Graph, Node
from .hazards import Hazard
from .layer import Layer
from .operands import operands_of
from .placing import WINDOW_KINDS, window_at_any_size
from .report import Failure, Skipped
from .rules.reductions import GLOBAL_POOLS
from .values import MALFORMED, CannotRun, DependsOnData, NotUnderstood
from .walk import Visit, Walk

_SLIDES_A_WINDOW = re.compile(r"conv(?!ert)|pool|reduce_window|roialign", re.IGNORECASE)


def check_for_layers(graph: Graph) -> None:
    nodes = [*graph.nodes, *(node for node, _ in graph.nested)]
    if not any(
        one.doubt or (_SLIDES_A_WINDOW.search(one.op) and one.kind not in GLOBAL_POOLS)
        for one in nodes
    ):
        seen = ", ".join(op for op, _ in Counter(node.op for node in nodes).most_common(5))
        raise CaseError(
            f"This {graph.format} model has no convolution, transposed convolution or pool with a "
            f"window, so it has no padding to check. Its operators: {seen or 'none'}."
        )


def find_layers(
    walk: Walk, visits: Sequence[Visit], unsized_too: bool = False
) -> tuple[list[Layer], list[Skipped]]:
    """A layer whose input's size depends on the data is skipped, unless it is asked for."""
    graph = walk.graph
    layers: list[Layer] = []
    skipped = []
    for node, window, problem in visits:
        source = walk.call(node)[0]
        if not (window or (unsized_too and node.kind in WINDOW_KINDS and source.by_data)):
            skipped += _passed_over(walk, node, problem)
            continue
        try:
            unsized = "" if window else source.unknown
            window = window or window_at_any_size(walk.call(node), graph.runtime)
            output = window.output() if unsized else walk.values[node.outputs[0]]
            if not output.plane:
                raise ValueError("another node writes the same tensor")
            number, operands = len(layers) + 1, operands_of(window, walk)
            layers.append(
                Layer(number, window, operands, graph.runtime, output.plane, output.gap, unsized)
            )
        except (NotUnderstood, CaseError, *MALFORMED):
            skipped.append(_skipped(node, problem or f"{node} does not fit its operands"))
    for node, place in graph.nested:
        if node.doubt or _SLIDES_A_WINDOW.search(node.op):
            skipped.append(_skipped(node, f"it lies in {place}, and subgraphs are not entered"))
    return layers, skipped


def _passed_over(walk: Walk, node: Node, problem: str) -> list[Skipped]:
    """A node that is no layer is listed if it may be one, or if it was not understood."""
    if _SLIDES_A_WINDOW.search(node.op):
        return [_skipped(node, problem or f"{node.op} has rules of its own")]
    error = walk.errors.get(node)
    if not error or isinstance(error, DependsOnData) or _is_failure(walk, node):
        return []
    # A node that only prepares weights hides no padding.
    return [_skipped(node, problem)._replace(unchecked=walk.varies(node))]


def _skipped(node: Node, reason: str) -> Skipped:
    if node.kind in GLOBAL_POOLS:
        return Skipped(node, "A global pool has no window and no padding.", unchecked=False)
    return Skipped(node, _sentence(reason))


def _sentence(words: str) -> str:
    """An operator's domain keeps its spelling."""
    first, space, rest = words.partition(" ")
    return f"{first.capitalize() if first.isalpha() and first.islower() else first}{space}{rest}."


def _is_failure(walk: Walk, node: Node) -> bool:
    return isinstance(walk.errors.get(node), CannotRun) and _is_certain(walk, node)


def _is_certain(walk: Walk, node: Node) -> bool:
    """It is not if the node may never run, or if its shapes rest on a guess at the channels."""
    if node.conditional:
        return False
    dims = walk.picture.dims if walk.picture else ()
    shapes = (walk.graph.declared[name].shape or () for name in walk.graph.inputs)
    return not any(
        size == DYNAMIC and dim not in (0, *dims) for one in shapes for dim, size in enumerate(one)
    )


def failures_of(walk: Walk, layers: Sequence[Layer]) -> Iterator[Failure]:
    errors = {node: str(error) for node, error in walk.errors.items() if _is_failure(walk, node)}
    for window in (layer.window for layer in layers if not layer.unsized):
        call = window.call
        given = call[0].sizes[call.channel_dim]
        if given != window.channels and _is_certain(walk, call.node) and not call[0].gap:
            errors[call.node] = (
                f"{call.node} gets {given} channels, but its weights take {window.channels}"
            )
    for node, error in errors.items():
        yield Failure(node, Hazard("error", "cannot_run", _sentence(error)))
