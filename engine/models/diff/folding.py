"""The rewrites that converters make, applied to both models so that they end up alike."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from math import prod

import numpy as np

from ...case.schema import Array
from ...readers.models.graph import Node
from .approximate import FLOAT16_PRECISION, FLOAT32_PRECISION, Approximate
from .arrangement import Arrangement, inverse, squeezed
from .curves import STRAIGHT, Curve, Linear, rises
from .operations import Arithmetic, Joining, Padding, Picking, Resizing, Scaling
from .sliding import AxisTaps, Sliding
from .wires import Operation, Wire

_MOST_PARTS = 64


def own_order(*wires: Wire) -> list[int]:
    """An order of the operands' dimensions that depends on neither the layout nor which is first.

    It is that in which one of the largest lies in memory.
    """
    most = max(len(squeezed(wire.shape)) for wire in wires)
    fullest = (wire for wire in wires if len(squeezed(wire.shape)) == most)
    orders = {tuple(wire.arrangement.memory_order()) for wire in fullest}
    if len(orders) == 1:
        return list(orders.pop())
    by_runs = {
        order: sorted(wire.arrangement.transposed(order).runs for wire in wires) for order in orders
    }
    return list(min(sorted(orders), key=by_runs.__getitem__))


def in_file_order(operation: Operation, order: Sequence[int]) -> Wire:
    """The output of an operation whose operands were transposed by `order`."""
    return operation.output.transposed(inverse(order))


def _times_scalar(wire: Wire, gain: Approximate, offset: Approximate) -> Wire:
    """The curve remembers if a constant was stored as coarsely as in float16."""
    errors = (
        one.error.item() / abs(value) for one in (gain, offset) if (value := one.values.item())
    )
    error = max(errors, default=0)
    curve = wire.curve.then(Linear(gain.values.item(), offset.values.item()))
    is_coarse = error > FLOAT16_PRECISION / 2
    return replace(wire, curve=replace(curve, precision=FLOAT16_PRECISION) if is_coarse else curve)


def _is_foldable(operation: Operation) -> bool:
    if isinstance(operation, Sliding):
        return bool(operation.weights and operation.bias)
    return isinstance(operation, Scaling)


def _scaled(operation: Operation, gain: Approximate, offset: Approximate) -> Operation:
    """Both have the operation's rank, and for a layer vary only along its channels."""
    if isinstance(operation, Scaling):
        total = operation.offset.times(gain).plus(offset)
        return replace(operation, gain=operation.gain.times(gain), offset=total)
    assert isinstance(operation, Sliding) and operation.weights and operation.bias
    weights = operation.weights
    if (gain.values != 1).any():
        weights = weights.times(gain.reshaped(-1, *[1] * (weights.values.ndim - 1)))
    bias = operation.bias.times(gain.reshaped(-1)).plus(offset.reshaped(-1))
    return replace(operation, weights=weights, bias=bias, folded=True)


