"""From a case and what came out of it to a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np

from ..case import Case
from ..case.errors import CaseError
from ..case.schema import Json
from ..case.words import size_text
from ..core.plan import Plan
from ..core.progress import Progress, silent
from .evidence import Check, Evidence
from .explanation import Explanation, is_runtime, is_single_named_fault, worth_telling
from .fault import Stage
from .faults import FAULTS
from .hypothesis import RUNTIME_PREFIX, Hypothesis, Intent, another_runtime, intent_of
from .implications import implications, shape_findings
from .pattern import locations
from .probes import Probe, distinct_results, exposed_faults, most_revealing, probes, what_hides
from .rounding import rounding_rules
from .screening import Screening
from .search import Search
from .tolerance import Tolerance

Verdict = Literal["agrees", "explained", "unexplained"]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    intent: Intent
    tolerance: Tolerance
    # The observation against the intended output, unless their shapes differ.
    evidence: Evidence | None
    check: Check | None
    explanations: tuple[Explanation, ...] = ()
    findings: tuple[str, ...] = ()  # where unexplained errors lie, and what they imply
    doubt: str | None = None  # what this observation cannot tell apart
    probe: Probe | None = None  # an input that can
    pairs_untried: bool = False

    @property
    def case(self) -> Case:
        return self.tolerance.case

    @cached_property
    def verdict(self) -> Verdict:
        if self.check and not self.check.wrong.any():
            return "agrees"
        return "explained" if self.explanations else "unexplained"

    @property
    def summary(self) -> str:
        if self.evidence is None or self.check is None:
            return next(shape_findings(self.intent.plan, self.tolerance.observed))
        known, wrong = np.count_nonzero(self.evidence.known), np.count_nonzero(self.check.wrong)
        shape = size_text(self.intent.plan.output_shape)
        if not known:
            return f"The shape {shape} is as expected."
        cells = "cells" if known == np.prod(self.intent.plan.output_shape) else "cells shown"
        if wrong:
            return f"{wrong:,} of the {known:,} {cells} differ from the intended output."
        return f"All {known:,} {cells} match the intended output."

    @property
    def notes(self) -> list[str]:
        """What the verdict rests on."""
        values = self.tolerance.observed.values
        notes = [self.intent.note] if self.intent.note else []
        if values is None or not values.size:
            return [*notes, "Only the shape is known, so no value was checked."]
        if self.check and (undefined := np.count_nonzero(self.check.undefined)):
            notes.append(f"The runtime leaves {undefined:,} output(s) undefined: not checked.")
        return [*notes, str(self.tolerance)]

    def to_json(self) -> Json:
        told = {"findings": list(self.findings), "doubt": self.doubt}
        return {
            "verdict": self.verdict,
            "explanations": [explanation.to_json() for explanation in self.explanations],
            "summary": self.summary,
            "notes": self.notes,
            **{key: text for key, text in told.items() if text},
        }


def diagnose(case: Case, progress: Progress = silent, hurry: bool = False) -> Diagnosis:
    """Why `case.observed` came out.

    In a `hurry`, a single named fault ends the search. A pair could only be listed after it.
    """
    if case.observed is None:
        raise CaseError("There is nothing to diagnose: the case has no observed output.")
    progress(0, "Running the intended layer")
    intent, tolerance = intent_of(case), Tolerance(case, case.observed)
    screening = Screening(intent.plan, tolerance)
    diagnosis = Diagnosis(intent, tolerance, screening.evidence, screening.check)
    if diagnosis.verdict == "agrees":
        return diagnosis if case.observed.values is None else _with_hidden_faults(diagnosis)
    search = Search(intent.plan, screening)
    if hurry and any(map(is_single_named_fault, found := search.explanations(progress, False))):
        return replace(_with_explanations(diagnosis, worth_telling(found)), pairs_untried=True)
    if found := worth_telling(search.explanations(progress)):
        progress(1, "Telling the explanations apart")
        return _with_explanations(diagnosis, found)
    return replace(diagnosis, findings=tuple(_findings(diagnosis)))


def faulty_plan(case: Case, causes: Sequence[str]) -> Plan:
    """The plan under those causes, in the variant that gives `case.observed` if there is one."""
    intended = intent_of(case).plan
    known = FAULTS | {rule.id: rule for rule in rounding_rules(case.op)}
    hypotheses = [Hypothesis(intended)]
    for name in causes:
        if name not in known and not name.startswith(RUNTIME_PREFIX):
            raise CaseError(f"There is no fault named {name[:40]!r}.")
        fault = known.get(name) or another_runtime(name.removeprefix(RUNTIME_PREFIX))
        hypotheses = [edited for one in hypotheses for edited in one.with_fault(fault)]
    if not hypotheses:
        raise CaseError(f"{' with '.join(causes)} cannot happen in this call.")
    if case.observed:
        search = Search(intended, Screening(intended, Tolerance(case, case.observed)))
        if fitting := search.first_reproducing(hypotheses):
            return fitting.plan
    return hypotheses[0].with_examples().plan


def _findings(diagnosis: Diagnosis) -> Iterable[str]:
    plan, evidence, check = diagnosis.intent.plan, diagnosis.evidence, diagnosis.check
    if evidence and check:
        return [*locations(plan, evidence, check.wrong), *implications(plan, evidence, check)]
    return islice(shape_findings(plan, diagnosis.tolerance.observed), 1, None)


def _with_hidden_faults(diagnosis: Diagnosis) -> Diagnosis:
    """Agreement on an input that would hide a fault proves little."""
    plan = diagnosis.intent.plan
    exposed = exposed_faults(plan)
    unseen = [f for f in FAULTS.values() if f not in exposed and f.stage != Stage.ROUNDING]
    probe, hidden = most_revealing(diagnosis.case, unseen)
    if hidden:  # so far judged by a sample of the outputs
        seen_after_all = exposed_faults(plan, hidden, every_output=True)
        hidden = [fault for fault in hidden if fault not in seen_after_all]
    if not hidden:
        return diagnosis
    names = "; ".join(fault.title for fault in hidden)
    doubt = f"{what_hides(diagnosis.case)} gives the same output under these faults: {names}."
    return replace(diagnosis, doubt=doubt, probe=probe)


def _with_explanations(diagnosis: Diagnosis, found: list[Hypothesis]) -> Diagnosis:
    intent, doubt, telling = diagnosis.intent, None, None
    if len(found) > 1:
        results = {probe: distinct_results(probe.plan, found) for probe in probes(diagnosis.case)}
        # Hypotheses that no probe parts are one computation under several names.
        behaviour = dict(zip(found, zip(*results.values(), strict=True), strict=True))
        singles = {behaviour[one] for one in found if len(one.ids) == 1 and not is_runtime(one)}
        kept = [
            n for n, one in enumerate(found) if len(one.ids) == 1 or behaviour[one] not in singles
        ]
        found = [found[n] for n in kept]
        parted = {probe: len({numbers[n] for n in kept}) for probe, numbers in results.items()}
        doubt, telling = _doubt(diagnosis, found, parted)
    explanations = tuple(Explanation(one, intent) for one in found)
    return replace(diagnosis, explanations=explanations, doubt=doubt, probe=telling)


def _doubt(
    diagnosis: Diagnosis, found: list[Hypothesis], parted: dict[Probe, int]
) -> tuple[str | None, Probe | None]:
    """Why several explanations remain, given into how many results each probe parts them."""
    if len(found) == 1:
        return None, None
    best = max(parted, key=parted.__getitem__)
    on_own_input = len(set(distinct_results(diagnosis.intent.plan, found)))
    if parted[best] > on_own_input:
        return (
            f"{what_hides(diagnosis.case)} hides the difference between these explanations.",
            best,
        )
    if on_own_input > 1:
        return "More of the output's values, or more digits, would tell these apart.", None
    return "At this size these are the same computation, so no input tells them apart.", None
