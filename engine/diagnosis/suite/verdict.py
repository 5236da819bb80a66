"""The diagnosis of a suite's whole log."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...case import Case
from ...case.schema import Json
from ...core.progress import Progress, checkpoint, silent
from ...readers.logs import Lack, Logged, SuiteLog
from ..procedure import diagnose
from ..verdict import Diagnosis
from .ranking import SharedCause, ranked

OVERRAN = "The kernel wrote past the end of its output."
_NOTHING_RAN = "Every case was declined, so nothing was checked."


class CaseVerdict(NamedTuple):
    logged: Logged
    diagnosis: Diagnosis | None  # None if the case has no output
    verdict: str  # a diagnosis's, or "skipped"
    findings: tuple[str, ...] = ()  # beyond those of the diagnosis

    def to_json(self) -> Json:
        told: Json = {"explanations": [], "summary": " ".join(self.findings)}
        if self.diagnosis:
            told = self.diagnosis.to_json()
            if self.verdict != self.diagnosis.verdict:
                told["summary"] += f" {OVERRAN}"
        if self.findings:
            told["findings"] = [*self.findings, *told.get("findings", ())]
        return told | {
            "verdict": self.verdict,
            "case": self.logged.number,
            "name": self.logged.name,
        }


class LogDiagnosis(NamedTuple):
    cases: list[CaseVerdict]
    bugs: list[SharedCause]  # their keys are places in `cases`
    notes: tuple[str, ...]

    def to_json(self) -> Iterator[Json]:
        for case in self.cases:
            told = case.to_json()
            yield told | {"notes": [*told.get("notes", ()), *self.notes]}


def diagnose_log(
    log: SuiteLog, tolerance: float | None = None, progress: Progress = silent
) -> LogDiagnosis:
    """Each case keeps only the explanations that hold up best over the whole log."""
    diagnoses = {}
    for place, (_, name, case, _) in enumerate(log.cases):
        checkpoint()
        progress(place / len(log.cases), f"Diagnosing {name}")
        if isinstance(case, Case):
            diagnoses[place] = diagnose(
                case if tolerance is None else case.replace(tolerance=tolerance)
            )
    bugs = ranked(diagnoses)
    for bug in bugs:
        for place, explanations in bug.explanations.items():
            # What one case alone cannot tell apart is no longer in doubt.
            doubt = diagnoses[place].doubt if len(explanations) > 1 else None
            doubt = " ".join(filter(None, [doubt, bug.reservation])) or None
            diagnoses[place] = replace(
                diagnoses[place], explanations=tuple(explanations), doubt=doubt, findings=()
            )
    cases = [_judged(one, diagnoses.get(place)) for place, one in enumerate(log.cases)]
    if all(one.verdict == "skipped" for one in cases):
        cases = [one._replace(verdict="incomplete", findings=(_NOTHING_RAN,)) for one in cases]
    return LogDiagnosis(cases, bugs, log.notes)


def _judged(logged: Logged, diagnosis: Diagnosis | None) -> CaseVerdict:
    if diagnosis is None:
        lack = logged.outcome
        assert isinstance(lack, Lack)
        verdict = "skipped" if lack in (Lack.SKIPPED, Lack.LEFT_OUT) else "incomplete"
        return CaseVerdict(logged, None, verdict, (lack.value,))
    if logged.overran:
        verdict = "explained" if diagnosis.explanations else "unexplained"
        return CaseVerdict(logged, diagnosis, verdict, (OVERRAN,))
    return CaseVerdict(logged, diagnosis, diagnosis.verdict)
