"""Operators that keep every value and change only the shape, and those that read a shape."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from ...case.schema import Array
from ..values import Call, CannotRun, NodeRule, SeparatePad, Value, folded, known


def _rearranged(
    call: Call, shape: Sequence[int], moves: Mapping[int, int], fold: Callable[[Array], Array]
) -> Value:
    """A separate pad and a dequantize node still belong to the layer behind such a node."""
    source, value = call[0], call.result(shape, moves, fold=fold)

    def moved_ring(ring: SeparatePad) -> SeparatePad:
        return ring._replace(widths={moves[dim]: pair for dim, pair in ring.widths.items()})

    if source.pad and source.pad.widths.keys() <= moves.keys():
        value = replace(value, pad=source.pad.changed(moved_ring))
    if given := source.quantization:
        moved = given._replace(axis=moves.get(given.axis % max(source.rank, 1), 0))
        value = replace(value, quantization=moved)
    if source.stored:
        inner = replace(call, operands=[source.stored])
        value = replace(value, stored=_rearranged(inner, shape, moves, fold))
    return value


def _reshaped(call: Call, shape: Sequence[int]) -> Value:
    """A dimension survives where it keeps its size and the number of elements before it."""
    sizes = call[0].sizes
    if prod(shape) != prod(sizes):
        raise CannotRun(f"{call.node} cannot turn {list(sizes)} into {list(shape)}")
    # Exporters write a group normalization between a reshape and its inverse.
    if (earlier := call[0].unreshaped) and earlier.shape == tuple(shape):
        return Value(
            earlier.shape, earlier.dtype, plane=earlier.plane, dims=earlier.dims, gap=earlier.gap
        )
    places = {(prod(shape[:dim]), size): dim for dim, size in enumerate(shape) if size > 1}
    keys = {dim: (prod(sizes[:dim]), size) for dim, size in enumerate(sizes)}
    moves = {dim: places[key] for dim, key in keys.items() if key in places}
    value = _rearranged(call, shape, moves, lambda array: array.reshape(shape))
    return replace(value, unreshaped=call[0]) if call[0].plane and not value.plane else value


def _reshape(call: Call) -> Value:
    sizes, copies = call[0].sizes, not call.attribute("allowzero")
    asked = call.numbers("shape", 1)
    shape = [sizes[dim] if size == 0 and copies else size for dim, size in enumerate(asked)]
    if -1 in shape and 0 not in shape:
        shape[shape.index(-1)] = prod(sizes) // -prod(shape)
    return _reshaped(call, shape)


def _flatten(call: Call) -> Value:
    sizes, axis = call[0].sizes, call.attribute("axis", 1)
    return _reshaped(call, (prod(sizes[:axis]), prod(sizes[axis:])))


def _squeeze(call: Call) -> Value:
    sizes = call[0].sizes
    dims = {call[0].dim(axis) for axis in call.numbers("axes", 1)} or range(len(sizes))
    return _reshaped(call, [size for dim, size in enumerate(sizes) if size != 1 or dim not in dims])


def _unsqueeze(call: Call) -> Value:
    shape, axes = list(call[0].sizes), call.numbers("axes", 1)
    for dim in sorted(range(len(shape) + len(axes))[axis] for axis in axes):
        shape.insert(dim, 1)
    return _reshaped(call, shape)


def transposed_order(call: Call) -> list[int]:
    return [call[0].dim(axis) for axis in call.numbers("perm", 1, range(call[0].rank)[::-1])]


def _transpose(call: Call) -> Value:
    source, order = call[0], transposed_order(call)
    moves = {dim: order.index(dim) for dim in range(source.rank)}
    shape = [source.sizes[dim] for dim in order]
    return _rearranged(call, shape, moves, lambda array: array.transpose(order))


def _shape(call: Call) -> Value:
    sizes = call[0].sizes[call.attribute("start") : call.attribute("end")]
    return known(np.array(sizes, np.int64))


def _constant_of_shape(call: Call) -> Value:
    shape, given = tuple(call.numbers("shape", 0)), call.attribute("value")
    fill = Value(**vars(given)) if given else known(np.zeros(1, np.float32))
    return Value(shape, fill.dtype, folded(shape, [fill], lambda one: np.full(shape, one.flat[0])))


def _range(call: Call) -> Value:
    (start,), (limit,), (delta,) = (call.numbers("range", index) for index in range(3))
    shape = (max(int(np.ceil((limit - start) / delta)), 0),)
    return Value(shape, call[0].dtype, folded(shape, call.operands, np.arange))


RULES: dict[str, NodeRule] = {
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
    "Transpose": _transpose,
    "Shape": _shape,
    "Size": lambda call: known(np.array(prod(call[0].sizes), np.int64)),
    "ConstantOfShape": _constant_of_shape,
    "Range": _range,
}
