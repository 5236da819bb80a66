"""A vector loop over channels that has no loop for the remainder."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ...case.schema import Array
from ...core.plan import Finish, Plan, Step, Totals
from ..evidence import Evidence, only_channels
from ..fault import Solution, Stage, Unknown, Variant, fault

_LANES = (4, 8, 16, 32)


@dataclass(frozen=True, eq=False, kw_only=True)
class _PartlyWritten(Plan):
    """Only the first `written` channels are stored; the rest keep what the buffer held."""

    written: int
    held: float = 0

    def only_channel(self, channel: int) -> Self:
        return super().only_channel(channel).but(written=int(channel < self.written))


@only_channels.register
def _of_partly_written(plan: _PartlyWritten, channels: Array) -> Plan:
    narrowed = only_channels.dispatch(Plan)(plan, channels)
    return narrowed.but(written=np.count_nonzero(channels < plan.written))


@fault(
    Stage.STORE,
    title="The tail of the channels is dropped",
    symptom="The channels past the last whole vector are wrong everywhere; the others are right.",
    fix="Add a loop for the channels that do not fill a vector, or pad the channels to a "
    "multiple of the vector's lanes.",
)
def channel_tail_dropped(plan: Plan) -> Iterator[Variant]:
    for lanes, kept in _whole_vectors(plan.case.output_channels):
        yield Variant(
            _writing_only(plan, kept),
            f"With {lanes} lanes, output channels from {kept} on are never written, and hold {{}}.",
            Unknown(lambda plan, value: plan.but(held=value), _left_in_buffer, example=0),
        )
    if plan.weights is None or plan.case.weights is None:
        return
    for lanes, kept in _whole_vectors(plan.weights.shape[3]):
        weights = plan.weights.copy()
        weights[..., kept:] = plan.case.weights.zero_point
        detail = f"With {lanes} lanes, input channels from {kept} on are left out of the sum."
        yield Variant(plan.but(weights=weights), detail)


def _whole_vectors(channels: int) -> list[tuple[int, int]]:
    """Each vector width that leaves another tail, and the channels in front of that tail."""
    widths = {channels - channels % lanes: lanes for lanes in reversed(_LANES)}
    return sorted((lanes, kept) for kept, lanes in widths.items() if 0 < kept < channels)


def _writing_only(plan: Plan, written: int) -> Plan:
    def steps(edited: Plan, totals: Totals) -> Iterator[Step]:
        assert isinstance(edited, _PartlyWritten)
        earlier = list(plan.finish.steps(edited, totals))
        yield from earlier
        value = earlier[-1].value if earlier else totals.value
        stored = np.arange(value.shape[1]) < edited.written
        # The fused clamp never sees a channel that is not written.
        yield Step("store", np.where(stored, np.clip(value, *plan.activation), edited.held))

    parts = {field.name: getattr(plan, field.name) for field in fields(plan)}
    finish = Finish(f"{plan.finish.summary}, for the first {written} channels only", steps)
    return _PartlyWritten(**parts, written=written).but(finish=finish, activation=(-np.inf, np.inf))


def _left_in_buffer(plan: Plan, evidence: Evidence) -> Solution:
    assert isinstance(plan, _PartlyWritten)
    tail = evidence.values[evidence.known & (evidence.channel_numbers >= plan.written)]
    return Solution(tail[:1].tolist(), witnesses=tail.size)
