"""The steps of a diagnosis by calling: try fresh data, name a cause, and confirm it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...case import Case
from ...case.errors import CaseError
from ...case.layouts import RANKS, in_layout
from ...case.schema import Array, Json
from ...case.words import counted, size_text
from ...core.plan import Plan
from ..as_if import kernel_of, output_and_unknown
from ..explanation import Explanation
from ..hypothesis import intent_of
from ..procedure import diagnose
from ..verdict import Diagnosis
from .data import STYLES, with_random_data
from .judging import is_wrong, standing_of
from .kernel import TENSORS, CalledKernel, Declined, KernelFailed

_ROUNDS = 4  # of fresh data in every style
_MOST_FITS = 3  # outputs from which a named cause is sought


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

    def to_json(self) -> Json:
        told = self.diagnosis.to_json() if self.diagnosis else {"explanations": [], "notes": []}
        if self.failure:
            told["findings"] = [self.failure, *told.get("findings", ())]
            if not told["explanations"]:
                told |= {"verdict": "unexplained", "summary": self.failure}
        return told | {"calls": self.calls}


def diagnose_by_calling(
    case: Case, kernel: CalledKernel, own: Reply | None = None
) -> CalledDiagnosis:
    """The kernel is called only at the case's shapes. `own` is what it has given for the case."""
    case, calls_before = case.replace(observed=None, as_if=None), kernel.calls
    plan = intent_of(case).plan
    try:
        samples = [own or _sampled(case, kernel), *_fresh_samples(case, kernel)]
    except Declined as error:
        raise CaseError(f"The kernel declines this case. {error}".strip()) from None
    except KernelFailed as error:
        return CalledDiagnosis(kernel.calls - calls_before, failure=str(error))
    failure = next((str(one.failure) for one in samples if one.failure), None)
    own, *fresh = samples
    if own.output.ndim != len(plan.output_shape) or own.output.ndim - 2 not in RANKS:
        shapes = f"{list(own.output.shape)}, not {size_text(plan.output_shape)}"
        return CalledDiagnosis(kernel.calls - calls_before, failure=f"The output is {shapes}.")
    revealing = sorted((one for one in fresh if one.wrong), key=lambda one: -_telling(one))
    wrong = [own] * bool(own.wrong) + revealing
    if not wrong:
        diagnosis = _agreeing(samples)
    else:
        diagnosis = _explained(wrong, samples)
        if not own.wrong:
            found = "The case's own data hides this. It shows on other data of the same shapes."
            diagnosis = replace(diagnosis, findings=(found, *diagnosis.findings))
    return CalledDiagnosis(kernel.calls - calls_before, diagnosis, failure)


def _sampled(case: Case, kernel: CalledKernel) -> Reply:
    try:
        return Reply.of(case, kernel(case, intent_of(case).plan))
    except KernelFailed as error:
        if error.output is None:
            raise
        return Reply.of(case, error.output, error)


def _fresh_samples(case: Case, kernel: CalledKernel) -> list[Reply]:
    """A tensor that the kernel is not handed has to keep its values."""
    keys, random = [key for key in TENSORS if kernel.takes(key)], np.random.default_rng(0)
    samples = []
    for style in STYLES * _ROUNDS:
        with suppress(Declined):
            samples.append(_sampled(with_random_data(case, keys, style, random), kernel))
    return samples


def _telling(sample: Reply) -> int:
    """Wrong cells say the most where few of the output's values are alike."""
    return min(sample.wrong, 16) * len(np.unique(sample.output))


def _observed(sample: Reply) -> Diagnosis:
    diagnosis = diagnose(sample.case.replace(observed=sample.output))
    if sample.wrong and diagnosis.standing and not diagnosis.wrong:
        # Its short numbers were taken for a print, but the kernel itself has rounded them.
        return diagnose(sample.case.replace(observed={"values": sample.output, "digits": 9}))
    return diagnosis


def _agreeing(samples: list[Reply]) -> Diagnosis:
    """What one input would have hidden, the fresh data has shown."""
    diagnosis = _observed(samples[0])
    for sample in samples[1:_MOST_FITS]:
        diagnosis = diagnosis if diagnosis.verdict == "agrees" else _observed(sample)
    return replace(diagnosis, doubt=None, probe=None)


def _explained(wrong: list[Reply], samples: list[Reply]) -> Diagnosis:
    first, refuted = _observed(wrong[0]), 0
    for sample in wrong[:_MOST_FITS]:
        diagnosis = first if sample is wrong[0] else _observed(sample)
        if held := _confirmed(diagnosis.explanations, samples):
            return _with_causes(first, held)
        refuted += len(diagnosis.explanations)
    found = f"{counted(refuted, 'known cause')} would give one output, but failed on fresh data."
    findings = (*first.findings, *[found] * bool(refuted))
    return replace(_with_causes(first, ()), findings=findings)


def _with_causes(diagnosis: Diagnosis, causes: tuple[Explanation, ...]) -> Diagnosis:
    if not causes:
        return replace(diagnosis, explanations=(), doubt=None, probe=None)
    alike = "These gave the same outputs in every call. A larger case may tell them apart."
    doubt = alike if len(causes) > 1 else None
    return replace(
        diagnosis, explanations=causes, findings=(), doubt=doubt, probe=None, incomplete=False
    )


def _confirmed(causes: tuple[Explanation, ...], samples: list[Reply]) -> tuple[Explanation, ...]:
    return tuple(one for one in causes if _predicts(one.hypothesis.as_if, samples))


def _predicts(as_if: list[Json], samples: list[Reply]) -> bool:
    with suppress(CaseError):
        plans = (kernel_of(one.case.replace(as_if=as_if)).plan for one in samples)
        return all(map(_reproduces, plans, samples))
    return False


def _reproduces(plan: Plan, sample: Reply) -> bool:
    """In every cell that the faulty kernel's plan claims to know, of which there must be one."""
    if plan.output_shape != sample.output.shape:
        return False
    values, unknown = (in_layout(one, plan.layout) for one in output_and_unknown(plan))
    output = np.where(unknown, values, sample.output)
    return not unknown.all() and not is_wrong(standing_of(sample.case, plan, output))
