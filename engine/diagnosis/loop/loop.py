"""A loop nest over flat buffers, in which every line has a name and can be changed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from ...case.errors import CaseError
from ...case.formulas import Formula, names_in, parts_of, substituted
from ...case.layouts import axis_names
from ...case.record import Record
from ...core.axis import Axis
from ...core.plan import Plan
from .operations import FUNCTIONS, fold_of, worked_out

# A `for` has two lines, its first value and its end. A store's line is its address.
LineKind = Literal["let", "first", "end", "if", "fold", "store"]


class LoopLine(NamedTuple):
    name: str
    kind: LineKind
    formula: Formula
    depth: int
    sees: tuple[str, ...]  # the variables and earlier lines that it may use
    role: str  # completes "… is wrong"


class Nest(NamedTuple):
    """Loops that fill one buffer. The other fields name lines."""

    buffer: str
    variables: tuple[str, ...]  # outermost first
    guards: tuple[str, ...]
    address: str
    value: str
    adds: bool = False  # to what the cell holds


@dataclass(frozen=True, eq=False)
class KernelLoop(Record):
    plan: Plan = field(repr=False)
    style: str
    quantities: Mapping[str, float]  # the call's numbers, by name
    lines: Mapping[str, LoopLine]  # as they should be, in order
    scratch: Nest | None  # it fills `{buffer}_size` cells, which start as `{buffer}_fill`
    outer: Nest
    inner: tuple[str, ...]  # the variables of one output's sum
    inner_guards: tuple[str, ...]
    # Other formulas for lines or for quantities. A quantity's formula sees the call's own numbers.
    changes: Mapping[str, Formula] = field(default_factory=dict)

    def changed(self, changes: Mapping[str, Formula]) -> Self:
        """Raises `CaseError` for a name that the loop lacks, or that a line cannot see."""
        for name, formula in changes.items():
            self._check(name, formula)
        return self.but(changes={**self.changes, **changes})

    def formula(self, name: str) -> Formula:
        """What a line or a quantity is, after any change."""
        if name in self.lines:
            return self.changes.get(name, self.lines[name].formula)
        return substituted(self.changes.get(name, name), self.quantities)

    def number(self, quantity: str) -> float:
        return worked_out(self.formula(quantity), self.plan)

    def depends_on(self, name: str) -> set[str]:
        """The lines, quantities and variables that go into a line, itself included."""
        if name not in self._dependencies:
            used = names_in(self.formula(name)) - {name} if name in self.lines else ()
            self._dependencies[name] = {name}.union(*map(self.depends_on, used))
        return self._dependencies[name]

    def variables_limited_by(self, names: Iterable[str]) -> frozenset[str]:
        """Those whose first value or end depends on any of these lines and quantities."""
        limits = (line.name for line in self.lines.values() if line.kind in ("first", "end"))
        changed = (limit for limit in limits if not self.depends_on(limit).isdisjoint(names))
        return frozenset(limit.rpartition("_")[0] for limit in changed)

    @cached_property
    def _dependencies(self) -> dict[str, set[str]]:
        return {}

    @cached_property
    def output_size(self) -> tuple[int, ...]:
        if not any(name.startswith("out_") for name in self.changes):
            return self.plan.output_size
        sizes = [self.number(f"out_{name.size}") for name in axis_names(self.plan.rank)]
        return tuple(int(size) for size in np.nan_to_num(sizes).clip(0, 2**31))

    @cached_property
    def resized_plan(self) -> Plan:
        return self.plan.with_axes(map(Axis.sized, self.plan.axes, self.output_size))

    @property
    def output_shape(self) -> tuple[int, ...]:
        return self.resized_plan.output_shape

    @property
    def tables(self) -> tuple[str, ...]:
        """What a formula may index."""
        weighted = self.plan.weights is not None
        own = ("weights", "bias") * weighted + ("multiplier", "shift") * (
            weighted and self.plan.quantized
        )
        return "input", *own, *([self.scratch.buffer] if self.scratch else [])

    def _check(self, name: str, formula: Formula) -> None:
        _check_known(name, [*self.lines, *self.quantities], f"the {self.style} loop has no line")
        line = self.lines.get(name)
        known = [*self.quantities, *(line.sees if line else ())]
        is_fold = line is not None and line.kind == "fold"
        # The scratch buffer can be read only once it has been filled.
        tables = [
            table
            for table in (self.tables if line else ())
            if not (self.scratch and table == self.scratch.buffer)
            or (line and self.outer.variables[0] in line.sees)
        ]
        for part in parts_of(fold_of(formula)[1] if is_fold else formula):
            if isinstance(part, str):
                _check_known(
                    part, [n for n in known if n != name or not line], f"{name} cannot see"
                )
            elif isinstance(part, tuple) and part[0].endswith("[]"):
                _check_known(part[0][:-2], tables, f"{name} cannot read a table")
            elif isinstance(part, tuple) and part[0].endswith("()"):
                _check_known(part[0][:-2], list(FUNCTIONS), "there is no function")
                if len(part) - 1 != (count := FUNCTIONS[part[0][:-2]].operands):
                    raise CaseError(f"as_if: {part[0]} takes {count}, not {len(part) - 1} numbers.")


def _check_known(name: str, known: list[str], complaint: str) -> None:
    if name not in known:
        hint = "".join(f"; did you mean {one!r}?" for one in get_close_matches(name, known, 1, 0))
        raise CaseError(f"as_if: {complaint} {name[:40]!r}{hint or '.'}")
