"""Calling the kernel on one drawn case, and judging what it gives."""

from math import prod
from typing import Literal, NamedTuple

from .. import runtimes
from ..case import Case
from ..case.errors import CaseError, NotMirrored, Refused, Undefined
from ..case.schema import Array
from ..core.execute import execute, in_case_layout
from ..core.plan import Plan
from ..diagnosis.calling.judging import as_the_plan_rounds, standing_of
from ..diagnosis.calling.kernel import Declined, KernelFailed
from ..diagnosis.hypothesis import is_rounding_open
from ..runtimes.common import has_empty_window
from .space import CaseSpace, Draw

_WORK = 12_000  # multiply-adds in one case, which plain Python loops do in a few milliseconds
_TRANSFORM_ERROR = 2**-16  # of the largest term that the data could give
_TRANSFORM = (
    "Small cells were off by more than their own terms can explain, but by no more than an FFT or "
    "a running sum over the whole input would leave."
)


class CaseOutcome(NamedTuple):
    # An unchecked case proves too little, and an unfit one never reaches the kernel.
    outcome: Literal["passed", "failed", "unchecked", "declined", "unfit"]
    why: str = ""  # for a failure, its kind
    case: Case | None = None
    output: Array | None = None
    failure: KernelFailed | None = None


def attempted(space: CaseSpace, draw: Draw) -> CaseOutcome:
    try:
        case, plan = fair_call(space, draw)
    except CaseError as error:
        return CaseOutcome("unfit", str(error))
    try:
        output = space.kernel(case, plan)
    except Declined as error:
        return CaseOutcome("declined", str(error))
    except KernelFailed as error:
        return CaseOutcome("failed", error.kind, case, error.output, error)
    judged = as_the_plan_rounds(plan, output) if is_rounding_open(case) else output
    standing = standing_of(case, plan, judged)
    if standing is None:
        return CaseOutcome("failed", "shape", case, output)
    if standing.check.wrong.any():
        if _could_be_a_transform(case, plan, output):
            return CaseOutcome("unchecked", _TRANSFORM)
        return CaseOutcome("failed", "values", case, output)
    if gap := next(standing.gaps(), None):
        return CaseOutcome("unchecked", gap)
    return CaseOutcome("passed", case=case)


def fair_call(space: CaseSpace, draw: Draw) -> tuple[Case, Plan]:
    """Raises `CaseError` if the kernel should not be asked."""
    case = space.case(draw)
    try:
        plan = _plan_of(case)
    except (Refused, Undefined) as error:
        raise CaseError(str(error)) from None
    if why := _unfair(space, plan):
        raise CaseError(why)
    return case, plan


def _plan_of(case: Case) -> Plan:
    try:
        return runtimes.plan(case)
    except NotMirrored:
        return runtimes.plan(case, runtimes.TEXTBOOK)


def _could_be_a_transform(case: Case, plan: Plan, output: Array) -> bool:
    """Such errors neither pass nor fail. A slip makes far larger ones in other cases."""
    if plan.dtype != "float32" or plan.operator.selects or case.tolerance is not None:
        return False
    operands = [one for one in (plan.input, plan.weights) if one is not None]
    most = _TRANSFORM_ERROR * prod(float(abs(one).max()) for one in operands)
    return bool((abs(output - in_case_layout(plan, execute(plan))) <= most).all())


def _unfair(space: CaseSpace, plan: Plan) -> str | None:
    """Why a right kernel need not cope with this call, or why it would take too long."""
    if not prod(plan.output_shape):
        return "The output is empty."
    most = max(_WORK, 16 * prod(space.fixed.get("kernel", ())) * space.fixed_channels)
    if "size" not in space.fixed and prod(plan.output_shape) * plan.terms > most:
        return "The case is too large."
    if not plan.operator.weighted and has_empty_window(plan):
        return "A window holds no pixel."
    if plan.pad_mode != "zeros" and any(max(a.before, a.after) >= a.size for a in plan.axes):
        return f"The {plan.pad_mode} padding is as wide as the input."
    return execute(plan).reason if plan.traps else None
