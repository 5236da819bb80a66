"""The steps of a diagnosis by calling: try fresh data, name a cause, and confirm it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ...case import Case
from ...case.errors import CaseError
from ...case.layouts import RANKS
from ...case.schema import Json
from ...case.words import size_text
from ..explanation import Explanation
from ..hypothesis import Hypothesis, intent_of
from ..procedure import diagnose
from ..verdict import Diagnosis
from .bench import Unreadable, plain_case
from .confirming import Confirmed, confirmed
from .data import STYLES
from .kernel import CalledKernel, Declined, KernelFailed
from .reading import read_table
from .replies import Reply, asked, fresh_replies

_ROUNDS = 4  # of fresh data in every style
_MOST_FITS = 2  # outputs from which a named cause is sought
_FEW_CELLS = 8  # an output this small proves no more on other data
_ALIKE = "These gave the same outputs in every call. A larger case may tell them apart."
_INEXACT = "A few cells are still one step off, so the kernel also rounds in a way of its own."


@dataclass(frozen=True, eq=False)
class CalledDiagnosis:
    calls: int
    diagnosis: Diagnosis | None = None  # there is none if the kernel gave no output
    failure: str | None = None  # what went wrong besides the values
    table: Explanation | None = None

    @property
    def named(self) -> list[Explanation]:
        """The explanations that say more than the table does."""
        found = self.diagnosis.explanations if self.diagnosis else ()
        return [one for one in found if one is not self.table]

    def to_json(self) -> Json:
        told = self.diagnosis.to_json() if self.diagnosis else {"explanations": [], "notes": []}
        if self.failure:
            told["findings"] = [self.failure, *told.get("findings", ())]
            if not told["explanations"]:
                told |= {"verdict": "unexplained", "summary": self.failure}
        return told | {"read_out": self.table and self.table.to_json(), "calls": self.calls}


def diagnose_by_calling(
    case: Case, kernel: CalledKernel, own: Reply | None = None
) -> CalledDiagnosis:
    """The kernel is called only at the case's shapes. `own` is what it has given for the case."""
    case, calls_before = case.replace(observed=None, as_if=None), kernel.calls
    plan = intent_of(case).plan
    try:
        replies = [own or asked(case, kernel), *fresh_replies(case, kernel, STYLES * _ROUNDS)]
    except Declined as error:
        raise CaseError(f"The kernel declines this case. {error}".strip()) from None
    except KernelFailed as error:
        return CalledDiagnosis(kernel.calls - calls_before, failure=str(error))
    failure = next((str(one.failure) for one in replies if one.failure), None)
    own, *fresh = replies
    if own.output.ndim != len(plan.output_shape) or own.output.ndim - 2 not in RANKS:
        shapes = f"{list(own.output.shape)}, not {size_text(plan.output_shape)}"
        return CalledDiagnosis(kernel.calls - calls_before, failure=f"The output is {shapes}.")
    revealing = sorted((one for one in fresh if one.wrong), key=lambda one: -_telling(one))
    wrong = [own] * bool(own.wrong) + revealing
    if not wrong:
        diagnosis, table = _agreeing(replies), None
    else:
        diagnosis, table = _explained(wrong, replies, kernel)
        if not own.wrong:
            found = "The case's own data hides this. It shows on other data of the same shapes."
            diagnosis = replace(diagnosis, findings=(found, *diagnosis.findings))
    return CalledDiagnosis(kernel.calls - calls_before, diagnosis, failure, table)


def _telling(reply: Reply) -> int:
    """Wrong cells say the most where few of the output's values are alike."""
    return min(reply.wrong, 16) * len(np.unique(reply.output))


def _observed(reply: Reply) -> Diagnosis:
    diagnosis = diagnose(reply.case.replace(observed=reply.output), hurry=True)
    if reply.wrong and diagnosis.standing and not diagnosis.wrong:
        # Its short numbers were taken for a print, but the kernel itself has rounded them.
        return diagnose(reply.case.replace(observed={"values": reply.output, "digits": 9}))
    return diagnosis


def _agreeing(replies: list[Reply]) -> Diagnosis:
    """What one input would have hidden, the fresh data has shown."""
    diagnosis = _observed(replies[0])
    for reply in replies[1 : len(STYLES)]:
        diagnosis = diagnosis if diagnosis.verdict == "agrees" else _observed(reply)
    return replace(diagnosis, doubt=None, probe=None)


def _explained(
    wrong: list[Reply], replies: list[Reply], kernel: CalledKernel
) -> tuple[Diagnosis, Explanation | None]:
    """The diagnosis, and the table. A named cause is told in place of the table if one holds."""
    first, table, findings = _observed(wrong[0]), None, []
    replies = sorted(replies, key=lambda one: one is not wrong[0])
    try:
        table = _read_out(replies, kernel)
    except Unreadable as error:
        findings.append(f"The kernel's terms could not be read out, because {error}.")
    others = wrong[1:_MOST_FITS] if wrong[0].output.size > _FEW_CELLS else []
    plain = () if table else _plain_replies(wrong[0].case, kernel)
    read_out = table.explanations[0] if table else None
    for diagnosis in chain([first], map(_observed, chain(others, plain))):
        if held := confirmed(diagnosis.explanations, replies):
            return _with_causes(first, held), read_out
        if diagnosis.explanations:
            findings.append("A known cause would give one of its outputs, but not the others.")
    if table:
        return _with_causes(first, table), read_out
    told = (*first.findings, *dict.fromkeys(findings))
    return replace(first, explanations=(), findings=told, doubt=None, probe=None), None


def _plain_replies(case: Case, kernel: CalledKernel) -> Iterator[Reply]:
    """An integer pool's slip shows alone where the zero point is 0, or where no result wraps."""
    if case.input.quantized and case.operator.sums_pixels:
        with suppress(KernelFailed):
            replies = fresh_replies(plain_case(case), kernel, ("whole", "full"))
            yield from (one for one in replies if one.wrong)


def _read_out(replies: list[Reply], kernel: CalledKernel) -> Confirmed:
    intent = intent_of(replies[0].case)
    if any(one.output.shape != intent.plan.output_shape for one in replies):
        raise Unreadable("the output has another shape")
    if len(replies) < len(STYLES):
        raise Unreadable("the kernel declines fresh data")
    outputs = np.array([one.output.ravel() for one in replies], np.float64)
    wrong = np.any([one.plainly_wrong.ravel() for one in replies], axis=0)
    table = read_table(replies[0].case, kernel, outputs, wrong)
    found = Explanation(next(Hypothesis(intent.plan).with_fault(table)), intent)
    if not (held := confirmed([found], replies)):
        raise Unreadable("what the probes showed does not hold on fresh data")
    return held


def _with_causes(diagnosis: Diagnosis, held: Confirmed) -> Diagnosis:
    causes = held.explanations
    doubt = " ".join([_ALIKE] * (len(causes) > 1) + [_INEXACT] * (not held.is_exact)) or None
    return replace(
        diagnosis, explanations=causes, findings=(), doubt=doubt, probe=None, incomplete=False
    )
