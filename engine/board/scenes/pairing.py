"""Two outputs of one call, and where they part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...case.schema import Array
from ...comparison.equality import Equality
from ...core.execute import execute
from ...core.plan import Plan


class Patch(NamedTuple):
    """Some positions along each axis, in one image and channel."""

    values: Array
    present: Array  # the output has such a cell
    known: Array  # and its value means something
    plan: Plan | None = None  # of this image and channel alone, if the values were computed
    outputs: Array | None = None  # the flat position of each cell that is present


@dataclass(frozen=True, eq=False)
class Side:
    """A plan's output, or values that were seen, with the plan that explains them if any."""

    title: str
    plan: Plan | None
    values: Array | None = None  # channels last
    known: Array | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        if self.values is not None:
            return self.values.shape
        assert self.plan
        return self.plan.channels_last_shape

    def sample(self, image: int, channel: int, *positions: Array) -> Patch:
        batch, *size, channels = self.shape
        inside = reduce(np.logical_and.outer, map(np.less, positions, size))
        present = inside & (image < batch and channel < channels)
        at = tuple(np.broadcast_to(along, present.shape)[present] for along in np.ix_(*positions))
        values, known = np.full(present.shape, np.nan), present.copy()
        if self.values is not None and present.any():
            values[present] = self.values[image, *at, channel]
            known[present] = True if self.known is None else self.known[image, *at, channel]
        elif self.plan and present.any():
            plan = self.plan.only_channel(channel)
            # The next image stays, since a stray pointer may read on into it.
            plan = plan.only_images(image, 2)
            outputs = np.asarray(np.ravel_multi_index(at, size))
            computed = execute(plan, outputs)
            values[present], known[present] = computed.values[0, :, 0], ~computed.undefined[0]
            return Patch(np.where(known, values, np.nan), present, known, plan, outputs)
        return Patch(np.where(known, values, np.nan), present, known)


class Patches(NamedTuple):
    """The same positions on both sides."""

    first: Patch
    second: Patch
    differs: Array

    @property
    def gaps(self) -> Array:
        """second − first; 0 where they agree, and infinite where they differ without a number."""
        with np.errstate(invalid="ignore"):
            gaps = self.second.values - self.first.values
        agreed = np.where(self.first.known & self.second.known, 0.0, np.nan)
        return np.where(self.differs, np.where(np.isnan(gaps), np.inf, gaps), agreed)


class Pair(NamedTuple):
    first: Side
    second: Side
    wrong: Array | None = None  # the mismatches, channels last, if a diagnosis has judged them

    @property
    def plan(self) -> Plan:
        plan = self.first.plan or self.second.plan
        assert plan, "one side must have a plan"
        return plan

    @property
    def shape(self) -> tuple[int, ...]:
        """Large enough for both outputs."""
        return tuple(map(max, self.first.shape, self.second.shape))

    def sample(self, image: int, channel: int, positions: Sequence[Array]) -> Patches:
        ours, theirs = (one.sample(image, channel, *positions) for one in (self.first, self.second))
        if self.wrong is None:
            return Patches(ours, theirs, mismatches(ours, theirs))
        marked = Side("", None, self.wrong).sample(image, channel, *positions).values == 1
        return Patches(ours, theirs, marked | (ours.present != theirs.present))

    def first_mismatch(
        self, image: int, channel: int, positions: Sequence[Array]
    ) -> tuple[int, ...] | None:
        """Where the sides first differ, among those positions."""
        differs = self.sample(image, channel, positions).differs
        if not differs.any():
            return None
        found = np.unravel_index(differs.argmax(), differs.shape)
        return tuple(int(along[at]) for along, at in zip(positions, found, strict=True))


def mismatches(first: Patch, second: Patch) -> Array:
    """Cells that only one side has, or that are not equal. One side must have been computed."""
    own, other = (first, second) if first.plan else (second, first)
    both, differs = own.known & other.known, own.present != other.present
    if own.plan and own.outputs is not None and both.any():
        shape = len(own.plan.input), int(both.sum()), 1
        expected, values = (np.broadcast_to(one.values[both, None], shape) for one in (own, other))
        outputs = own.outputs[both[own.present]]
        unequal = Equality(own.plan).unequal_to(outputs, expected, values, together=False)
        differs[both] = unequal[0, :, 0]
    return differs
