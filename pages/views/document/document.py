"""All that a user has done. Everything on screen is a function of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.case.record import Record

from .store import new_name
from .work import Work

_OPERATOR_PAGES = (
    "",
    "indirection",
    "zero-pointer",
    "pooling",
    "convolution",
    "compare",
    "diagnose",
)
# Pastes and files whose values go into the case.
_ENTERED = (
    *("input", "weights", "bias", "header"),
    *(f"{one}_{key}" for one in ("input", "weights", "output") for key in ("scale", "zero_point")),
)

# These three tables name every part of a document, and the pages whose links carry it. A link
# gives away nothing else: the other parts stay in the tab's own history. Users store links, so a
# name that a link carries keeps its meaning for good.
CASES = {"case": _OPERATOR_PAGES, "access": ("access-windows",)}
GIVEN = {
    **dict.fromkeys(_ENTERED, ()),
    "case_file": (),
    "observed": ("diagnose",),
    "model": ("model",),
    "port": ("model",),
    "dumps": ("model",),
    "lesson_file": ("lessons",),
}
CHOICES = {
    "case_number": (),
    "unread": (),
    "show": ("pooling",),
    "loop": ("pooling", "convolution"),
    "against": ("compare",),
    "every_output": ("compare",),
    "cause": ("diagnose",),
    "layer": ("model",),
    "size": ("model",),
    "slice": ("model",),
    "task": ("model",),
    "shapes": ("model",),
    "target": ("model",),
    "ignore": ("model",),
    "halo": ("model",),
    "axis": ("model",),
    "output": ("model",),
    "diff_size": ("model",),
    "difference": ("model",),
    "lesson": ("lessons",),
    "text": ("lessons",),
    "step": ("lessons",),
    "prediction": (),
    "bug": ("gallery",),
    "search": ("gallery",),
    "symptom": ("gallery",),
    "operator": ("gallery",),
    "runtime": ("gallery",),
}
# These are about one operator case, so opening another drops them.
OF_THE_CASE = (*_ENTERED, "unread", "observed", "cause", "against")
SEPARATOR = "|"  # between the items of a choice that is a list


@dataclass(frozen=True)
class File:
    """An upload, or a paste: that has no name, and its data is text."""

    name: str
    data: bytes | str = field(repr=False)
    part: str = field(default_factory=lambda: new_name("file"), compare=False)  # in the store


@dataclass(frozen=True)
class Given(Record):
    """A file or a paste, with the user's answers on how to read it."""

    file: File
    answers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Document(Record):
    cases: Mapping[str, Work] = field(default_factory=dict)  # without one, a page shows its own
    given: Mapping[str, Given] = field(default_factory=dict)
    choices: Mapping[str, str] = field(default_factory=dict)  # a page checks those that it reads
    view: Mapping[str, str] = field(default_factory=dict)  # the board's moves
    expired: Mapping[str, str] = field(default_factory=dict)  # the file that a lost part came from
    origins: Mapping[str, str] = field(default_factory=dict)  # the files that a link's values name
    problem: str = ""  # why the last action or link was not taken
    from_bad_link: bool = False  # if so, a page's example must not pass for what the link holds

    def choice(self, name: str) -> str:
        return self.choices.get(name, "")

    def number(self, name: str, default: int = 0) -> int:
        text = self.choice(name)
        return int(text) if text.isdecimal() and len(text) < 10 else default

    def listed(self, name: str) -> list[str]:
        return [item for item in self.choice(name).split(SEPARATOR) if item]
