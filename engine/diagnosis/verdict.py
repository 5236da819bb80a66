"""From a case and what came out of it to a verdict."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import prod
from typing import Literal

import numpy as np

from ..case import Case
from ..case.errors import CaseError
from ..case.observed import Observed
from ..case.schema import Json
from ..case.words import counted, size_text
from ..core.plan import Plan
from ..core.progress import Progress, silent
from .explanation import Explanation, is_runtime, is_single_named_fault, worth_telling
from .fault import Fault, Stage
from .faults import FAULTS
from .hypothesis import RUNTIME_PREFIX, Hypothesis, Intent, another_runtime, intent_of
from .implications import implications, shape_findings
from .observation import Observation
from .pattern import locations
from .probes import Probe, distinct_results, exposed_faults, most_revealing, probes, what_hides
from .rounding import rounding_rules
from .screening import Screening
from .search import Search
from .standing import Standing

Verdict = Literal["agrees", "explained", "unexplained", "incomplete"]

_QUICK_WORK = 2**24  # multiply-adds; past that, a part of an output is not worth whole probes
_LARGE_TILES = (
    "The cells are too far off for a plain float16 sum. Winograd's algorithm with large tiles "
    "errs that much in float16, but so do small faults. Try the kernel in float32, or set a "
    "tolerance."
)


@dataclass(frozen=True, eq=False)
class Diagnosis:
    intent: Intent
    observation: Observation
    standing: Standing | None  # against the intended output, unless their shapes differ
    explanations: tuple[Explanation, ...] = ()
    findings: tuple[str, ...] = ()  # what is wrong without a known cause, or was not checked
    incomplete: bool = False
    doubt: str | None = None  # what this observation cannot tell apart
    probe: Probe | None = None  # an input that can
    pairs_untried: bool = False

    @property
    def case(self) -> Case:
        return self.observation.case

    @property
    def shape_only(self) -> bool:
        observed = self.observation.observed
        return observed.values is None and not observed.partial

    @property
    def cells(self) -> int:
        """Of the intended output."""
        return prod(self.intent.plan.output_shape)

    @cached_property
    def checked(self) -> int:
        return int(np.count_nonzero(self.standing.checked)) if self.standing else 0

    @cached_property
    def wrong(self) -> int:
        return int(np.count_nonzero(self.standing.check.wrong)) if self.standing else 0

    @cached_property
    def other_quantization(self) -> tuple[str, ...]:
        return tuple(self.observation.other_quantization())

    @property
    def verdict(self) -> Verdict:
        if self.explanations:
            return "explained"
        if self.other_quantization:
            return "unexplained"
        if self.incomplete:
            return "incomplete"
        return "unexplained" if self.wrong or not self.standing else "agrees"

    @cached_property
    def tolerance(self) -> float | None:
        """The most that a checked cell may be off."""
        if self.case.tolerance is not None:
            return self.case.tolerance
        if self.standing or not self.explanations:
            return self.standing.size if self.standing else None
        return Standing.judged(self.observation, self.explanations[0].plan).size

    @property
    def summary(self) -> str:
        if self.standing is None:
            return next(shape_findings(self.intent.plan, self.observation.observed))
        if self.other_quantization and not self.wrong:
            return "The quantization differs, so the same stored values mean other numbers."
        if self.shape_only or not self.cells:
            shape = size_text(self.intent.plan.output_shape)
            return f"Only the shape was checked: {shape} is as expected."
        if not self.checked:
            return f"None of the {counted(self.cells, 'cell')} was checked."
        whole = self.checked == self.cells
        of_all = "" if whole else f" checked, of {self.cells:,} in all,"
        cells = f"{self.checked:,} cells{of_all}"
        if self.wrong:
            return f"{self.wrong:,} of the {cells} differ from the intended output."
        if self.incomplete:
            return f"None of the {cells} is shown to be wrong."
        return f"{'All' if whole else 'The'} {cells} match the intended output."

    @cached_property
    def notes(self) -> list[str]:
        """What the verdict rests on."""
        notes = [self.intent.note] if self.intent.note else []
        if self.shape_only:
            return [*notes, "Only the shape is known, so no value was checked."]
        if self.observation.observed is not self.case.observed and not self.incomplete:
            notes.append("There are too few values, so they were taken to be the first ones.")
        notes += [caveat.reason for caveat in self.intent.plan.caveats]
        notes += self.standing.unchecked() if self.standing else ()
        return [*notes, self.observation.equality_text(self.tolerance)]

    def to_json(self) -> Json:
        told = {"findings": list(self.findings), "doubt": self.doubt}
        return {
            "verdict": self.verdict,
            "explanations": [explanation.to_json() for explanation in self.explanations],
            "summary": self.summary,
            "cells": {"all": self.cells, "checked": self.checked, "wrong": self.wrong},
            "tolerance": self.tolerance,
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
    intent = intent_of(case)
    diagnosis = _diagnosed(_held_against(intent, case, case.observed), progress, hurry)
    if not diagnosis.explanations and _has_too_few(case.observed, diagnosis.cells):
        first = _held_against(intent, case, case.observed.model_copy(update={"partial": True}))
        if first.wrong:
            diagnosis = _diagnosed(first, progress, hurry)
        else:
            diagnosis = replace(first, incomplete=True, findings=(_too_few(first),))
    return replace(diagnosis, findings=(*diagnosis.other_quantization, *diagnosis.findings))


def _held_against(intent: Intent, case: Case, observed: Observed) -> Diagnosis:
    observation = Observation.of(case, observed, intent.plan)
    if observed.fits(intent.plan.output_shape):
        standing = Standing.of(observation, intent.plan)
        return Diagnosis(intent, standing.observation, standing)
    equality = observation.equality.but(operands=observation.printed_operands())
    return Diagnosis(intent, observation.but(equality=equality), None)


def _diagnosed(diagnosis: Diagnosis, progress: Progress, hurry: bool) -> Diagnosis:
    standing = diagnosis.standing
    if standing and not diagnosis.wrong:
        if gaps := tuple(_gaps(diagnosis, standing)):
            return replace(diagnosis, incomplete=True, findings=gaps)
        proves_nothing = diagnosis.other_quantization or not diagnosis.checked
        return diagnosis if proves_nothing else _with_doubt(diagnosis, standing)
    search = Search(diagnosis.intent.plan, Screening(diagnosis.observation, standing))
    if hurry and any(map(is_single_named_fault, found := search.explanations(progress, False))):
        return replace(_with_explanations(diagnosis, worth_telling(found)), pairs_untried=True)
    if found := worth_telling(search.explanations(progress)):
        progress(1, "Telling the explanations apart")
        return _with_explanations(diagnosis, found)
    if standing and standing.could_be_large_tiles():
        return replace(diagnosis, incomplete=True, findings=(_LARGE_TILES,))
    return replace(diagnosis, findings=tuple(_findings(diagnosis)))


def _has_too_few(observed: Observed, cells: int) -> bool:
    """A flat list that falls short, though the user has not said that it is only a part."""
    declared = observed.shape is not None or observed.partial or observed.gaps is not None
    return not declared and observed.values is not None and observed.values.size < cells


def _too_few(diagnosis: Diagnosis) -> str:
    values = diagnosis.observation.observed.values
    return (
        f"Only {counted(0 if values is None else values.size, 'value')} came, where "
        f"{diagnosis.cells:,} are due, and no known fault gives just these. Give them all, or say "
        "that they are the first ones: end them with `...`, set `partial` in the case, or pass "
        "`--observed-extent first`."
    )


def _gaps(diagnosis: Diagnosis, standing: Standing) -> Iterator[str]:
    """Why it is not enough that nothing was found wrong."""
    if dtype := diagnosis.observation.other_type():
        yield (
            f"The observed tensor is {dtype}, where the layer stores "
            f"{diagnosis.case.input.dtype}. Give the stored values, in their own type."
        )
    if diagnosis.cells and not diagnosis.shape_only:
        yield from standing.gaps()


def faulty_plan(case: Case, causes: Sequence[str]) -> Plan:
    """The plan under those causes, in the variant that gives `case.observed` if there is one."""
    intent = intent_of(case)
    known = FAULTS | {rule.id: rule for rule in rounding_rules(case.op)}
    hypotheses = [Hypothesis(intent.plan)]
    for name in causes:
        if name not in known and not name.startswith(RUNTIME_PREFIX):
            raise CaseError(f"There is no fault named {name[:40]!r}.")
        fault = known.get(name) or another_runtime(name.removeprefix(RUNTIME_PREFIX))
        hypotheses = [edited for one in hypotheses for edited in one.with_fault(fault)]
    if not hypotheses:
        raise CaseError(f"{' with '.join(causes)} cannot happen in this call.")
    if case.observed:
        held = _held_against(intent, case, case.observed)
        search = Search(intent.plan, Screening(held.observation, held.standing))
        if fitting := search.first_reproducing(hypotheses):
            return fitting.plan
    return hypotheses[0].with_examples().plan


def _findings(diagnosis: Diagnosis) -> Iterable[str]:
    plan = diagnosis.intent.plan
    if diagnosis.standing:
        evidence, check = diagnosis.standing.evidence, diagnosis.standing.check
        return [*locations(plan, evidence, check.wrong), *implications(plan, evidence, check)]
    return islice(shape_findings(plan, diagnosis.observation.observed), 1, None)


def _with_doubt(diagnosis: Diagnosis, standing: Standing) -> Diagnosis:
    """Name the faults that would have passed as well."""
    plan = diagnosis.intent.plan
    is_part = diagnosis.checked < diagnosis.cells
    is_blurred = standing.observation.printed or diagnosis.case.tolerance
    if (is_part or is_blurred) and (missed := _missed_faults(standing)):
        more = "the rest of the output" if is_part else "a closer comparison"
        names = "; ".join(fault.title for fault in missed)
        doubt = f"These faults would give the same cells, and only {more} can show them: {names}."
        return replace(diagnosis, doubt=doubt)
    if is_part and diagnosis.cells * max(plan.terms, 16) > _QUICK_WORK:
        return diagnosis
    return _with_hidden_faults(diagnosis)


def _missed_faults(standing: Standing) -> list[Fault]:
    """Those that change the output, but not what was seen of it."""
    screening, start = Screening(standing.observation, standing), Hypothesis(standing.plan)
    passing = []
    for fault in FAULTS.values():
        if first := next(start.with_fault(fault), None):
            plan = first.with_examples().plan
            passing += [fault] * (screening.fits(plan) and screening.matches(plan))
    return exposed_faults(standing.plan, passing, channels=standing.evidence.channels)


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
