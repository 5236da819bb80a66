"""What a walk through the graph learns about each tensor, and one node as its rule sees it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..case import limits
from ..case.case import PadMode
from ..case.schema import Array
from ..readers.models.graph import Constant, Node, Operand, Shape
from .planes import AxisReach, Feed, Plane, Size

# For each axis of a plane, the tensor's dimension that holds it, or None if the tensor has none.
Dims = tuple[int | None, ...]

_Meaning = TypeVar("_Meaning")

# Exporters pad a maximum with their type's lowest number, which in float16 is just below this.
AS_MINUS_INFINITY = -6e4
_SMALL = 1024  # shapes, pads and scalars are folded at once, weights on demand
_MOST_STEPS = 32


class NotUnderstood(Exception):
    """Why a tensor's shape cannot be worked out."""


class CannotRun(NotUnderstood):
    """The node's operands do not fit it, so the model fails at this input size."""


class DependsOnData(NotUnderstood):
    """The shape is settled only when the model runs."""


# What a rule raises on a node that makes no sense, as a damaged file is full of.
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class SeparatePad(NamedTuple):
    """The ring that a pad node put around a tensor, or that several in a row did."""

    name: str
    widths: Mapping[int, tuple[int, int]]  # before and after, by dimension
    mode: PadMode
    value: float | None  # as stored; None if the file does not fix it, or the rings differ
    around_non_negative: bool
    parts: tuple["SeparatePad", ...] = ()  # the ring of each node, where there are several

    @property
    def rings(self) -> tuple["SeparatePad", ...]:
        return self.parts or (self,)

    def changed(self, change: Callable[["SeparatePad"], "SeparatePad"]) -> "SeparatePad":
        return change(self)._replace(parts=tuple(map(change, self.parts)))


class Gap(NamedTuple):
    """A place on the way to a tensor through which pixels could not be followed."""

    place: str
    hides_padding: bool  # whether padding may have passed through it, or been added in it

    def __str__(self) -> str:
        return self.place


@dataclass(frozen=True, eq=False)
class Value(Operand):
    unknown: str = ""  # why there is no shape
    by_data: bool = False  # there is none because it is settled only when the model runs
    plane: Plane | None = None
    dims: Dims = ()
    gap: Gap | None = None
    measured: str = ""  # a node that read the input's size, if these values are made from that
    pad: SeparatePad | None = None
    non_negative: bool = False
    stored: "Value | None" = None  # the integers that this was dequantized from
    unreshaped: "Value | None" = None  # this, before a reshape merged the axes of its plane

    @property
    def sizes(self) -> Shape:
        if self.shape is None:
            raise self.lack()
        return self.shape

    def lack(self) -> NotUnderstood:
        kind = DependsOnData if self.by_data else NotUnderstood
        return kind(self.unknown or "one of its operands has no shape")

    @property
    def rank(self) -> int:
        return len(self.sizes)

    def dim(self, axis: int) -> int:
        return range(self.rank)[axis]


ABSENT = Value()


def gap_among(operands: Iterable[Value]) -> Gap | None:
    """The first gap before any of them, or the first that hides padding if one does."""
    gaps = (operand.gap for operand in operands if operand.gap)
    return max(gaps, key=lambda gap: gap.hides_padding, default=None)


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
        if operand.shape is None:
            raise operand.lack()
        if not operand.constant:
            subject = f"the values for '{name}' of {self.node}"
            if operand.withheld:
                raise NotUnderstood(f"{subject} {operand.withheld}")
            raise DependsOnData(f"{subject} are known only when the model runs")
        if prod(operand.sizes) > _SMALL:
            raise ValueError(f"'{name}' is far too long")
        return operand.constant.load().ravel().tolist()

    def choice(self, name: str, default: str, known: Mapping[str, _Meaning]) -> _Meaning:
        """What an attribute with a few named values means."""
        given = self.attribute(name, default)
        if given not in known:
            raise NotUnderstood(
                f"{self.node} has {given!r:.40} for '{name}', which is not analysed"
            )
        return known[given]

    def gap(self, *lost: Value) -> Gap:
        """The gap that this node is, since it does not follow the pixels of those operands."""
        own = Gap(str(self.node), any(one.plane and one.plane.sources for one in lost))
        earlier = gap_among(self.operands)
        return earlier if earlier and earlier.hides_padding >= own.hides_padding else own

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
        reaches: Mapping[int, AxisReach] | None = None,
        fold: Callable[[Array], Array] | None = None,
    ) -> Value:
        """An output that is made of the first operand's values.

        `moves` says which dimension of the output each of the operand's becomes. By default each
        stays in its place, and one that is left out counts as mixed up with others. `reaches`
        says how the dimensions that change size are read.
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
            return replace(value, gap=self.gap(source))
        dims = tuple(None if dim is None else moves.get(dim) for dim in source.dims)
        along = tuple(None if dim is None else reaches.get(dim) for dim in source.dims)
        plane = source.plane
        if any(along):
            plane = Plane.reading(plane_size(shape, dims), [Feed(plane, along)], str(self.node))
        return replace(value, plane=plane, dims=dims)

    def resampled(self, reaches: Mapping[int, AxisReach], channels: int | None = None) -> Value:
        """An output whose dimensions keep their places, and whose sizes follow from `reaches`."""
        sizes = enumerate(self[0].sizes)
        shape = [reaches[dim].output_size if dim in reaches else size for dim, size in sizes]
        moves = {dim: dim for dim in range(len(shape))}
        if channels is not None:
            shape[moves.pop(self.channel_dim)] = channels
        return self.result(shape, moves, reaches)


NodeRule = Callable[[Call], Value | list[Value]]


def plane_size(shape: Sequence[int], dims: Dims) -> Size:
    return tuple(1 if dim is None else int(shape[dim]) for dim in dims)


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
