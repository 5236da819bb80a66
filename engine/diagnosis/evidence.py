"""The observed cells, placed in an output of one shape so that plans can be checked on them."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple, Self

import numpy as np

from ..case.layouts import channels_last
from ..case.record import Record
from ..case.schema import Array
from ..case.tensor import stored_range
from ..comparison.equality import Cells, Equality, beyond
from ..core.execute import execute, unsure
from ..core.plan import Plan
from ..runtimes.common import has_empty_window
from .narrowing import Narrow
from .observation import Observation

MANY_WEIGHTS = 2**16  # with more, channels that were not observed are not computed
_MANY_OUTPUTS = 2**16


class Check(NamedTuple):
    """Arrays are shaped like the evidence's values."""

    computed: Array
    wrong: Array
    undefined: Array  # [batch, outputs]; any value may stand there


@dataclass(frozen=True, eq=False)
class Evidence(Record):
    equality: Equality
    outputs: Array  # the flat positions at which any cell is known, in order
    channels: Array | None  # the channels that the arrays hold, or None if they hold all
    values: Array  # [batch, outputs, channels]
    known: Array
    slack: Array  # how far storing and printing may have moved each value

    @classmethod
    def of(cls, observation: Observation, plan: Plan) -> Self:
        """For a plan whose output shape the observed tensor `fits`."""
        observed, shape, layout = observation.observed, plan.output_shape, plan.layout
        batch, *_, channels = plan.channels_last_shape
        count, equality = plan.output_count, observation.equality
        flat = _comparable(np.zeros(0) if observed.values is None else observed.values, plan)
        columns = flat, np.ones(flat.shape, bool), observation.slack(flat)
        if flat.size == prod(shape):
            values, known, slack = (
                channels_last(column.reshape(shape), layout).reshape(batch, count, channels)
                for column in columns
            )
            return cls(equality, np.arange(count), None, values, known, slack)
        index = dict(zip(layout, np.unravel_index(observed.cells(shape), shape), strict=True))
        image, channel = index.pop("N"), index.pop("C")
        positions = np.ravel_multi_index(tuple(index.values()), plan.output_size)
        outputs, places = np.unique(positions, return_inverse=True)
        kept = None
        is_heavy = plan.weights is not None and plan.weights.size > MANY_WEIGHTS
        if is_heavy and plan.groups == 1 and flat.size:
            kept, channel = np.unique(channel, return_inverse=True)
            channels = len(kept)
        values, known, slack = (np.zeros((batch, len(outputs), channels), c.dtype) for c in columns)
        for laid_out, column in zip((values, known, slack), columns, strict=True):
            laid_out[image, places, channel] = column
        return cls(equality, outputs, kept, values, known, slack)

    @property
    def cells(self) -> Cells:
        return Cells(self.outputs, self.values, self.known, self.slack)

    def without_caveats(self, plan: Plan) -> Self:
        """Leave out the cells in which the real library may give another value than the plan."""
        if not plan.caveats:
            return self
        evidence, plan = self, self.narrowed(plan)
        steps = max(caveat.steps for caveat in plan.caveats)
        if steps and (near := unsure(plan, self.outputs)) is not None:
            evidence = self.but(slack=np.maximum(self.slack, near * np.float32(steps)))
        free = unsure(plan, self.outputs, steps)
        return evidence if free is None else evidence.but(known=self.known & ~free)

    def part(self, places: Array) -> Self:
        """Only some of the outputs, given by their places in `outputs`."""
        return self.but(
            outputs=self.outputs[places],
            values=self.values[:, places],
            known=self.known[:, places],
            slack=self.slack[:, places],
        )

    def narrowed(self, plan: Plan) -> Plan:
        """The part of the call that makes the cells of these arrays."""
        if plan.buffer_layout and len(self.outputs):
            plan = _with_shorter_buffer(plan, self.outputs)
        if not plan.input.flags.c_contiguous and plan.batch == 1 and len(self.outputs):
            # A fault made this view of the input. The kernel would copy all of it, so copy only
            # the rows that are read.
            rows = max(plan.taps(self.outputs).pointers.max(), 0) // prod(plan.input.shape[2:-1])
            plan = plan.but(input=np.ascontiguousarray(plan.input[:, : rows + 1]))
        if self.channels is None or plan.output_channels == len(self.channels):
            return plan
        return plan.only_channels(self.channels)

    def glance(self, plan: Plan, steps: float = 0) -> Check:
        """A quick, lenient check: each cell gets the widest tolerance of any, plus `steps`."""
        computed, undefined, cells = self._computed(self.narrowed(plan))
        return Check(computed, beyond(computed, cells, self.equality.most(plan) + steps), undefined)

    def check(self, plan: Plan, together: bool = True) -> Check:
        computed, undefined, cells = self._computed(plan := self.narrowed(plan))
        if plan.finish.steps and isinstance(last := plan.finish.steps[-1], Narrow):
            # A sum that lies near a tie may be rounded to either neighbour.
            unrounded = plan.but(finish=plan.finish.but(steps=plan.finish.steps[:-1]))
            exact, margin = self._computed(unrounded)[0], 2 * self.equality.most(plan)
            near_tie = np.abs(exact - cells.values) <= np.abs(exact - computed) + margin
            is_narrow = last.of(cells.values) == cells.values
            computed = np.where(near_tie & is_narrow, cells.values, computed)
        return Check(computed, self.equality.unequal(plan, computed, cells, together), undefined)

    def spread_over(self, plan: Plan, cells: Array) -> Array:
        """Expand an array shaped like `values` to a whole output, channels last, with zeros."""
        batch, *_, channels = plan.channels_last_shape
        shape = batch, plan.output_count, channels
        if cells.shape == shape:
            return cells.reshape(plan.channels_last_shape)
        whole = np.zeros(shape, cells.dtype)
        whole[:, self.outputs[:, None], self.channel_numbers] = cells
        return whole.reshape(plan.channels_last_shape)

    @property
    def channel_numbers(self) -> Array:
        return np.arange(self.values.shape[2]) if self.channels is None else self.channels

    def _computed(self, plan: Plan) -> tuple[Array, Array, Cells]:
        every_output = len(self.outputs) == plan.output_count
        computed, undefined, reason = execute(plan, None if every_output else self.outputs)
        known = self.known & ~undefined[..., None] if reason else self.known
        return computed, undefined, Cells(self.outputs, self.values, known, self.slack)


