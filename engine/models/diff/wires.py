"""What a model computes, in a form that harmless rewrites leave unchanged.

An operation holds its values in an order of its own, which does not depend on the file's layout.
A wire carries them to the next operation, and holds the reshapes and activations on the way.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import ClassVar, NamedTuple, Self

from ...case.schema import Array
from ...readers.models.graph import Node, Quantized, Shape
from ..values import NotUnderstood
from .arrangement import Arrangement, to_channels_last
from .curves import STRAIGHT, UNBOUNDED, Bounds, Curve, CurveStage, bounds_after, parting


class Objection(NamedTuple):
    """Why two things are not shown to be the same. Without a fix, they may still be."""

    why: str
    fix: str = ""


@dataclass(frozen=True, eq=False)
class Wire:
    source: "Operation"
    arrangement: Arrangement
    curve: Curve = STRAIGHT
    encoding: Quantized | None = None  # where ONNX holds integers that stand for its values
    unscaled: str = ""  # a scale, known only when the model runs, that is yet to be applied

    @property
    def shape(self) -> Shape:
        return self.arrangement.shape

    @property
    def bounds(self) -> Bounds:
        return bounds_after(self.curve, self.source.bounds)

    @property
    def is_straight(self) -> bool:
        """Whether it changes the values by no more than quantization does."""
        return parting(self.curve, STRAIGHT, self.source.bounds) is None

    @property
    def has_channels_first(self) -> bool | None:
        """Operations hold their channels last, so the arrangement tells the layout, or nothing."""
        try:
            first = self.arrangement.transposed(to_channels_last(len(self.shape))).is_plain
        except NotUnderstood:
            first = False
        return None if first == self.arrangement.is_plain else first

    def then(self, *stages: CurveStage) -> Self:
        return replace(self, curve=self.curve.then(*stages))

    def reshaped(self, shape: Sequence[int]) -> Self:
        return replace(self, arrangement=self.arrangement.reshaped(shape))

    def transposed(self, order: Sequence[int]) -> Self:
        return replace(self, arrangement=self.arrangement.transposed(order))

    def carry(self, values: Array) -> Array:
        return self.curve.of(self.arrangement.of(values))


@dataclass(frozen=True, eq=False)
class Operation:
    node: Node
    wires: tuple[Wire, ...]
    shape: Shape

    commutes: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return prod(self.shape)

    @cached_property
    def bounds(self) -> Bounds:
        """No value lies outside these. That tells where an activation would have no effect."""
        return UNBOUNDED

    @property
    def output(self) -> Wire:
        return Wire(self, Arrangement.plain(self.shape))

    def resembles(self, other: Self) -> bool:
        """Whether one may be a faulty copy of the other, rather than something else."""
        return True

    def objections(self, other: Self) -> Iterator[Objection]:
        """How B's operation departs from this one, which is A's. Their wires are not looked at."""
        raise NotImplementedError

    def compute(self, *operands: Array) -> Array:
        raise NotUnderstood(f"Padscope does not compute {self.node}")


@dataclass(frozen=True, eq=False)
class FedInput(Operation):
    """An input of the model, or a tensor that was dumped."""

    values: Array | None = None
    error: float = 0  # how far printing may have moved them
    step: float = 0  # that of the dump's integers, where the model has floats

    def compute(self, *operands: Array) -> Array:
        if self.values is None:
            raise NotUnderstood(f"there is no dump of the input '{self.node.name}'")
        return self.values


OTHER_SIZES = Objection("It was not compared, because its input has another shape in B.")


def upstream_of(*wires: Wire) -> list[Operation]:
    """Every operation that those wires depend on, each after its own sources."""
    found: dict[Operation, None] = {}
    waiting = [(wire.source, False) for wire in wires[::-1]]
    while waiting:
        operation, ready = waiting.pop()
        if ready:
            found[operation] = None
        elif operation not in found:
            waiting += [
                (operation, True),
                *((wire.source, False) for wire in operation.wires[::-1]),
            ]
    return list(found)
