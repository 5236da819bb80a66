"""What came of a run in which no case failed."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..case import Case
from ..case.errors import CaseError
from ..case.schema import Json, json_value
from ..case.words import counted, with_and
from ..diagnosis.hypothesis import intent_of, is_rounding_open
from ..export.text.printing import Readable
from .attempt import CaseOutcome
from .space import CaseSpace

_FEWEST_CASES = 20
_ANY_NEAREST = (
    "No runtime settles the rounding, so any rounding to nearest passed, whether in float or in "
    "two steps as LiteRT does it. Name a `runtime` to ask for exactly its integers."
)
_UNCOUNTED = {
    "declined": "the kernel declined {:,}",
    "unchecked": "{:,} proved too little",
    "unfit": "{:,} could not be run",
}


class TooFewCases(CaseError):
    """Nothing was found wrong, but too little could be checked for that to mean anything."""


class Tally:
    def __init__(self) -> None:
        self.passed: list[Case] = []
        self._reasons: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, attempt: CaseOutcome) -> None:
        self._reasons[attempt.outcome][attempt.why] += 1
        if attempt.outcome == "passed" and attempt.case:
            self.passed.append(attempt.case)

    def count(self, outcome: str) -> int:
        return self._reasons[outcome].total()

    def _usual_reason(self, outcome: str) -> str:
        return self._reasons[outcome].most_common(1)[0][0]

    def require(self, cases: int) -> None:
        """Raises unless enough of that many cases passed."""
        if len(self.passed) >= max(min(cases, _FEWEST_CASES), self.count("unchecked")):
            return
        if not any(map(self.count, ("passed", "declined", "unchecked"))):
            raise CaseError(self._usual_reason("unfit"))
        parts = []
        for outcome in filter(self.count, _UNCOUNTED):
            why = self._usual_reason(outcome).rstrip(".")
            parts.append(_UNCOUNTED[outcome].format(self.count(outcome)) + f" ({why})" * bool(why))
        raise TooFewCases(
            f"Only {counted(len(self.passed), 'case')} could be checked, which is too few: "
            f"{with_and(parts)}. Put what the kernel needs into the partial case."
        )

    def summary(self, space: CaseSpace, ignored: Sequence[str], seed: int) -> Readable:
        described = [_described(space, case) for case in self.passed]
        first, declined = described[0], self.count("declined")
        constant = {k: v for k, v in first.items() if all(one[k] == v for one in described)}
        sentence = f"All {counted(len(described), 'case')} agree"
        sentence += f", and the kernel declined {declined:,} more." if declined else "."
        sentence += f" Never varied: {with_and(list(constant))}."
        notes = self._notes(ignored)
        told = {
            "verdict": "agrees",
            "summary": sentence,
            "cases": len(described),
            "declined": declined,
            "varied": [key for key in first if key not in constant],
            "never_varied": constant,
            "notes": notes,
            "seed": seed,
        }
        return Readable(told, [sentence, *(f"Note: {note}" for note in notes)])

    def _notes(self, ignored: Sequence[str]) -> list[str]:
        notes = [_ANY_NEAREST] * any(map(is_rounding_open, self.passed))
        if note := intent_of(self.passed[0]).note:
            notes.append(note)
        if ignored:
            notes.append(
                f"The kernel ignores {with_and([f'`{key}`' for key in ignored])}, so only the "
                "default was tried. To hold it to another value, fix the option at that."
            )
        if count := self.count("unchecked"):
            notes.append(
                f"Not counted: {counted(count, 'case')}. {self._usual_reason('unchecked')}"
            )
        return notes


def _described(space: CaseSpace, case: Case) -> Json:
    """All that could differ between two cases, besides the input and the weights themselves."""
    tensor = case.input
    told: Json = {"runtime": case.runtime, "dtype": tensor.dtype, "rank": case.rank}
    told |= {"batch": case.batch, "size": case.input_size, "channels": case.channels}
    own: Json = {"kernel": case.kernel_size, "bias": case.bias and case.bias.array}
    own |= {"scale": tensor.scale, "zero_point": tensor.zero_point}
    told |= {key: own[key] if key in own else getattr(case, key) for key in space.options}
    if case.weights:
        told["weights_layout"] = space.kernel.weights_layout
        told |= {"weight_scales": case.weights.scale} if space.quantized else {}
    return json_value(told)
