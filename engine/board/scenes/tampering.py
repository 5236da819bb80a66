"""What a changed zero buffer or a redirected pointer does to the output."""

from typing import NamedTuple

import numpy as np

from ... import runtimes
from ...core.plan import Plan
from .pairing import Pair, Side


class Damage(NamedTuple):
    wrong: int
    outputs: int
    largest_error: float


def beside_untampered(plan: Plan) -> Pair | None:
    """The call without those changes beside the call with them, if it has any."""
    if plan.case.zero_buffer is None and not plan.case.redirects:
        return None
    intended = runtimes.plan(plan.case.replace(zero_buffer=None, redirects=None))
    return Pair(Side("Intended", intended), Side("Now", plan))


def damage(plan: Plan, image: int, channel: int) -> Damage | None:
    if not (pair := beside_untampered(plan)):
        return None
    patches = pair.sample(image, channel, [np.arange(size) for size in plan.output_size])
    errors = np.abs(patches.gaps[patches.differs])
    return Damage(len(errors), patches.differs.size, float(errors.max(initial=0)))
