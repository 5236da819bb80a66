"""Two runtimes held against each other."""

from collections.abc import Iterable
from typing import NamedTuple

from .. import runtimes
from ..case import Case
from ..case.schema import Array
from .equality import Agreement
from .groups import RuntimeOutcome, outcome_of
from .miniature import revealing
from .rules import Difference, differences
from .sample import Sample


class Contrast(NamedTuple):
    agreement: Agreement  # on the case's own input
    differences: list[Difference]
    hidden: bool = False  # the rules differ, but only other input shows it
    unequal: Array | None = None  # channels last, if the sizes agree and nothing was sampled
    tolerance: float | None = None  # the most that a cell may be off, where the sizes agree
    unchecked: int = 0  # cells in which one of the real libraries may do something else
    all_unchecked: bool = False  # then nothing says that the two agree


class Disagreement(NamedTuple):
    runtime: str
    reason: str


def contrast(
    case: Case, first: RuntimeOutcome, second: RuntimeOutcome, every_output: bool = False
) -> Contrast:
    if not (first.sample and second.sample):
        accepting = Difference("The call", _reception(first), _reception(second))
        return Contrast(Agreement.DIFFERENT, [accepting])
    found = _by_cells(first.sample, second.sample)
    if found.agreement != Agreement.EQUAL:
        rules = differences(first.sample.plan, second.sample.plan, every_output)
        return found._replace(differences=rules)
    if found.all_unchecked:
        return found
    small = revealing(case)
    one, other = (outcome_of(small, outcome.runtime).sample for outcome in (first, second))
    if one and other and one.agreement_with(other) and (rules := differences(one.plan, other.plan)):
        return found._replace(differences=rules, hidden=True)
    return found


def _by_cells(first: Sample, second: Sample) -> Contrast:
    shape = first.plan.channels_last_shape
    if shape != second.plan.channels_last_shape:
        return Contrast(Agreement.DIFFERENT, [])
    agreements, unsure = first.judge_sample(second), first.unsure | second.unsure
    return Contrast(
        Agreement(agreements.max(initial=0)),
        [],
        unequal=agreements.reshape(shape) > Agreement.EQUAL if first.is_whole else None,
        tolerance=first.tolerance,
        unchecked=int(unsure.sum()),
        all_unchecked=bool(unsure.size and unsure.all()),
    )


def _reception(outcome: RuntimeOutcome) -> str:
    if outcome.reason is None:
        return "runs it"
    reason = outcome.reason.replace("At output", "at output").removesuffix(".")
    if not outcome.mirrored:
        return f"may run it: {reason}"
    return f"{'refuses it' if outcome.refused else 'leaves it undefined'}: {reason}"


def disagreements(case: Case, among: Iterable[str] = runtimes.RUNTIMES) -> list[Disagreement]:
    """Who accepts the layer, yet is undefined or differs by more than rounding on some input.

    Each is held against the case's own runtime or, if that has no result, the textbook.
    Only shapes, options and quantization are read.
    """
    small = revealing(case)
    base = outcome_of(small, case.runtime)
    if base.sample is None:
        base = outcome_of(small, runtimes.TEXTBOOK)
    found = []
    for other in (outcome_of(small, name) for name in among if name != base.runtime):
        if other.undefined:
            found.append(Disagreement(other.runtime, f"{other.title} {_reception(other)}."))
        if not (base.sample and other.sample):
            continue
        if base.sample.agreement_with(other.sample) == Agreement.DIFFERENT:
            rules = differences(other.sample.plan, base.sample.plan)
            rule = max(rules, key=lambda difference: difference.effect)
            reason = f"{other.title} {rule.first}, where {base.title} {rule.second}."
            found.append(Disagreement(other.runtime, reason))
    return found
