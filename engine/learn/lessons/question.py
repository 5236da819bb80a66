"""A step's question, and which predictions count as right."""

from dataclasses import dataclass
from math import ceil, floor, isclose

from ...case.schema import Json
from ...case.words import number
from .example import lines_at
from .facts.fact import LineNumber, Secret, Size
from .placeholders import written

_FLOAT32_NOISE = 2**-22


@dataclass(frozen=True)
class Question:
    text: str
    answer: float | Size
    explanation: str
    secret: Secret

    @property
    def fields(self) -> list[Json]:
        """The numbers that the learner gives. The browser only compares each with its bounds."""
        if isinstance(self.answer, Size):
            labels = [f"{line.capitalize()}s" for line in lines_at(len(self.answer))]
            return list(map(_field, labels, self.answer))
        return [_field("Your prediction", self.answer)]

    @property
    def written_answer(self) -> str:
        """With enough digits that it would itself count as right."""
        if isinstance(self.answer, LineNumber):
            return f"line {self.answer}"
        if isinstance(self.answer, Size) or self.answer % 1 == 0 or abs(self.answer) < 100:
            return written(self.answer)
        return number(round(self.answer, 2), 15)


def _field(label: str, answer: float) -> Json:
    if answer % 1 == 0:
        # As text, because a browser's numbers cannot hold all of 64 bits.
        return {"label": label, "whole": str(int(answer))}
    low, high = _bounds(float(answer))
    return {"label": label, "low": low, "high": high}


def _bounds(answer: float) -> tuple[float, float]:
    """A fraction may be rounded up or down at two decimals, unless that is 5% off."""
    nearest = round(answer, 2)
    if isclose(answer, nearest, rel_tol=_FLOAT32_NOISE):
        return min(answer, nearest), max(answer, nearest)
    slack = abs(answer) / 20
    below, above = floor(answer * 100) / 100, ceil(answer * 100) / 100
    return max(below, answer - slack), min(above, answer + slack)
