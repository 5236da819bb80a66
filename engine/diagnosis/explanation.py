"""The hypotheses that reproduce an observation, thinned out, ordered and put into words."""

from dataclasses import dataclass
from functools import cached_property

from ..case.schema import Json
from ..comparison import find_rewrite
from ..comparison.rules import differences
from ..core.plan import Plan
from ..runtimes import RUNTIMES
from .faults import FAULTS
from .hypothesis import RUNTIME_PREFIX, Hypothesis, Intent
from .loop.listing import loop_text
from .loop.loop import KernelLoop
from .loop.looped import LoopProgram, watched
from .wording import FaultWords


@dataclass(frozen=True, eq=False)
class Explanation:
    hypothesis: Hypothesis
    intent: Intent

    @property
    def causes(self) -> tuple[str, ...]:
        return self.hypothesis.ids

    @property
    def plan(self) -> Plan:
        """What the kernel did."""
        return watched(self.hypothesis.plan, 0, 0, 0)

    @property
    def loop(self) -> KernelLoop | None:
        """The loop with the slip in it, if the cause is one."""
        program = self.hypothesis.plan.program
        return program.loop if isinstance(program, LoopProgram) else None

    @property
    def title(self) -> str:
        first, *others = (words.title for words in self._words)
        return ", and ".join([first, *map(_continuing, others)])

    @cached_property
    def details(self) -> str:
        if self._runtime:
            theirs, ours = RUNTIMES[self._runtime].title, RUNTIMES[self.intent.runtime].title
            rules = differences(self.plan, self.intent.plan)
            sentences = [f"{theirs} {one.first}, where {ours} {one.second}." for one in rules]
            return " ".join([*sentences, self._words[0].symptom])
        told = zip(self.hypothesis.causes, self._words, strict=True)
        parts = (text for cause, words in told for text in (cause.sentence, words.symptom))
        return " ".join(filter(None, parts))

    @cached_property
    def fix(self) -> str:
        """Sentences, with code in backticks."""
        case = self.intent.plan.case
        if self._runtime and (rewrite := find_rewrite(case, self._runtime, self.intent.runtime)):
            rounding = ["Rounding will still differ: allow one step."] * (not rewrite.exact)
            return " ".join([*rewrite.steps, *rounding])
        return " ".join(words.fix for words in self._words)

    def to_json(self) -> Json:
        return {
            "causes": list(self.causes),
            "title": self.title,
            "details": self.details,
            "fix": self.fix,
            "as_if": self.hypothesis.as_if,
            **({"loop": loop_text(self.loop)} if self.loop else {}),
        }

    @cached_property
    def _words(self) -> list[FaultWords]:
        case = self.intent.plan.case
        return [cause.fault.words.filled_for(case) for cause in self.hypothesis.causes]

    @property
    def _runtime(self) -> str | None:
        return self.causes[0].removeprefix(RUNTIME_PREFIX) if is_runtime(self.hypothesis) else None


def is_runtime(hypothesis: Hypothesis) -> bool:
    return hypothesis.ids[0].startswith(RUNTIME_PREFIX)


def is_single_named_fault(hypothesis: Hypothesis) -> bool:
    return (
        len(hypothesis.ids) == 1 and hypothesis.ids[0] in FAULTS and not is_last_resort(hypothesis)
    )


def worth_telling(found: list[Hypothesis]) -> list[Hypothesis]:
    """The simplest come first. Those that are a vaguer form of another are left out."""
    named = [one for one in found if FAULTS.keys() & set(one.ids) or one.plan.program]
    # If a runtime's rules give the output, naming its rounding rule as well adds nothing.
    if any(map(is_runtime, found)):
        found = [one for one in found if is_runtime(one) or one in named]
    if not all(map(is_last_resort, named)):
        found = [one for one in found if not is_last_resort(one)]
    return sorted(found, key=lambda one: (len(one.ids), is_runtime(one), not is_common(one)))


def is_common(hypothesis: Hypothesis) -> bool:
    return all(cause.fault.is_common for cause in hypothesis.causes)


def is_last_resort(hypothesis: Hypothesis) -> bool:
    return any(cause.fault.last_resort for cause in hypothesis.causes)


def _continuing(title: str) -> str:
    """The title as a later part of a sentence. A word in capitals, such as SAME, keeps them."""
    return title if title[:2].isupper() and title[1] != " " else title[0].lower() + title[1:]
