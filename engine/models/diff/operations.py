"""The operations besides layers: how two of a kind are compared, and what one computes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from math import prod
from typing import Any, Self

import numpy as np

from ...case.case import PadMode
from ...case.schema import Array
from ...case.words import number, size_text
from ...core.pad import NUMPY_PAD_MODES
from .approximate import Approximate
from .arrangement import Arrangement, Runs, merged, squeezed
from .curves import UNBOUNDED, Bounds
from .wires import OTHER_SIZES, Objection, Operation


@dataclass(frozen=True, eq=False)
class Opaque(Operation):
    """A node whose arithmetic is not known here. Only an exact copy of it is the same."""

    reason: str
    signature: Any = None  # all that settles what it computes, besides its wires and constants
    constants: Sequence[Approximate] = ()

    def resembles(self, other: Self) -> bool:
        return self.node.op == other.node.op

    def objections(self, other: Self) -> Iterator[Objection]:
        copied = (
            self.signature is not None
            and self.signature == other.signature
            and all(map(Approximate.matches, self.constants, other.constants))
        )
        if not copied:
            yield Objection(f"It was not compared, because {self.reason}.")


@dataclass(frozen=True, eq=False)
class Moving(Operation):
    """Each of its values lies between some of its operands'."""

    @cached_property
    def bounds(self) -> Bounds:
        lows, highs = zip(*(wire.bounds for wire in self.wires), strict=True)
        return min(lows), max(highs)


@dataclass(frozen=True, eq=False)
class Joining(Moving):
    axis: int

    def resembles(self, other: Self) -> bool:
        return len(self.wires) == len(other.wires)

    def objections(self, other: Self) -> Iterator[Objection]:
        if self.size != other.size:
            yield OTHER_SIZES
        elif prod(self.shape[: self.axis]) != prod(other.shape[: other.axis]):
            yield Objection("B joins its parts along another axis.", "Join along A's axis.")

    def compute(self, *operands: Array) -> Array:
        return np.concatenate(operands, self.axis)


@dataclass(frozen=True, eq=False)
class Picking(Moving):
    """A slice, a split, a gather or a tiling."""

    picked: Array

    def objections(self, other: Self) -> Iterator[Objection]:
        if self.wires[0].source.size != other.wires[0].source.size:
            yield OTHER_SIZES
        elif not np.array_equal(self.picked.ravel(), other.picked.ravel()):
            same = np.array_equal(np.sort(self.picked, None), np.sort(other.picked, None))
            if same or self.size != other.size:  # either may be done in several steps
                yield Objection("B takes its values in another order or number.")
            else:
                yield Objection("B takes another part of the tensor.", "Take the part that A does.")

    def compute(self, *operands: Array) -> Array:
        return operands[0].ravel()[self.picked]


@dataclass(frozen=True, eq=False)
class Padding(Operation):
    """A pad node. Where a layer reads it, that layer takes it in."""

    widths: tuple[tuple[int, int], ...]
    mode: PadMode
    value: float

    @cached_property
    def bounds(self) -> Bounds:
        ends = [*self.wires[0].bounds, *[self.value] * (self.mode == "zeros")]
        return min(ends), max(ends)

    def objections(self, other: Self) -> Iterator[Objection]:
        if squeezed(self.wires[0].shape) != squeezed(other.wires[0].shape):
            yield OTHER_SIZES
            return
        ours, theirs = (
            [list(pair) for pair, size in zip(one.widths, one.shape, strict=True) if size > 1]
            for one in (self, other)
        )
        step = max(one.wires[0].curve.step for one in (self, other))
        if ours != theirs:
            yield Objection(f"A pads by {ours}, and B by {theirs}.", "Pad as A does.")
        elif self.mode != other.mode or not np.isclose(self.value, other.value, atol=step / 2):
            words = (fill_words(one.mode, one.value) for one in (self, other))
            yield Objection("A pads with {}, and B with {}.".format(*words), "Pad as A does.")

    def compute(self, *operands: Array) -> Array:
        return padded(operands[0], self.widths, self.mode, self.value)


@dataclass(frozen=True, eq=False)
class Resizing(Moving):
    mode: str  # nearest or linear
    positions: tuple[Array, ...]  # for each dimension, where in the input each output lies
    rule: str

    def objections(self, other: Self) -> Iterator[Objection]:
        ours, theirs = ([at for at in one.positions if len(at) > 1] for one in (self, other))
        if squeezed(self.wires[0].shape) != squeezed(other.wires[0].shape):
            yield OTHER_SIZES
        elif squeezed(self.shape) != squeezed(other.shape):
            sizes = (size_text(squeezed(one.shape)) for one in (self, other))
            yield Objection("B resizes to {1}, and A to {0}.".format(*sizes))
        elif not all(np.allclose(a, b, 1e-6, 1e-4) for a, b in zip(ours, theirs, strict=True)):
            yield self._other_pixels(other)

    def _other_pixels(self, other: Self) -> Objection:
        if (self.mode, self.rule) == (other.mode, other.rule):
            return Objection(
                f"The resize reads other pixels, though both are {self.mode} with {self.rule}: "
                "their scales differ, if only by rounding.",
                "Resize by a whole factor in both.",
            )
        return Objection(
            f"The resize reads other pixels: it is {self.mode} with {self.rule} in A, "
            f"but {other.mode} with {other.rule} in B.",
            f"Make B's {self.mode}, with {self.rule}.",
        )

    def compute(self, *operands: Array) -> Array:
        (values,) = operands
        for dim, at in enumerate(self.positions):
            below, above = (values.take(side(at).astype(int), dim) for side in (np.floor, np.ceil))
            values = below + (above - below) * (at % 1).reshape(-1, *[1] * (values.ndim - dim - 1))
        return values


