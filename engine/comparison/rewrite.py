"""Another way to write a call: pad in front, other options, then crop and scale."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np

from .. import runtimes
from ..case import Case, limits
from ..case.case import PadMode
from ..case.errors import Undefined, refuse_if
from ..case.layouts import Pads, pad_pairs
from ..case.schema import Array, Json
from ..case.tensor import Tensor
from ..core.axis import axes_of
from ..core.execute import execute
from ..core.pad import pad_separately
from ..core.plan import Plan
from . import wording
from .restating import as_one_row, as_plain_pool, with_values
from .sample import Lines, Sample


@dataclass(frozen=True, eq=False)
class Rewrite:
    """How `runtime` is to run `case`, so that it gives what `like` gives. Steps run in order."""

    case: Case
    runtime: str
    like: str
    plain_pool: bool = False  # an adaptive pool is written with a kernel and a stride
    one_row: bool = False  # a 1-D layer is given a height of 1, so the steps below are 2-D
    pad: Pads = ()  # a separate pad operator; a negative side cuts pixels off
    fill: float | PadMode = 0  # a stored value, or the mode
    plain_weights: bool = False  # dilation and groups are written into the weights as zeros
    options: Json = field(default_factory=dict)  # keys of the case that change
    crop: Pads = ()  # cut off the output
    rescaled: bool = False  # each output is multiplied by its factor; the activation follows that
    exact: bool = True  # else rounding still sets the two apart

    @cached_property
    def restated(self) -> Case:
        """The same layer in terms that the runtime has. The other steps start from it."""
        case = as_plain_pool(self.case) if self.plain_pool else self.case
        return as_one_row(case) if self.one_row else case

    @cached_property
    def call(self) -> Case:
        """The operator in the middle, on the padded input."""
        case, changes = self.restated, {**self.options, "runtime": self.runtime}
        if any(self.pad):
            padded = pad_separately(case.channels_last_input, self.pad, self.fill)
            changes |= {"input": with_values(case.input, padded), "layout": None}
        if self.plain_weights:
            groups = 1 if case.transposed else case.groups  # only these ever lack groups
            changes |= {"weights": _plain_weights(case, groups), "groups": groups}
            changes |= {"kernel": None, "dilation": None}
        if self.rescaled:
            changes["activation"] = None
        return case.replace(**changes)

    @property
    def is_one_call(self) -> bool:
        """Whether a case can hold all of it. A case has no step after its operator."""
        return not (any(self.crop) or self.rescaled)

    @property
    def changes(self) -> Json | None:
        """The keys that turn the case into `call`, or None if its tensors would have to change."""
        if self.plain_pool or self.one_row or self.plain_weights:
            return None
        changes = {**self.options, "runtime": self.runtime}
        if not any(self.pad):
            return changes
        own = self.call.padding
        pads_again = own != "valid" and any(own)
        if pads_again or isinstance(self.fill, str) or min(self.pad) < 0 or self.case.transposed:
            return None
        with np.errstate(over="ignore"):
            fill = np.array(self.fill).astype(self.case.input.dtype).item()
        return changes | {"padding": self.pad, "pad_value": fill}

    @cached_property
    def plan(self) -> Plan:
        return runtimes.plan(self.call)

    @property
    def _cropped(self) -> list[tuple[int, int]]:
        """How many outputs are dropped at the two ends of each axis."""
        return pad_pairs(self.crop) or [(0, 0)] * self.plan.rank

    @property
    def output_size(self) -> tuple[int, ...]:
        """At the rank of the case."""
        axes = zip(self.plan.output_size, self._cropped, strict=True)
        size = tuple(length - first - last for length, (first, last) in axes)
        return size[1:] if self.one_row and size[0] == 1 else size

    @cached_property
    def factors(self) -> Array:
        """For each output, the ratio of the two divisors. An input of ones shows it."""
        shape = (1, *self.case.input_size, 1)
        ones = self.case.replace(
            input={"shape": shape, "fill": "ones"}, layout=None, activation=None
        )
        wanted = execute(runtimes.plan(ones, self.like)).values
        lines = tuple(map(np.arange, self.output_size))
        got = replace(self, case=ones, rescaled=False).values_at(lines)
        with np.errstate(all="ignore"):
            factors = np.where(wanted == 0, 0, wanted / got)
        refuse_if(not np.isfinite(factors).all(), "no factor makes up for a window with no pixel")
        return factors.reshape(self.output_size)

    def values_at(self, lines: Lines) -> Array:
        """Run it, as `Sample.at` runs a plan."""
        own_lines = (np.zeros(1, int), *lines) if self.one_row else lines
        axes = zip(own_lines, self._cropped, strict=True)
        sample = Sample.at(self.plan, tuple(along + first for along, (first, _) in axes))
        if sample.undefined:
            raise Undefined(sample.undefined)
        if not self.rescaled:
            return sample.values
        with np.errstate(all="ignore"):
            scaled = sample.values * self.factors[np.ix_(*lines)].reshape(-1, 1)
            return np.clip(scaled, *self.case.activation_range).astype(sample.values.dtype)

    @property
    def steps(self) -> list[str]:
        """Sentences with code in backticks; none if the call stays as it is."""
        case, steps = self.restated, []
        spelling = runtimes.RUNTIMES[self.runtime].spelling_at(case.rank)
        if self.one_row:
            steps.append(wording.one_row_step(self.case, case))
        if self.plain_pool:
            steps.append(wording.plain_pool_step(case))
        if any(self.pad):
            steps.append(wording.pad_step(case, spelling, self.pad, self.fill))
        if self.plain_weights:
            steps.append(wording.weights_step(case, self.call))
        steps += wording.option_steps(case, spelling, self.options)
        if any(self.crop):
            steps.append(f"Drop the output's {wording.edges(self.crop)}.")
        if self.rescaled:
            steps.append(wording.factor_step(self.case, self.factors))
        return steps


def _plain_weights(case: Case, groups: int) -> Tensor:
    assert case.weights
    axes, weights = axes_of(case), case.weights
    shape = (case.output_channels, *(axis.span for axis in axes), case.channels // groups)
    limits.ELEMENTS.check(prod(shape), "The weights, filled up with zeros,")
    plain = np.full(shape, weights.zero_point if weights.quantized else 0, weights.dtype)
    outputs, inputs = case.output_channels // case.groups, weights.shape[-1]
    taps = [slice(None, None, axis.dilation) for axis in axes]
    for group in range(case.groups):
        own, first = slice(group * outputs, (group + 1) * outputs), group * inputs % shape[-1]
        plain[own, *taps, first : first + inputs] = weights.array[own]
    return with_values(weights, plain)
