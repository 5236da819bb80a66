"""Two outputs of one call, and where they part."""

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


def difference(first: Patch, second: Patch, wrong: Array) -> Array:
    """second − first; 0 where they agree, and infinite where they differ without a number."""
    with np.errstate(invalid="ignore"):
        gap = second.values - first.values
    agreed = np.where(first.known & second.known, 0.0, np.nan)
    return np.where(wrong, np.where(np.isnan(gap), np.inf, gap), agreed)
