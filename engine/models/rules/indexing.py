"""Operators that take a part of a tensor. Each is put as a NumPy index."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from types import EllipsisType

import numpy as np

from ...case.schema import Array
from ..planes import AxisReach, Irregular
from ..values import Call, NodeRule, NotUnderstood, Value, folded

Index = slice | int | EllipsisType | None


def _picking(size: int, picked: range) -> AxisReach:
    def aim(outputs: Array) -> Array:
        return (picked.start + outputs * picked.step)[None]

    step = Fraction(picked.step) if picked.step > 0 else Irregular("reverses an axis")
    return AxisReach(size, len(picked), aim, step=step)


def _indexed(call: Call, index: Sequence[Index]) -> Value:
    sizes, items = call[0].sizes, list(index) if ... in index else [*index, ...]
    rest = len(sizes) - sum(isinstance(item, slice | int) for item in items)
    items[items.index(...) : items.index(...) + 1] = [slice(None)] * rest
    shape: list[int] = []
    moves: dict[int, int | None] = {}
    reaches = {}
    for item in items:
        dim = len(moves)
        if not isinstance(item, slice | int):
            shape.append(1)
            continue
        whole = range(sizes[dim])
        picked = whole[item] if isinstance(item, slice) else range(whole[item], whole[item] + 1)
        if picked != whole:
            reaches[dim] = _picking(sizes[dim], picked)
        moves[dim] = len(shape) if isinstance(item, slice) else None
        shape += [len(picked)] * isinstance(item, slice)
    return call.result(shape, moves, reaches, lambda array: array[tuple(items)])


def _along(call: Call, items: Mapping[int, Index]) -> Value:
    by_dim = {call[0].dim(axis): item for axis, item in items.items()}
    return _indexed(call, [by_dim.get(dim, slice(None)) for dim in range(call[0].rank)])


def _slice(call: Call) -> Value:
    starts, ends = call.numbers("starts", 1), call.numbers("ends", 2)
    axes, steps = (
        call.numbers("axes", 3, range(len(ends))),
        call.numbers("steps", 4, [1] * len(ends)),
    )
    # Going backwards, ONNX clamps a start before the first element to that element. NumPy does not.
    starts = [max(at, -call[0].sizes[axis]) for at, axis in zip(starts, axes, strict=True)]
    return _along(call, dict(zip(axes, map(slice, starts, ends, steps), strict=True)))


def _slice_by_size(call: Call) -> Value:
    parts = zip(call.numbers("begin", 1), call.numbers("size", 2), strict=True)
    return _indexed(call, [slice(at, None if size < 0 else at + size) for at, size in parts])


def _strided_slice(call: Call) -> Value:
    def item(place: int, begin: int, end: int, stride: int) -> Index:
        masked = {name for name, mask in call.attribute("masks").items() if mask >> place & 1}
        if masked & {"Ellipsis", "NewAxis"}:
            return ... if "Ellipsis" in masked else None
        if "ShrinkAxis" in masked:
            return 0 if "Begin" in masked else begin
        return slice(None if "Begin" in masked else begin, None if "End" in masked else end, stride)

    begins, ends = call.numbers("begin", 1), call.numbers("end", 2)
    if call.attribute("offset"):  # each end is a length, counted from where the slice begins
        masks = call.attribute("masks")
        if masks["Ellipsis"] or masks["NewAxis"] or masks["Begin"]:
            raise NotUnderstood(f"{call.node} has both an offset and masks, which is not analysed")
        begins = [at + size * (at < 0) for at, size in zip(begins, call[0].sizes, strict=False)]
        ends = [at + length for at, length in zip(begins, ends, strict=True)]
        if min(ends) < 0:
            raise NotUnderstood(f"{call.node} has an offset that ends before the first element")
    return _indexed(call, [*map(item, range(len(ends)), begins, ends, call.numbers("strides", 3))])


def _split(call: Call) -> list[Value]:
    (axis,), count = call.numbers("axis", 2, [0]), len(call.node.outputs)
    size = call[0].sizes[axis]
    parts = call.numbers("split", 1) or [-(-size // count)] * count
    if -1 in parts:
        parts[parts.index(-1)] = size - sum(parts) - 1
    ends = list(accumulate(parts))
    return [_along(call, {axis: part}) for part in map(slice, [0, *ends], ends)]


def _unpack(call: Call) -> list[Value]:
    axis = call.attribute("axis", 0)
    return [_along(call, {axis: index}) for index in range(len(call.node.outputs))]


def is_embedding(call: Call) -> bool:
    """Each position of the input picks a row of a table."""
    return call.node.kind == "Gather" and bool(call[1].plane) and not (call[0].plane or call[0].gap)


def _gather(call: Call) -> Value:
    source, indices = call[0], call[1]
    axis = source.dim(call.attribute("axis", 0))
    if indices.constant and indices.rank == 0:
        return _along(call, {axis: call.numbers("indices", 1)[0]})
    shape = (*source.sizes[:axis], *indices.sizes, *source.sizes[axis + 1 :])
    if is_embedding(call):
        looked_up = replace(call, operands=[indices])
        value = looked_up.result(shape, {dim: dim + axis for dim in range(indices.rank)})
        return replace(value, dtype=source.dtype, non_negative=False)
    others = set(range(source.rank)) - {axis}
    value = call.result(shape, {dim: dim + (indices.rank - 1) * (dim > axis) for dim in others})
    constant = folded(shape, [source, indices], lambda array, taken: np.take(array, taken, axis))
    return replace(value, constant=constant)


def _tile(call: Call) -> Value:
    repeats = call.numbers("repeats", 1)
    shape = [size * times for size, times in zip(call[0].sizes, repeats, strict=True)]
    moves = {dim: dim for dim, times in enumerate(repeats) if times == 1}
    return call.result(shape, moves, fold=lambda array: np.tile(array, repeats))


RULES: dict[str, NodeRule] = {
    "Slice": _slice,
    "SliceBySize": _slice_by_size,
    "StridedSlice": _strided_slice,
    "Split": _split,
    "Unpack": _unpack,
    "Gather": _gather,
    "Tile": _tile,
}
