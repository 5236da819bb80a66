"""The one meaning of "equal", for verdicts, comparisons, boards and lessons (docs/equality.md)."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..case.record import Record
from ..case.schema import Array
from ..core.plan import Plan
from .noise import Noise, Operands
from .prints import Print
from .terms import Terms, finite
from .together import lacks_a_channel, unlikely_together

_MANY_OUTPUTS = 1024
_MANY_CHANNELS, _SAMPLED_SHARES = 32, 2**21


class Agreement(IntEnum):
    EQUAL = 0
    ROUNDING = 1  # not equal, but only by one quantized step or an estimated root
    DIFFERENT = 2


class Cells(NamedTuple):
    """Values to hold against a plan. The last three broadcast to `[batch, outputs, channels]`."""

    outputs: Array  # flat positions
    values: Array
    known: Array  # the others are never wrong
    slack: Array  # what storing and printing may have done to each

    def part(self, places: Array) -> "Cells":
        """Only some of the outputs, given by their places in `outputs`."""
        arrays = (np.broadcast_to(array, self.values.shape)[:, places] for array in self[1:])
        return Cells(self.outputs[places], *arrays)


@dataclass(frozen=True, eq=False)
class Equality(Record):
    """Integers and maxima must be identical. A float sum gets what honest arithmetic can do."""

    plan: Plan  # its data serves every plan that is judged
    operands: Operands = Operands()  # noqa: RUF009 (a tuple cannot be changed)
    tolerance: float | None = None  # replaces all else
    large_tiles: bool = False

    @cached_property
    def noise(self) -> Noise | None:
        """None where no sum is rounded, or the user has set the tolerance."""
        if self.tolerance is not None or self.plan.quantized or self.plan.operator.selects:
            return None
        return Noise(self.plan, self.operands, self.large_tiles)

    @np.errstate(all="ignore")
    def slack(self, values: Array, printed: Print = Print()) -> Array:  # noqa: B008
        """What each value is given, whatever computed it: its last bit and its last digit."""
        if self.tolerance is not None or self.plan.quantized:
            return np.broadcast_to(np.float32(min(self.tolerance or 0, 3e38)), values.shape)
        info = np.finfo(self.plan.dtype)
        # A maximum is only stored. A sum is stored on both sides, and may meet a reciprocal.
        roundings = 3 if self.noise else 1.01
        slack = np.abs(values, dtype=np.float32) * np.float32(roundings * float(info.eps) / 2)
        slack += np.float32(info.smallest_subnormal) * np.float32(roundings / 2)
        for form in filter(None, [printed, None if self.noise else self.operands.input]):
            slack += form.steps(values) / 2
        slack[~np.isfinite(slack)] = 0
        return slack

    def most(self, plan: Plan) -> float:
        """A bound on what any cell gets besides its slack."""
        return self.noise.most(plan) if self.noise else 0

    def limits(self, plan: Plan, cells: Cells) -> Array:
        """How far each cell may be off, taken alone."""
        if not (self.noise and len(cells.outputs)):
            return cells.slack
        return cells.slack + self.noise.spread(plan, cells.outputs).limit

    def unequal(self, plan: Plan, expected: Array, cells: Cells, together: bool = True) -> Array:
        """The cells that are wrong alone or, if there are none, those that are wrong `together`."""
        off = beyond(expected, cells)
        if not (self.noise and off.any()):
            return off
        wrong = beyond(expected, cells, self.noise.most(plan))
        if len(cells.outputs) > _MANY_OUTPUTS and (off & ~wrong).any():
            off = beyond(expected, cells, self.noise.least(plan, cells.outputs))
        elif together and not wrong.any():
            return self._alone_or_together(plan, expected, cells)
        if len(places := np.flatnonzero((off & ~wrong).any(axis=(0, 2)))):
            limit = self.noise.spread(plan, cells.outputs[places]).limit
            wrong[:, places] |= beyond(expected[:, places], cells.part(places), limit)
        if together and not wrong.any():
            # What takes many cells to show is shown by a sample of a large layer too.
            some = np.unique(np.linspace(0, len(cells.outputs) - 1, _MANY_OUTPUTS).astype(int))
            if self._alone_or_together(plan, expected[:, some], cells.part(some)).any():
                return self._alone_or_together(plan, expected, cells)
        return wrong

    def unequal_to(
        self, outputs: Array, expected: Array, values: Array, together: bool = True
    ) -> Array:
        """For another plan's values at those outputs."""
        if np.array_equal(expected, values):
            return np.zeros(values.shape, bool)
        cells = Cells(outputs, values.astype(np.float64), np.array(True), self.slack(values))
        return self.unequal(self.plan, expected, cells, together)

    def _alone_or_together(self, plan: Plan, expected: Array, cells: Cells) -> Array:
        assert self.noise
        spread = self.noise.spread(plan, cells.outputs)
        if (wrong := beyond(expected, cells, spread.limit)).any():
            return wrong
        batch, outputs, channels = expected.shape
        independent = self.noise.independent_windows * channels
        if self.operands.input:  # overlapping windows share their pixels' errors
            independent = min(independent, max(batch * outputs / plan.kernel_taps, 1))
        at_border = plan.taps(cells.outputs).aimed.min(axis=0) < 0
        usable = cells.known & np.isfinite(expected) & np.isfinite(cells.values)
        if self._lacks_a_channel(plan, expected, cells, usable):
            return beyond(expected, cells)
        return unlikely_together(
            finite(np.where(usable, expected, 0)),
            finite(np.where(usable, cells.values, 0)),
            usable,
            cells.slack,
            spread,
            at_border,
            independent,
            exact_operands=not any(self.operands),
        )

    def _lacks_a_channel(self, plan: Plan, expected: Array, cells: Cells, usable: Array) -> bool:
        deep = plan.groups == 1 and plan.group_inputs >= _MANY_CHANNELS
        if not deep or plan.dtype != "float16":
            return False
        unclamped = usable & ~np.isin(cells.values, plan.activation)
        places = np.flatnonzero(unclamped[0].all(axis=1))
        size = plan.group_inputs * max(plan.kernel_taps, expected.shape[2])
        places = places[:: len(places) * size // _SAMPLED_SHARES + 1]
        if not len(places):
            return False
        terms = Terms.of(plan.but(input=plan.input[:1]), cells.outputs[places])
        return lacks_a_channel(terms, finite(expected[0, places]), finite(cells.values[0, places]))


@np.errstate(invalid="ignore", over="ignore")
def beyond(expected: Array, cells: Cells, allowed: Array | float = 0) -> Array:
    """The known cells that are off by more than their slack and that much. NaN equals NaN."""
    distance = np.abs(expected - cells.values)
    wrong = ~(distance <= cells.slack + allowed) & cells.known
    if np.isnan(distance.max(initial=0)):
        wrong &= (expected != cells.values) & ~(np.isnan(expected) & np.isnan(cells.values))
    return wrong
