"""What a fault is: a small edit of a plan, and the words that go with it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from ..case import Case
from ..case.case import OPERATORS, Operator
from ..core.axis import axes_of, pads_of
from ..core.plan import Plan
from ..runtimes import runtime_named
from .evidence import Evidence


class Stage(IntEnum):
    """Faults apply in this order."""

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

    @property
    def either_order(self) -> bool:
        """Can two faults of this stage give another result the other way round?"""
        return self in (Stage.PADS, Stage.TAPS)


class Solution(NamedTuple):
    values: list[float]  # those that could give what was observed, likeliest first
    witnesses: int  # the observed cells that bear them out


class Unknown(NamedTuple):
    """A number that is solved for, once every other fault is in place."""

    put: Callable[[Plan, float], Plan]
    solve: Callable[[Plan, Evidence], Solution]
    example: float  # for when nothing was observed


class Variant(NamedTuple):
    """One way in which a fault shows. Kernels differ, so a fault may have several."""

    plan: Plan
    detail: str = ""  # a sentence, in which {} stands for the solved value
    unknown: Unknown | None = None


Edit = Callable[[Plan], Iterable[Plan | Variant]]


@dataclass(frozen=True, eq=False)
class Fault:
    id: str
    title: str
    symptom: str
    fix: str  # a template over the names in `fix_for`
    stage: Stage
    operators: tuple[Operator, ...]
    edit: Edit
    border_only: bool = False  # it never changes a window that holds nothing but pixels
    last_resort: bool = False  # left out where other faults give the same

    def variants(self, plan: Plan) -> Iterator[Variant]:
        """None where the fault cannot happen. They depend on the call, never on its values."""
        for edited in self.edit(plan) if plan.case.op in self.operators else ():
            yield Variant(edited) if isinstance(edited, Plan) else edited

    def fix_for(self, case: Case) -> str:
        """The fix, with options written as the case's runtime writes them."""
        spelling, pads = runtime_named(case.runtime).spelling, pads_of(*axes_of(case))
        words = {
            "pads": spelling.padding(pads),
            "separate_pad": spelling.separate_pad(pads),
            "ceil_mode": spelling.ceil_mode[case.ceil_mode],
            "count_padding": spelling.count_padding[case.count_padding],
        }
        if case.transposed and pads[:2] != pads[2:]:  # a pad operator cannot crop
            words["pads"] = "top {}, left {}, bottom {}, right {}".format(*pads)
        return self.fix.format(
            case=case,
            fill=f"{case.real_zero if case.pad_value is None else case.pad_value:g}",
            **{name: f"`{code}`" for name, code in words.items()},
        )


FAULTS: dict[str, Fault] = {}


def fault(
    stage: Stage,
    operators: tuple[Operator, ...] = OPERATORS,
    *,
    title: str,
    symptom: str,
    fix: str,
    **traits: bool,
) -> Callable[[Edit], Edit]:
    """Enter an edit in the catalogue, under its function's name."""

    def enter(edit: Edit) -> Edit:
        name = edit.__name__
        FAULTS[name] = Fault(name, title, symptom, fix, stage, operators, edit, **traits)
        return edit

    return enter
