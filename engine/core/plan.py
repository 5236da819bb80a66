"""A call as one runtime will carry it out: its geometry, its tensors and its arithmetic."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import ClassVar, Literal, Self

import numpy as np

from ..case import Case, limits
from ..case.layouts import shape_in_layout
from ..case.record import Rule
from ..case.schema import Array
from .axis import Axes, NoPixel
from .divisors import REAL_TAPS, Divisor
from .geometry import Geometry
from .program import Program
from .scales import Scales
from .steps import Finish
from .summands import Summand
from .taps import Taps
from .traps import Trap


class Caveat(Rule):
    """Cells in which the real library may give something else, so that no verdict rests on them."""

    reason: ClassVar[str]
    steps: ClassVar[int] = 0  # if above 0, those cells are off by at most that many stored steps

    def covers(self, plan: "Plan", image: int, taps: Taps) -> Array:
        """Flags that broadcast to `[outputs, channels]`."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan(Geometry):
    """All that the kernels and the pictures need. Printing one shows its rules."""

    case: Case = field(repr=False)  # what was asked for, which no kernel reads
    layout: str  # of the output that the user gets
    input: Array = field(repr=False)  # [batch, *size, channels]
    weights: Array | None = field(repr=False)  # [out_channels, *kernel, in_channels / groups]
    bias: Array | None = field(repr=False)
    scales: Scales

    # The stored value that a tap without a pixel reads. Kinds that are not listed are skipped.
    stand_ins: Mapping[NoPixel, float] = field(default_factory=dict)
    summand: Summand
    combine: np.ufunc  # the operator's, or a form of it that treats NaN differently
    start: float  # of a running maximum, and so what a window with no pixel gives
    # If set, the sum runs tap by tap and is rounded to this type at each.
    accumulator: Literal["float32", "float16"] | None = None
    divisor: Divisor = REAL_TAPS
    finish: Finish
    activation: tuple[float, float]  # in stored values

    traps: tuple[Trap, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    nan_caveat: Caveat | None = None  # joins the caveats if a scan finds NaN in the input
    program: Program | None = None  # if set, it gives the results, and the rules only the picture

    @property
    def batch(self) -> int:
        return len(self.input)

    @property
    def channels(self) -> int:
        return self.input.shape[-1]

    @property
    def output_channels(self) -> int:
        return self.channels if self.weights is None else len(self.weights)

    @cached_property
    def channels_last_shape(self) -> tuple[int, ...]:
        """Of the output."""
        return self.batch, *self.output_size, self.output_channels

    @cached_property
    def output_shape(self) -> tuple[int, ...]:
        return shape_in_layout(self.channels_last_shape, self.layout)

    @property
    def groups(self) -> int:
        return self.channels // self.group_inputs

    @property
    def group_inputs(self) -> int:
        """The input channels that feed one output channel."""
        return 1 if self.weights is None else self.weights.shape[-1]

    @property
    def terms(self) -> int:
        """The values that go into one output."""
        return self.kernel_taps * self.group_inputs

    @property
    def real_zero(self) -> int:
        """The stored value that means 0 in the input."""
        return self.scales.input_zero_point

    def with_trap(self, trap: Trap) -> Self:
        return self.but(traps=(*self.traps, trap))

    def with_caveat(self, caveat: Caveat, when: object = True) -> Self:
        return self.but(caveats=(*self.caveats, caveat)).noting(caveat.reason) if when else self

    def after_nan_scan(self, output: Array | None = None) -> Self:
        """An output without NaN shows that no window held one, and spares reading the input."""
        if self.nan_caveat is None or (output is not None and not np.isnan(output.max(initial=0))):
            return self
        return self.but(nan_caveat=None).with_caveat(self.nan_caveat, np.isnan(self.input.max()))

    def only_images(self, first: int, count: int) -> Self:
        program = self.program and self.program.part(first_image=first)
        return self.but(input=self.input[first : first + count], program=program)

    def only_channel(self, channel: int) -> Self:
        """The part of the call that makes one output channel, which is all that a picture needs."""
        return self.only_channels(np.array([channel]))

    def only_channels(self, channels: Array) -> Self:
        """The part of the call that makes those output channels, which are in rising order."""
        steps = tuple(step.only_channels(channels) for step in self.finish.steps)
        program = self.program and self.program.part(channels=channels)
        part = self.but(finish=self.finish.but(steps=steps), program=program)
        if self.groups > 1:  # each chosen channel becomes a group of its own
            first_inputs = channels // (self.output_channels // self.groups) * self.group_inputs
            inputs = first_inputs[:, None] + np.arange(self.group_inputs)
            part = part.but(input=self.input.take(inputs.ravel(), axis=-1))
        if self.weights is None:
            return part
        weight_scales = np.broadcast_to(self.scales.weight_scales, len(self.weights))
        return part.but(
            weights=self.weights[channels],
            bias=None if self.bias is None else self.bias[channels],
            scales=self.scales.but(weight_scales=weight_scales[channels]),
        )


def check_limits(case: Case, axes: Axes) -> None:
    """This needs only sizes, so it can come before any tensor is filled."""
    shape = case.batch, *(max(axis.output_size, 0) for axis in axes), case.output_channels
    taps = prod(axis.kernel for axis in axes)
    limits.ELEMENTS.check(prod(shape), f"An output of {' × '.join(map(str, shape))}")
    limits.TAPS.check(prod(shape[:-1]) * taps, "Output pixels × kernel size")
    limits.WINDOW_TERMS.check(taps * case.channels, "Kernel size × channels")
    terms = taps * (case.weights.shape[-1] if case.weights else 1)
    limits.WORK.check(prod(shape) * terms, "The work")
