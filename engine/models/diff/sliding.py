"""Convolutions, pools and dense layers, compared by the pixel that each of their taps reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Self, TypeGuard

import numpy as np

from ...case import Case
from ...case.case import PadMode
from ...case.layouts import pads_text
from ...case.operators import Operator
from ...case.schema import Array, Json
from ...case.words import number, size_text
from ...core.axis import Axis
from ...core.divisors import Divisor
from ...core.taps import Taps
from ..layer import Layer
from ..values import AS_MINUS_INFINITY, NotUnderstood
from .approximate import Approximate
from .curves import UNBOUNDED, Bounds
from .operations import fill_words, padded
from .weights import bias_objections, weight_objections
from .wires import OTHER_SIZES, Objection, Operation

_NOTHING, _FILL = -1, -2  # in place of a pixel: a tap that adds nothing, and a pad node's value


@dataclass(frozen=True)
class AxisTaps:
    """One axis of a layer, with a pad node before it and a crop after it taken in."""

    axis: Axis  # as the layer has it, so its size includes the ring
    kept: range  # the outputs that the crop leaves
    ring: tuple[int, int] = (0, 0)
    mode: PadMode = "zeros"

    @property
    def size(self) -> int:
        return self.axis.size - sum(self.ring)

    @property
    def is_idle(self) -> bool:
        """Whether each output just reads its own pixel."""
        single = self.axis.kernel == 1 and (self.axis.stride == 1 or self.size == 1)
        return single and self.pads == (0, 0) and len(self.kept) == self.size

    @property
    def pads(self) -> tuple[int, int]:
        """The padding that would give these windows, or for a transposed layer the crop."""
        axis, last = self.axis, self.kept.stop - 1
        if axis.transposed:
            before = axis.before + self.kept.start
            return before, axis.extent + axis.span - 1 - before - len(self.kept)
        start = axis.before + self.ring[0]
        past_end = last * axis.stride + axis.span - start - self.size
        return start - self.kept.start * axis.stride, max(past_end, 0)

    def counts(self, divisor: Divisor | None) -> Array:
        """This axis's share of what each output is divided by."""
        outputs = np.array(self.kept)
        return divisor.of(Taps.of((self.axis,), outputs)) if divisor else np.ones(len(outputs))


@lru_cache(maxsize=8)
def _pixels(taps: AxisTaps) -> Array:
    """`[kernel, outputs]`"""
    read = taps.axis.pixels(taps.axis.coordinates(np.array(taps.kept)))
    line = np.arange(taps.size)
    line = padded(line, [taps.ring], taps.mode, _FILL) if any(taps.ring) else line
    return np.where(read < 0, _NOTHING, line[np.maximum(read, 0)])


