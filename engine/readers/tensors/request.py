"""What the case expects of a tensor, what the user has answered, and what had to be assumed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Literal, NamedTuple

from ...case import limits
from ...case.errors import CaseError

Role = Literal["input", "weights", "observed", "channels"]  # the last is a bias, or scales
Choices = Mapping[str, str]

# Everything that a reader may ask. An answer can also be given unasked.
CHOICES = {
    "shape": "its shape, such as 1x8x8x3",
    "layout": "the order of its axes, such as NHWC or NCW, or for weights OIHW or HWIO",
    "dtype": "its element type",
    "array": "which one, where the file holds several",
    "column": "which column or row, where each is a tensor, as in a comparison",
    "decimal": "its decimal mark: point or comma",
    "base": "hex or decimal, for numbers without 0x",
    "labels": "whether a first row or column, such as 0, 1, 2, …, is to skip or keep",
    "totals": "whether a row or column named Total or Mean is to skip or keep",
    "keys": "whether the outer keys of a JSON table are its columns or its rows",
    "extent": "what it shows: the whole tensor, the first values, or only the shape",
}
UNNAMED = "unnamed"
EXTENTS = {"whole": "All the values", "first": "Only the first values", "shape": "Only a shape"}

_EXPECTED = r"exp|expect|expected|desired|ref|reference|gold|golden|want|wanted|should"
_ROLE_NAMES = {
    "input": r"in|inp|inputs?|src|x|ifm",
    "weights": r"w|wt|weights?|kernel|filters?",
    "difference": r"diff|difference|delta|err|error|tol|tolerance",
    "observed": r"out|outputs?|observed|actual|got|dst|y|ofm|results?",
}


class Ambiguous(CaseError):
    """Read again with `choices[key]` set to one of `options`, which maps answers to labels."""

    def __init__(self, key: str, question: str, options: Mapping[str, str]) -> None:
        super().__init__(question)
        self.key, self.question, self.options = key, question, dict(options)


class Setting(NamedTuple):
    """A choice that shaped a reading, whether it was answered or assumed."""

    chosen: str
    options: Mapping[str, str]  # from answers to labels; empty where the answer is free text


@dataclass(frozen=True)
class Request:
    role: Role
    axes: str  # the case's order, such as NHWC
    shape: tuple[int, ...] | None
    dtype: str
    choices: Choices
    slack: int = 0  # by how much a padding fault can change the size of a spatial axis
    assumed: list[str] = field(default_factory=list)
    settings: dict[str, Setting] = field(default_factory=dict)
    only_array: dict[str, str] = field(default_factory=dict)  # its label, if the file has no other

    @property
    def count(self) -> int | None:
        return None if self.shape is None else prod(self.shape)

    @property
    def spatial(self) -> str:
        return "".join(axis for axis in self.axes if axis not in "NCOI")

    def size(self, axis: str) -> int:
        return 1 if self.shape is None else self.shape[self.axes.index(axis)]

    def shape_in(self, axes: str) -> tuple[int, ...]:
        return tuple(map(self.size, axes))

    def assume(self, sentence: str) -> None:
        if sentence not in self.assumed:
            self.assumed.append(sentence)

    def choose(
        self, key: str, options: Mapping[str, str], likely: str | None, question: str = ""
    ) -> str:
        """The user's answer in any letter case, or else the `likely` one, or else a question."""
        if given := self.choices.get(key):
            spelt = [one for one in options if one.lower() == given.strip().lower()]
            if not spelt:
                listed = ", ".join(list(options)[:20])
                raise CaseError(f"The {key} {shortened(given)} is none of {listed}.")
            likely = given if given in options else spelt[0]
        if likely is None:
            raise Ambiguous(key, question, options)
        self.settings[key] = Setting(likely, options)
        return likely

    def pick(self, labels: Mapping[str, str], key: str = "array") -> str:
        """The name of the array that is meant, among those of one file."""
        limits.ARRAYS.check(len(labels), "The file")
        if len(labels) == 1:
            (name,) = labels
            self.only_array.update(labels)
            answered = self.choices.get(key, "").lower() == name.lower()
            return self.choose(key, labels, name) if answered else name
        named = [name for name in labels if roles_named(name) == {self.role}]
        if not named and len(labels) == 2:
            named = [name for name in labels if not roles_named(name)]
        # Numbers without a name may be the rest of the array that has the right one.
        settled = len(named) == 1 and UNNAMED not in labels.keys() - named
        question = f"There are {len(labels)} arrays. Which is meant?"
        name = self.choose(key, labels, named[0] if settled else None, question)
        if key not in self.choices:
            self.assume(f"Of {len(labels)} arrays, the one named {shortened(name)} was read.")
        return name

    def confirm_output(self) -> None:
        """A file that holds only what was expected would agree, whatever the kernel gave."""
        for name in self.only_array if "column" not in self.settings else ():
            if roles_named(name) in ({"expected"}, {"difference"}):
                question = f"These values are named {shortened(name)}. Did the kernel give them?"
                self.choose("array", self.only_array, None, question)


def roles_named(text: str) -> set[str]:
    """The tensors of a case that a name or title mentions."""
    if mentions(text, _EXPECTED):
        return {"expected"}
    return {role for role, names in _ROLE_NAMES.items() if mentions(text, names)}


def mentions(name: str, pattern: str) -> bool:
    """Whether the pattern matches whole words of a name in snake_case, camelCase or prose."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name[:200])).lower()
    return re.search(rf"\b(?:{pattern})\b", words) is not None


def shortened(text: str) -> str:
    """A piece of the user's text, quoted for a message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else f"{text[:40]}…")
