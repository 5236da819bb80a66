"""Comparing plans with what was observed, cheaply.

A plan is first run on about a dozen outputs, called the screen. Only the few plans that pass are
run in full. If one of them fails then, some of its wrong outputs join the screen, so that similar
plans are stopped early.
"""

from itertools import product
from math import prod

import numpy as np

from ..case.errors import CaseError
from ..case.schema import Array
from ..comparison.equality import beyond
from ..comparison.terms import finite
from ..core.plan import Plan, check_limits
from .chance import bits_of
from .evidence import Check, Evidence
from .observation import Observation
from .standing import Standing

_SPREAD = 5


class Screening:
    """Call `fits` on a plan before anything else: it prepares the evidence for that shape."""

    def __init__(self, observation: Observation, standing: Standing | None) -> None:
        """`standing` is how the intended output fares, if its shape fits."""
        self._observation, self._standing = observation, standing
        self._evidence: dict[tuple[int, ...], Evidence] = {}
        self._screens: dict[tuple[int, ...], Evidence] = {}
        self._outputs: set[bytes] = set()
        self._predicted: dict[Plan, Array] = {}  # the cells that count for a plan that reproduces
        if standing:
            self._keep(standing.plan, standing.evidence)
            self._learn(standing.plan, standing.check)

    def fits(self, plan: Plan) -> bool:
        """Could what was observed be this plan's output?"""
        shape = plan.output_shape
        if shape not in self._evidence:
            if not self._observation.observed.fits(shape) or not _within_limits(plan):
                return False
            self._keep(plan, Evidence.of(self._observation, plan).without_caveats(plan))
        return True

    def whole(self, plan: Plan) -> Evidence:
        return self._evidence[plan.output_shape]

    def screen(self, plan: Plan, inside: bool = False) -> Evidence:
        """With `inside`, only the outputs whose windows hold nothing but pixels are known."""
        screen = self._screens[plan.output_shape]
        if not (inside and len(screen.outputs)):
            return screen
        taps = plan.taps(screen.outputs)
        all_pixels = np.minimum(taps.pointers, taps.aimed).min(axis=0) >= 0
        return screen.but(known=screen.known & all_pixels[:, None])

    def passes(self, plan: Plan, steps: float, inside: bool = False) -> bool:
        check = self.screen(plan, inside).glance(plan, steps)
        self._outputs.add(check.computed.tobytes())
        return not check.wrong.any()

    def misses_most(self, plan: Plan) -> bool:
        """On the screen, and without any allowance for the order of a sum."""
        screen = self.screen(plan)
        computed = screen.glance(plan).computed
        moved = beyond(computed, screen.cells, 1e-6 * np.abs(finite(computed)))
        return bool(3 * moved.sum() >= (screen.known & (screen.values != 0)).sum())

    @property
    def tried(self) -> int:
        """How many different outputs have met the screen."""
        return len(self._outputs)

    def bits(self, plan: Plan, solved: int) -> float:
        """The evidence for a plan that reproduces the observation."""
        evidence, counted, standing = self.whole(plan), self._predicted[plan], self._standing
        seen = evidence.values[counted]
        if standing and evidence is standing.evidence:
            intended, right = standing.check.computed[counted], standing.checked & ~counted
            return bits_of(plan, seen, intended, standing.size or 0, evidence.values[right], solved)
        tolerance = float(evidence.slack.max(initial=0))
        return bits_of(plan, seen, None, tolerance, seen[:0], solved)

    def matches(self, plan: Plan) -> bool:
        """Whether no observed cell contradicts the plan."""
        return self.passes(plan, 0) and not self.whole(plan).check(plan).wrong.any()

    def reproduces(self, plan: Plan) -> bool:
        """Whether the plan matches, and in cells that count as evidence for it."""
        if self.screen(plan).check(plan, together=False).wrong.any():
            return False
        evidence = self.whole(plan)
        check = evidence.check(plan)
        if check.wrong.any():
            self._learn(plan, check)
            return False
        # An undefined cell matches anything, so it is no evidence.
        defined = evidence.known & ~check.undefined[..., None]
        if self._standing and evidence is self._standing.evidence:
            self._predicted[plan] = defined & self._standing.check.wrong
            return bool(self._predicted[plan].any())
        self._predicted[plan] = defined
        return bool(2 * defined.sum() >= evidence.known.sum())

    def _keep(self, plan: Plan, evidence: Evidence) -> None:
        self._evidence[plan.output_shape] = evidence
        self._screens[plan.output_shape] = evidence.part(_telling_places(evidence, plan))

    def _learn(self, plan: Plan, check: Check) -> None:
        evidence = self.whole(plan)
        failing = np.flatnonzero(check.wrong.any(axis=(0, 2)))
        screened = np.searchsorted(evidence.outputs, self.screen(plan).outputs)
        self._screens[plan.output_shape] = evidence.part(np.union1d(screened, _spread(failing)))


def _within_limits(plan: Plan) -> bool:
    try:
        check_limits(plan.case, plan.axes)
    except CaseError:
        return False
    return True


def _telling_places(evidence: Evidence, plan: Plan) -> Array:
    """The corners, where every side's padding shows, and a few outputs between them."""
    pitches = [prod(plan.output_size[index + 1 :]) for index in range(plan.rank)]
    positions = [*product(*((0, size - 1) for size in plan.output_size)), (1,) * plan.rank]
    corners = np.flatnonzero(np.isin(evidence.outputs, np.dot(positions, pitches)))
    return np.union1d(corners, _spread(np.arange(len(evidence.outputs))))


def _spread(places: Array) -> Array:
    return places[np.linspace(0, len(places) - 1, min(len(places), _SPREAD)).astype(int)]
