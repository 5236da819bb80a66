"""A call as one runtime will carry it out: rules, from which any output's taps follow."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ..case import Case
from ..case.case import Pads
from ..case.record import Record
from ..case.schema import Array
from .axis import Axis, NoPixel, pads_of
from .divisors import REAL_TAPS, Divisor
from .indirection import BufferLayout, IndirectionBuffer, build_buffer
from .pad import pad_separately
from .tables import KEPT_PARTS, small_table, table_of
from .taps import TapRule, Taps, Trap

_FEW_TAPS = 1024


class Step(NamedTuple):
    """One operation between a window's total and the stored value."""

    action: str
    value: Array
    operand: Any = None


class Totals(NamedTuple):
    """Windows reduced to one number each."""

    taps: Taps
    value: Array  # [outputs, channels]
    divisor: Array  # [outputs, 1]


class Finish(NamedTuple):
    """How totals become results. Kernels keep the last step; pages show them all."""

    summary: str
    steps: Callable[["Plan", Totals], Iterator[Step]]


# What a pool adds up for each stored value that it reads, given the divisors.
Summand = Callable[["Plan", Array, Array], Array]


class Caveat(NamedTuple):
    """Cells in which the real library may give something else, so that no verdict rests on them."""

    reason: str
    # Given an image's taps, flags that broadcast to `[outputs, channels]`.
    covers: Callable[["Plan", int, Taps], Array]
    steps: int = 0  # if above 0, those cells are off by at most that many stored steps


@dataclass(frozen=True, eq=False)
class Plan(Record):
    case: Case
    y: Axis
    x: Axis
    finish: Finish
    summand: Summand
    activation: tuple[float, float]  # in stored values
    input: Array  # NHWC
    weights: Array | None = None  # [out_channels, height, width, in_channels / groups]
    bias: Array | None = None
    weight_scales: Array = field(default_factory=lambda: np.ones(1, np.float32))

    buffer_layout: BufferLayout | None = None  # if set, taps are read out of that buffer
    tap_rules: tuple[TapRule, ...] = ()
    traps: tuple[Trap, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    # The stored value that a tap without a pixel reads. Kinds not listed are skipped.
    stand_ins: Mapping[NoPixel, float] = field(default_factory=dict)
    # The outer ring of `input` that a separate pad operator wrote.
    separate_pad: Pads | None = None

    # If set, the sum runs tap by tap and is rounded to this type at each.
    accumulator: Literal["float32", "float16"] | None = None
    divisor: Divisor = REAL_TAPS
    max_start: float = -np.inf  # also what a window with no pixel gives
    max_ignores_nan: bool = False

    notes: tuple[str, ...] = ()  # where the runtime departs from the textbook, in plain words

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self.y, self.x

    @property
    def pads(self) -> Pads:
        return self.separate_pad or pads_of(self.y, self.x)

    @property
    def kernel_taps(self) -> int:
        return self.y.kernel * self.x.kernel

    @cached_property
    def output_size(self) -> tuple[int, int]:
        return max(self.y.output_size, 0), max(self.x.output_size, 0)

    @cached_property
    def nhwc_output_shape(self) -> tuple[int, int, int, int]:
        channels = self.input.shape[3] if self.weights is None else len(self.weights)
        return len(self.input), *self.output_size, channels

    @cached_property
    def output_shape(self) -> tuple[int, ...]:
        """In the case's layout."""
        return tuple(self.nhwc_output_shape["NHWC".index(axis)] for axis in self.case.layout)

    @property
    def groups(self) -> int:
        return self.input.shape[3] // self.group_inputs

    @property
    def group_inputs(self) -> int:
        """The input channels that feed one output channel."""
        return 1 if self.weights is None else self.weights.shape[3]

    @property
    def terms(self) -> int:
        """The values that go into one output."""
        return self.kernel_taps * self.group_inputs

    @cached_property
    def buffer(self) -> IndirectionBuffer | None:
        return build_buffer(self.buffer_layout, self.y, self.x) if self.buffer_layout else None

    def taps(self, outputs: Array) -> Taps:
        """The table for any flat output positions. Kernels and pictures both go through it."""
        if self.buffer is None and len(outputs) * self.kernel_taps <= _FEW_TAPS:
            return small_table(self.y, self.x, tuple(outputs.tolist()), self.tap_rules)
        return self._after_rules(table_of(self.y, self.x, outputs, self.buffer))

    def all_taps(self, per_pass: int) -> Iterator[Taps]:
        """The table for every output, in parts that are kept for later inputs if they fit."""
        count = prod(self.output_size)
        size_in_bytes = 8 * count * (self.kernel_taps + self.y.kernel + self.x.kernel + 1)
        for first in range(0, count, per_pass):
            kept = KEPT_PARTS.get(size_in_bytes, self.y, self.x, self.buffer_layout, per_pass)
            if first not in kept:
                outputs = np.arange(first, min(first + per_pass, count))
                kept[first] = table_of(self.y, self.x, outputs, self.buffer)
            yield self._after_rules(kept[first])

    def _after_rules(self, taps: Taps) -> Taps:
        for rule in self.tap_rules:
            taps = rule(taps)
        return taps

    def with_rule(self, rule: TapRule) -> Self:
        return self.but(tap_rules=(*self.tap_rules, rule))

    def with_trap(self, reason: str, catches: Callable[[Taps], Array]) -> Self:
        return self.but(traps=(*self.traps, Trap(reason, catches)))

    def with_caveat(self, caveat: Caveat, when: object = True) -> Self:
        return self.but(caveats=(*self.caveats, caveat)).noting(caveat.reason) if when else self

    def with_size_rule(self, rule: Callable[[Axis], int]) -> Self:
        return self.but(y=self.y.but(size_rule=rule), x=self.x.but(size_rule=rule))

    def with_pads(self, pads: Pads) -> Self:
        """Other padding; the output size follows unless the axes are `sized`."""
        top, left, bottom, right = pads
        if self.separate_pad is None:
            return self.but(y=self.y.padded(top, bottom), x=self.x.padded(left, right))
        height, width = self.case.input_size
        bare = self.input[:, self.separate_pad[0] :, self.separate_pad[1] :][:, :height, :width]
        padded = pad_separately(bare, pads, self.case.pad_value or 0)
        y, x = self.y.but(size=padded.shape[1]), self.x.but(size=padded.shape[2])
        return self.but(input=padded, y=y, x=x, separate_pad=pads)

    def noting(self, note: str, when: object = True) -> Self:
        return self.but(notes=(*self.notes, note)) if when else self

    def only_channel(self, channel: int) -> Self:
        """The part of the call that makes one output channel, which is all that a picture needs."""
        chosen = slice(channel, channel + 1)
        if self.weights is None:
            return self.but(input=np.ascontiguousarray(self.input[..., chosen]))
        group = channel // (len(self.weights) // self.groups)
        inputs = slice(group * self.group_inputs, (group + 1) * self.group_inputs)
        return self.but(
            input=np.ascontiguousarray(self.input[..., inputs]),
            weights=self.weights[chosen],
            bias=None if self.bias is None else self.bias[chosen],
            weight_scales=np.broadcast_to(self.weight_scales, len(self.weights))[chosen],
        )
