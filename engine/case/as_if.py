"""A faulty kernel as data: what it does otherwise than the case's runtime, by name.

Only the form is checked here. Whether a name is known depends on the call, so the diagnosis
checks that when it applies a change.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from . import limits
from .formulas import depth_of, formula_text, read_formula
from .schema import Keyword, Schema
from .term_table import TermTable
from .words import with_and

# Each kind of change, and the further keys that it takes.
_KINDS = {
    "runtime": (),
    "fault": ("variant", "value"),
    "rounding": (),
    "precision": ("variant",),
    "loop": ("lines",),
    "table": (),
}

Name = Annotated[Keyword[str], Field(max_length=60)]
FormulaText = Annotated[
    str,
    BeforeValidator(lambda given: str(given) if type(given) in (int, float) else given),
    AfterValidator(lambda text: formula_text(read_formula(text))),
]


class Change(Schema):
    runtime: Name | None = None
    fault: Name | None = None
    rounding: Name | None = None
    precision: Name | None = None
    loop: Name | None = None  # the style in which the loop is written
    table: TermTable | None = None

    variant: Name | None = None
    value: float | None = None
    lines: dict[Name, FormulaText] = Field({}, max_length=limits.LOOP_LINES.most)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.model_fields_set & _KINDS.keys()) != 1:
            raise ValueError(f"needs exactly one of the keys {with_and(list(_KINDS))}")
        if surplus := self.model_fields_set - {self.kind, *_KINDS[self.kind]}:
            raise ValueError(f"{self.kind} takes no {with_and(sorted(surplus))}")
        # A line may use another, so their depths add up when they are worked out.
        depth = sum(depth_of(read_formula(text)) for text in self.lines.values())
        limits.LOOP_DEPTH.check(depth, "The nesting")
        return self

    @property
    def kind(self) -> str:
        (kind,) = self.model_fields_set & _KINDS.keys()
        return kind

    @property
    def name(self) -> str:
        return "the table" if self.table else getattr(self, self.kind)


def _listed(given: Any) -> Any:
    """A single change needs no list around it."""
    if isinstance(given, list | tuple):
        limits.CHANGES.check(len(given), "The list")
    return [given] if isinstance(given, Mapping) else given


AsIf = Annotated[tuple[Change, ...], BeforeValidator(_listed)]
