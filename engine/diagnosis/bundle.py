"""Screening many variants of a fault in one run.

A wrong row pitch has dozens of variants, which differ only in their input. With those inputs
stacked as channels, one run tries them all.
"""

from collections.abc import Sequence
from dataclasses import fields
from typing import NamedTuple, Self

import numpy as np

from ..case.schema import Array
from ..core.plan import Plan
from .evidence import MANY_WEIGHTS, Evidence
from .hypothesis import Hypothesis


class Bundle(NamedTuple):
    members: Sequence[Hypothesis]
    together: Hypothesis  # each member is a group of its channels

    @classmethod
    def of(cls, members: Sequence[Hypothesis]) -> Self | None:
        """None if the members differ in more than their input, or have too many weights."""
        first, count = members[0].plan, len(members)
        shared = [field.name for field in fields(first) if field.name != "input"]
        if any(getattr(one.plan, k) is not getattr(first, k) for one in members for k in shared):
            return None
        plan = first.but(input=np.concatenate([one.plan.input for one in members], axis=-1))
        if first.weights is not None:
            if first.weights.size > MANY_WEIGHTS:
                return None
            weight_scales = np.resize(first.scales.weight_scales, count * len(first.weights))
            plan = plan.but(
                weights=np.concatenate([first.weights] * count),
                bias=None if first.bias is None else np.tile(first.bias, count),
                scales=first.scales.but(weight_scales=weight_scales),
            )
        return cls(members, Hypothesis(plan, members[0].causes))

    def passing(self, plan: Plan, screen: Evidence, steps: float) -> Array:
        """Whether each member passes the screen, given a plan that was made from `together`."""
        count = len(self.members)
        repeated = {k: np.tile(getattr(screen, k), count) for k in ("values", "known", "slack")}
        wrong = screen.but(**repeated).glance(plan, steps).wrong
        return ~np.any(wrong.reshape(*wrong.shape[:2], count, screen.values.shape[2]), (0, 1, 3))
