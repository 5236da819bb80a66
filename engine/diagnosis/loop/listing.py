"""A loop as text, with the call's own numbers in it. A page gets the same as plain data."""

from collections.abc import Iterator
from itertools import count
from math import isfinite
from typing import NamedTuple

from ...case.errors import CaseError
from ...case.formulas import Formula, formula_text, parts_of
from ...case.schema import Json
from .loop import KernelLoop, LoopLine

_MARK = "◀"


class LoopNumber(NamedTuple):
    """A number that `with_number` can change."""

    line: str
    place: int  # among that line's numbers, from left to right in its tree
    value: float
    quantity: str | None  # the name that it stands for, if any


class ListedLine(NamedTuple):
    names: tuple[str, ...]  # of the loop's lines that it shows; a `for` shows two
    depth: int
    parts: tuple[str | LoopNumber, ...]
    should_be: str | None = None  # only where the line is changed

    @property
    def text(self) -> str:
        return "".join(
            part if isinstance(part, str) else formula_text(part.value, True) for part in self.parts
        )

    def to_json(self) -> Json:
        parts = [part if isinstance(part, str) else part._asdict() for part in self.parts]
        return {**self._asdict(), "names": list(self.names), "parts": parts, "text": self.text}


def listing(loop: KernelLoop) -> list[ListedLine]:
    right, listed = loop.but(changes={}), []
    for line in loop.lines.values():
        if line.kind == "first" or (line.name == "carried" and line.name not in loop.changes):
            continue
        names = (line.name.removesuffix("end") + "first",) * (line.kind == "end") + (line.name,)
        shown, intended = (
            ListedLine(names, line.depth, tuple(_parts(one, line))) for one in (loop, right)
        )
        is_changed = shown.text != intended.text and not _only_resized(loop, names)
        listed.append(shown._replace(should_be=intended.text) if is_changed else shown)
    return listed


def loop_text(loop: KernelLoop) -> str:
    return "\n".join(
        "  " * line.depth
        + line.text
        + f"   {_MARK} should be: {line.should_be}" * bool(line.should_be)
        for line in listing(loop)
    )


def with_number(loop: KernelLoop, line: str, place: int, value: float) -> KernelLoop:
    """The loop with one of its `LoopNumber`s changed. The other names of that line stay names."""
    places = count()

    def changed(formula: Formula) -> Formula:
        if isinstance(formula, tuple):
            return formula[0], *map(changed, formula[1:])
        return float(value) if _is_number(loop, formula) and next(places) == place else formula

    formula = changed(loop.formula(line)) if line in loop.lines and isfinite(value) else None
    if formula is None or not 0 <= place < next(places):
        raise CaseError(f"The line {line[:40]!r} has no number {place} that could be {value:g}.")
    return loop.changed({line: formula})


def _only_resized(loop: KernelLoop, names: tuple[str, ...]) -> bool:
    """A wrong output size is marked where it ends a loop, not in every address that uses it."""
    used = {part for name in names for part in parts_of(loop.formula(name))} | {*names}
    changed = used & loop.changes.keys()
    return len(names) == 1 and all(str(name).startswith("out_") for name in changed)


def _is_number(loop: KernelLoop, formula: Formula) -> bool:
    if isinstance(formula, str):
        return formula in loop.quantities and isfinite(loop.number(formula))
    return not isinstance(formula, tuple)


def _parts(loop: KernelLoop, line: LoopLine) -> Iterator[str | LoopNumber]:
    name, own = line.name, _pieces(loop, line.name)
    if line.kind == "end":
        variable = name.removesuffix("_end")
        yield from (f"for {variable} in range(", *_pieces(loop, f"{variable}_first"), ", ", *own)
        yield "):"
    elif line.kind == "if":
        yield from ("if ", *own, ":")
    elif line.kind == "store":
        nest = loop.outer if name == loop.outer.address else loop.scratch
        assert nest
        yield from (f"{nest.buffer}[", *own, f"] {'+=' if nest.adds else '='} {nest.value}")
    elif name == "carried":
        yield from ("acc keeps its last value if ", *own)
    else:
        yield from (f"{'acc' if name == 'start' else name} = ", *own)


def _pieces(loop: KernelLoop, line: str) -> list[str | LoopNumber]:
    numbers: list[LoopNumber] = []

    def marked(formula: Formula) -> Formula:
        if isinstance(formula, tuple):
            return formula[0], *map(marked, formula[1:])
        if not _is_number(loop, formula):
            return formula
        quantity = formula if isinstance(formula, str) else None
        value = loop.number(quantity) if quantity else float(formula)
        numbers.append(LoopNumber(line, len(numbers), value, quantity))
        return f"|{len(numbers) - 1}|"

    pieces = formula_text(marked(loop.formula(line)), typeset=True).split("|")
    return [numbers[int(piece)] if n % 2 else piece for n, piece in enumerate(pieces) if piece]
