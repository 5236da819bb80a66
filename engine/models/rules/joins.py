"""Operators at which branches meet: broadcast arithmetic and concatenation."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate

import numpy as np

from ...case.schema import Array
from ...core.axis import Axis
from ...readers.models.graph import Shape
from ..planes import NOWHERE, AxisReach, Feed, Irregular, Plane
from ..values import Call, CannotRun, DependsOnData, NodeRule, Value, folded, gap_among, plane_size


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
    **dict.fromkeys(("Mean", "Broadcast", "PRelu", "BitShift")),
    **dict.fromkeys(("BitwiseAnd", "BitwiseOr", "BitwiseXor")),
}
_LOGIC: dict[str, Callable[..., Array] | None] = {
    "And": np.logical_and,
    "Or": np.logical_or,
    "Xor": np.logical_xor,
    "Equal": np.equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
}
BROADCASTING = _ARITHMETIC | _LOGIC
_KEEPING_SIGN = ("Add", "Mean", "Min", "Mul", "Sum")


def _joined(
    call: Call,
    shape: Shape,
    fold: Callable[..., Array] | None,
    reach: Callable[[int, int], AxisReach | None] = lambda operand, dim: None,
) -> Value:
    """Operands line up at their last dimension. `reach` overrides how one is read along one."""
    operands = call.operands
    value = Value(
        shape,
        operands[-1 if call.node.kind == "Where" else 0].dtype,
        folded(shape, operands, fold),
        withheld=max(operand.withheld for operand in operands),
        gap=gap_among(operands),
    )
    traced = [(index, one, one.plane) for index, one in enumerate(operands) if one.plane]
    if not traced:
        return value
    # The operands must agree on which dimension of the result holds each axis.
    ranks = {plane.rank for _, _, plane in traced}
    claims = [
        {dim + len(shape) - one.rank for _, one, _ in traced if (dim := one.dims[axis]) is not None}
        for axis in range(min(ranks))
    ]
    dims = tuple(min(claim, default=None) for claim in claims)
    if len(ranks) > 1 or sum(map(len, claims)) > len(set(dims) - {None}):
        return replace(value, gap=call.gap(*operands))
    size = plane_size(shape, dims)

    def along(axis: int, index: int, plane: Plane) -> AxisReach | None:
        special = None if (dim := dims[axis]) is None else reach(index, dim)
        if special or plane.size[axis] == size[axis]:
            return special
        return AxisReach.repeating(size[axis])

    sources = [
        Feed(plane, tuple(along(axis, index, plane) for axis in range(plane.rank)))
        for index, _, plane in traced
    ]
    unmoved = len(sources) == 1 and not any(sources[0].reaches)
    plane = sources[0].plane if unmoved else Plane.reading(size, sources, str(call.node))
    return replace(value, plane=plane, dims=dims)


def _mismatch(call: Call, shapes: Sequence[Shape]) -> CannotRun:
    listed = " and ".join(str(list(shape)) for shape in dict.fromkeys(shapes))
    return CannotRun(f"{call.node} cannot join the shapes {listed}")


def _broadcast_shape(call: Call, shapes: Sequence[Shape]) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise _mismatch(call, shapes) from None


def _elementwise(call: Call) -> Value:
    kind = call.node.kind
    if call.attribute("broadcast"):
        # Before opset 7, the second operand lined up at an axis.
        return replace(call.result(call[0].sizes), non_negative=False)
    shape = _broadcast_shape(call, [operand.sizes for operand in call.operands])
    fold = np.fmod if call.attribute("fmod") else BROADCASTING[kind]
    value = _joined(call, shape, fold)
    signs = [operand.non_negative for operand in call.operands]
    non_negative = any(signs) if kind == "Max" else kind in _KEEPING_SIGN and all(signs)
    return replace(
        value, dtype="bool" if kind in _LOGIC else value.dtype, non_negative=non_negative
    )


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

    def part(index: int, dim: int) -> AxisReach | None:
        start, end = starts[index : index + 2]
        if dim == axis and sum(not one.constant for one in call.operands) == 1:
            return AxisReach.of(Axis(end - start, 1).padded(start, total - end))  # this is a pad

        def aim(outputs: Array) -> Array:
            nearest = np.clip(outputs, 0, total - 1)
            return np.where((start <= nearest) & (nearest < end), outputs - start, NOWHERE)[None]

        step = Irregular("joins tensors end to end along an axis", certain=False)
        return AxisReach(end - start, total, aim, step=step) if dim == axis else None

    shape = (*shapes[0][:axis], total, *shapes[0][axis + 1 :])
    value = _joined(call, shape, lambda *arrays: np.concatenate(arrays, axis), part)
    return replace(value, non_negative=all(operand.non_negative for operand in call.operands))


def _pack(call: Call) -> Value:
    shape, axis = list(call[0].sizes), range(call[0].rank + 1)[call.attribute("axis", 0)]
    shape.insert(axis, len(call.operands))
    constant = folded(shape, call.operands, lambda *arrays: np.stack(arrays, axis))
    if constant:
        return replace(call.result(shape, moves={}), constant=constant)
    stacked = [
        replace(call, operands=[one]).result(
            [*one.sizes[:axis], 1, *one.sizes[axis:]],
            {dim: dim + (dim >= axis) for dim in range(one.rank)},
        )
        for one in call.operands
    ]
    return _joined(replace(call, operands=stacked), tuple(shape), None)


def _if(call: Call) -> list[Value]:
    """Where the file does not fix the condition, an output may come from either branch."""
    count = len(call.node.outputs)
    then, otherwise = call.operands[1 : 1 + count], call.operands[1 + count :]
    if call[0].constant:
        return list(then if call.numbers("condition", 0)[0] else otherwise)
    pairs = list(zip(then, otherwise, strict=True))
    if any(one.sizes != other.sizes for one, other in pairs):
        raise DependsOnData(f"the branches of {call.node} give different shapes")
    return [_joined(replace(call, operands=pair), pair[0].sizes, None) for pair in pairs]


RULES: dict[str, NodeRule] = {
    **dict.fromkeys(BROADCASTING, _elementwise),
    "Expand": _expand,
    "Concat": _concat,
    "Pack": _pack,
    "If": _if,
}
