"""Another way to write a call: pad in front, other options, then crop and scale."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np

from .. import runtimes
from ..case import Case, limits
from ..case.case import PadMode, Pads
from ..case.errors import Undefined, refuse_if
from ..case.schema import Array, Json
from ..case.tensor import Tensor
from ..core.axis import axes_of
from ..core.execute import execute
from ..core.pad import pad_separately
from ..core.plan import Plan
from . import wording
from .sample import Sample

NO_PADS: Pads = (0, 0, 0, 0)


@dataclass(frozen=True, eq=False)
class Rewrite:
    """How `runtime` is to run `case`, so that it gives what `like` gives. Steps run in order."""

    case: Case
    runtime: str
    like: str
    pad: Pads = NO_PADS  # a separate pad operator; a negative side cuts pixels off
    fill: float | PadMode = 0  # a stored value, or the mode
    plain_weights: bool = False  # dilation and groups are written into the weights as zeros
    options: Json = field(default_factory=dict)  # keys of the case that change
    crop: Pads = NO_PADS  # cut off the output
    rescaled: bool = False  # each output is multiplied by its factor; the activation follows that
    exact: bool = True  # else rounding still sets the two apart

    @cached_property
    def call(self) -> Case:
        """The operator in the middle, on the padded input."""
        case, changes = self.case, {**self.options, "runtime": self.runtime}
        if any(self.pad):
            padded = pad_separately(case.nhwc_input, self.pad, self.fill)
            changes |= {"input": _with_values(case.input, padded), "layout": None}
        if self.plain_weights:
            groups = 1 if case.transposed else case.groups  # only these ever lack groups
            changes |= {"weights": _plain_weights(case, groups), "groups": groups}
            changes |= {"kernel": None, "dilation": None}
        if self.rescaled:
            changes["activation"] = None
        return case.replace(**changes)

    @cached_property
    def plan(self) -> Plan:
        return runtimes.plan(self.call)

    @property
    def output_size(self) -> tuple[int, int]:
        (height, width), (top, left, bottom, right) = self.plan.output_size, self.crop
        return height - top - bottom, width - left - right

    @cached_property
    def factors(self) -> Array:
        """`[height, width]`: the ratio of the two divisors, which an input of ones lays bare."""
        shape = (1, *self.case.input_size, 1)
        ones = self.case.replace(
            input={"shape": shape, "fill": "ones"}, layout=None, activation=None
        )
        wanted = execute(runtimes.plan(ones, self.like)).values
        rows, columns = (np.arange(size) for size in self.output_size)
        got = replace(self, case=ones, rescaled=False).values_at(rows, columns)
        with np.errstate(all="ignore"):
            factors = np.where(wanted == 0, 0, wanted / got)
        refuse_if(not np.isfinite(factors).all(), "no factor makes up for a window with no pixel")
        return factors.reshape(self.output_size)

    def values_at(self, rows: Array, columns: Array) -> Array:
        """Run it, as `Sample.at` runs a plan."""
        sample = Sample.at(self.plan, rows + self.crop[0], columns + self.crop[1])
        if sample.undefined:
            raise Undefined(sample.undefined)
        if not self.rescaled:
            return sample.values
        with np.errstate(all="ignore"):
            scaled = sample.values * self.factors[np.ix_(rows, columns)].reshape(-1, 1)
            return np.clip(scaled, *self.case.activation_range).astype(sample.values.dtype)

    @property
    def steps(self) -> list[str]:
        """Sentences with code in backticks; none if the call stays as it is."""
        spelling = runtimes.RUNTIMES[self.runtime].spelling
        steps = (
            [wording.pad_step(self.case, spelling, self.pad, self.fill)] if any(self.pad) else []
        )
        if self.plain_weights:
            steps.append(wording.weights_step(self.case, self.call))
        steps += wording.option_steps(self.case, spelling, self.options)
        if any(self.crop):
            steps.append(f"Drop the output's {wording.edges(self.crop)}.")
        if self.rescaled:
            steps.append(wording.factor_step(self.case, self.factors))
        return steps


def _plain_weights(case: Case, groups: int) -> Tensor:
    assert case.weights
    (y, x), weights = axes_of(case), case.weights
    shape = (case.output_channels, y.span, x.span, case.channels // groups)
    limits.ELEMENTS.check(prod(shape), "The weights, filled up with zeros,")
    plain = np.full(shape, weights.zero_point if weights.quantized else 0, weights.dtype)
    outputs, inputs = case.output_channels // case.groups, weights.shape[3]
    for group in range(case.groups):
        own, first = slice(group * outputs, (group + 1) * outputs), group * inputs % shape[3]
        plain[own, :: y.dilation, :: x.dilation, first : first + inputs] = weights.array[own]
    return _with_values(weights, plain)


def _with_values(tensor: Tensor, values: Array) -> Tensor:
    return tensor.replace(shape=values.shape, values=values)