@dataclass(frozen=True, eq=False)
class Arithmetic(Operation):
    """Cell by cell, of its wires and then perhaps a constant."""

    title: str
    function: Callable[[Array, Array], Array]
    constant: Approximate | None = None

    @property
    def commutes(self) -> bool:  # type: ignore[override]
        return self.function in (np.add, np.multiply, np.maximum, np.minimum)

    @cached_property
    def bounds(self) -> Bounds:
        if not self.commutes:
            return UNBOUNDED
        ends = [np.array(wire.bounds) for wire in self.wires]
        ends += [_ends(self.constant.values)] if self.constant else []
        corners = reduce(lambda a, b: _ends(self.function(a[:, None], b)), ends)
        return float(corners[0]), float(corners[1])

    def resembles(self, other: Self) -> bool:
        return len(self.wires) == len(other.wires) and bool(self.constant) == bool(other.constant)

    def objections(self, other: Self) -> Iterator[Objection]:
        if self.size != other.size:
            yield OTHER_SIZES
        elif self.function is not other.function:
            why = f"A has {self.title} here, and B has {other.title}."
            yield Objection(why, f"Use {self.title}.")
        elif self.constant and other.constant:
            yield from _constant_objections("constant", self, other, self.constant, other.constant)

    def compute(self, *operands: Array) -> Array:
        return reduce(
            self.function, [*operands, *([self.constant.values] if self.constant else [])]
        )


def _ends(corners: Array) -> Array:
    products = np.where(np.isnan(corners), 0, corners)  # 0 × ∞ stands for 0 × a large number
    return np.array([products.min(), products.max()])


@dataclass(frozen=True, eq=False)
class Scaling(Operation):
    """A batch norm, or other constant factors and terms, that no layer could take in."""

    gain: Approximate
    offset: Approximate

    @cached_property
    def bounds(self) -> Bounds:
        ends = [end * self.gain.values + self.offset.values for end in self.wires[0].bounds]
        low, high = float(np.min(ends)), float(np.max(ends))
        return (low, high) if low <= high else UNBOUNDED

    def objections(self, other: Self) -> Iterator[Objection]:
        yield from _constant_objections("factors", self, other, self.gain, other.gain)
        yield from _constant_objections("added terms", self, other, self.offset, other.offset)

    def compute(self, *operands: Array) -> Array:
        return operands[0] * self.gain.values + self.offset.values


def _constant_objections(
    noun: str, a: Operation, b: Operation, ours: Approximate, theirs: Approximate
) -> Iterator[Objection]:
    if squeezed(a.shape) != squeezed(b.shape):
        yield OTHER_SIZES
        return
    ours, theirs = (
        one.reshaped(*(n for n, size in zip(one.values.shape, shape, strict=True) if size > 1))
        for one, shape in ((ours, a.shape), (theirs, b.shape))
    )
    if (wrong := ours.unlike(theirs)).any():
        first = (np.broadcast_to(one.values, wrong.shape)[wrong][0] for one in (ours, theirs))
        example = "where A has {}, B has {}".format(*(number(float(value)) for value in first))
        yield Objection(f"Its {noun} changed: {example}.", "Copy A's values again.")


@dataclass(frozen=True, eq=False)
class Reducing(Operation):
    """A function of all the values along some dimensions, such as a sum or a softmax."""

    title: str
    function: Callable[..., Array]
    dims: tuple[int, ...]
    options: Mapping[str, float] = field(default_factory=dict)
    limits: Bounds = UNBOUNDED

    @cached_property
    def bounds(self) -> Bounds:
        return self.limits

    def resembles(self, other: Self) -> bool:
        return self.function is other.function

    def objections(self, other: Self) -> Iterator[Objection]:
        if self.wires[0].source.size != other.wires[0].source.size:
            yield OTHER_SIZES
        elif self._groups != other._groups:
            why = f"B's {self.title} runs over other dimensions."
            # A reduction may be done in several steps, so its result must be as large.
            yield Objection(why, "Use A's axis." * (self.size == other.size))
        for name, ours in self.options.items():
            if not np.isclose(ours, theirs := other.options[name], atol=0):
                why = f"Its {name} is {number(ours)} in A, and {number(theirs)} in B."
                yield Objection(why, f"Set it to {number(ours)}.")

    @property
    def _groups(self) -> Runs:
        """The cells that go into one result, however they are split into dimensions."""
        dimensions = Arrangement.plain(self.wires[0].shape).by_dimension()
        return merged(run for dim in self.dims for run in dimensions[dim])

    def compute(self, *operands: Array) -> Array:
        return self.function(operands[0], self.dims, **self.options)


def padded(values: Array, widths: Sequence[tuple[int, int]], mode: PadMode, value: float) -> Array:
    if mode == "zeros":
        return np.pad(values, widths, constant_values=value)
    return np.pad(values, widths, NUMPY_PAD_MODES.get(mode, mode))  # type: ignore[call-overload]


def fill_words(mode: PadMode, value: float) -> str:
    return f"the value {number(value, 4)}" if mode == "zeros" else f"{mode} padding"
