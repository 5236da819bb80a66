"""Every runtime held against the case's own, with the rules that differ and a way across."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..case import Case
from ..case.schema import Json
from ..case.words import counted
from ..core.progress import checkpoint
from ..runtimes import runtime_named
from .equality import Agreement
from .groups import Comparison, RuntimeOutcome, compare
from .pair import contrast
from .rewrite import Rewrite
from .rules import Difference
from .search import find_rewrite, why_no_rewrite

Relation = Literal[
    "same", "same_on_this_input", "rounding", "differs", "refused", "undefined", "not_checked"
]

_RELATIONS: dict[Agreement, Relation] = {
    Agreement.EQUAL: "same",
    Agreement.ROUNDING: "rounding",
    Agreement.DIFFERENT: "differs",
}


class SurveyEntry(NamedTuple):
    """How one runtime stands to the reference."""

    outcome: RuntimeOutcome
    relation: Relation
    reason: str | None = None  # why it has no result to compare
    differences: tuple[Difference, ...] = ()  # the reference's side comes first
    rewrite: Rewrite | None = None  # how it gives the reference's result
    no_rewrite: str | None = None
    unchecked: int = 0  # cells in which one of the real libraries may do something else

    def to_json(self) -> Json:
        sample, rewrite = self.outcome.sample, self.rewrite
        return {
            "verdict": self.relation,
            "reason": self.reason,
            "output_shape": sample and list(sample.plan.output_shape),
            "differences": [
                {"rule": one.rule, "reference": one.first, "runtime": one.second}
                for one in self.differences
            ],
            "rewrite": rewrite and {"steps": list(rewrite.steps), "exact": rewrite.exact},
            "no_rewrite": self.no_rewrite,
        }


@dataclass(frozen=True, eq=False)
class Survey:
    case: Case
    comparison: Comparison
    reference: RuntimeOutcome | None  # the case's own runtime, or else the first with a result
    entries: list[SurveyEntry]
    every_output: bool

    def not_checked(self) -> Iterator[str]:
        if sampled := self.comparison.sampled:
            yield (
                "Only {:,} of the {:,} output pixels were compared: corners, edges and inside, "
                "in every channel.".format(*sampled)
            )
        for entry in self.entries:
            if entry.relation == "not_checked":
                yield f"{entry.outcome.title}: {entry.reason}"
            elif entry.unchecked:
                yield f"{entry.outcome.title}: {_unsure(entry.unchecked)}"
        for key in filter(lambda key: getattr(self.case, key), ("observed", "as_if")):
            yield f"The case's `{key}` takes no part in a comparison."

    def to_json(self) -> Json:
        groups = self.comparison.groups
        return {
            "reference": self.reference and self.reference.runtime,
            "groups": [[member.runtime for member in group.members] for group in groups],
            "runtimes": {entry.outcome.runtime: entry.to_json() for entry in self.entries},
            "not_checked": list(self.not_checked()),
        }


def survey(case: Case, every_output: bool = False) -> Survey:
    runtime_named(case.runtime)  # A misspelled runtime is an error, although all of them run.
    comparison = compare(case, every_output)
    outcomes = comparison.outcomes
    reference = next(
        (one for one in (outcomes[case.runtime], *outcomes.values()) if one.sample), None
    )
    entries = [_entry(case, reference, outcome, every_output) for outcome in outcomes.values()]
    return Survey(case, comparison, reference, entries, every_output)


def _entry(
    case: Case, reference: RuntimeOutcome | None, outcome: RuntimeOutcome, every_output: bool
) -> SurveyEntry:
    checkpoint()
    if not outcome.mirrored:
        return SurveyEntry(outcome, "not_checked", outcome.reason)
    if not (reference and outcome.sample):
        relation: Relation = "refused" if outcome.refused else "undefined"
        lacking = SurveyEntry(outcome, relation, outcome.reason)
        return _with_rewrite(lacking, case, reference, every_output) if reference else lacking
    if outcome is reference:
        return SurveyEntry(outcome, "same", unchecked=int(outcome.sample.unsure.sum()))
    found = contrast(case, reference, outcome, every_output)
    if found.all_unchecked:
        return SurveyEntry(outcome, "not_checked", _unsure(found.unchecked))
    relation = "same_on_this_input" if found.hidden else _RELATIONS[found.agreement]
    entry = SurveyEntry(
        outcome, relation, None, tuple(found.differences), unchecked=found.unchecked
    )
    return entry if relation == "same" else _with_rewrite(entry, case, reference, every_output)


def _with_rewrite(
    entry: SurveyEntry, case: Case, reference: RuntimeOutcome, every_output: bool
) -> SurveyEntry:
    pair = entry.outcome.runtime, reference.runtime
    if rewrite := find_rewrite(case, *pair, every_output):
        return entry._replace(rewrite=rewrite)
    return entry._replace(no_rewrite=why_no_rewrite(case, *pair))


def _unsure(cells: int) -> str:
    return f"{counted(cells, 'cell')} in which a real library may do something else."
