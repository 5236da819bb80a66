"""What a diff found: its verdict, the first wrong place, and what became of every layer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from ...case import Case
from ...case.schema import Json
from ...case.words import counted
from ...readers.models.graph import Node
from ..layer import Layer

if TYPE_CHECKING:
    from ...diagnosis import Diagnosis

DiffVerdict = Literal["same", "differs", "incomplete"]


@dataclass(frozen=True, eq=False)
class Remark:
    """What is wrong at one place, or why it could not be checked."""

    a: Node | None
    b: Node | None
    why: str
    fix: str = ""
    wrong: bool = False
    # For A and for B, how to make the case of the layer there. Other nodes have none.
    sides: tuple[Callable[[], Case] | None, Callable[[], Case] | None] = (None, None)
    diagnosis: "Diagnosis | None" = None  # with dumps; its `case` holds the observed output
    # Where both models have a layer: the two as float32 cases that differ only where the layers do.
    alike: Callable[[], tuple[Case, Case]] | None = None

    @cached_property
    def cases(self) -> tuple[Case | None, Case | None]:
        """Raises `CaseError` if a layer is past the limits of a case."""
        first, second = self.sides
        return first and first(), second and second()

    @property
    def place(self) -> str:
        return " and ".join(
            f"{side}'s {node}" for side, node in zip("AB", (self.a, self.b), strict=True) if node
        )


class LayerRow(NamedTuple):
    a: Layer | None
    b: Node | None
    verdict: DiffVerdict
    why: str = ""


class DumpRow(NamedTuple):
    file: str
    tensor: str | None  # None if the file was not used
    how: str  # "by name" or "by order", or why it was not used


@dataclass(frozen=True, eq=False)
class ModelDiff:
    remarks: list[Remark]  # in A's order
    layers: list[LayerRow]
    notes: list[str]
    dumps: list[DumpRow] | None = None

    @property
    def first(self) -> Remark | None:
        return next((remark for remark in self.remarks if remark.wrong), None)

    @property
    def unchecked(self) -> list[Remark]:
        return [remark for remark in self.remarks if not remark.wrong]

    @property
    def verdict(self) -> DiffVerdict:
        return verdict_of(self.remarks)

    @property
    def summary(self) -> str:
        if first := self.first:
            return f"The first difference is at {first.place}."
        if self.remarks:
            places = counted(len(self.remarks), "place")
            return f"No difference was found, but {places} could not be checked."
        layers = counted(len(self.layers), "layer")
        if self.dumps is None:
            return f"The models compute the same: {layers}, and all that lies around them."
        return f"The dumps agree with the model: {layers}, and all that lies around them."

    def to_json(self) -> Json:
        def names(a: Node | Layer | None, b: Node | None) -> Json:
            return {"a": a and a.name} | ({"b": b and b.name} if self.dumps is None else {})

        def told(remark: Remark) -> Json:
            fields = names(remark.a, remark.b) | {"why": remark.why}
            fields |= {"fix": remark.fix} if remark.wrong else {}
            return fields | ({"diagnosis": remark.diagnosis.to_json()} if remark.diagnosis else {})

        return {
            "verdict": self.verdict,
            "summary": self.summary,
            "first": self.first and told(self.first),
            "differences": [told(remark) for remark in self.remarks if remark.wrong],
            "not_checked": list(map(told, self.unchecked)),
            "layers": [
                names(row.a, row.b) | {"verdict": row.verdict, "why": row.why or None}
                for row in self.layers
            ],
            "notes": self.notes,
            **({} if self.dumps is None else {"dumps": [row._asdict() for row in self.dumps]}),
        }


def verdict_of(remarks: list[Remark]) -> DiffVerdict:
    if any(remark.wrong for remark in remarks):
        return "differs"
    return "incomplete" if remarks else "same"


def layer_row(a: Layer | None, b: Node | None, remarks: list[Remark]) -> LayerRow:
    """`remarks` are those on this layer."""
    worst = max(remarks, key=lambda remark: remark.wrong, default=None)
    return LayerRow(a, b, verdict_of(remarks), worst.why if worst else "")
