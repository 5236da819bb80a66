"""Every loop that is one slip away: a wrong name, number or operator in one line."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache, reduce
from typing import NamedTuple

from ...case.formulas import Formula, names_in
from ...case.layouts import AxisName, axis_names
from ..wording import FaultWords
from .loop import KernelLoop

# How far-fetched a slip is. Of those that compute the same, the lowest is told.
KIN, SMALL, OTHER = 1, 2, 3
_RARER_STYLE = 0.25

_OTHER_OPERATORS = {
    **{"+": ("-", "*"), "-": ("+",), "*": ("+", "//"), "//": ("%", "*"), "%": ("//",)},
    **{"/": ("*", "//"), "and": ("or",), "min()": ("max()",), "max()": ("min()",)},
    **{"<": ("<=", ">", ">=", "!="), ">=": (">", "<", "=="), ">": (">=", "<"), "==": ("!=",)},
    "trunc()": ("floor()",),
}
_TESTS = ("<", ">", ">=", "==", "and")
# These hold stored values or sums of them. All other names are sizes, places and counts.
_VALUES = {"value", "copied", "term", "share", "acc", "total", "result", "stored", "start"}
_VALUES |= {"padded_fill", "columns_fill", "sums_fill", "input_scale"}
_LEVELS = ("input_zero", "output_zero", "weight_zero", "low", "high", "pad_value", "lowest")
_KINDS = ("stride|dilation", "pad_", "kernel|tile", "depth|height|width", "channels|group")
_TILES = (2, 3, 4, 5, 8, 16)


class Slip(NamedTuple):
    style: str
    changes: Mapping[str, Formula]
    cost: float = 0
    meant: Formula | None = None  # the part of the line that is wrong
    written: Formula | None = None  # and what stands in its place
    words: FaultWords | None = None  # for a change that has a name
    is_common: bool = False  # it is told before a fault of the catalogue that fits as well


# A whole formula after an edit, the edit's cost, the part that was meant, and what was written.
_Edit = tuple[Formula, float, Formula, Formula]


def slips_of(loop: KernelLoop, direct: KernelLoop, spared: Set[str]) -> Iterator[Slip]:
    """In all but the spared lines and quantities, and only those that are the style's own."""
    if loop is direct:
        yield from _in_lines(loop, [n for n in loop.lines if n not in {*spared, "carried"}])
        yield from _in_quantities(loop, spared)
    elif loop.style == "tiled":
        yield from _at_tile_edges(loop, spared)
    else:
        shared = {name: line.formula for name, line in direct.lines.items()}
        own = [name for name, line in loop.lines.items() if shared.get(name) != line.formula]
        # A slip shows differently where the padding is multiplied, or where no bound is tested.
        again = {"padded": ("term", "weight_at"), "scatter": ("input_at", "weight_at")}
        own += [
            name for name in again.get(loop.style, ()) if name in loop.lines and name not in own
        ]
        if loop.style == "scatter" and not loop.plan.transposed:
            own = [name for name in own if name[:-1] in ("reach_", "t", "inside_")]
        own = [name for name in own if name not in spared and not name.endswith("_size")]
        yield from _in_lines(loop, own, _RARER_STYLE)


def names_of_places(loop: KernelLoop) -> set[str]:
    """The lines and quantities that say where the loop reads and writes, and not what."""
    return {*loop.lines, *loop.quantities} - {*_VALUES, *_LEVELS}


def on_every_axis(loop: KernelLoop, changes: Mapping[str, Formula]) -> dict[str, Formula]:
    """A change to the last axis, made to all the others as well."""
    return {
        _renamed(name, axis): _along(formula, axis)
        for axis in axis_names(loop.plan.rank)
        for name, formula in changes.items()
    }


def _along(formula: Formula, axis: AxisName) -> Formula:
    if isinstance(formula, tuple):
        return formula[0], *(_along(operand, axis) for operand in formula[1:])
    return _renamed(formula, axis) if isinstance(formula, str) else formula


@cache
def _renamed(name: str, axis: AxisName) -> str:
    """The name that a line, variable or quantity of the last axis has along another."""
    words = {"width": axis.size, "left": axis.first_side, "right": axis.last_side}
    name = "_".join(words.get(word, word) for word in name.split("_"))
    return re.sub(r"(?<=^\w)x(?=_|$)|(?<=_)x$", axis.coordinate, name)


def _is_of_last_axis(name: str) -> bool:
    return _renamed(name, axis_names(2)[0]) != name


