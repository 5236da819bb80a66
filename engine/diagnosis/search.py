"""Trying every fault, runtime and pair of faults against what was observed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from ..core.progress import Progress
from ..runtimes import RUNTIMES
from .bundle import Bundle
from .chance import bits_needed
from .edits import editable
from .fault import Fault, Phase
from .faults import FAULTS
from .hypothesis import Hypothesis, Intent, another_runtime
from .loop.fit import Rounded
from .precision import PRECISIONS, precision_reach
from .rounding import rounding_rules, with_other_sum
from .screening import Screening

_FEW_VARIANTS, _BUNDLED_ELEMENTS = 4, 2**22
MANY_OUTPUTS = 2**12
_MANY_VARIANTS = 8
_WITNESSES = 2  # one cell gives a solved value, and a further one has to confirm it


class _Variants(NamedTuple):
    kept: list[Hypothesis]
    bundle: Bundle | None


class Search:
    def __init__(self, intent: Intent, screening: Screening) -> None:
        plan = intent.plan
        self._start, self._screening = Hypothesis(plan), screening
        self._variants: dict[Fault, _Variants] = {}
        catalogue = sorted(FAULTS.values(), key=lambda fault: fault.phase)
        self._faults = [one for one in catalogue if one.applies_to(plan) and not _rounds(one)]
        self._roundings: list[Fault] = []
        self._rounding_steps: float = 0  # how far another rounding rule could move a stored value
        # If the intended rounding is only a guess, no other rule can be called a cause.
        if plan.quantized and not intent.guessed:
            self._roundings = [*filter(_rounds, catalogue), *rounding_rules(plan.operator)]
            # Some pools ignore the output's scale, and that moves values by any amount.
            may_ignore_scale = plan.scales.requantizes and plan.weights is None
            self._rounding_steps = 2**32 if may_ignore_scale else 1
        elif plan.dtype == "float32":
            self._roundings, self._rounding_steps = [*PRECISIONS.values()], precision_reach(plan)
        self._fitting: list[Hypothesis] = []  # none of them contains another
        self._right_inside: dict[tuple[Fault, ...], bool] = {}

    @property
    def rounded(self) -> Rounded:
        """For the loop's slips, which are not tried with a pool that ignores its output scale."""
        most = 1 if self._start.plan.quantized else np.inf
        return Rounded(self._roundings, min(self._rounding_steps, most))

    def singles(self, progress: Progress) -> list[Hypothesis]:
        """Each rounding rule, runtime and fault that reproduces the observation."""
        self._fitting += self._reproducing([self._start], may_round=True)
        for name in RUNTIMES:
            self._fitting += self._reproducing(self._start.with_fault(another_runtime(name)), False)
        self._try([*combinations(self._faults, 1)], progress, "Trying single faults")
        return list(self._fitting)

    def pairs(self, progress: Progress) -> list[Hypothesis]:
        """Call it after `singles`."""
        before = len(self._fitting)
        self._try([*combinations(self._faults, 2)], progress, "Trying pairs of faults")
        return self._fitting[before:]

    def spare_bits(self, hypothesis: Hypothesis, tried: int) -> float:
        """The evidence for a hypothesis that fits, beyond what that many tries could give."""
        solved = sum(cause.unknown is not None for cause in hypothesis.causes)
        # The variants of a bundle never meet the screen one by one, so they are counted here.
        for cause in hypothesis.causes:
            count = len(self._variants[cause.fault].kept) if cause.fault in self._variants else 1
            tried *= count if count > _MANY_VARIANTS else 1
        return self._screening.bits(hypothesis.plan, solved) - bits_needed(tried)

    def _try(self, groups: Sequence[tuple[Fault, ...]], progress: Progress, work: str) -> None:
        for done, group in enumerate(groups):
            progress(done / len(groups), work)
            # A border fault changes only the windows that touch padding. So the group can fit only
            # if its other faults already give the right values for all the remaining windows.
            others = tuple(fault for fault in group if not fault.border_only)
            if len(others) < len(group) and not self._is_right_inside(others):
                continue
            # If one fault of a pair explains the output alone, the pair is not needed. If it does
            # so only with another rounding rule, the pair may still fit without one.
            parts = [one for one in self._fitting if _faults_in(one) <= set(group)]
            if not any(len(_faults_in(one)) == len(one.causes) for one in parts):
                self._fitting += self._reproducing(self._hypotheses(*group), may_round=not parts)

    def _is_right_inside(self, group: tuple[Fault, ...]) -> bool:
        if group not in self._right_inside:
            # In the editable plan, the ring of a separate pad is padding rather than pixels.
            faultless = [Hypothesis(editable(self._start.plan))]
            hypotheses = self._sifted(group[0], inside=True) if group else faultless
            self._right_inside[group] = any(map(self._could_be_right_inside, hypotheses))
        return self._right_inside[group]

    def first_reproducing(self, hypotheses: Iterable[Hypothesis]) -> Hypothesis | None:
        return next(iter(self._reproducing(hypotheses, may_round=True)), None)

    def _hypotheses(self, *group: Fault) -> Iterator[Hypothesis]:
        """Every variant of no fault, one fault or two."""
        if len(group) < 2:
            yield from self._sifted(group[0]) if group else [self._start]
            return
        order_matters = group[0].phase == group[1].phase and group[0].phase.order_matters
        for first, second in (group, group[::-1]) if order_matters else (group,):
            for single in self._sifted(first, second):
                if second.phase <= Phase.SIZE or self._screening.fits(single.plan):
                    yield from single.with_fault(second)

    def _sifted(
        self, first: Fault, second: Fault | None = None, inside: bool = False
    ) -> Iterable[Hypothesis]:
        """The variants of the first fault that are worth trying, alone or with the second.

        Where they can be bundled, a single run on the screen rules out most of them.
        """
        singles, bundle = self._variants_of(first)
        if bundle is None:
            return singles
        trials = [(bundle.members[0], bundle.together)]
        if second:
            trials = list(zip(*(one.with_fault(second) for one in trials[0]), strict=True))
        passing = np.zeros(len(bundle.members), bool)
        for one, together in trials:
            if one.causes[-1].unknown:
                return singles
            if self._screening.fits(one.plan):
                screen = self._screening.screen(one.plan, inside)
                for plan in (together.plan, *with_other_sum(together.plan)):
                    passing |= bundle.passing(plan, screen, self._rounding_steps)
        return compress(singles, passing)

    def _variants_of(self, fault: Fault) -> _Variants:
        if fault not in self._variants:
            singles = list(self._start.with_fault(fault))
            bundled = (
                _FEW_VARIANTS < len(singles) <= _BUNDLED_ELEMENTS // self._start.plan.input.size
            )
            self._variants[fault] = _Variants(singles, Bundle.of(singles) if bundled else None)
        return self._variants[fault]

    def _reproducing(self, hypotheses: Iterable[Hypothesis], may_round: bool) -> list[Hypothesis]:
        """The first hypothesis that reproduces the observation.

        If none does, those that came close are tried again under each rounding rule.
        """
        steps = self._rounding_steps if may_round else 0
        near = []
        for hypothesis in hypotheses:
            if not self._screening.fits(hypothesis.plan):
                continue
            for solved in self._solved(hypothesis):
                if self._screening.passes(solved.plan, steps):
                    if self._screening.reproduces(solved.plan):
                        return [solved]
                    near += [solved] if steps and self._may_be_rounded(solved) else []
            for other in with_other_sum(hypothesis.plan) if steps else ():
                for solved in self._solved(Hypothesis(other, hypothesis.causes)):
                    if self._screening.passes(solved.plan, steps):
                        near.append(self._start.replaying(solved.causes))
        found: list[Hypothesis] = []
        for rule in self._roundings:
            # Every rounding fault of the catalogue is named if it fits. Of the rest, one is enough.
            if not found or rule.id in FAULTS:
                rounded = (one for solved in near for one in self._rounded(solved, rule))
                exact = (one for one in rounded if self._screening.reproduces(one.plan))
                found += filter(None, [next(exact, None)])
        return found

    def _may_be_rounded(self, hypothesis: Hypothesis) -> bool:
        """A narrower float moves nearly every cell, and so cannot mend just a few."""
        plan = hypothesis.plan
        if plan.quantized:
            return True
        return self._screening.misses_most(plan)

    def _rounded(self, hypothesis: Hypothesis, rule: Fault) -> Iterator[Hypothesis]:
        """Add a rounding rule in its proper place, before any fault of a later phase."""
        later = tuple(cause for cause in hypothesis.causes if cause.fault.phase > rule.phase)
        if later:
            hypothesis = self._start.replaying(hypothesis.causes[: -len(later)])
        return (one.replaying(later) for one in hypothesis.with_fault(rule))

    def _solved(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        """The hypothesis with each set of values that its unknowns could have."""
        plan, evidence = hypothesis.plan, self._screening.whole(hypothesis.plan)
        # The last is solved first: unwritten channels would spoil the fit of a pad value.
        for place, cause in reversed(list(enumerate(hypothesis.causes))):
            if cause.unknown and cause.value is None:
                # Solving on the screen is cheap, and usually shows that there is no solution.
                likely = cause.unknown.solve(plan, self._screening.screen(plan)).values
                if likely and self._is_worth_solving(hypothesis, place, likely):
                    values, witnesses = cause.unknown.solve(plan, evidence)
                    for value in values if witnesses >= _WITNESSES else ():
                        yield from self._solved(hypothesis.with_value(place, value))
                return
        yield hypothesis

    def _is_worth_solving(self, hypothesis: Hypothesis, place: int, likely: list[float]) -> bool:
        """On a large output, only if a value that the screen suggests also passes the screen."""
        is_last = sum(bool(one.unknown) and one.value is None for one in hypothesis.causes) == 1
        if not is_last or len(self._screening.whole(hypothesis.plan).outputs) <= MANY_OUTPUTS:
            return True
        plans = (hypothesis.with_value(place, value).plan for value in likely)
        return any(self._screening.passes(plan, self._rounding_steps) for plan in plans)

    def _could_be_right_inside(self, hypothesis: Hypothesis) -> bool:
        if not self._screening.fits(hypothesis.plan):
            return False
        unsolved = any(cause.unknown for cause in hypothesis.causes)
        return unsolved or self._screening.passes(hypothesis.plan, self._rounding_steps, True)


def _rounds(fault: Fault) -> bool:
    return fault.phase == Phase.ROUNDING


def _faults_in(hypothesis: Hypothesis) -> set[Fault]:
    return {cause.fault for cause in hypothesis.causes if not _rounds(cause.fault)}
