"""A case as the user has edited it, and what a page makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from engine.case import Case
from engine.case.access_case import AccessCase
from engine.case.errors import CaseError
from engine.case.schema import Json
from engine.readers.cases import parse_case
from engine.runtimes import runtime_named

from .access_draft import AccessDraft
from .draft import Draft
from .operator_draft import OperatorDraft
from .runnable import adaptation, adaptation_in_words, as_operator, takes_windows
from .store import new_name

AnyCase = Case | AccessCase


def parsed(case: Json | AnyCase) -> AnyCase:
    return case if isinstance(case, AnyCase) else parse_case(case)


@dataclass(frozen=True, eq=False)
class Work:
    draft: Draft  # never updated in place
    case: AnyCase  # the draft, as it last was when it was well-formed
    fault: str = ""  # what is wrong with the draft now
    part: str | None = None  # the draft's name in the store, once it knows more than the case
    notice: str = ""  # how a page has adapted it

    @classmethod
    def of(cls, case: Json | AnyCase) -> Self:
        """Raises `CaseError` if the case is malformed."""
        case = parsed(case)
        if isinstance(case, AccessCase):
            return cls(AccessDraft(case), case)
        runtime_named(case.runtime)
        case = as_operator(case)
        return cls(OperatorDraft(case), case)

    @property
    def kind(self) -> str:
        """Its name in a document."""
        return "access" if isinstance(self.case, AccessCase) else "case"

    def edited(self, changes: Json, notice: str = "") -> "Work":
        draft = self.draft.copy()
        draft.update(**changes)
        try:
            case, fault = parse_case(draft.case), ""
        except CaseError as error:
            case, fault = self.case, str(error)
        return Work(draft, case, fault, new_name("draft"), notice)


@dataclass(frozen=True)
class PageScope:
    """The cases that a page can show, and the one that it shows if the user has none."""

    default: Json
    operators: Sequence[str] = ()  # both are empty for access windows
    runtimes: Sequence[str] = ()
    _adapted: dict[Work, Work] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def example(self) -> Work:
        return Work.of(self.default)

    def fits(self, work: Work) -> bool:
        """Whether one of the runtimes has such windows. No adaptation changes a case's rank."""
        return any(takes_windows(runtime, work.draft.case) for runtime in self.runtimes)

    def shown(self, own: Work | None) -> Work:
        """The user's case, with the fewest changes that the page needs."""
        if own is None:
            return self.example
        if own not in self._adapted:
            self._adapted.clear()
            self._adapted[own] = self._adapt(own)
        return self._adapted[own]

    def _adapt(self, own: Work) -> Work:
        if not self.fits(own):
            return own
        operators = sorted(self.operators, key=lambda one: one != self.default["op"])
        changes = adaptation(own.draft.case, operators, self.runtimes)
        return own.edited(changes, adaptation_in_words(own.draft.case, changes)) if changes else own