def _in_lines(loop: KernelLoop, names: Sequence[str], extra: float = 0) -> Iterator[Slip]:
    for name in names:
        line, seen = loop.lines[name], set()
        editor = Editor(loop, name in _VALUES, line.sees)
        spellings = [line.formula, *([_multiplied_out(line.formula)] * name.endswith("_at"))]
        for place, spelling in enumerate(dict.fromkeys(spellings)):
            edits = _other_folds(spelling) if line.kind == "fold" else editor.of(spelling)
            for formula, cost, meant, written in edits:
                if formula not in seen:
                    seen.add(formula)
                    yield Slip(
                        loop.style, {name: formula}, cost + extra + place / 2, meant, written
                    )
        if loop.plan.rank > 1 and _is_of_last_axis(name):
            editor = Editor(loop, False, line.sees, one_axis=True)
            for formula, cost, meant, written in editor.of(line.formula):
                changes = on_every_axis(loop, {name: formula})
                yield Slip(loop.style, changes, cost + extra + 1, meant, written)


def _other_folds(formula: Formula) -> Iterator[_Edit]:
    folds: list[Formula] = [(join, "acc", "term") for join in ("+", "-", "max()", "min()")]
    return ((fold, SMALL, formula, fold) for fold in ["term", *folds] if fold != formula)


def _in_quantities(loop: KernelLoop, spared: Set[str]) -> Iterator[Slip]:
    """A number that is wrong wherever it is used, as when arguments are passed in another order."""
    used = set().union(*(names_in(line.formula) for line in loop.lines.values())) - spared
    for name in (one for one in loop.quantities if one in used and not one.startswith("out_")):
        edits = Editor(loop, name in _LEVELS).of(name) if name not in _VALUES else ()
        for formula, cost, meant, written in edits:
            yield Slip(loop.style, {name: formula}, cost + 0.7, meant, written)
        if loop.plan.rank > 1 and _is_of_last_axis(name):
            other = _renamed(name, axis_names(2)[0])
            yield Slip(loop.style, {other: name, name: other}, SMALL, name, other)


def _at_tile_edges(loop: KernelLoop, spared: Set[str]) -> Iterator[Slip]:
    plan = loop.plan
    letters = [*(name.coordinate for name in axis_names(plan.rank)), "c"]
    for letter, size in zip(letters, (*plan.output_size, plan.output_channels), strict=True):
        tile, lane, base = (f"{word}_{letter}" for word in ("tile", "lane", "base"))
        for length in (float(one) for one in _TILES if one < size):
            tiled = loop.but(quantities={**loop.quantities, tile: length})
            for name in (f"tile_runs_{letter}", f"lane_runs_{letter}", f"i{letter}"):
                if name not in loop.lines or name in spared:
                    continue
                editor = Editor(tiled, False, within={lane, base, tile})
                for formula, cost, meant, written in editor.of(loop.lines[name].formula):
                    changes = {tile: length, name: formula}
                    yield Slip(loop.style, changes, cost + 2 + length / 64, meant, written)


