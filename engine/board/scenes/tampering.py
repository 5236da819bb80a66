"""What a changed zero buffer or a redirected pointer does to the output."""

from typing import NamedTuple

import numpy as np

from ... import runtimes
from ...core.plan import Plan
from .pairing import Side, difference, mismatches


class Damage(NamedTuple):
    wrong: int
    outputs: int
    largest_error: float


def untampered(plan: Plan) -> Plan | None:
    """The call without those changes, if it has any."""
    if plan.case.zero_buffer is None and not plan.case.redirects:
        return None
    return runtimes.plan(plan.case.replace(zero_buffer=None, redirects=None))


def damage(plan: Plan, image: int, channel: int) -> Damage | None:
    if not (intended := untampered(plan)):
        return None
    rows, columns = map(np.arange, plan.output_size)
    right, now = (Side("", one).sample(image, channel, rows, columns) for one in (intended, plan))
    wrong = mismatches(right, now)
    errors = np.abs(difference(right, now, wrong)[wrong])
    return Damage(len(errors), wrong.size, float(errors.max(initial=0)))
