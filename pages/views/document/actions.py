"""What a user can do to a document. None of this needs a browser or a session."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

from engine.board.view import MOVES
from engine.case.errors import CaseError, Refused, Undefined
from engine.case.schema import Json

from .document import CHOICES, GIVEN, OF_THE_CASE, SEPARATOR, Document, Given
from .work import AnyCase, PageScope, Work

T = TypeVar("T")


class Action(Protocol):
    def after(self, document: Document) -> Document:
        """The next document. Raises `CaseError` to refuse."""


def reduce(document: Document, *actions: Action) -> Document:
    """The actions count as one. If any is refused, the document only gains the reason."""
    result = document.but(problem="", from_bad_link=False)
    try:
        for action in actions:
            result = action.after(result)
    except (CaseError, Refused, Undefined) as error:
        return document.but(problem=str(error))
    return result


@dataclass(frozen=True)
class Open:
    """Start afresh from another case, at the board's opening view."""

    case: Json | AnyCase

    def after(self, document: Document) -> Document:
        work = Work.of(self.case)
        dropped = (*OF_THE_CASE, "case") if work.kind == "case" else ("access",)
        return document.but(
            cases={**document.cases, work.kind: work},
            given=_without(document.given, dropped),
            choices=_without(document.choices, dropped),
            expired=_without(document.expired, dropped),
            origins=_without(document.origins, dropped),
            view={},
        )


@dataclass(frozen=True)
class Edit:
    """Change the case that a page shows. An example or an adapted case becomes the user's own."""

    scope: PageScope
    changes: Json
    first: Action | None = None  # what the page does with every edit

    def after(self, document: Document) -> Document:
        document = self.first.after(document) if self.first else document
        kind = self.scope.example.kind
        work = self.scope.shown(document.cases.get(kind)).edited(self.changes)
        supplied = [key for key, change in self.changes.items() if _settles_values(change)]
        return document.but(
            cases={**document.cases, kind: work},
            expired=_without(document.expired, supplied if kind == "case" else ()),
        )


@dataclass(frozen=True)
class Give:
    """Upload or paste something, or answer a question about it. None takes it away."""

    name: str
    given: Given | None

    def after(self, document: Document) -> Document:
        assert self.name in GIVEN, self.name
        others = _without(document.given, [self.name])
        return document.but(
            given=others | ({self.name: self.given} if self.given else {}),
            # An input or weights stay lost until an edit puts values in the case.
            expired=_without(document.expired, [self.name] if GIVEN[self.name] else ()),
        )


class Choose:
    """Set some of the pages' own choices. None, False and an empty text or list unset one."""

    def __init__(self, **choices: object) -> None:
        assert choices.keys() <= CHOICES.keys(), choices
        self.texts = {name: _text(value) for name, value in choices.items()}

    def after(self, document: Document) -> Document:
        choices = {**document.choices, **self.texts}
        return document.but(choices={name: text for name, text in choices.items() if text})


@dataclass(frozen=True)
class Look:
    """Move about the board. With no moves, go back to its opening view."""

    moves: Mapping[str, object] | None = None

    def after(self, document: Document) -> Document:
        if self.moves is None:
            return document.but(view={})
        moves = {**document.view, **self.moves}
        texts = {key: str(moves[key])[:80] for key in MOVES if key in moves}
        # A zero is the default, so it is left out.
        return document.but(view={key: text for key, text in texts.items() if text.strip("0,")})


@dataclass(frozen=True)
class Fail:
    """Say why something that the user asked for cannot be done."""

    problem: str

    def after(self, document: Document) -> Document:
        raise CaseError(self.problem)


def _without(parts: Mapping[str, T], names: Container[str]) -> dict[str, T]:
    return {name: part for name, part in parts.items() if name not in names}


def _settles_values(change: object) -> bool:
    return not isinstance(change, Mapping) or bool(change.keys() & {"values", "seed", "fill"})


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return SEPARATOR.join(map(str, value))
    return "" if value is None or value is False else "1" if value is True else str(value)
