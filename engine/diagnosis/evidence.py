"""The observed cells, laid on an output of one shape, and how a plan fares against them."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple, Self

import numpy as np

from ..case.case import to_nhwc
from ..case.record import Record
from ..case.schema import Array
from ..case.tensor import stored_range
from ..core.execute import execute
from ..core.plan import Plan
from .tolerance import Tolerance


class Check(NamedTuple):
    """Arrays are shaped like the evidence's values."""

    computed: Array
    wrong: Array
    undefined: Array  # [batch, outputs]; any value may stand there


@dataclass(frozen=True, eq=False)
class Evidence(Record):
    tolerance: Tolerance
    outputs: Array  # the flat positions at which any cell is known, in order
    values: Array  # [batch, outputs, channels]
    known: Array
    slack: Array

    @classmethod
    def of(cls, tolerance: Tolerance, plan: Plan) -> Self:
        """For a plan whose output shape the observed tensor `fits`."""
        observed, shape = tolerance.observed, plan.output_shape
        batch, height, width, channels = plan.nhwc_output_shape
        flat = _comparable(np.zeros(0) if observed.values is None else observed.values, plan)
        columns = flat, np.ones(flat.shape, bool), tolerance.around(flat)
        if flat.size == prod(shape):
            values, known, slack = (
                to_nhwc(column.reshape(shape), plan.case.layout).reshape(
                    batch, height * width, channels
                )
                for column in columns
            )
            return cls(tolerance, np.arange(height * width), values, known, slack)
        index = dict(
            zip(plan.case.layout, np.unravel_index(observed.cells(shape), shape), strict=True)
        )
        outputs, places = np.unique(index["H"] * width + index["W"], return_inverse=True)
        values, known, slack = (np.zeros((batch, len(outputs), channels), c.dtype) for c in columns)
        for laid_out, column in zip((values, known, slack), columns, strict=True):
            laid_out[index["N"], places, index["C"]] = column
        return cls(tolerance, outputs, values, known, slack)

    def part(self, places: Array) -> Self:
        """Only some of the outputs, given by their places in `outputs`."""
        return self.but(
            outputs=self.outputs[places],
            values=self.values[:, places],
            known=self.known[:, places],
            slack=self.slack[:, places],
        )

    @np.errstate(invalid="ignore", over="ignore")
    def glance(self, plan: Plan, steps: int = 0) -> Check:
        """A quick check that gives every doubt to the plan, and `steps` more."""
        every_output = len(self.outputs) == prod(plan.output_size)
        computed, undefined, reason = execute(plan, None if every_output else self.outputs)
        wrong = self._beyond(computed, self.tolerance.most_for_order(plan) + steps)
        return Check(computed, wrong & ~undefined[..., None] if reason else wrong, undefined)

    @np.errstate(invalid="ignore", over="ignore")
    def check(self, plan: Plan) -> Check:
        computed, wrong, undefined = self.glance(plan)
        if self.tolerance.most_for_order(plan):
            in_doubt = self._beyond(computed, 0) & ~wrong & ~undefined[..., None]
            if len(places := np.flatnonzero(in_doubt.any(axis=(0, 2)))):
                doubted = self if len(places) == len(self.outputs) else self.part(places)
                allowed = self.tolerance.for_order(plan, doubted.outputs)
                beyond = doubted._beyond(computed[:, places], allowed)
                wrong[:, places] |= in_doubt[:, places] & beyond
        return Check(computed, wrong, undefined)

    def spread_over(self, plan: Plan, cells: Array) -> Array:
        """An array shaped like `values` as a whole NHWC output, with zeros where none is known."""
        batch, height, width, channels = plan.nhwc_output_shape
        if len(self.outputs) == height * width:
            return cells.reshape(plan.nhwc_output_shape)
        whole = np.zeros((batch, height * width, channels), cells.dtype)
        whole[:, self.outputs] = cells
        return whole.reshape(plan.nhwc_output_shape)

    def _beyond(self, computed: Array, allowed: Array | float) -> Array:
        distance = np.abs(computed - self.values)
        wrong = ~(distance <= self.slack + allowed) & self.known
        if np.isnan(distance.max(initial=0)):
            wrong &= (computed != self.values) & ~(np.isnan(computed) & np.isnan(self.values))
        return wrong


def _comparable(values: Array, plan: Plan) -> Array:
    """Flat, in a type that holds the output's values and their differences."""
    if plan.case.input.dtype == "int32":
        return values.ravel().astype(np.float64)
    if values.dtype == np.float64:  # a printed −3.403e38 lies just past the lowest float32
        values = np.where(np.isinf(values), values, values.clip(*stored_range("float32")))
    return values.ravel().astype(np.float32, copy=False)
