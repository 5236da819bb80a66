"""From a case's `as_if` to the plan of that faulty kernel."""

from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np

from ..case import Case
from ..case.as_if import Change
from ..case.errors import CaseError
from ..case.formulas import read_formula
from ..case.schema import Array
from ..case.tensor import stored_as
from ..core.execute import execute
from ..core.plan import Plan
from ..runtimes import plan as runtime_plan
from .calling.tabled import table_fault, watched_table
from .fault import Fault, Phase
from .faults import FAULTS
from .faults.channels import StoreFirstChannels
from .hypothesis import Hypothesis, another_runtime, intent_of
from .loop.cause import loop_fault
from .loop.loop import KernelLoop
from .loop.looped import LoopProgram, watched
from .loop.styles import loop_of
from .precision import PRECISIONS
from .rounding import rounding_rules


def plan_to_draw(case: Case, image: int = 0, channel: int = 0, input_channel: int = 0) -> Plan:
    """The runtime's plan or, if the case has `as_if`, that of the faulty kernel.

    A changed loop may read other taps for each image and channel, so say which are in view.
    """
    if not case.as_if:
        return runtime_plan(case)
    in_view = image, channel, input_channel
    return watched_table(watched(kernel_of(case).plan, *in_view), *in_view)


def loop_to_show(case: Case) -> KernelLoop | None:
    """The case's loop with its changes. There is none for a fault of the catalogue."""
    if not case.as_if:
        return loop_of(runtime_plan(case))
    program = kernel_of(case).plan.program
    return program.loop if isinstance(program, LoopProgram) else None


def kernel_of(case: Case) -> Hypothesis:
    """It starts from the intent, as the diagnosis that wrote the changes did."""
    kernel = Hypothesis(intent_of(case).plan)
    for change in case.as_if:
        fault = _fault_of(change, case)
        _check_order(kernel, change)
        if change.runtime:
            runtime_plan(case, change.runtime)  # so that a refusal is told in its own words
        variants = {one.causes[-1].variant: one for one in kernel.with_fault(fault)}
        if not variants:
            raise CaseError(f"as_if: {change.name} cannot happen in this call.")
        if change.variant and change.variant not in variants:
            raise _unknown(f"variant of {change.name} in this call", change.variant, variants)
        kernel = variants[change.variant or next(iter(variants))]
        if change.value is not None:
            kernel = kernel.with_value(len(kernel.causes) - 1, _value_of(change, kernel))
    return kernel.with_examples()


def output_and_unknown(plan: Plan) -> tuple[Array, Array]:
    """Every output, channels last, and flags for the cells that may hold anything."""
    shape = plan.batch, plan.output_count, plan.output_channels
    if plan.program:
        cells = plan.program.cells(*np.indices(shape).reshape(3, -1))
        values, unknown = cells.values, cells.unknown
    else:
        values, undefined, _ = execute(plan)
        unknown = np.broadcast_to(undefined[..., None], shape).copy()
        for step in plan.finish.steps:
            if isinstance(step, StoreFirstChannels):
                unknown[..., step.written :] = True
    return values.reshape(plan.channels_last_shape), unknown.reshape(plan.channels_last_shape)


def _fault_of(change: Change, case: Case) -> Fault:
    if change.runtime:
        return another_runtime(change.runtime)
    if change.table:
        return table_fault(change.table)
    if change.loop:
        lines = {name: read_formula(text) for name, text in change.lines.items()}
        return loop_fault(change.loop, lines)
    roundings = {one.id.partition(":")[2]: one for one in rounding_rules(case.operator)}
    known = {"fault": FAULTS, "precision": PRECISIONS, "rounding": roundings}.get(change.kind, {})
    if change.name not in known:
        raise _unknown(change.kind, change.name, known)
    return known[change.name]


def _check_order(kernel: Hypothesis, change: Change) -> None:
    """Refuse a list in which one change would silently undo another."""
    if change.runtime and kernel.causes:
        raise CaseError("as_if: a runtime must be the first change.")
    if kernel.plan.program:
        raise CaseError("as_if: a loop or a table must be the last change.")
    faults = [one.fault for one in kernel.causes if one.fault.id in FAULTS]
    if (change.loop or change.table) and any(fault.phase != Phase.ROUNDING for fault in faults):
        raise CaseError(
            f"as_if: a {change.kind} can follow only a runtime, a rounding or a precision."
        )


def _value_of(change: Change, kernel: Hypothesis) -> float:
    if not kernel.causes[-1].unknown:
        raise CaseError(f"as_if: {change.name} takes no value here.")
    try:
        stored_as(np.array([change.value]), kernel.plan.dtype)
    except ValueError as error:
        raise CaseError(f"as_if: {error}") from None
    return float(change.value or 0)


def _unknown(what: str, name: str, known: Iterable[str]) -> CaseError:
    hint = "".join(f"; did you mean {one!r}?" for one in get_close_matches(name, [*known], 1, 0))
    return CaseError(f"as_if: {name[:40]!r} is no {what}{hint or '.'}")
