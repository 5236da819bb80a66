"""The steps of a diagnosis: compare with the intended output, search, and report what is left."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ..case import Case
from ..case.errors import CaseError
from ..case.observed import Observed
from ..case.words import counted
from ..core.plan import Plan
from ..core.progress import Progress, silent
from .causes import causes_of
from .doubts import with_doubt, with_explanations, with_unproven
from .explanation import worth_telling
from .faults import FAULTS
from .hypothesis import RUNTIME_PREFIX, Hypothesis, Intent, another_runtime, intent_of
from .implications import constant_output, implications, shape_findings
from .observation import Observation
from .pattern import locations
from .rounding import rounding_rules
from .screening import Screening
from .search import Search
from .standing import Standing
from .verdict import Diagnosis

_LARGE_TILES = (
    "The cells are too far off for a plain float16 sum. Winograd's algorithm with large tiles "
    "errs that much in float16, but so do small faults. Try the kernel in float32, or set a "
    "tolerance."
)
_CUT_SHORT = (
    "Some slips in the loop are too costly to try on a layer of this size. If a smaller input "
    "shows the bug too, diagnose that."
)
_UNKNOWN_ROUNDING = (
    "Some cells are one stored step from the textbook's, and none is further. The library's own "
    "rounding may do that, and Padscope does not have its rule. A tolerance of 1 accepts it."
)


def diagnose(case: Case, progress: Progress = silent, hurry: bool = False) -> Diagnosis:
    """Why `case.observed` came out.

    In a `hurry`, nothing else is tried once a single fault explains the output. It would only be
    listed beside it.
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
    is_rounding_unknown = intent.guessed and intent.plan.quantized
    if observed.fits(intent.plan.output_shape):
        standing = Standing.of(observation, intent.plan)
        if is_rounding_unknown and standing.check.wrong.any():
            standing = Standing.of(observation.with_any_rounding(), intent.plan)
        return Diagnosis(intent, standing.observation, standing)
    if is_rounding_unknown:
        observation = observation.with_any_rounding()
    equality = observation.equality.but(operands=observation.printed_operands())
    return Diagnosis(intent, observation.but(equality=equality), None)


def _diagnosed(diagnosis: Diagnosis, progress: Progress, hurry: bool) -> Diagnosis:
    standing = diagnosis.standing
    if standing and not diagnosis.wrong:
        if gaps := tuple(_gaps(diagnosis, standing)):
            return replace(diagnosis, incomplete=True, findings=gaps)
        proves_nothing = diagnosis.other_quantization or not diagnosis.checked
        return diagnosis if proves_nothing else with_doubt(diagnosis, standing)
    found = causes_of(diagnosis.intent, diagnosis.observation, standing, progress, hurry)
    if found.proven:
        progress(1, "Telling the explanations apart")
        told = with_explanations(diagnosis, worth_telling(found.proven))
        return replace(told, pairs_untried=found.hurried)
    if standing and standing.could_be_large_tiles():
        return replace(diagnosis, incomplete=True, findings=(_LARGE_TILES,))
    findings = (*_findings(diagnosis), *[_CUT_SHORT] * found.cut_short)
    return with_unproven(replace(diagnosis, findings=findings), found.unproven)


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
    """Reasons why the output cannot be called right, even though no cell is wrong."""
    if dtype := diagnosis.observation.other_type():
        yield (
            f"The observed tensor is {dtype}, where the layer stores "
            f"{diagnosis.case.input.dtype}. Give the stored values, in their own type."
        )
    if diagnosis.observation.allows_any_rounding:
        yield _UNKNOWN_ROUNDING
    if diagnosis.cells and not diagnosis.shape_only:
        yield from standing.gaps()


def faulty_plan(case: Case, causes: Sequence[str]) -> Plan:
    return named_kernel(case, causes).plan


def named_kernel(case: Case, causes: Sequence[str]) -> Hypothesis:
    """The kernel with those causes, in the variant that gives `case.observed` if there is one."""
    intent = intent_of(case)
    known = FAULTS | {rule.id: rule for rule in rounding_rules(case.operator)}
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
        search = Search(intent, Screening(held.observation, held.standing))
        if fitting := search.first_reproducing(hypotheses):
            return fitting
    return hypotheses[0].with_examples()


def _findings(diagnosis: Diagnosis) -> Iterable[str]:
    plan = diagnosis.intent.plan
    if diagnosis.standing:
        evidence, check = diagnosis.standing.evidence, diagnosis.standing.check
        if constant := constant_output(plan, evidence):
            return [constant]
        return [*locations(plan, evidence, check.wrong), *implications(plan, evidence, check)]
    return islice(shape_findings(plan, diagnosis.observation.observed), 1, None)
