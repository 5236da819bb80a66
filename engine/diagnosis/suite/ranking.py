"""The fewest causes that account for the wrong outputs of one kernel.

A small case often fits several causes, and each case fits other ones. So every explanation's
faulty kernel is run on all the cases, and the one that gives the most of them is believed.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...case.errors import CaseError, Refused, Undefined
from ...case.schema import Json
from ...case.words import counted, printable
from ...core.progress import checkpoint
from ..as_if import kernel_of
from ..explanation import Explanation
from ..fault import Fault, Phase
from ..faults import FAULTS
from ..hypothesis import Hypothesis
from ..observation import Observation
from ..probes import exposed_faults
from ..procedure import named_kernel
from ..rounding import rounding_rules
from ..standing import Standing
from ..verdict import Diagnosis
from ..wording import FaultWords

Diagnoses = Mapping[int, Diagnosis]


class SharedCause(NamedTuple):
    # For each case that shows the bug: its explanation, and then any that fit the log as well.
    explanations: dict[int, list[Explanation]]
    example: int  # the case by which it is best told
    despite: list[int]  # right cases that it would have changed, had it been in all of the kernel

    @property
    def reservation(self) -> str | None:
        if not self.despite:
            return None
        return (
            f"This would also change {counted(len(self.despite), 'case')} that came out right, "
            "so it holds for a part of the kernel at most."
        )


class _Candidate(NamedTuple):
    source: int
    explains: dict[int, Explanation]
    despite: list[int]

    @property
    def causes(self) -> set[str]:
        return set(self.explains[self.source].causes)


@dataclass(frozen=True, eq=False)
class _Unrounded(Explanation):
    """It leaves a harmless rounding rule unnamed, though `as_if` needs it to give every cell."""

    whole: Hypothesis

    def to_json(self) -> Json:
        return super().to_json() | {"as_if": self.whole.as_if}


def ranked(diagnoses: Diagnoses) -> list[SharedCause]:
    """The bug that explains the most cases comes first."""
    candidates = _candidates(diagnoses)
    left = {key for key, one in diagnoses.items() if _is_wrong(one)}
    named: set[str] = set()

    def merit(one: _Candidate) -> tuple[float, int, int]:
        cases = len(left & one.explains.keys())
        return cases / max(len(one.causes - named), 1), -len(one.despite), cases

    bugs = []
    while candidates := [one for one in candidates if one.source in left]:
        best = max(candidates, key=merit)
        cases = left & best.explains.keys()
        told: dict[int, dict[tuple[str, ...], Explanation]] = {key: {} for key in sorted(cases)}
        for one in candidates:
            if merit(one) == merit(best) and cases <= one.explains.keys():
                for key in cases:
                    told[key].setdefault(one.explains[key].causes, one.explains[key])
        bugs.append(
            SharedCause({k: [*v.values()] for k, v in told.items()}, best.source, best.despite)
        )
        named |= best.causes
        left -= cases
    return bugs


def _is_wrong(diagnosis: Diagnosis) -> bool:
    return diagnosis.verdict in ("explained", "unexplained")


def _candidates(diagnoses: Diagnoses) -> list[_Candidate]:
    """Every explanation with the cases that it gives. Those of the smallest cases come first."""
    by_size = sorted(diagnoses, key=lambda key: diagnoses[key].intent.plan.input.size)
    told = [(key, one) for key in by_size for one in diagnoses[key].explanations]
    harmless = _harmless(diagnoses) if told else []
    trials: dict[str, dict[int, Explanation | None]] = {}
    candidates = []
    for source, explanation in told:
        as_if = explanation.hypothesis.as_if
        if str(as_if) not in trials:
            trials[str(as_if)] = _tried(explanation, diagnoses, harmless)
        trial = trials[str(as_if)]
        explains = {}
        for key, diagnosis in diagnoses.items():
            own = [one for one in diagnosis.explanations if one.hypothesis.as_if == as_if]
            # A case may show only one half of a pair.
            akin = [e for e in diagnosis.explanations if {*e.causes} <= {*explanation.causes}]
            carried = [trial.get(key)] * _is_wrong(diagnosis)
            if fitting := next(filter(None, [*own, *carried, *akin]), None):
                explains[key] = _without(harmless, fitting)
        despite = [k for k, one in trial.items() if not one and diagnoses[k].verdict == "agrees"]
        candidates.append(_Candidate(source, explains, despite))
    return candidates


def _tried(
    source: Explanation, diagnoses: Diagnoses, harmless: list[Fault]
) -> dict[int, Explanation | None]:
    """For each case in which that faulty kernel can happen, its explanation if it fits."""
    trial: dict[int, Explanation | None] = {}
    for key, diagnosis in diagnoses.items():
        checkpoint()
        for carried in _carried(source.hypothesis, diagnosis, harmless):
            trial[key] = None
            if _gives(carried, diagnosis.observation):
                trial[key] = Explanation(_in_the_words_of(source, carried), diagnosis.intent)
                break
    return trial


def _carried(
    kernel: Hypothesis, diagnosis: Diagnosis, harmless: list[Fault]
) -> Iterator[Hypothesis]:
    """The kernel on another case: as it is, with another rounding, and with other variants."""
    case, near = diagnosis.case, diagnosis.observation.with_any_rounding()
    with suppress(CaseError, Refused, Undefined):
        yield (carried := kernel_of(case.replace(as_if=kernel.as_if)))
        # The right outputs hold no tie, but the wrong ones do, so the kernel's rounding shows.
        for rule in harmless if harmless and _gives(carried, near) else ():
            changes = [one.change for one in kernel.causes if one.fault not in harmless]
            for rounded in Hypothesis(diagnosis.intent.plan).with_fault(rule):
                place = len(changes) - any("loop" in change for change in changes)
                yield kernel_of(
                    case.replace(as_if=[*changes[:place], *rounded.as_if, *changes[place:]])
                )
    if _is_wrong(diagnosis) and FAULTS.keys() & set(kernel.ids):
        with suppress(CaseError):
            varied = named_kernel(case, kernel.ids)
            if [one.value for one in varied.causes] == [one.value for one in kernel.causes]:
                yield varied


def _in_the_words_of(source: Explanation, carried: Hypothesis) -> Hypothesis:
    """An `as_if` holds a changed loop's lines but no words, so those of its first case are used."""
    *others, last = carried.causes
    if last.fault.phase != Phase.LOOP:
        return carried
    case = source.intent.plan.case
    title, symptom, fix = source.hypothesis.causes[-1].fault.words.filled_for(case)
    symptom = f'The slip was found in the case "{printable(case.name or "")}". {symptom}'
    # Words are templates, and a name may hold braces.
    words = FaultWords(*(re.sub("[{}]", r"\g<0>\g<0>", one) for one in (title, symptom, fix)))
    return replace(carried, causes=(*others, last._replace(fault=replace(last.fault, words=words))))


def _gives(kernel: Hypothesis, observation: Observation) -> bool:
    if not observation.observed.fits(kernel.plan.output_shape):
        return False
    standing = Standing.of(observation, kernel.plan)
    return bool(standing.checked.any() and not standing.check.wrong.any())


def _harmless(diagnoses: Diagnoses) -> list[Fault]:
    """The rounding rules under which a right kernel gives the intended output in every case."""
    plans = [one.intent.plan for one in diagnoses.values()]
    if not plans[0].quantized:
        return []
    known = [*FAULTS.values(), *rounding_rules(plans[0].operator)]
    rules = [one for one in known if one.phase == Phase.ROUNDING]
    for plan in plans:
        exposed = exposed_faults(plan, rules, every_output=True)
        rules = [one for one in rules if one not in exposed]
    return rules


def _without(harmless: list[Fault], explanation: Explanation) -> Explanation:
    whole = explanation.hypothesis
    kept = tuple(cause for cause in whole.causes if cause.fault not in harmless)
    if len(kept) in (0, len(whole.causes)):
        return explanation
    return _Unrounded(replace(whole, causes=kept), explanation.intent, whole)
