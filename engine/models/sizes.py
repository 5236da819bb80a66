"""The input sizes at which every stride comes out even."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..case import limits
from ..case.case import POOLS
from ..core.axis import Axis
from ..readers.models.graph import DYNAMIC, Graph, Node
from .layer import Layer
from .planes import Size
from .walk import Picture, Walk

_FARTHEST = 256


class Suggestion(NamedTuple):
    size: Size
    uneven: int  # layers that stay uneven there; above 0 only if no size does better


def is_even(axis: Axis) -> bool:
    """The last window reaches as far past the last pixel as the first starts before the first."""
    return axis.stride == 1 or axis.transposed or axis.past_end == axis.before


def _global_pools(graph: Graph, picture: Picture, size: Size) -> set[Node]:
    """Converters write a global pool as an ordinary one that just fits the model's own size."""
    return {
        node
        for node, window, _ in Walk.starting(
            graph, picture, size if DYNAMIC in picture.size else picture.size
        )
        if window
        and window.op in POOLS
        and all(axis.kernel == axis.size and axis.output_size == 1 for axis in window.axes)
    }


def evenness(
    graph: Graph, picture: Picture | None, size: Size | None, layers: Sequence[Layer]
) -> tuple[int, list[Suggestion]]:
    """How many layers are uneven now, and the best sizes above and below, nearest first."""
    uneven = [layer for layer in layers if not all(map(is_even, layer.window.padded_axes))]
    if not (uneven and picture and size):
        return len(uneven), []
    pools = _global_pools(graph, picture, size)
    counted = [layer for layer in layers if layer.window.call.node not in pools]
    nodes = [replace(one, kind="GlobalMaxPool") if one in pools else one for one in graph.nodes]
    windows = {layer.window.call.node for layer in counted}
    search = _Search(replace(graph, nodes=nodes), picture, windows)
    return len(set(uneven) & set(counted)), _suggestions(search, size, counted)


def _suggestions(search: "_Search", size: Size, counted: Sequence[Layer]) -> list[Suggestion]:
    options = []
    for place in (0, 1):
        uneven = [layer for layer in counted if not is_even(layer.window.padded_axes[place])]
        # Evenness repeats with the product of the strides that lead to a layer.
        period = max((-(-size[place] // one.plane.size[place]) for one in counted), default=0)
        distances = (
            range(1, min(2 * period, _FARTHEST) + 1)
            if search.picture.dims[place] is not None
            else ()
        )
        found = [
            search.best(size, place, [size[place] + sign * far for far in distances], len(uneven))
            for sign in (1, -1)
        ]
        fewest = min(count for _, count in found)
        best = [extent for extent, count in found if count == fewest]
        options.append(sorted(best, key=lambda extent: abs(extent - size[place])))
    sizes = dict.fromkeys([(options[0][0], options[1][0]), (options[0][-1], options[1][-1])])
    counts = {one: search.uneven(one, (0, 1), len(counted)) for one in sizes if one != size}
    return [Suggestion(one, count) for one, count in counts.items() if count is not None]


class _Search(NamedTuple):
    graph: Graph
    picture: Picture
    layers: set[Node]

    def best(self, size: Size, place: int, extents: list[int], fewest: int) -> tuple[int, int]:
        """The first of those extents with the fewest uneven layers, if it has fewer than now."""
        best = size[place]
        for extent in extents:
            if fewest == 0 or not 1 <= extent <= limits.EXTENT.most:
                break
            trial = (extent, size[1]) if place == 0 else (size[0], extent)
            if (count := self.uneven(trial, (place,), fewest - 1)) is not None:
                best, fewest = extent, count
        return best, fewest

    def uneven(self, size: Size, places: tuple[int, ...], most: int) -> int | None:
        """None as soon as there are more than `most`, or a layer no longer fits."""
        count = 0
        for node, window, _ in Walk.starting(self.graph, self.picture, size):
            if node in self.layers:
                if not window:
                    return None
                axes = window.padded_axes
                count += not all(is_even(axes[place]) for place in places)
                if count > most:
                    return None
        return count
