"""The input sizes at which every stride comes out even.

An axis's `place` counts from the last, the width, which is -1. Layers of any rank then line up.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import NamedTuple

from ..case import limits
from ..core.axis import Axes, Axis
from ..core.progress import Progress, silent
from ..readers.models.graph import DYNAMIC, Node
from .layer import Layer
from .planes import Size
from .rules import KEEPING_SIZE
from .values import Value
from .walk import Walk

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


@dataclass
class SizeSearch:
    """Tries the sizes around that of a finished walk."""

    walk: Walk
    layers: Sequence[Layer]
    _found: list[Suggestion] | None = None
    # What a node made of some operands: its outputs, and its windows if it is a layer.
    _seen: dict[Hashable, tuple[list[Value], Axes | None]] = field(default_factory=dict)

    @cached_property
    def uneven(self) -> int:
        """How many layers are uneven now."""
        uneven = {layer for layer in self.layers if _is_uneven(layer.window.padded_axes)}
        return len(uneven and uneven.intersection(self._counted))

    def suggestions(self, progress: Progress = silent) -> list[Suggestion]:
        """The best sizes above and below, nearest first."""
        if self._found is None:
            self._found = self._search(progress) if self.uneven and self.walk.picture else []
        return self._found

    @cached_property
    def _global_pools(self) -> set[Node]:
        """Converters write a global pool as an ordinary one that just fits the model's own size."""
        windows, picture = [layer.window for layer in self.layers], self.walk.picture
        if picture and self.walk.resized and DYNAMIC not in picture.size:
            windows = [window for _, window, _ in self.walk.again(picture.size) if window]
        return {
            window.call.node
            for window in windows
            if not window.operator.weighted
            and all(axis.kernel == axis.size and axis.output_size == 1 for axis in window.axes)
        }

    @cached_property
    def _counted(self) -> list[Layer]:
        return [one for one in self.layers if one.window.call.node not in self._global_pools]

    @cached_property
    def _steps(self) -> dict[Node, bool]:
        """The nodes that can change a size, up to the last layer, and whether each is a layer."""
        waiting = {layer.window.call.node for layer in self._counted}
        steps, same_as = {}, dict[str, str]()
        for node in self.walk.varying_nodes:
            inputs = tuple(same_as.get(name, name) for name in node.inputs)
            if self._keeps_size(node):
                same_as[node.outputs[0]] = inputs[0]
            elif waiting:
                kind = "GlobalMaxPool" if node in self._global_pools else node.kind
                steps[replace(node, kind=kind, inputs=inputs)] = node in waiting
                waiting.discard(node)
        return steps

    def _keeps_size(self, node: Node) -> bool:
        if node.kind not in KEEPING_SIZE or len(node.outputs) != 1:
            return False
        call, output = self.walk.call(node), self.walk.values[node.outputs[0]]
        if not output.plane or (output.plane, output.shape) != (call[0].plane, call[0].shape):
            return False
        channels = prod(output.sizes) // prod(output.plane.size)
        settings_are_fixed = self.walk.varying.isdisjoint(node.inputs[1:])
        fit_any_size = all(prod(one.shape or ()) <= channels for one in call.operands[1:])
        return settings_are_fixed and fit_any_size and not call[0].pad

    def _search(self, progress: Progress) -> list[Suggestion]:
        size, options = self.walk.size, []
        for place in range(-len(size), 0):
            found = []
            for turn, sign in enumerate((1, -1), 2 * (len(size) + place)):
                extents = [size[place] + sign * far for far in range(1, self._farthest(place) + 1)]

                def tell(share: float, turn: int = turn) -> None:
                    progress((turn + share) / (2 * len(size)), "Trying other input sizes")

                found.append(self._best(place, extents, tell))
            fewest = min(count for _, count in found)
            best = [extent for extent, count in found if count == fewest]
            options.append(sorted(best, key=lambda extent: abs(extent - size[place])))
        sizes = dict.fromkeys(tuple(extents[which] for extents in options) for which in (0, -1))
        counts = {one: self._count(one, None, len(self.layers)) for one in sizes if one != size}
        return [Suggestion(one, count) for one, count in counts.items() if count is not None]

    def _farthest(self, place: int) -> int:
        """Evenness repeats with the product of the strides that lead to a layer."""
        assert self.walk.picture
        shrunk = [one.plane.size[place] for one in self._counted if -place <= one.plane.rank]
        if not shrunk or self.walk.picture.dims[place] is None:
            return 0
        return min(2 * -(-self.walk.size[place] // min(shrunk)), _FARTHEST)

    def _best(
        self, place: int, extents: list[int], tell: Callable[[float], None]
    ) -> tuple[int, int]:
        """The first of those extents with the fewest uneven layers, if it has fewer than now."""
        best, trial = self.walk.size[place], list(self.walk.size)
        fewest = sum(_is_uneven(layer.window.padded_axes, place) for layer in self._counted)
        for done, extent in enumerate(extents):
            if fewest == 0 or not 1 <= extent <= limits.EXTENT.most:
                break
            tell(done / len(extents))
            trial[place] = extent
            if (count := self._count(tuple(trial), place, fewest - 1)) is not None:
                best, fewest = extent, count
        return best, fewest

    def _count(self, size: Size, place: int | None, most: int) -> int | None:
        """Count the uneven layers. Gives None once there are over `most`, or one does not fit."""
        walk, count = self.walk.again(size), 0
        for node, is_layer in self._steps.items():
            axes = self._visit(walk, node)
            if is_layer:
                if axes is None:
                    return None
                count += _is_uneven(axes, place)
                if count > most:
                    return None
        return count

    def _visit(self, walk: Walk, node: Node) -> Axes | None:
        """Behind a stride, many input sizes give the same shapes, so each is worked out once."""
        key = node, walk.resized, *(_outline(walk.values.get(name)) for name in node.inputs)
        if key not in self._seen:
            window = walk.visit(node).window
            outputs = [walk.values[name] for name in node.outputs]
            self._seen[key] = outputs, window.padded_axes if window else None
        outputs, axes = self._seen[key]
        walk.values.update(zip(node.outputs, outputs, strict=True))
        return axes


def _outline(value: Value | None) -> Hashable:
    """All about an operand that the sizes behind it can depend on."""
    return value if value is None or value.constant or value.pad else value.shape
