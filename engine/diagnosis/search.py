"""Trying every fault, runtime and pair of faults against what was observed."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from ..core.plan import Plan
from ..core.progress import Progress
from ..runtimes import RUNTIMES
from ..runtimes.common import requantizes
from .bundle import Bundle
from .fault import Fault, Stage
from .faults import FAULTS
from .hypothesis import Hypothesis, another_runtime
from .rounding import rounding_rules, with_other_sum
from .screening import Screening

_FEW_VARIANTS, _BUNDLED_ELEMENTS = 4, 2**22
_WITNESSES = 2  # one cell gives a solved value, and a further one has to confirm it


class _Variants(NamedTuple):
    kept: list[Hypothesis]
    bundle: Bundle | None


class Search:
    def __init__(self, intended: Plan, screening: Screening) -> None:
        self._start, self._screening = Hypothesis(intended), screening
        self._variants: dict[Fault, _Variants] = {}
        case = intended.case
        catalogue = sorted(FAULTS.values(), key=lambda fault: fault.stage)
        self._faults = [f for f in catalogue if case.op in f.operators and not _rounds(f)]
        rules = [*filter(_rounds, catalogue), *rounding_rules(case.op)]
        self._roundings = rules if case.input.quantized else []
        # A pool's rule may also ignore the output's scale, which moves values by any amount.
        steps = 2**32 if requantizes(case) and not case.weights else 1
        self._rounding_steps = steps if case.input.quantized else 0

    def explanations(self, progress: Progress, pairs: bool = True) -> list[Hypothesis]:
        """Every hypothesis that reproduces the observation and contains no other that does."""
        found = self._reproducing([self._start], may_round=True)
        for name in RUNTIMES:
            found += self._reproducing(self._start.with_fault(another_runtime(name)), False)

        @cache
        def is_right_inside(*group: Fault) -> bool:
            hypotheses = self._sifted(group[0], inside=True) if group else [self._start]
            return any(map(self._could_be_right_inside, hypotheses))

        groups = [*combinations(self._faults, 1), *combinations(self._faults if pairs else (), 2)]
        for done, group in enumerate(groups):
            stage = "single faults" if len(group) == 1 else "pairs of faults"
            progress(done / len(groups), f"Trying {stage}")
            # What the others leave wrong inside the image, a fault of the border cannot mend.
            others = [fault for fault in group if not fault.border_only]
            if len(others) < len(group) and not is_right_inside(*others):
                continue
            parts = [one for one in found if _faults_in(one) <= set(group)]
            if not any(len(_faults_in(one)) == len(one.causes) for one in parts):
                found += self._reproducing(self._hypotheses(*group), may_round=not parts)
        return found

    def first_reproducing(self, hypotheses: Iterable[Hypothesis]) -> Hypothesis | None:
        return next(iter(self._reproducing(hypotheses, may_round=True)), None)

    def _hypotheses(self, *group: Fault) -> Iterator[Hypothesis]:
        """Every variant of no fault, one fault or two."""
        if len(group) < 2:
            yield from self._sifted(group[0]) if group else [self._start]
            return
        either_order = group[0].stage == group[1].stage and group[0].stage.either_order
        for first, second in (group, group[::-1]) if either_order else (group,):
            for single in self._sifted(first, second):
                if second.stage <= Stage.SIZE or self._screening.fits(single.plan):
                    yield from single.with_fault(second)

    def _sifted(
        self, first: Fault, second: Fault | None = None, inside: bool = False
    ) -> Iterable[Hypothesis]:
        """A fault's variants, less those that one run rules out, alone or with a second fault."""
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
        """The first that is exact as it stands, or else those that are under another rounding."""
        steps = self._rounding_steps if may_round else 0
        near = []
        for hypothesis in hypotheses:
            if not self._screening.fits(hypothesis.plan):
                continue
            for solved in self._solved(hypothesis):
                if self._screening.passes(solved.plan, steps):
                    if self._screening.reproduces(solved.plan):
                        return [solved]
                    near += [solved] if steps else []
            for other in with_other_sum(hypothesis.plan) if steps else ():
                for solved in self._solved(Hypothesis(other, hypothesis.causes)):
                    if self._screening.passes(solved.plan, steps):
                        near.append(self._start.replaying(solved.causes))
        found: list[Hypothesis] = []
        for rule in self._roundings:
            if not found or rule.id in FAULTS:
                rounded = (one for solved in near for one in self._rounded(solved, rule))
                exact = (one for one in rounded if self._screening.reproduces(one.plan))
                found += filter(None, [next(exact, None)])
        return found

    def _rounded(self, hypothesis: Hypothesis, rule: Fault) -> Iterator[Hypothesis]:
        later = tuple(cause for cause in hypothesis.causes if cause.fault.stage > rule.stage)
        if later:
            hypothesis = self._start.replaying(hypothesis.causes[: -len(later)])
        return (one.replaying(later) for one in hypothesis.with_fault(rule))

    def _solved(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        """The hypothesis with each set of values that its unknowns could have, the last first."""
        plan, evidence = hypothesis.plan, self._screening.whole(hypothesis.plan)
        for place, cause in reversed(list(enumerate(hypothesis.causes))):
            if cause.unknown and cause.value is None:
                if cause.unknown.solve(plan, self._screening.screen(plan)).values:
                    values, witnesses = cause.unknown.solve(plan, evidence)
                    for value in values if witnesses >= _WITNESSES else ():
                        yield from self._solved(hypothesis.with_value(place, value))
                return
        yield hypothesis

    def _could_be_right_inside(self, hypothesis: Hypothesis) -> bool:
        if not self._screening.fits(hypothesis.plan):
            return False
        unsolved = any(cause.unknown for cause in hypothesis.causes)
        return unsolved or self._screening.passes(hypothesis.plan, self._rounding_steps, True)


def _rounds(fault: Fault) -> bool:
    return fault.stage == Stage.ROUNDING


def _faults_in(hypothesis: Hypothesis) -> set[Fault]:
    return {cause.fault for cause in hypothesis.causes if not _rounds(cause.fault)}
