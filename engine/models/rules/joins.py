"""Operators at which branches meet: broadcast arithmetic and concatenation."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate

import numpy as np

from ...case.schema import Array
from ...readers.models.graph import Shape
from ..planes import NOWHERE, Plane, Reach, Source
from ..values import Call, Rule, Unknown, Value, folded, plane_size


def _divide(dividend: Array, divisor: Array) -> Array:
    return (dividend / divisor).astype(dividend.dtype)  # integers truncate, as in C


_ARITHMETIC: dict[str, Callable[..., Array] | None] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": _divide,
    "FloorDiv": np.floor_divide,
    "Mod": np.mod,
    "Pow": lambda base, exponent: np.float_power(base, exponent).astype(base.dtype),
    "Max": lambda *arrays: reduce(np.maximum, arrays),
    "Min": lambda *arrays: reduce(np.minimum, arrays),
    "Sum": lambda *arrays: reduce(np.add, arrays),
    "Where": np.where,
    "Mean": None,
    "Broadcast": None,
}
_LOGIC: dict[str, Callable[..., Array] | None] = {
    "And": np.logical_and,
    "Or": np.logical_or,
    "Equal": np.equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
}


def _joined(
    call: Call,
    shape: Shape,
    fold: Callable[..., Array] | None,
    reach: Callable[[int, int], Reach | None] = lambda operand, dim: None,
) -> Value:
    """Operands line up at their last dimension. `reach` overrides how one is read along one."""
    operands = call.operands
    value = Value(
        shape,
        operands[-1 if call.node.kind == "Where" else 0].dtype,
        folded(shape, operands, fold),
        withheld=max(operand.withheld for operand in operands),
        gap=next((operand.gap for operand in operands if operand.gap), ""),
    )
    traced = [(index, one, one.plane) for index, one in enumerate(operands) if one.plane]
    if not traced:
        return value
    claims = [
        {dim + len(shape) - one.rank for _, one, _ in traced if (dim := one.dims[axis]) is not None}
        for axis in (0, 1)
    ]
    if max(map(len, claims)) > 1 or claims[0] & claims[1]:
        return replace(value, gap=str(call.node))
    dims = min(claims[0], default=None), min(claims[1], default=None)
    size = plane_size(shape, dims)

    def along(axis: int, index: int, plane: Plane) -> Reach | None:
        special = None if (dim := dims[axis]) is None else reach(index, dim)
        if special or plane.size[axis] == size[axis]:
            return special
        return Reach(1, size[axis], lambda outputs: np.zeros_like(outputs)[None])

    sources = [Source(plane, (along(0, i, plane), along(1, i, plane))) for i, _, plane in traced]
    unmoved = sources == [Source(sources[0].plane, (None, None))]
    plane = sources[0].plane if unmoved else Plane.reading(size, sources)
    return replace(value, plane=plane, dims=dims)


def _mismatch(call: Call, shapes: Sequence[Shape]) -> Unknown:
    listed = " and ".join(str(list(shape)) for shape in dict.fromkeys(shapes))
    return Unknown(f"{call.node} cannot join the shapes {listed}")


def _broadcast_shape(call: Call, shapes: Sequence[Shape]) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise _mismatch(call, shapes) from None


def _elementwise(call: Call) -> Value:
    kind = call.node.kind
    if call.attribute("broadcast"):  # before opset 7, the second operand lined up at an axis
        return call.result(call[0].sizes)
    shape = _broadcast_shape(call, [operand.sizes for operand in call.operands])
    fold = np.fmod if call.attribute("fmod") else (_ARITHMETIC | _LOGIC)[kind]
    value = _joined(call, shape, fold)
    return replace(value, dtype="bool") if kind in _LOGIC else value


def _expand(call: Call) -> Value:
    shape = _broadcast_shape(call, [call[0].sizes, tuple(call.numbers("shape", 1))])
    alone = replace(call, operands=call.operands[:1])
    return _joined(alone, shape, lambda array: np.broadcast_to(array, shape))


def _concat(call: Call) -> Value:
    axis, shapes = call[0].dim(call.attribute("axis", 0)), [one.sizes for one in call.operands]
    if len({(*shape[:axis], *shape[axis + 1 :]) for shape in shapes}) > 1:
        raise _mismatch(call, shapes)
    starts = [0, *accumulate(shape[axis] for shape in shapes)]
    total = starts[-1]

    def part(index: int, dim: int) -> Reach | None:
        start, end = starts[index : index + 2]

        def aim(outputs: Array) -> Array:
            nearest = np.clip(outputs, 0, total - 1)
            return np.where((start <= nearest) & (nearest < end), outputs - start, NOWHERE)[None]

        return Reach(end - start, total, aim) if dim == axis else None

    shape = (*shapes[0][:axis], total, *shapes[0][axis + 1 :])
    value = _joined(call, shape, lambda *arrays: np.concatenate(arrays, axis), part)
    return replace(value, non_negative=all(operand.non_negative for operand in call.operands))


def _pack(call: Call) -> Value:
    shape, axis = list(call[0].sizes), range(call[0].rank + 1)[call.attribute("axis", 0)]
    shape.insert(axis, len(call.operands))
    constant = folded(shape, call.operands, lambda *arrays: np.stack(arrays, axis))
    return replace(call.result(shape, moves={}), constant=constant)


def _if(call: Call) -> list[Value]:
    """Where the file does not fix the condition, an output may come from either branch."""
    count = len(call.node.outputs)
    then, otherwise = call.operands[1 : 1 + count], call.operands[1 + count :]
    if call[0].constant:
        return list(then if call.numbers("condition", 0)[0] else otherwise)
    pairs = list(zip(then, otherwise, strict=True))
    if any(one.sizes != other.sizes for one, other in pairs):
        raise Unknown(f"the branches of {call.node} give different shapes")
    return [_joined(replace(call, operands=pair), pair[0].sizes, None) for pair in pairs]


RULES: dict[str, Rule] = {
    **dict.fromkeys(_ARITHMETIC | _LOGIC, _elementwise),
    "Expand": _expand,
    "Concat": _concat,
    "Pack": _pack,
    "If": _if,
}
