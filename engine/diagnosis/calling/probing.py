"""The steps of a diagnosis by calling: try fresh data, name a cause, and confirm it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...case import Case
from ...case.errors import CaseError
from ...case.layouts import RANKS, in_layout
from ...case.schema import Array, Json
from ...case.words import size_text
from ...core.plan import Plan
from ..as_if import kernel_of, output_and_unknown
from ..explanation import Explanation
from ..fault import Phase
from ..faults import FAULTS
from ..hypothesis import Hypothesis, intent_of
from ..procedure import diagnose
from ..rounding import rounding_rules
from ..verdict import Diagnosis
from .bench import Unreadable
from .data import STYLES, with_random_data
from .judging import as_the_plan_rounds, is_wrong, standing_of
from .kernel import TENSORS, CalledKernel, Declined, KernelFailed
from .reading import read_table

_ROUNDS = 4  # of fresh data in every style
_MOST_FITS = 2  # outputs from which a named cause is sought
_FEW_CELLS = 8  # so few prove no more on other data


class Reply(NamedTuple):
    case: Case
    output: Array
    wrong: int  # cells
    failure: KernelFailed | None = None

    @classmethod
    def of(cls, case: Case, output: Array, failure: KernelFailed | None = None) -> "Reply":
        standing = standing_of(case, intent_of(case).plan, output)
        wrong = np.count_nonzero(standing.check.wrong) if standing else max(output.size, 1)
        return cls(case, output, int(wrong), failure)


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
        replies = [own or _asked(case, kernel), *_fresh_replies(case, kernel)]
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


def _asked(case: Case, kernel: CalledKernel) -> Reply:
    try:
        return Reply.of(case, kernel(case, intent_of(case).plan))
    except KernelFailed as error:
        if error.output is None:
            raise
        return Reply.of(case, error.output, error)


def _fresh_replies(case: Case, kernel: CalledKernel) -> list[Reply]:
    """A tensor that the kernel is not handed has to keep its values."""
    keys, random = [key for key in TENSORS if kernel.takes(key)], np.random.default_rng(0)
    replies = []
    for style in STYLES * _ROUNDS:
        with suppress(Declined):
            replies.append(_asked(with_random_data(case, keys, style, random), kernel))
    return replies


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
    try:
        table = _read_out(replies, kernel)
    except Unreadable as error:
        findings.append(f"The kernel's terms could not be read out, because {error}.")
    for reply in wrong[: _MOST_FITS if wrong[0].output.size > _FEW_CELLS else 1]:
        diagnosis = first if reply is wrong[0] else _observed(reply)
        if held := _confirmed(diagnosis.explanations, replies):
            return _with_causes(first, held), table
        if diagnosis.explanations:
            findings.append("A known cause would give one of its outputs, but not the others.")
    if table:
        return _with_causes(first, (table,)), table
    return replace(
        _with_causes(first, ()), findings=(*first.findings, *dict.fromkeys(findings))
    ), None


def _read_out(replies: list[Reply], kernel: CalledKernel) -> Explanation:
    """The table is read under plain scales, so the kernel may still round in a way of its own."""
    case = replies[0].case
    intent = intent_of(case)
    if any(one.output.shape != intent.plan.output_shape for one in replies):
        raise Unreadable("the output has another shape")
    if len(replies) < len(STYLES):
        raise Unreadable("the kernel declines fresh data")
    outputs = np.array([one.output.ravel() for one in replies], np.float64)
    wrong = np.any([_wrong_cells(one).ravel() for one in replies], axis=0)
    table = read_table(case, kernel, outputs, wrong)
    catalogue = [one for one in FAULTS.values() if one.phase == Phase.ROUNDING]
    roundings = [*catalogue, *rounding_rules(case.operator)] if case.input.quantized else []
    start = Hypothesis(intent.plan)
    for rounded in chain([start], *map(start.with_fault, roundings)):
        found = next(rounded.with_fault(table))
        plans = (
            Hypothesis(intent_of(one.case).plan).replaying(found.causes).plan for one in replies
        )
        if all(map(_reproduces, plans, replies)):
            return Explanation(found, intent)
    raise Unreadable("what the probes showed does not hold on fresh data")


def _wrong_cells(reply: Reply) -> Array:
    """Those that are further off than any rounding rule would put them."""
    plan = intent_of(reply.case).plan
    output = as_the_plan_rounds(plan, reply.output) if plan.quantized else reply.output
    standing = standing_of(reply.case, plan, output)
    assert standing
    return in_layout(standing.shown.spread_over(plan, standing.check.wrong), plan.layout)


def _with_causes(diagnosis: Diagnosis, causes: tuple[Explanation, ...]) -> Diagnosis:
    if not causes:
        return replace(diagnosis, explanations=(), doubt=None, probe=None)
    alike = "These gave the same outputs in every call. A larger case may tell them apart."
    doubt = alike if len(causes) > 1 else None
    return replace(
        diagnosis, explanations=causes, findings=(), doubt=doubt, probe=None, incomplete=False
    )


def _confirmed(causes: tuple[Explanation, ...], replies: list[Reply]) -> tuple[Explanation, ...]:
    return tuple(one for one in causes if _predicts(one.hypothesis.as_if, replies))


def _predicts(as_if: list[Json], replies: list[Reply]) -> bool:
    with suppress(CaseError):
        plans = (kernel_of(one.case.replace(as_if=as_if)).plan for one in replies)
        return all(map(_reproduces, plans, replies))
    return False


def _reproduces(plan: Plan, reply: Reply) -> bool:
    """In every cell that the faulty kernel's plan claims to know, of which there must be one."""
    if plan.output_shape != reply.output.shape:
        return False
    values, unknown = (in_layout(one, plan.layout) for one in output_and_unknown(plan))
    output = np.where(unknown, values, reply.output)
    return not unknown.all() and not is_wrong(standing_of(reply.case, plan, output))
