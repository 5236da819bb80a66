"""A fault's many variants that differ only in their input, screened in one run."""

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
        first, count = members[0].plan, len(members)
        shared = [field.name for field in fields(first) if field.name != "input"]
        if any(getattr(one.plan, k) is not getattr(first, k) for one in members for k in shared):
            return None
        plan = first.but(input=np.concatenate([one.plan.input for one in members], axis=3))
        if first.weights is not None:
            if first.weights.size > MANY_WEIGHTS:
                return None
            plan = plan.but(
                weights=np.tile(first.weights, (count, 1, 1, 1)),
                bias=None if first.bias is None else np.tile(first.bias, count),
                weight_scales=np.resize(first.weight_scales, count * len(first.weights)),
            )
        return cls(members, Hypothesis(plan, members[0].causes))

    def passing(self, plan: Plan, screen: Evidence, steps: int) -> Array:
        """For an edit of `together`, whether each member passes a glance."""
        count = len(self.members)
        repeated = {k: np.tile(getattr(screen, k), count) for k in ("values", "known", "slack")}
        wrong = screen.but(**repeated).glance(plan, steps).wrong
        return ~np.any(wrong.reshape(*wrong.shape[:2], count, screen.values.shape[2]), (0, 1, 3))
