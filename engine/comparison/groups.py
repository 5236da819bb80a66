"""Running one case everywhere, and sorting the runtimes by what comes out."""

from dataclasses import dataclass
from typing import NamedTuple

from .. import runtimes
from ..case import Case
from ..case.errors import CaseError, NotMirrored, Refused, Undefined
from ..core.axis import axes_of
from ..core.plan import Plan, check_limits
from .equality import Agreement
from .sample import Sample


@dataclass(frozen=True, eq=False)
class RuntimeOutcome:
    """What one runtime makes of the call: a sample of its result, or why it has none."""

    runtime: str
    plan: Plan | None = None  # an undefined result may still have one, and so a picture
    sample: Sample | None = None
    refused: str | None = None
    undefined: str | None = None
    mirrored: bool = True  # if not, only Padscope refuses: the real library may run the call

    @property
    def title(self) -> str:
        return runtimes.RUNTIMES[self.runtime].title

    @property
    def reason(self) -> str | None:
        return self.refused or self.undefined

    @property
    def is_left_out(self) -> bool:
        """Whether the real library may give something else in every cell."""
        if self.sample is None or not self.sample.plan.caveats:
            return False
        return bool(self.sample.unsure.size and self.sample.unsure.all())


class Group(NamedTuple):
    """Runtimes with one result."""

    members: list[RuntimeOutcome]
    sample: Sample  # the first member's
    against_first: Agreement  # how this result stands to the first group's


@dataclass(frozen=True)
class Comparison:
    outcomes: dict[str, RuntimeOutcome]
    groups: list[Group]  # in the order of the runtimes, so the textbook's comes first

    @property
    def without_result(self) -> list[RuntimeOutcome]:
        return [outcome for outcome in self.outcomes.values() if outcome.sample is None]

    @property
    def sampled(self) -> tuple[int, int] | None:
        """For a large layer, how many of how many output pixels were compared."""
        for sample in (group.sample for group in self.groups if not group.sample.is_whole):
            return len(sample.outputs), sample.plan.output_count
        return None

    def rival_of(self, runtime: str) -> str:
        """The runtime that it is most instructive to hold this one against."""
        own = self.outcomes[runtime].sample

        def interest(name: str) -> tuple[bool, int, bool]:
            other = self.outcomes[name].sample
            agreement = own.agreement_with(other) if own and other else 0
            return other is not None, agreement, not self.outcomes[name].is_left_out

        others = [name for name in (*runtimes.FRAMEWORKS, *self.outcomes) if name != runtime]
        return max(others, key=interest)


def outcome_of(case: Case, runtime: str, every_output: bool = False) -> RuntimeOutcome:
    prefix = f"{runtimes.runtime_named(runtime).title}: "
    try:
        plan = runtimes.plan(case, runtime)
        sample = Sample.of(plan, every_output)
    except (Refused, CaseError) as error:  # a limit or a buffer's option may stop one runtime only
        reason = str(error).removeprefix(prefix)
        return RuntimeOutcome(runtime, refused=reason, mirrored=not isinstance(error, NotMirrored))
    except Undefined as error:
        return RuntimeOutcome(runtime, undefined=str(error).removeprefix(prefix))
    if sample.undefined:
        return RuntimeOutcome(runtime, plan, undefined=sample.undefined)
    return RuntimeOutcome(runtime, plan, sample)


def compare(case: Case, every_output: bool = False) -> Comparison:
    check_limits(case, axes_of(case))
    outcomes = {name: outcome_of(case, name, every_output) for name in runtimes.RUNTIMES}
    groups: list[Group] = []
    for outcome in outcomes.values():
        if outcome.sample is None or outcome.is_left_out:
            continue
        agreements = [group.sample.agreement_with(outcome.sample) for group in groups]
        if Agreement.EQUAL in agreements:
            groups[agreements.index(Agreement.EQUAL)].members.append(outcome)
        else:
            groups.append(Group([outcome], outcome.sample, next(iter(agreements), Agreement.EQUAL)))
    return Comparison(outcomes, groups)
