"""A guess at what the kernel did: the intended plan, and the faults that were applied to it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

from .. import runtimes
from ..case import Case
from ..case.errors import CaseError, NotMirrored, Refused, Undefined
from ..case.operators import OPERATORS
from ..case.schema import Json, json_value
from ..core.plan import Plan
from ..runtimes.textbook import textbook_plan
from .edits import editable
from .fault import Fault, Phase, Unknown
from .wording import FaultWords

RUNTIME_PREFIX = "runtime:"


class Intent(NamedTuple):
    """What the user meant, from which every hypothesis starts."""

    plan: Plan
    runtime: str
    note: str | None  # why that is not the case's own runtime
    # True where the library has a rule for this call and Padscope lacks it.
    guessed: bool = False


def intent_of(case: Case) -> Intent:
    if case.op not in OPERATORS:
        raise CaseError(f"Only convolutions and pools can be diagnosed, not {case.op}.")
    try:
        return Intent(runtimes.plan(case), case.runtime, None)
    except (Refused, Undefined) as error:
        why, guessed = str(error), isinstance(error, NotMirrored)
    note = f"{why} The diagnosis starts from the textbook operator instead"
    note += ", which is only a guess at what the library computes." if guessed else "."
    with suppress(Refused):
        return Intent(runtimes.plan(case, runtimes.TEXTBOOK), runtimes.TEXTBOOK, note, guessed)
    empty = textbook_plan(case)
    if 0 in case.kernel_size or 0 not in empty.output_size:
        raise CaseError(f"There is nothing to compare with. {why}")
    note = f"{why} The textbook's output is empty"
    note += ", which is only a guess at what the library gives." if guessed else "."
    return Intent(empty, runtimes.TEXTBOOK, note, guessed)


def is_rounding_open(case: Case) -> bool:
    """The textbook stands for no real library, so it asks for no one way to round."""
    return case.input.quantized and intent_of(case).runtime == runtimes.TEXTBOOK


class Cause(NamedTuple):
    """One fault of a hypothesis, with enough to apply it again to another input."""

    fault: Fault
    variant: str
    detail: str
    unknown: Unknown | None
    value: float | None = None  # of the unknown, once it is solved

    @property
    def sentence(self) -> str:
        return self.detail.format(f"{self.value or 0:.7g}").strip()

    @property
    def change(self) -> Json:
        """As an entry of `as_if`."""
        kind, _, name = self.fault.id.rpartition(":")
        change = self.fault.change or {kind or "fault": name}
        change = change | ({} if self.variant == "plain" else {"variant": self.variant})
        return change | ({} if self.value is None else {"value": json_value(self.value)})


@dataclass(frozen=True, eq=False)
class Hypothesis:
    plan: Plan
    causes: tuple[Cause, ...] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(cause.fault.id for cause in self.causes)

    @property
    def as_if(self) -> list[Json]:
        return [cause.change for cause in self.causes]

    def with_fault(self, fault: Fault) -> Iterator[Self]:
        """One hypothesis for each variant of a further fault."""
        plan = self.plan if self.causes else editable(self.plan)
        for edited, detail, unknown, name in fault.variants(plan):
            yield type(self)(edited, (*self.causes, Cause(fault, name, detail, unknown)))

    def with_value(self, place: int, value: float) -> Self:
        """Settle the unknown of one cause."""
        causes, unknown = list(self.causes), self.causes[place].unknown
        assert unknown
        causes[place] = causes[place]._replace(value=value)
        return replace(self, plan=unknown.put(self.plan, value), causes=tuple(causes))

    def with_examples(self) -> Self:
        """Give each unsolved unknown its example value."""
        settled = self
        for place, cause in enumerate(self.causes):
            if cause.unknown and cause.value is None:
                settled = settled.with_value(place, cause.unknown.example)
        return settled

    def replaying(self, causes: tuple[Cause, ...]) -> Self:
        """Apply another hypothesis's causes, each in the same variant and with the same value."""
        result = self
        for cause in causes:
            variants = result.with_fault(cause.fault)
            result = next(one for one in variants if one.causes[-1].variant == cause.variant)
            if cause.value is not None:
                result = result.with_value(len(result.causes) - 1, cause.value)
        return result


@cache
def another_runtime(name: str) -> Fault:
    """Another runtime's rules, wrapped as a fault so that the search can try them like one."""
    title = runtimes.runtime_named(name).title

    def replanned(plan: Plan) -> Iterator[Plan]:
        with suppress(Refused, Undefined, CaseError):
            yield runtimes.plan(plan.case, name)

    words = FaultWords(
        f"The kernel follows other rules: {title}",
        "The two define this call differently. In a kernel that has to match {runtime}, that is "
        "a fault.",
        "No way of writing the call bridges the two. Use a kernel with the intended rules.",
    )
    return Fault(RUNTIME_PREFIX + name, words, Phase.INPUT, replanned)