class Folder:
    """Without `merging`, no layer takes in more than a case can state."""

    def __init__(self, merging: bool) -> None:
        self.merging = merging
        self._made: dict[tuple[Operation, Curve], Operation] = {}

    def settled(self, wire: Wire) -> Wire:
        """Move what can be moved from a wire into its source, before an operation reads it."""
        if not wire.curve.stages:
            return wire
        source, (linear, rest) = wire.source, wire.curve.split()
        if linear != Linear() and _is_foldable(source):
            key = source, Curve((linear,), wire.curve.precision)
            if key not in self._made:
                ones = np.ones((1,) * len(source.shape))
                precision = max(wire.curve.precision, FLOAT32_PRECISION)
                gain, offset = (Approximate.of(ones * n, 0, precision) for n in astuple(linear))
                self._made[key] = _scaled(source, gain, offset)
            return replace(wire, source=self._made[key], curve=rest)
        if self.merging and _commutes(source, wire.curve) and not wire.is_straight:
            if (source, wire.curve) not in self._made:
                self._made[source, wire.curve] = self._behind(source, wire.curve)
            return replace(wire, source=self._made[source, wire.curve], curve=STRAIGHT)
        return wire

    def _behind(self, source: Operation, curve: Curve) -> Operation:
        wires = tuple(self.settled(wire.then(*curve.stages)) for wire in source.wires)
        if isinstance(source, Sliding):
            return replace(source, wires=wires, fill=_value_after(curve, source.fill))
        return replace(source, wires=wires)

    def scaled(self, node: Node, wire: Wire, gain: Approximate, offset: Approximate) -> Wire:
        """`wire × gain + offset`, where both broadcast to the wire."""
        rank = len(wire.shape)
        if gain.values.size == offset.values.size == 1:
            return _times_scalar(wire, gain, offset)
        if (gain.values == 1).all() and not offset.values.any():
            return wire
        gain, offset = (
            one.reshaped(*[1] * (rank - one.values.ndim), *one.values.shape)
            for one in (gain, offset)
        )
        wire = self.settled(wire)
        source, order = wire.source, own_order(wire)
        turned = wire.transposed(order)
        gain, offset = gain.transposed(order), offset.transposed(order)
        if _is_foldable(source) and wire.is_straight and turned.arrangement.is_plain:
            sizes = np.broadcast_shapes(gain.values.shape, offset.values.shape)
            if shape := _shape_within(source, turned.shape, sizes):
                gain, offset = (
                    one.reshaped(*(shape if one.values.size > 1 else [1] * len(shape)))
                    for one in (_spread(gain, sizes), _spread(offset, sizes))
                )
                return replace(wire, source=_scaled(source, gain, offset), curve=STRAIGHT)
        return in_file_order(Scaling(node, (turned,), turned.shape, gain, offset), order)

    def taking_in_scaling(self, layer: Sliding) -> Sliding:
        """A batch norm before a layer goes into its weights, unless padding comes between."""
        (wire,), weights = layer.wires, layer.weights
        source = wire.source
        padded = layer.operator.transposed or any(any(one.pads) for one in layer.axes)
        if padded or not (self.merging and weights and layer.bias and isinstance(source, Scaling)):
            return layer
        sizes = np.broadcast_shapes(source.gain.values.shape, source.offset.values.shape)
        by_channel = prod(sizes) == squeezed(sizes)[-1] == squeezed(source.shape)[-1]
        if not (by_channel and wire.is_straight and wire.arrangement.is_plain):
            return layer
        if wire.shape[-1] % prod(sizes):
            return layer

        def for_each_weight(array: Array) -> Array:
            grouped = np.resize(array, wire.shape[-1]).reshape(layer.groups, -1)
            rows = grouped.repeat(layer.shape[-1] // layer.groups, axis=0)
            return np.expand_dims(rows, tuple(range(1, 1 + len(layer.axes))))

        terms = weights.times(source.offset.moved(for_each_weight))
        others = tuple(range(1, weights.values.ndim))
        added = Approximate.of(terms.values.sum(others), terms.error.sum(others))
        return replace(
            layer,
            wires=(source.wires[0].reshaped(wire.shape),),
            weights=weights.times(source.gain.moved(for_each_weight)),
            bias=layer.bias.plus(added),
            folded=True,
        )

    def taking_in_pad(self, layer: Sliding) -> Sliding:
        (wire,) = layer.wires
        pad = wire.source
        if not isinstance(pad, Padding) or layer.operator.transposed:
            return layer
        if (order := _dimensions_of(wire.arrangement, pad.shape)) is None:
            return layer
        rings = [(0, 0) if dim is None else pad.widths[dim] for dim in order]
        if any(rings[0]) or any(rings[-1]):
            return layer
        used = [dim for dim in order if dim is not None]
        bare = pad.wires[0].transposed([*used, *sorted({*range(len(pad.shape))} - {*used})])
        bare = bare.reshaped([n - sum(ring) for n, ring in zip(wire.shape, rings, strict=True)])
        axes = (
            replace(one, ring=ring, mode=pad.mode)
            for one, ring in zip(layer.axes, rings[1:-1], strict=True)
        )
        return replace(
            layer,
            wires=(self.settled(bare.then(*wire.curve.stages)),),
            axes=tuple(axes),
            fill=_value_after(wire.curve, pad.value),
        )

    def cropped(self, wire: Wire, picked: Array) -> Wire | None:
        """The same layer with fewer outputs, if those cells are a box of its pixels, in order."""
        layer = wire.source
        if not (self.merging and isinstance(layer, Sliding)):
            return None
        first, last = (np.unravel_index(picked.flat[end], layer.shape) for end in (0, -1))
        box = tuple(slice(a, b + 1) for a, b in zip(first, last, strict=True))
        inside = layer.output.arrangement.indices()[box]
        whole = (inside.shape[0], inside.shape[-1]) == (layer.shape[0], layer.shape[-1])
        if not (whole and np.array_equal(inside.ravel(), picked.ravel())):
            return None
        axes = (
            AxisTaps(one.axis, one.kept[part], one.ring, one.mode)
            for one, part in zip(layer.axes, box[1:-1], strict=True)
        )
        smaller = replace(layer, shape=inside.shape, axes=tuple(axes))
        return replace(wire, source=smaller, arrangement=Arrangement.plain(picked.shape))

    def terms_of(self, wire: Wire) -> tuple[Wire, ...]:
        """The parts of a sum of sums, so that their grouping does not matter."""
        source = wire.source
        is_sum = isinstance(source, Arithmetic) and source.function is np.add
        if is_sum and self._may_open(wire):
            return tuple(one.reshaped(wire.shape) for one in source.wires)
        return (wire,)

    def parts_of(self, wire: Wire, axis: int) -> tuple[Wire, ...]:
        """Likewise for a join of joins."""
        source = wire.source
        alike = isinstance(source, Joining) and (source.shape, source.axis) == (wire.shape, axis)
        return source.wires if alike and self._may_open(wire) else (wire,)

    def _may_open(self, wire: Wire) -> bool:
        unchanged = wire.arrangement.is_plain and wire.is_straight
        return self.merging and unchanged and len(wire.source.wires) < _MOST_PARTS


def _commutes(source: Operation, curve: Curve) -> bool:
    """Whether the curve could as well come before that operation."""
    if isinstance(source, Sliding):
        low, high = source.bounds
        return source.operator.selects and rises(curve, (min(low, source.fill), high))
    copies = isinstance(source, Resizing) and source.mode == "nearest"
    return copies or isinstance(source, Joining | Picking)


def _value_after(curve: Curve, value: float) -> float:
    return float(curve.of(np.array([value]))[0])


def _spread(constant: Approximate, sizes: tuple[int, ...]) -> Approximate:
    if constant.values.size == 1:
        return constant
    return constant.moved(lambda array: np.broadcast_to(array, sizes))


def _shape_within(
    source: Operation, shape: tuple[int, ...], sizes: tuple[int, ...]
) -> tuple[int, ...] | None:
    """Constants of those sizes on a tensor of that shape, at the source's rank, if they fold."""
    long = [n for n, size in zip(sizes, shape, strict=True) if size > 1]
    if isinstance(source, Sliding):  # a dense layer has all its pixels in one dimension
        by_channel = prod(sizes) == long[-1] == source.shape[-1]
        return (*[1] * (len(source.shape) - 1), long[-1]) if by_channel else None
    if squeezed(shape) != squeezed(source.shape):
        return None
    return tuple(long.pop(0) if size > 1 else 1 for size in source.shape)


def _dimensions_of(arrangement: Arrangement, shape: tuple[int, ...]) -> list[int | None] | None:
    """Which dimension of the source each of the arrangement's is, if it only transposes them."""
    own = {runs: dim for dim, runs in enumerate(Arrangement.plain(shape).by_dimension()) if runs}
    dimensions = arrangement.by_dimension()
    if not all(runs in own for runs in dimensions if runs):
        return None
    return [own.get(runs) for runs in dimensions]