class Editor:
    """Makes every small edit of a formula."""

    def __init__(
        self,
        loop: KernelLoop,
        of_values: bool,
        sees: Sequence[str] = (),
        one_axis: bool = False,
        within: set[str] | None = None,
    ) -> None:
        """`one_axis` keeps to the last axis's names, and `within` to the parts near those names."""
        self._loop, self._of_values, self._within = loop, of_values, within
        self._one_axis = one_axis
        self._other_numbers = cache(lambda part: list(self._numbers_in_place_of(part)))
        self._places = [
            name
            for name in sees
            if name not in _VALUES and not name.endswith(("_size", "_at")) and name != "carried"
        ]
        self._sizes = [n for n in loop.quantities if n not in _LEVELS and n not in _VALUES]
        if one_axis:
            self._places = list(filter(_is_of_last_axis, self._places))
            self._sizes = list(filter(_is_of_last_axis, self._sizes))
        self._spelt_out = [loop.lines[name].formula for name in self._places if name in loop.lines]

    def of(self, formula: Formula, of_values: bool | None = None) -> Iterator[_Edit]:
        of_values = self._of_values if of_values is None else of_values
        for written, cost in self._in_place_of(formula, of_values):
            yield written, cost, formula, written
        if not isinstance(formula, tuple):
            return
        is_index = formula[0].endswith("[]")
        for place, operand in enumerate(formula[1:], 1):
            around = operand if self._within and _is_sum(formula) else formula
            is_near = not self._within or names_in(around) & self._within
            # The input's address has a line of its own, and gets its slips there.
            if is_near and not (is_index and operand == "input_at"):
                holds_values = of_values and not is_index and not _is_count(operand)
                before, after = formula[:place], formula[place + 1 :]
                for edited, cost, meant, written in self.of(operand, holds_values):
                    yield (*before, edited, *after), cost, meant, written

    def _in_place_of(self, part: Formula, of_values: bool) -> Iterator[tuple[Formula, float]]:
        is_test = isinstance(part, tuple) and part[0] in _TESTS
        if isinstance(part, tuple):
            operator, *operands = part
            if not operator.endswith("[]") and (not is_test or operator == "and"):
                kept = operands[1:] if operator == "if" else operands[:2]
                yield from ((operand, SMALL) for operand in kept)
            yield from (((other, *operands), SMALL) for other in _OTHER_OPERATORS.get(operator, ()))
            if is_test:
                yield 1.0, OTHER
                return
            if part in self._spelt_out:  # the kernel may have a name for it, and take another
                yield from ((name, SMALL) for name in self._places if name in self._loop.lines)
        elif of_values:
            yield from self._other_levels(part)
        else:
            yield from self._other_numbers(part)
        cost = OTHER if isinstance(part, tuple) else SMALL + 0.2
        if not isinstance(part, float):
            yield from (((sign, part, 1.0), cost) for sign in "+-")
        if of_values and names_in(part) - {*_LEVELS}:
            yield ("neg", part), OTHER
            if self._loop.plan.quantized:  # a type that is too narrow, or has the other sign
                yield from ((("wrap()", part, bits), OTHER) for bits in (8.0, 16.0))
                yield from ((("%", part, 2.0**bits), OTHER) for bits in (8, 16))
                yield from ((("+", part, zero), OTHER) for zero in ("input_zero", "output_zero"))
                yield ("-", part, "input_zero"), OTHER

    def _other_levels(self, part: Formula) -> Iterator[tuple[Formula, float]]:
        if part in _LEVELS or isinstance(part, float):
            levels = (name for name in _LEVELS if name in self._loop.quantities and name != part)
            yield from ((name, KIN + 0.5) for name in levels)
            yield from ((number, SMALL) for number in (0.0, 1.0, -1.0) if number != part)

    def _numbers_in_place_of(self, part: Formula) -> Iterator[tuple[Formula, float]]:
        quantities = self._loop.quantities
        if isinstance(part, str) and part not in quantities:
            others = (name for name in self._places if name != part)
            yield from ((name, KIN if _are_kin(name, part) else OTHER) for name in others)
            yield 0.0, SMALL + 0.1
            if part in self._loop.lines and not self._one_axis:  # it may well be a size
                sizes = {quantities[name]: name for name in reversed(self._sizes)}
                yield from ((name, OTHER) for name in sizes.values())
            return
        own = quantities[part] if isinstance(part, str) else float(str(part))
        choices: list[tuple[Formula, float]] = [
            (name, _likeness(name, part, quantities[name])) for name in self._sizes
        ]
        choices += [(0.0, SMALL + 0.1), (1.0, SMALL + 0.1)]
        choices += [(own + step, SMALL) for step in (1, -1)] * isinstance(part, float)
        # Names with equal values compute the same, so only the likeliest of them is tried.
        taken = {own}
        for choice, cost in sorted(choices, key=lambda pair: pair[1]):
            value = quantities[choice] if isinstance(choice, str) else float(str(choice))
            if value not in taken or (self._one_axis and choice != part):
                taken.add(value)
                yield choice, cost


def _is_sum(formula: tuple[Formula, ...]) -> bool:
    return formula[0] in ("+", "-") and any(isinstance(one, tuple) for one in formula[1:])


def _is_count(formula: Formula) -> bool:
    names = names_in(formula)
    return bool(names & {"divisor", "count"}) and not names & _VALUES


def _are_kin(first: str, second: str) -> bool:
    """Such as `ky` and `kx`, or `ox` and `ix`."""
    other_axis = first[:-1] == second[:-1] and {first[-1], second[-1]} <= {*"zyx"}
    return other_axis or (len(first) == len(second) and first[-1] == second[-1])


@cache
def _likeness(name: str, meant: Formula, value: float) -> float:
    if not isinstance(meant, str):
        return OTHER
    if not any(re.search(kind, name) and re.search(kind, meant) for kind in _KINDS):
        return OTHER
    if name.split("_")[0] == meant.split("_")[0]:
        return KIN
    # A forgotten stride is likelier than a dilation of 1 in its place.
    return OTHER if value == 1 else KIN + 0.3


def _multiplied_out(address: Formula) -> Formula:
    """`(iy * width + ix) * channels` as `iy * (width * channels) + ix * channels`."""

    def terms(part: Formula, factors: tuple[Formula, ...]) -> Iterator[Formula]:
        match part:
            case ("+", left, right):
                yield from (*terms(left, factors), *terms(right, factors))
            case ("*", left, right):
                yield from terms(left, (right, *factors))
            case _:
                pitch = [reduce(lambda a, b: ("*", a, b), factors)] if factors else []
                yield ("*", part, *pitch) if pitch else part

    return reduce(lambda a, b: ("+", a, b), terms(address, ()))
