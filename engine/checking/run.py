"""One run of a check: draw cases until enough have passed, or one fails."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import prod
from typing import Any, Literal, NamedTuple

from .. import runtimes
from ..case import Case
from ..case.errors import CaseError, NotMirrored, Refused, Undefined
from ..case.schema import Array, Json, json_value
from ..case.words import counted, with_and
from ..core.execute import execute
from ..core.plan import Plan
from ..core.progress import checkpoint
from ..diagnosis.calling.judging import as_the_plan_rounds, is_wrong, standing_of
from ..diagnosis.calling.kernel import CalledKernel, Declined, KernelFailed
from ..diagnosis.calling.probing import Reply
from ..diagnosis.hypothesis import intent_of
from ..runtimes.common import has_empty_window
from .draws import Drawer
from .report import mismatch_of
from .shrinking import roomier, shrunk
from .space import CaseSpace, Draw

_FEWEST_CASES = 20
_DRAWS_PER_CASE, _FEWEST_DRAWS = 15, 400
_WORK = 12_000  # multiply-adds in one case, which plain Python loops do in a few milliseconds
_ANY_NEAREST = (
    "No runtime settles the rounding, so any rounding to nearest passed, whether in float or in "
    "two steps as LiteRT does it. Name a `runtime` to ask for exactly its integers."
)


class TooFewCases(CaseError):
    """Nothing was found wrong, but too little could be checked for that to mean anything."""


class CaseOutcome(NamedTuple):
    outcome: Literal["passed", "failed", "unchecked", "declined", "unfit"]
    why: str = ""  # for a failure, its kind
    case: Case | None = None
    output: Array | None = None
    failure: KernelFailed | None = None


def check(kernel: CalledKernel, partial: Mapping[str, Any], cases: int, seed: int) -> Json:
    """The summary. Raises `Mismatch` for a wrong kernel, and `TooFewCases` for an unproven one."""
    __tracebackhide__ = True  # pytest then shows the user's line, not this one
    if not (isinstance(cases, int) and isinstance(seed, int)) or cases < 1 or seed < 0:
        raise CaseError("`cases` must be a whole number above 0, and `seed` one from 0 on.")
    space = CaseSpace(partial, kernel)
    drawer, passed, accepted = Drawer(space, seed), list[Case](), list[Draw]()
    others: dict[str, Counter[str]] = defaultdict(Counter)
    for drawn in range(max(cases * _DRAWS_PER_CASE, _FEWEST_DRAWS)):
        checkpoint()
        grown = min(3 * len(passed) / cases, 1) if passed else drawn % 4 / 3
        is_picky = accepted and drawn > 4 * len(passed) and drawn % 2
        draw = drawer.near(accepted, grown) if is_picky else drawer.fresh(grown)
        attempt = attempted(space, draw)
        if attempt.outcome == "failed":
            _raise_shrunk(space, draw, attempt, len(passed))
        if attempt.outcome == "passed" and attempt.case:
            passed.append(attempt.case)
            accepted.append(draw)
        else:
            others[attempt.outcome][attempt.why] += 1
        never_runs = others["unfit"].total() > max(drawn, _FEWEST_DRAWS)
        if never_runs or cases in (len(passed), others["unchecked"].total()):
            break
    if len(passed) < max(min(cases, _FEWEST_CASES), others["unchecked"].total()):
        raise _too_few(len(passed), others)
    return _summary(space, passed, others, seed)


def attempted(space: CaseSpace, draw: Draw) -> CaseOutcome:
    try:
        case = space.case(draw)
        plan = _plan_of(case)
    except (CaseError, Refused, Undefined) as error:
        return CaseOutcome("unfit", str(error))
    if why := _unfair(space, plan):
        return CaseOutcome("unfit", why)
    try:
        output = space.kernel(case, plan)
    except Declined as error:
        return CaseOutcome("declined", str(error))
    except KernelFailed as error:
        return CaseOutcome("failed", error.kind, case, error.output, error)
    judged = as_the_plan_rounds(plan, output) if _is_rounding_open(case) else output
    standing = standing_of(case, plan, judged)
    if standing is None or is_wrong(standing):
        return CaseOutcome("failed", "values" if standing else "shape", case, output)
    if gap := next(standing.gaps(), None):
        return CaseOutcome("unchecked", gap)
    return CaseOutcome("passed", case=case)


def _plan_of(case: Case) -> Plan:
    try:
        return runtimes.plan(case)
    except NotMirrored:
        return runtimes.plan(case, runtimes.TEXTBOOK)


def _is_rounding_open(case: Case) -> bool:
    return case.input.quantized and intent_of(case).runtime == runtimes.TEXTBOOK


def _unfair(space: CaseSpace, plan: Plan) -> str | None:
    """Why a right kernel need not cope with this call, or why it would take too long."""
    if not prod(plan.output_shape):
        return "The output is empty."
    if "size" not in space.fixed and prod(plan.output_shape) * plan.terms > max(
        _WORK, 16 * prod(space.fixed.get("kernel", ())) * space.fixed_channels
    ):
        return "The case is too large."
    if not plan.operator.weighted and has_empty_window(plan):
        return "A window holds no pixel."
    if plan.pad_mode != "zeros" and any(max(a.before, a.after) >= a.size for a in plan.axes):
        return f"The {plan.pad_mode} padding is as wide as the input."
    return execute(plan).reason if plan.traps else None


def _raise_shrunk(space: CaseSpace, draw: Draw, first: CaseOutcome, passed: int) -> None:
    """A smaller case has to fail in the same way, or a crash could replace a wrong value."""
    __tracebackhide__ = True
    failures = [first]

    def still_fails(smaller: Draw) -> bool:
        attempt = attempted(space, smaller)
        if fails := attempt[:2] == first[:2]:
            failures.append(attempt)
        return fails

    draw = shrunk(space, draw, still_fails)
    _, _, case, output, failure = failures[-1]
    assert case
    larger = (attempted(space, one) for one in roomier(space, draw) if output is not None)
    replies = (
        Reply.of(one.case, one.output, one.failure)
        for one in larger
        if one.case and one.output is not None
    )
    mismatch = mismatch_of(space, case, output, failure, passed, replies)
    raise mismatch from (failure and failure.__cause__)


def _too_few(passed: int, others: Mapping[str, Counter[str]]) -> CaseError:
    verbs = {
        "declined": "the kernel declined {}",
        "unchecked": "{} proved too little",
        "unfit": "{} could not be run",
    }
    parts = []
    for outcome, verb in verbs.items():
        if reasons := others[outcome]:
            why = reasons.most_common(1)[0][0].rstrip(".")
            parts.append(verb.format(f"{reasons.total():,}") + f" ({why})" * bool(why))
    if not passed and not others["declined"] and not others["unchecked"]:
        return CaseError(others["unfit"].most_common(1)[0][0])
    return TooFewCases(
        f"Only {counted(passed, 'case')} could be checked, which is too few: {with_and(parts)}. "
        "Put what the kernel needs into the partial case."
    )


def _summary(
    space: CaseSpace, passed: list[Case], others: Mapping[str, Counter[str]], seed: int
) -> Json:
    described = [_described(case) for case in passed]
    keys = ["runtime", "dtype", "rank", "batch", "size", "channels", *space.options]
    values = {key: [one[key] for one in described] for key in keys}
    constant = {key: seen[0] for key, seen in values.items() if seen.count(seen[0]) == len(seen)}
    notes = [_ANY_NEAREST] * any(map(_is_rounding_open, passed))
    notes += filter(None, {intent_of(passed[0]).note})
    if unchecked := others["unchecked"]:
        why = unchecked.most_common(1)[0][0]
        notes.append(f"Not counted: {counted(unchecked.total(), 'case')}. {why}")
    declined = others["declined"].total()
    summary = f"All {counted(len(passed), 'case')} agree"
    summary += f", and the kernel declined {declined:,} more." if declined else "."
    return {
        "verdict": "agrees",
        "summary": f"{summary} Never varied: {with_and(list(constant))}.",
        "cases": len(passed),
        "declined": declined,
        "varied": [key for key in keys if key not in constant],
        "never_varied": constant,
        "notes": notes,
        "seed": seed,
    }


def _described(case: Case) -> Json:
    tensor = case.input
    own: Json = {"dtype": tensor.dtype, "scale": tensor.scale, "zero_point": tensor.zero_point}
    own |= {"rank": case.rank, "batch": case.batch, "size": case.input_size}
    own |= {"channels": case.channels, "kernel": case.kernel_size}
    own["bias"] = None if case.bias is None else case.bias.array
    return json_value({key: one for key, one in case if key not in ("input", "weights")} | own)
