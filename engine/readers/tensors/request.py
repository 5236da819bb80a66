"""What the case expects of a tensor, what the user has answered, and what had to be assumed."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Literal

from ... import limits
from ...errors import CaseError

Role = Literal["input", "weights", "observed"]
Choices = Mapping[str, str]

# Everything that a reader may ask. An answer can also be given unasked.
CHOICES = {
    "shape": "its shape, such as 1x8x8x3",
    "layout": "the order of its axes: NHWC or NCHW; for weights OHWI, OIHW, HWIO and so on",
    "dtype": "its element type",
    "array": "which one, where the file holds several",
    "decimal": "its decimal mark: point or comma",
    "base": "hex or decimal, for numbers without 0x",
    "labels": "whether a first row or column of 0, 1, 2, … is to skip or keep",
    "extent": "what it shows: the whole tensor, the first values, or only the shape",
}

_ROLE_NAMES = {
    "input": r"in|inp|inputs?|src|x|ifm",
    "weights": r"w|wt|weights?|kernel|filters?",
    "observed": r"out|outputs?|observed|actual|got|dst|y|ofm|results?",
}


class Ambiguous(CaseError):
    """Read again with `choices[key]` set to one of `options`, which maps answers to labels."""

    def __init__(self, key: str, question: str, options: Mapping[str, str]) -> None:
        super().__init__(question)
        self.key, self.question, self.options = key, question, dict(options)


@dataclass(frozen=True)
class Request:
    role: Role
    axes: str  # the case's order, such as NHWC
    shape: tuple[int, ...] | None
    dtype: str
    choices: Choices
    slack: int = 0  # by how much a padding fault can change the height or width
    assumed: list[str] = field(default_factory=list)

    @property
    def count(self) -> int | None:
        return None if self.shape is None else prod(self.shape)

    def size(self, axis: str) -> int:
        return 1 if self.shape is None else self.shape[self.axes.index(axis)]

    def shape_in(self, axes: str) -> tuple[int, ...]:
        return tuple(map(self.size, axes))

    def assume(self, sentence: str) -> None:
        if sentence not in self.assumed:
            self.assumed.append(sentence)

    def answer(self, key: str, allowed: Collection[str]) -> str | None:
        """What the user has already said, in any letter case."""
        given = self.choices.get(key)
        if not given or given in allowed:
            return given or None
        for option in allowed:
            if option.lower() == given.strip().lower():
                return option
        raise CaseError(f"The {key} {shortened(given)} is none of {', '.join(list(allowed)[:20])}.")

    def ask(self, key: str, question: str, options: Mapping[str, str]) -> str:
        if answer := self.answer(key, options):
            return answer
        raise Ambiguous(key, question, options)

    def pick(self, labels: Mapping[str, str]) -> str:
        """The name of the array that is meant, among those of one file."""
        limits.ARRAYS.check(len(labels), "The file")
        if answer := self.answer("array", labels):
            return answer
        if len(labels) == 1:
            return next(iter(labels))
        named = [name for name in labels if roles_named(name) == {self.role}]
        if not named and len(labels) == 2:
            named = [name for name in labels if not roles_named(name)]
        if len(named) != 1:
            raise Ambiguous("array", f"There are {len(labels)} arrays. Which is meant?", labels)
        self.assume(f"Of {len(labels)} arrays, the one named {shortened(named[0])} was read.")
        return named[0]


def roles_named(text: str) -> set[str]:
    """The tensors of a case that a name or title mentions."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", text[:200])).lower()
    if re.search(r"\b(?:expected|ref|reference|golden|want)\b", words):
        return {"expected"}
    return {role for role, names in _ROLE_NAMES.items() if re.search(rf"\b(?:{names})\b", words)}


def shortened(text: str) -> str:
    """A piece of the user's text, quoted for a message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else f"{text[:40]}…")