def _with_shorter_buffer(plan: Plan, outputs: Array) -> Plan:
    """A large pointer buffer is slow to build, and its later rows do not change the earlier."""
    layout, (height, width), (down, across) = plan.buffer_layout, plan.output_size, plan.axes
    rows = int(outputs[-1]) // width + 2
    assert layout
    if layout.kind == "avgpool" or layout.redirects or layout.old_step_height:
        return plan
    if height * width < _MANY_OUTPUTS:
        return plan
    if 2 * rows > height:
        # A convolution's buffer only repeats what the plain taps read. So does a pool's, where
        # every window has a pixel.
        is_plain = plan.weights is not None or not (plan.stand_ins or has_empty_window(plan))
        is_plain &= not layout.primary_tile
        return plan.but(buffer_layout=None) if is_plain and len(outputs) < height else plan
    return plan.with_axes([down.sized(rows), across])


def _comparable(values: Array, plan: Plan) -> Array:
    """Flat, in a type that holds the output's values and their differences."""
    if plan.dtype == "int32":
        return values.ravel().astype(np.float64)
    if values.dtype == np.float64:  # a printed −3.403e38 lies just past the lowest float32
        values = np.where(np.isinf(values), values, values.clip(*stored_range("float32")))
    return values.ravel().astype(np.float32, copy=False)
