"""Scanning a model: every layer with its hazards and its halo."""

from collections.abc import Sequence
from math import prod

import numpy as np

from .. import runtimes
from ..case.schema import Array
from ..core.progress import Progress, checkpoint, silent
from ..readers.models.graph import Graph
from .borders import hazards_of
from .fixed_sizes import with_halo_if_exported_again
from .hazards import in_order
from .inputs import chosen_size, find_picture
from .layer import Layer
from .listing import check_for_layers, failures_of, find_layers
from .planes import Size, touched_by_padding
from .porting import target_hazards
from .report import Finding, Report
from .sizes import SizeSearch
from .tiler import Tiler
from .walk import Walk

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
    check_for_layers(graph)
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
        hazards = [*hazards_of(layer), *(target_hazards(layer, target) if target else ())]
        findings.append(Finding(layer, in_order(hazards), _share(layer, touched[layer.plane])))
        tilings[layer] = tiler.up_to(layer.window.call.node.outputs[:1])
    failures = list(failures_of(walk, layers))
    whole = with_halo_if_exported_again(tiler.up_to(graph.outputs), walk, visits)
    progress(1, "Every layer is checked")
    sizes = SizeSearch(walk, [layer for layer in layers if not layer.unsized])
    opened = [graph.title(name) for name in graph.inputs if walk.values[name].unknown]
    return Report(
        graph.format, size, findings, skipped, failures, whole, tilings, sizes, target, opened
    )


def _share(layer: Layer, touched: Sequence[Array]) -> float | None:
    """Padding that could not be followed may add to it, unless every output is touched already."""
    share = 1 - prod((len(one) - int(np.count_nonzero(one))) / len(one) for one in touched)
    hidden = layer.gap and layer.gap.hides_padding and share < 1
    return None if hidden or layer.unsized else share
