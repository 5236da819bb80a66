"""Names and captions for an access window's tensors, iterations and cells."""

from itertools import product
from math import prod

from ....access.access_window import Adjustment
from ....access.box_filter import Filtered, Outcome
from ....access.stages import PaddedTensor, Stage, Track
from ....case.layouts import Pads, side_names
from ....case.schema import Array
from ....case.words import counted, number

OUTCOME_NAMES = {
    Outcome.RIGHT: "right",
    Outcome.STRAY: "overrun",
    Outcome.UNDEFINED: "undefined",
    Outcome.UNWRITTEN: "unwritten",
}
_VERDICTS = {
    Outcome.RIGHT: "",
    Outcome.STRAY: " A load or the store overran into another element's memory.",
    Outcome.UNDEFINED: " Each ? is memory that nothing filled, or that the access never loaded.",
}
_MOST_TERMS = 16


def tensor_names(count: int) -> list[str]:
    """The kernel loads from every tensor but the last. A lone one is an input."""
    inputs = ["Input", *(f"Input {place}" for place in range(2, count))]
    return [*inputs, "Output"][:count]


def pads(padding: Pads) -> str:
    return f"[{', '.join(map(str, padding))}]"


def point(y: int, x: int) -> str:
    return f"({number(y)}, {number(x)})"


def adjustment_call(call: Adjustment) -> str:
    name = "adjust_up" if call.moved == "start" else "adjust_down"
    arguments = ", ".join(map(number, (call.required, call.available, call.step)))
    return f"{name}({arguments}) = {number(call.adjusted)}"


def adjustment_effect(call: Adjustment) -> str:
    return (
        f"the {call.moved} of {call.axis} moves from {number(call.before)} to {number(call.after)}"
    )


def iteration_captions(
    stage: Stage, rows: Array, columns: Array, adjustments: tuple[Adjustment, ...]
) -> list[str]:
    names = [name.lower() for name in tensor_names(len(stage.tensors))]
    runs, ordinals = stage.runs(rows, columns), stage.ordinals(rows, columns)
    overruns = [tensor.overruns(rows, columns).tolist() for tensor in stage.tensors]
    why = "; ".join(
        f"{adjustment_call(call)}, so {adjustment_effect(call)}" for call in adjustments
    )
    captions = []
    for (i, row), (j, column) in product(enumerate(rows.tolist()), enumerate(columns.tolist())):
        place = _position(stage, row, column)
        if not runs[i, j]:
            captions.append(f"No iteration at {place} any more\n{why}.")
            continue
        *loads, store = (
            f"{_stretch('row', tensor.y, row)}, {_stretch('column', tensor.x, column)}"
            for tensor in stage.tensors
        )
        strays = [
            f"Overruns the {name} by {_sides(sides[i][j])}."
            for name, sides in zip(names, overruns, strict=True)
            if any(sides[i][j])
        ]
        captions.append(
            f"Iteration {ordinals[i, j]} at {place}:  loads {' and '.join(loads)} → stores {store}"
            f"\n{' '.join(strays) or 'Every access stays within its tensor and the padding.'}"
        )
    return captions


def _position(stage: Stage, row: int, column: int) -> str:
    y, x = stage.y.positions.item(row), stage.x.positions.item(column)
    return f"y = {number(y)}, x = {number(x)}"


def _stretch(noun: str, track: Track, iteration: int) -> str:
    first, last = track.first.item(iteration), track.past.item(iteration) - 1
    if last > first:
        return f"{noun}s {number(first)} to {number(last)}"
    return f"{noun} {number(first)}" if last == first else f"no {noun}"


def _sides(amounts: list[int]) -> str:
    sides = zip(side_names(2), amounts, strict=True)
    return " and ".join(f"{amount} at the {side}" for side, amount in sides if amount)


def overrun_caption(tensor: PaddedTensor, y: int, x: int) -> str:
    element = tensor.element_at(y, x)
    if element is None:
        return f"{point(y, x)} lies outside the buffer"
    return f"{point(y, x)} lies past its row's padding, in the memory of {point(*element)}"


def touches(verb: str, count: int) -> str:
    return f"{verb} by {counted(count, 'iteration')}." if count else "No iteration touches it."


def output_captions(stage: Stage, filtered: Filtered, y: Array, x: Array) -> list[str]:
    """The sum behind each of those pixels of the output, and the lane that stored it."""
    sums = zip(
        *(_sums(filtered, index, y, x) for index in range(len(filtered.sources))), strict=True
    )
    lanes = filtered.lanes
    captions = []
    for pixel, terms in zip(zip(y.tolist(), x.tolist(), strict=True), sums, strict=True):
        name, outcome = f"Output {point(*pixel)}", filtered.outcomes.item(pixel)
        if outcome == Outcome.UNWRITTEN:
            captions.append(f"{name} is never written\nIt keeps whatever was in memory.")
            continue
        total = "undefined" if outcome == Outcome.UNDEFINED else number(filtered.values.item(pixel))
        place = _position(stage, lanes.row.item(pixel), lanes.column.item(pixel))
        captions.append(
            f"{name}:  {' + '.join(terms)} = {total}\n"
            f"Stored by lane {lanes.lane_x[pixel]} of the iteration at {place}.{_VERDICTS[outcome]}"
        )
    return captions


def _sums(filtered: Filtered, index: int, y: Array, x: Array) -> list[str]:
    def term(value: float, defined: bool, outside: bool) -> str:
        text = "?" if not defined else f"({number(value, 3)})" if value < 0 else number(value, 3)
        return f"⟦{text}⟧" if outside else text

    more = prod(filtered.sources[index].box) - _MOST_TERMS
    rest = f" + … {more} more" if more > 0 else ""
    terms = (part.tolist() for part in filtered.terms(index, y, x, _MOST_TERMS))
    return [" + ".join(map(term, *output)) + rest for output in zip(*terms, strict=True)]
