"""Scanning a model: every layer with its hazards, and every node that could not be analysed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from .. import runtimes
from ..case.errors import CaseError
from ..case.schema import Array
from ..core.progress import Progress, checkpoint, silent
from ..readers.models.graph import DYNAMIC, Graph, Node
from .hazards import Hazard, hazards_of, in_order
from .inputs import chosen_size, find_picture
from .layer import Layer
from .operands import operands_of
from .planes import Size, touched_by_padding
from .porting import port_hazards
from .report import Failure, Finding, Report, Skipped
from .rules.reductions import GLOBAL_POOLS
from .sizes import SizeSearch
from .tiling import Tiler
from .values import MALFORMED, Call, CannotRun, DependsOnData, NotUnderstood
from .walk import Visit, Walk
from .windows import WINDOW_KINDS, window_at_any_size

_SLIDES_A_WINDOW = re.compile(r"conv(?!ert)|pool|reduce_window|roialign", re.IGNORECASE)
_WALKING = 0.2  # roughly the share of a scan's time that working out shapes takes


def scan(
    graph: Graph,
    input_size: Size | None = None,
    progress: Progress = silent,
    target: str | None = None,
) -> Report:
    progress(0, "Working out shapes")
    if target is not None:
        runtimes.runtime_named(target)
    _check_for_layers(graph)
    picture = find_picture(graph)
    size = chosen_size(picture, input_size)
    walk, visits = Walk.starting(graph, picture, size or ()), []
    for visit in walk:
        visits.append(visit)
        progress(_WALKING * len(visits) / len(graph.nodes), "Working out shapes")
    layers, skipped = find_layers(walk, visits, unsized_too=True)
    touched = touched_by_padding(*(layer.plane for layer in layers))
    tiler, findings, tilings = Tiler(walk), [], {}
    for layer in layers:
        checkpoint()
        done = _WALKING + (1 - _WALKING) * layer.number / (len(layers) + 1)
        progress(done, f"Checking layer {layer.number} of {len(layers)}")
        hazards = [*hazards_of(layer), *(port_hazards(layer, target) if target else ())]
        findings.append(Finding(layer, in_order(hazards), _share(layer, touched[layer.plane])))
        tilings[layer] = tiler.up_to(layer.window.call.node.outputs[:1])
    failures, whole = list(_failures(walk, layers)), tiler.up_to(graph.outputs)
    progress(1, "Every layer is checked")
    sizes = SizeSearch(walk, [layer for layer in layers if not layer.unsized])
    opened = [graph.titles.get(name, name) for name in graph.inputs if walk.values[name].unknown]
    return Report(
        graph.format, size, findings, skipped, failures, whole, tilings, sizes, target, opened
    )


def _share(layer: Layer, touched: Sequence[Array]) -> float | None:
    """Padding that could not be followed may add to it, unless every output is touched already."""
    share = 1 - prod((len(one) - int(np.count_nonzero(one))) / len(one) for one in touched)
    hidden = layer.gap and layer.gap.hides_padding and share < 1
    return None if hidden or layer.unsized else share


def _check_for_layers(graph: Graph) -> None:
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
            number, operands = len(layers) + 1, operands_of(window, follower)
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


def _failures(walk: Walk, layers: Sequence[Layer]) -> Iterator[Failure]:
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
