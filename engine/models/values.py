"""What a walk through the graph learns about each tensor, and one node as its rule sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..case import limits
from ..case.case import PadMode
from ..case.schema import Array
from ..readers.models.graph import Constant, Node, Operand, Shape
from .planes import Plane, Reach, Source

# The dimensions that hold a plane's rows and columns; None for one that has shrunk to nothing.
Dims = tuple[int | None, int | None]

_SMALL = 1024  # shapes, pads and scalars are folded at once, weights on demand
_MOST_STEPS = 32


class Unknown(Exception):
    """Why a tensor's shape cannot be worked out."""


# What a rule raises on a node that makes no sense, as a damaged file is full of.
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class SeparatePad(NamedTuple):
    """The ring that a pad node put around a tensor."""

    name: str
    widths: Mapping[int, tuple[int, int]]  # before and after, by dimension
    mode: PadMode
    value: float  # as stored
    around_non_negative: bool


@dataclass(frozen=True, eq=False)
class Value(Operand):
    unknown: str = ""  # why there is no shape
    plane: Plane | None = None
    dims: Dims = (None, None)
    gap: str = ""  # a node on the way here through which pixels could not be followed
    pad: SeparatePad | None = None
    non_negative: bool = False
    stored: "Value | None" = None  # the integers that this was dequantized from
    unreshaped: "Value | None" = None  # this, before a reshape merged its rows and columns

    @property
    def sizes(self) -> Shape:
        if self.shape is None:
            raise Unknown(self.unknown or "one of its operands has no shape")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.sizes)

    def dim(self, axis: int) -> int:
        return range(self.rank)[axis]


ABSENT = Value()


@dataclass(frozen=True)
class Call:
    node: Node
    operands: Sequence[Value]
    output: Operand  # as the file declares it

    def __getitem__(self, index: int) -> Value:
        return self.operands[index] if index < len(self.operands) else ABSENT

    def attribute(self, name: str, default: Any = None) -> Any:
        return self.node.attributes.get(name, default)

    def numbers(self, name: str, index: int, default: Sequence[Any] = ()) -> list[Any]:
        """An argument that is an operand in some versions and an attribute in others."""
        operand = self[index]
        if operand is ABSENT:
            return np.ravel(self.attribute(name, default)).tolist()
        if not operand.constant:
            where = operand.withheld or "are known only when the model runs"
            raise Unknown(operand.unknown or f"the values for '{name}' of {self.node} {where}")
        if prod(operand.sizes) > _SMALL:
            raise ValueError(f"'{name}' is far too long")
        return operand.constant.load().ravel().tolist()

    @property
    def channel_dim(self) -> int:
        return self[0].dim(-1 if self.attribute("channels_last") else 1)

    @property
    def spatial_dims(self) -> range:
        first = 1 if self.attribute("channels_last") else 2
        return range(first, first + self[0].rank - 2)

    def result(
        self,
        shape: Sequence[int],
        moves: Mapping[int, int | None] | None = None,
        reaches: Mapping[int, Reach] | None = None,
        fold: Callable[[Array], Array] | None = None,
    ) -> Value:
        """An output that is made of the first operand's values.

        `moves` says where each of its dimensions goes (by default nowhere else); one that is left
        out is mixed with others. `reaches` says how those that change size are read.
        """
        source, reaches = self[0], reaches or {}
        pointwise = moves is None
        if moves is None:
            moves = {dim: dim for dim in range(source.rank)}
        value = Value(
            tuple(map(int, shape)),
            source.dtype,
            folded(shape, [source], fold),
            source.quantization if fold else None,
            source.withheld,
            gap=source.gap,
            non_negative=source.non_negative,
            unreshaped=source.unreshaped if pointwise else None,
        )
        if not source.plane:
            return value
        if any(
            dim not in moves and dim is not None and source.sizes[dim] > 1 for dim in source.dims
        ):
            return replace(value, gap=str(self.node))
        y, x = (None if dim is None else moves.get(dim) for dim in source.dims)
        along_y, along_x = (None if dim is None else reaches.get(dim) for dim in source.dims)
        plane = source.plane
        if along_y or along_x:
            plane = Plane.reading(plane_size(shape, (y, x)), [Source(plane, (along_y, along_x))])
        return replace(value, plane=plane, dims=(y, x))


Rule = Callable[[Call], Value | list[Value]]


def plane_size(shape: Sequence[int], dims: Dims) -> tuple[int, int]:
    height, width = (1 if dim is None else int(shape[dim]) for dim in dims)
    return height, width


def known(array: Array) -> Value:
    return Value(array.shape, array.dtype.name, Constant(lambda: array))


def folded(
    shape: Sequence[int], operands: Sequence[Value], fold: Callable[..., Array] | None
) -> Constant | None:
    """Arithmetic on constants alone, as exporters leave it around shapes, pads and weights."""
    constants = [operand.constant for operand in operands if operand.constant]
    if not fold or len(constants) < len(operands) or prod(shape) > limits.ELEMENTS.most:
        return None

    @np.errstate(all="ignore")
    def load() -> Array:
        return np.asarray(fold(*(constant.load() for constant in constants))).reshape(shape)

    if all(prod(sizes) <= _SMALL for sizes in (shape, *(one.sizes for one in operands))):
        array = load()
        return Constant(lambda: array)
    steps = 1 + sum(constant.steps for constant in constants)
    return Constant(load, steps) if steps <= _MOST_STEPS else None
