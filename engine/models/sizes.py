"""The input sizes at which every stride comes out even.

An axis's `place` counts from the last, the width, which is -1. Layers of any rank then line up.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..case import limits
from ..core.axis import Axes, Axis
from ..readers.models.graph import DYNAMIC, Graph, Node
from .layer import Layer
from .planes import Size
from .walk import Picture, Walk

_FARTHEST = 256


class Suggestion(NamedTuple):
    size: Size
    uneven: int  # the layers that stay uneven there, which is 0 unless no size mends them all


def is_even(axis: Axis) -> bool:
    """The last window reaches as far past the last pixel as the first starts before the first."""
    return axis.stride == 1 or axis.transposed or axis.past_end == axis.before


def _is_uneven(axes: Axes, place: int | None = None) -> bool:
    """Along the axis at that place, if the layer has one, or by default along any."""
    if place is None:
        return not all(map(is_even, axes))
    return -place <= len(axes) and not is_even(axes[place])


def _global_pools(graph: Graph, picture: Picture, size: Size) -> set[Node]:
    """Converters write a global pool as an ordinary one that just fits the model's own size."""
    return {
        node
        for node, window, _ in Walk.starting(
            graph, picture, size if DYNAMIC in picture.size else picture.size
        )
        if window
        and not window.operator.weighted
        and all(axis.kernel == axis.size and axis.output_size == 1 for axis in window.axes)
    }


def evenness(
    graph: Graph, picture: Picture | None, size: Size | None, layers: Sequence[Layer]
) -> tuple[int, list[Suggestion]]:
    """How many layers are uneven now, and the best sizes above and below, nearest first."""
    uneven = [layer for layer in layers if _is_uneven(layer.window.padded_axes)]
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
    for place in range(-len(size), 0):
        uneven = [layer for layer in counted if _is_uneven(layer.window.padded_axes, place)]
        # Evenness repeats with the product of the strides that lead to a layer.
        shrunk = [one.plane.size[place] for one in counted if -place <= one.plane.rank]
        period = -(-size[place] // min(shrunk)) if shrunk else 0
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
    sizes = dict.fromkeys(tuple(extents[which] for extents in options) for which in (0, -1))
    counts = {one: search.uneven(one, None, len(counted)) for one in sizes if one != size}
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
            trial = list(size)
            trial[place] = extent
            if (count := self.uneven(tuple(trial), place, fewest - 1)) is not None:
                best, fewest = extent, count
        return best, fewest

    def uneven(self, size: Size, place: int | None, most: int) -> int | None:
        """Count the uneven layers. Gives None once there are over `most`, or one does not fit."""
        count = 0
        for node, window, _ in Walk.starting(self.graph, self.picture, size):
            if node in self.layers:
                if not window:
                    return None
                count += _is_uneven(window.padded_axes, place)
                if count > most:
                    return None
        return count
