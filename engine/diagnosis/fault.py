"""What a fault is: a small edit of a plan, and the words that go with it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import ClassVar, Literal, NamedTuple

from ..case.operators import OPERATORS
from ..case.record import Rule
from ..case.schema import Json
from ..core.geometry import Geometry
from ..core.plan import Plan
from .evidence import Evidence
from .wording import FaultWords

EVERY_OPERATOR = tuple(OPERATORS)

# Windows either slide by a stride, or divide the input as those of an adaptive pool do.
WindowKind = Literal["sliding", "adaptive", "any"]


class Phase(IntEnum):
    """The part of a kernel's work that a fault changes. Faults are applied in this order."""

    INPUT = auto()
    PADS = auto()
    SIZE = auto()  # after this, the output's shape is settled
    WINDOWS = auto()  # where windows lie, before any tap is tested
    TAPS = auto()
    FILL = auto()
    DIVISOR = auto()
    ARITHMETIC = auto()
    ROUNDING = auto()
    STORE = auto()
    LOOP = auto()  # a changed loop takes the place of all the rules before it

    @property
    def order_matters(self) -> bool:
        """Whether two faults of this phase can give another result when they change places."""
        return self in (Phase.PADS, Phase.TAPS)


class Solution(NamedTuple):
    values: list[float]  # those that could give what was observed, likeliest first
    witnesses: int  # how many observed cells support them


class Unknown(Rule):
    """A number that a fault leaves open, such as the value in the padding.

    It is worked out from the observed cells, once every other fault has been applied.
    """

    example: ClassVar[float] = 0  # stands in for it when nothing was observed

    def put(self, plan: Plan, value: float) -> Plan:
        raise NotImplementedError

    def solve(self, plan: Plan, evidence: Evidence) -> Solution:
        raise NotImplementedError


class Variant(NamedTuple):
    """One way in which a fault shows. Kernels differ, so a fault may have several."""

    plan: Plan
    detail: str = ""  # a sentence, in which {} stands for the solved value
    unknown: Unknown | None = None
    # What sets it apart from the fault's other variants. Links store it, so it never changes.
    name: str = "plain"


Edit = Callable[[Plan], Iterable[Plan | Variant]]


@dataclass(frozen=True, eq=False)
class Fault:
    id: str
    words: FaultWords
    phase: Phase
    edit: Edit
    operators: tuple[str, ...] = EVERY_OPERATOR
    windows: WindowKind = "any"
    border_only: bool = False  # it never changes a window that holds nothing but pixels
    last_resort: bool = False  # it is not named where other faults give the same output
    is_common: bool = False  # it is named before other faults that give the same output
    change: Json | None = None  # how `as_if` writes it, where its id does not say that

    def applies_to(self, geometry: Geometry) -> bool:
        kind = "adaptive" if geometry.adaptive else "sliding"
        return geometry.operator.name in self.operators and self.windows in (kind, "any")

    def variants(self, plan: Plan) -> Iterator[Variant]:
        """There are none where the fault cannot happen. They never depend on the input's values."""
        for edited in self.edit(plan) if self.applies_to(plan) else ():
            yield Variant(edited) if isinstance(edited, Plan) else edited


FAULTS: dict[str, Fault] = {}


def fault(
    phase: Phase,
    operators: tuple[str, ...] = EVERY_OPERATOR,
    *,
    title: str,
    symptom: str,
    fix: str,
    windows: WindowKind = "sliding",
    border_only: bool = False,
    last_resort: bool = False,
) -> Callable[[Edit], Edit]:
    """Enter an edit in the catalogue, under its function's name. See wording.py for the words."""

    def enter(edit: Edit) -> Edit:
        name, words = edit.__name__, FaultWords(title, symptom, fix)
        FAULTS[name] = Fault(name, words, phase, edit, operators, windows, border_only, last_resort)
        return edit

    return enter
