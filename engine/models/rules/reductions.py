"""Operators that read a whole axis at once: reductions, softmaxes and normalizations."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import prod

import numpy as np

from ...case.schema import Array
from ..planes import AxisReach
from ..values import Call, NodeRule, Value, folded

_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "ReduceL1": lambda array, axis: np.abs(array).sum(axis),
    "ReduceL2": lambda array, axis: np.sqrt(np.square(array).sum(axis)),
    "ReduceLogSum": lambda array, axis: np.log(array.sum(axis)),
    "ReduceLogSumExp": np.logaddexp.reduce,
    "ReduceMax": np.max,
    "ReduceMean": lambda array, axis: array.sum(axis) / np.size(array, axis),
    "ReduceMin": np.min,
    "ReduceProd": np.prod,
    "ReduceSum": np.sum,
    "ReduceSumSquare": lambda array, axis: np.square(array).sum(axis),
}
GLOBAL_POOLS = ("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")


def reduced(call: Call, dims: Iterable[int], keep: bool) -> Value:
    sizes = call[0].sizes
    reaches = {dim: AxisReach.whole(sizes[dim]) for dim in dims}
    if keep:
        return call.resampled(reaches)
    kept = [dim for dim in range(len(sizes)) if dim not in reaches]
    moves = {dim: kept.index(dim) if dim in kept else None for dim in range(len(sizes))}
    return call.result([sizes[dim] for dim in kept], moves, reaches)


def mixed(call: Call, dims: Iterable[int]) -> Value:
    """The shape stays, and each output depends on everything along those dimensions."""
    source, along = call[0], sorted(set(dims))
    statistics = replace(call, operands=[reduced(call, along, keep=True)])
    value = statistics.resampled({dim: AxisReach.repeating(source.sizes[dim]) for dim in along})
    return replace(value, non_negative=False, unreshaped=_mixed_before_reshape(call, along))


def _mixed_before_reshape(call: Call, along: list[int]) -> Value | None:
    """Exporters write a group normalization as one over the last axis of a reshaped tensor."""
    source, earlier = call[0], call[0].unreshaped
    if not (earlier and along) or along != list(range(along[0], source.rank)):
        return None
    first = min(dim for dim in earlier.dims if dim is not None)
    if prod(source.sizes[along[0] :]) % prod(earlier.sizes[first:]):
        return None
    return mixed(replace(call, operands=[earlier]), range(first, earlier.rank))


def reduced_dims(call: Call) -> list[int]:
    if call.node.kind in GLOBAL_POOLS:
        return list(call.spatial_dims)
    every = () if call.attribute("noop_with_empty_axes") else range(call[0].rank)
    return [call[0].dim(axis) for axis in call.numbers("axes", 1)] or list(every)


def _reduce(call: Call) -> Value:
    dims = reduced_dims(call)
    value, fold = reduced(call, dims, call.attribute("keepdims", True)), _REDUCTIONS[call.node.kind]
    constant = folded(value.sizes, [call[0]], lambda x: fold(x, tuple(dims)).astype(x.dtype))
    non_negative = value.non_negative and call.node.kind != "ReduceLogSum"
    return replace(value, constant=constant, non_negative=non_negative)


def _index_of_extreme(call: Call) -> Value:
    dims = map(call[0].dim, call.numbers("axis", 1, [0]))
    return replace(reduced(call, dims, call.attribute("keepdims", True)), dtype="int64")


def _from_axis_on(call: Call) -> Value:
    return mixed(call, range(call[0].dim(call.attribute("axis", -1)), call[0].rank))


def softmax_dims(call: Call) -> range:
    first = call[0].dim(call.attribute("axis", -1))
    return range(first, call[0].rank if call.attribute("to_last_axis") else first + 1)


def _along_axis(call: Call) -> Value:
    value = mixed(call, softmax_dims(call))
    return replace(value, non_negative=call.node.kind in ("Softmax", "Hardmax"))


RULES: dict[str, NodeRule] = {
    **dict.fromkeys(_REDUCTIONS, _reduce),
    **dict.fromkeys(GLOBAL_POOLS, lambda call: reduced(call, call.spatial_dims, keep=True)),
    **dict.fromkeys(("ArgMax", "ArgMin"), _index_of_extreme),
    **dict.fromkeys(("Softmax", "LogSoftmax", "Hardmax", "LpNormalization"), _along_axis),
    **dict.fromkeys(("LayerNormalization", "RMSNormalization"), _from_axis_on),
    "InstanceNormalization": lambda call: mixed(call, call.spatial_dims),
    "GroupNormalization": lambda call: mixed(call, range(1, call[0].rank)),
    "MeanVarianceNormalization": lambda call: mixed(
        call, map(call[0].dim, call.attribute("axes", [0, 2, 3]))
    ),
}
