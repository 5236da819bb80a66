"""A vector loop over channels that has no loop for the remainder."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from ...case.schema import Array
from ...core.plan import Plan
from ...core.scales import Scales
from ...core.steps import Applied, Step
from ..evidence import Evidence
from ..fault import Phase, Solution, Unknown, Variant, fault

_LANES = (4, 8, 16, 32)


class StoreFirstChannels(Step):
    """Only the first channels are clamped and stored. The rest keep what the buffer held."""

    written: int
    activation: tuple[float, float]
    held: float = 0

    words = "store"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        is_written = np.arange(value.shape[1]) < self.written
        return np.where(is_written, np.clip(value, *self.activation), self.held), None

    def only_channels(self, channels: Array) -> Self:
        return self.but(written=int(np.count_nonzero(channels < self.written)))


class LeftInBuffer(Unknown):
    """The value in the channels that were never written."""

    written: int

    def put(self, plan: Plan, value: float) -> Plan:
        steps = tuple(
            step.but(held=value) if isinstance(step, StoreFirstChannels) else step
            for step in plan.finish.steps
        )
        return plan.but(finish=plan.finish.but(steps=steps))

    def solve(self, plan: Plan, evidence: Evidence) -> Solution:
        tail = evidence.values[evidence.known & (evidence.channel_numbers >= self.written)]
        return Solution(tail[:1].tolist(), witnesses=tail.size)


@fault(
    Phase.STORE,
    title="The tail of the channels is dropped",
    symptom="The channels past the last whole vector are wrong everywhere; the others are right.",
    fix="Add a loop for the channels that do not fill a vector, or pad the channels to a "
    "multiple of the vector's lanes.",
    windows="any",
)
def channel_tail_dropped(plan: Plan) -> Iterator[Variant]:
    for lanes, kept in _whole_vectors(plan.output_channels):
        yield Variant(
            _writing_only(plan, kept),
            f"With {lanes} lanes, output channels from {kept} on are never written, and hold {{}}.",
            LeftInBuffer(kept),
            f"outputs from {kept}",
        )
    if plan.weights is None:
        return
    for lanes, kept in _whole_vectors(plan.group_inputs):
        weights = plan.weights.copy()
        weights[..., kept:] = plan.scales.weight_zero_point
        detail = f"With {lanes} lanes, input channels from {kept} on are left out of the sum."
        yield Variant(plan.but(weights=weights), detail, name=f"inputs from {kept}")


def _whole_vectors(channels: int) -> list[tuple[int, int]]:
    """For each tail that can be left over: the narrowest such vector, and the tail's start."""
    widths = {channels - channels % lanes: lanes for lanes in reversed(_LANES)}
    return sorted((lanes, kept) for kept, lanes in widths.items() if 0 < kept < channels)


def _writing_only(plan: Plan, written: int) -> Plan:
    store = StoreFirstChannels(written, plan.activation)
    finish = plan.finish.then(f"{{}}, for the first {written} channels only", store)
    # The step clamps what it writes. The plan's own clamp would change the other channels too.
    return plan.but(finish=finish, activation=(-np.inf, np.inf))