@dataclass(frozen=True, eq=False)
class Sliding(Operation):
    """Its wire and its own values have the channels last. A dense layer has no axes."""

    operator: Operator
    axes: tuple[AxisTaps, ...] = ()
    fill: float = 0  # the pad node's value
    divisor: Divisor | None = None
    groups: int = 1
    weights: Approximate | None = None  # `[out, *kernel, in / groups]`, unless they are unknown
    bias: Approximate | None = None
    layer: Layer | None = None
    folded: bool = False  # whether later nodes have changed the layer's weights or bias

    @property
    def channels(self) -> tuple[int, int]:
        return self.wires[0].shape[-1], self.shape[-1]

    @cached_property
    def bounds(self) -> Bounds:
        if self.operator.weighted:
            return UNBOUNDED
        if self.operator.squares:
            return 0, np.inf
        ends = list(self.wires[0].bounds)
        ends += [self.fill] * any(any(one.ring) and one.mode == "zeros" for one in self.axes)
        ends += [0] * bool(self.divisor and self.divisor.counted)
        return max(min(ends), ends[0]) if self.operator.selects else min(ends), max(ends)

    @cached_property
    def _windows(self) -> list[tuple[int, AxisTaps]]:
        """The axes that do something, with how far apart their pixels lie. Ranks then line up."""
        shape = self.wires[0].shape
        return [
            (prod(shape[dim + 1 :]), one) for dim, one in enumerate(self.axes, 1) if not one.is_idle
        ]

    def case(self) -> Case:
        """The layer's case, with what has been folded into its weights."""
        assert self.layer
        case = self.layer.case()
        return self.in_floats(case) if self.folded else case

    def in_floats(self, case: Case) -> Case:
        """Such a case with real weights, a made-up float32 input and no activation."""
        changes: Json = {"input": {"shape": case.input.shape, "seed": case.input.seed}}
        if self.weights and self.bias:
            changes |= {
                "weights": np.ascontiguousarray(self.weights.values),
                "bias": np.array(self.bias.values),
            }
        if case.pad_value is not None:
            changes["pad_value"] = self.fill
        return case.replace(**changes, output=None, activation=None)

    def with_ring(self, values: Array) -> Array:
        """Its input as the pad node leaves it."""
        modes = [one.mode for one in self.axes if any(one.ring)]
        rings = [(0, 0), *(one.ring for one in self.axes), (0, 0)]
        return padded(values, rings, modes[0], self.fill) if modes else values

    def resembles(self, other: Self) -> bool:
        if not (self.operator.weighted or other.operator.weighted):
            return True
        return (
            self.operator == other.operator
            and self.channels == other.channels
            and self.groups == other.groups
        )

    def objections(self, other: Self) -> Iterator[Objection]:
        if prod(self.wires[0].shape) != prod(other.wires[0].shape):
            yield OTHER_SIZES
            return
        found = list(self._window_objections(other))
        # A mean or a dense layer may do the work of a window in another way, or in several steps.
        yield from found if self.layer and other.layer else (Objection(why) for why, _ in found)
        if not self.operator.weighted:
            return
        if not (self.weights and other.weights and self.bias and other.bias):
            yield Objection("Its weights were not compared, because they are not in the file.")
        elif self.weights.values.size == other.weights.values.size:
            yield from weight_objections(self.weights, other.weights, dense=not self._windows)
            yield from bias_objections(self.bias, other.bias)

    def _window_objections(self, other: Self) -> Iterator[Objection]:
        if self.operator != other.operator:
            ours, theirs = (one.operator.title.lower() for one in (self, other))
            yield Objection(f"A has the {ours} here, and B the {theirs}.", f"Use the {ours}.")
            return
        if (self._windows, self.fill, self.divisor) == (other._windows, other.fill, other.divisor):
            return
        tables = [one._tables(self._least(other)) for one in (self, other)]
        places = [[(place, one.size) for place, one in side._windows] for side in (self, other)]
        if places[0] != places[1] or not _all_equal(*map(_without_fill, tables)):
            yield self._other_windows(other)
        elif not _all_equal(*tables) or (
            any((table == _FILL).any() for table in tables[0]) and not self._fills_alike(other)
        ):
            yield self._other_fill(other)
        elif not _all_equal(self._counts, other._counts):
            yield self._other_divisor(other)

    def _least(self, other: Self) -> float:
        return max(self.wires[0].bounds[0], other.wires[0].bounds[0], AS_MINUS_INFINITY)

    def _fills_alike(self, other: Self) -> bool:
        step = max(one.wires[0].curve.step for one in (self, other))
        return bool(np.isclose(self.fill, other.fill, atol=step * 0.999))

    def _tables(self, least: float) -> list[Array]:
        """What each tap reads, along each axis. No pixel is below `least`."""
        tables = []
        for _, taps in self._windows:
            table = _pixels(taps)
            if self.operator.selects:
                has_pixels = bool((table >= 0).any(axis=0).all())
                idle = self.fill <= least and has_pixels
            else:
                idle = self.fill == 0
            table = np.maximum(table, _NOTHING) if idle else table
            if self.operator.selects:  # a maximum does not mind the order, or a pixel read twice
                table = np.sort(table, axis=0)
                table[1:][table[1:] == table[:-1]] = _NOTHING
                table = np.sort(table, axis=0)
            tables.append(table)
        return tables

    @property
    def _counts(self) -> list[Array]:
        if not self.operator.sums_pixels:
            return []
        return [one.counts(self.divisor) for _, one in self._windows]

    @property
    def _fill_words(self) -> str:
        modes = [one.mode for one in self.axes if any(one.ring)]
        if modes:
            return fill_words(modes[0], self.fill)
        return "taps that the maximum ignores" if self.operator.selects else "zeros"

    def _other_fill(self, other: Self) -> Objection:
        ours, theirs = self._fill_words, other._fill_words
        return Objection(f"A pads with {ours}, but B with {theirs}.", f"Pad B with {ours}.")

    def _other_windows(self, other: Self) -> Objection:
        sides = [self.axes, other.axes]
        if len(self.axes) != len(other.axes):
            sides = [tuple(one for one in axes if one.axis.size > 1) for axes in sides]
        sizes = [size_text(one.size for one in axes) or "1" for axes in sides]
        if sizes[0] != sizes[1]:
            return Objection(f"It slides over {sizes[0]} pixels in A, but {sizes[1]} in B.")
        for option in ("kernel", "stride", "dilation"):
            ours, theirs = (size_text(getattr(one.axis, option) for one in axes) for axes in sides)
            if ours != theirs:
                why = f"Its {option} is {ours} in A, but {theirs} in B."
                return Objection(why, f"Give B a {option} of {ours}.")
        ours, theirs = (
            pads_text(tuple(one.pads[end] for end in (0, 1) for one in axes)) for axes in sides
        )
        if ours == theirs:
            return self._other_fill(other)
        outputs = [size_text(len(one.kept) for one in axes) for axes in sides]
        effect = "So B's windows are shifted."
        if outputs[0] != outputs[1]:
            effect = f"So the output is {outputs[0]} in A, but {outputs[1]} in B."
        if self.operator.transposed:
            why = f"A crops its output by {ours}, but B by {theirs}. {effect}"
            return Objection(why, f"Crop B's output by {ours}.")
        fix = f"Pad B by {ours}."
        if other.layer and other.layer.window.named:
            fix = f"Put a pad node of {ours} before B's layer, and make its own padding VALID."
        return Objection(
            f"A's windows reach into padding of {ours}, but B's {theirs}. {effect}", fix
        )

    def _other_divisor(self, other: Self) -> Objection:
        pairs = list(zip(self._counts, other._counts, strict=True))
        at = [int(np.argmax(ours != theirs)) for ours, theirs in pairs]
        ours, theirs = (
            number(prod(float(counts[n]) for counts, n in zip(side, at, strict=True)))
            for side in zip(*pairs, strict=True)
        )
        if self.divisor and other.divisor and self.divisor.overhang != other.divisor.overhang:
            fix = f"A counts {self.divisor.words}, and B {other.divisor.words}. "
            fix += "Run both in the same type, or replace ceil mode by padding in both."
        elif float(ours) > float(theirs):
            fix = "Count the padding in B: use count_include_pad, or pad with zeros in a node."
        else:
            fix = "Leave the padding out of B's count: let the pool itself pad, and not count it."
        return Objection(
            f"The divisor differs: a window that A divides by {ours}, B divides by {theirs}.",
            fix if self.divisor and other.divisor else "Multiply B's result to make up for it.",
        )

    def compute(self, *operands: Array) -> Array:
        (values,) = operands
        tables = [_pixels(one) for one in self.axes]
        # The two cells that follow each axis are what _FILL and _NOTHING index.
        for cell in (self.fill, self.operator.start):
            ring = [(0, 0), *[(0, 1)] * len(tables), (0, 0)]
            values = np.pad(values, ring, constant_values=cell)
        total = np.full(self.shape, self.operator.start, float)
        for tap in np.ndindex(*map(len, tables)):
            read = values
            for dim, (table, position) in enumerate(zip(tables, tap, strict=True), 1):
                read = read.take(table[position], dim)
            total = self.operator.combine(total, self._term(read, tap))
        for dim, one in enumerate(self.axes if self.divisor else (), 1):
            total /= one.counts(self.divisor).reshape(-1, *[1] * (total.ndim - dim - 1))
        total += self.bias.values if self.bias else 0
        return np.sqrt(total) if self.operator.squares else total

    def _term(self, read: Array, tap: tuple[int, ...]) -> Array:
        if not self.operator.weighted:
            return read**2 if self.operator.squares else read
        if not (self.weights and self.bias):
            raise NotUnderstood(f"the weights of {self.node} are not in the file")
        weights = np.moveaxis(self.weights.values, 0, -2)[tap]
        weights = weights.reshape(self.groups, -1, weights.shape[-1])
        grouped = read.reshape(-1, self.groups, weights.shape[-1]).swapaxes(0, 1)
        return (grouped @ weights.swapaxes(1, 2)).swapaxes(0, 1).reshape(self.shape)


def _all_equal(ours: list[Array], theirs: list[Array]) -> bool:
    return all(map(np.array_equal, ours, theirs))


def _without_fill(tables: list[Array]) -> list[Array]:
    return [np.maximum(table, _NOTHING) for table in tables]


def is_layer(operation: Operation | None) -> TypeGuard[Sliding]:
    """A dense layer and a mean also slide, but a scan does not list them."""
    return isinstance(operation, Sliding) and operation.layer is not None
