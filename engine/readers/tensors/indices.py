"""Indices are checked and followed: together they must name every place once, from the first."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile

import numpy as np

from ...case.errors import CaseError
from ...case.schema import Array
from ...case.words import with_and
from .dump import Dump, checked_shape
from .lines import BARE
from .request import Request, roles_named, shortened
from .rows import Row

_AXIS_NAMES = {
    "": r"|#|i?dx|id|index|no\.?|unnamed: 0|\w+ ?[\\/] ?\w+",
    "N": "n|batch|image",
    "D": "o?z|od|depth|slice",
    "H": "o?[yh]|[ir]|rows?",
    "W": "o?[xw]|[jt]|col|column",
    "C": "o?c|ch|channel",
}


def _axis_named(name: str, request: Request) -> str | None:
    """Its letter; "" for the name of a flat index, and None for any other word."""
    if (name := name.lower()) == "plane":
        return "D" if "D" in request.axes else "C"
    axis = next((axis for axis, names in _AXIS_NAMES.items() if re.fullmatch(names, name)), None)
    return "W" if axis == "H" and axis not in request.axes else axis


def _outermost_first(indices: Array, letters: Sequence[str | None], order: str) -> Array:
    """Where every index names its axis, they may come in any order."""
    ranks = [order.find(letter) for letter in letters if letter]
    return indices[:, np.argsort(ranks, kind="stable")] if len(ranks) == len(letters) else indices


def index_columns(names: list[str], request: Request) -> list[int]:
    """The columns that a header such as `x,y,value` names as indices."""
    axes = [_axis_named(name, request) for name in names]
    columns = [column for column, axis in enumerate(axes) if axis is not None]
    if len(columns) == len(names):
        return [0] if len(names) > 1 and axes[0] == "" else []
    if len(columns) < 2 or len(names) - len(columns) > 1:  # In `a,b,c,d`, c is no channel.
        return list(takewhile(columns.__contains__, range(len(names))))
    return columns


def by_labels(dump: Dump, rows: list[Row], widths: list[int], request: Request) -> Dump:
    """Arrange the values by the indices that stood before their rows and in headings above."""
    heading, form = rows[0].heading, rows[0].form
    blocks = [list(block) for _, block in groupby(rows, lambda row: id(row.heading.place))]
    # In `(:,:,2)` the rows and columns are the first axes, and the heading counts the last.
    column_major = heading.place[:1] == (":",)
    counted = column_major or len(blocks) < len(rows)
    places = [
        row.heading.place + (row.place or (str(number),) * counted)
        for block in blocks
        for number, row in enumerate(block)
    ]
    if len(set(map(len, places))) > 1:
        raise CaseError("Some values have more indices than others.")
    # A bare number that never changes belongs to the name, as in `Layer 3: 5`. In `12:05` it is
    # too close to the value for that.
    in_name = ("line",) if re.search(r"(?<![\w.])\d++:\d", form.pattern) else ("line", BARE)
    named = zip(heading.axes + (form.axes or ("row",)), zip(*places, strict=True), strict=False)
    kept = [
        (axis, numbers)
        for axis, numbers in named
        if ":" not in numbers and (axis not in in_name or len(set(numbers)) > 1)
    ]
    if not kept:
        return dump
    indices = np.array([[int(n, 16 if "x" in n else 10) for n in numbers] for _, numbers in kept]).T
    if len(kept) == 1 and _are_offsets(indices[:, 0], widths, "x" in places[0][-1]):
        return dump if widths[0] > 1 else dump.flat()
    if len(dump.shown) < 2:
        raise CaseError("The rows have indices, but differ in length.")
    placed = in_index_order(dump, [axis for axis, _ in kept], indices, request, bool(heading.place))
    if column_major and len(placed.shown) > 1:
        planes = placed.values.reshape(*placed.shown[: len(kept)], widths[0])
        return dump.but(values=np.moveaxis(planes, (-2, -1), (0, 1)), origin="column_major")
    return placed


def _are_offsets(indices: Array, widths: list[int], are_addresses: bool) -> bool:
    """Each row is labelled with the place of its first value, as R and memory dumps do."""
    steps = set(np.unique(np.diff(indices) / widths[:-1]))
    if are_addresses:
        return steps in ({1}, {2}, {4}, {8})
    return steps == {1} and widths[0] > 1 and indices[0] in (0, 1)


def in_index_order(
    dump: Dump,
    names: Sequence[str],
    indices: Array,
    request: Request,
    in_blocks: bool = False,
    in_header: bool = False,
) -> Dump:
    """Put each row of the dump where its row of `indices` says. `names` has one for each index."""
    letters = [_axis_named(name, request) for name in names]
    width = dump.shown[1:] if dump.shown[1:] != (1,) else ()
    if width and names[-1].lower().startswith("col") and "H" in set(request.axes) - set(letters):
        raise CaseError("The values are printed column by column. Print them row by row.")
    in_planes = "C" in letters and bool(in_blocks or width)
    order = f"NC{request.spatial}" if in_planes else request.axes
    indices = _outermost_first(indices, letters, order)
    # A log of single values that starts at `out[1]` has lost a line, unless the count fits.
    from_one = indices.min(axis=0) == 1
    if from_one.any() and (width or in_header or dump.count == request.count):
        request.assume("The indices were taken to count from 1.")
        indices = indices - from_one
    if indices.max() >= len(indices) + 2**20:
        raise CaseError(f"The number {indices.max()} stands like an index, but counts nothing.")
    sizes = checked_shape(tuple(int(last) + 1 for last in indices.max(axis=0)))
    places = np.ravel_multi_index(tuple(indices.T), sizes)
    ranked = np.argsort(places, kind="stable")
    if len(wrong := np.flatnonzero(places[ranked] != np.arange(len(places)))):
        first = min(int(wrong[0]), int(places[ranked[wrong[0]]]))
        index = [int(number) for number in np.unravel_index(first, sizes)]
        problem = "is given twice" if first < wrong[0] else "is missing"
        raise CaseError(f"Index {index} {problem}. Give each value once, from the first on.")
    shape = (*sizes, *width) if len(places) == np.prod(sizes) else (dump.count,)
    dump = dump.but(values=dump.values[ranked]).reshaped(shape)
    return dump.but(origin="planes") if in_planes else dump


def check_in_order(others: Mapping[str, Array], request: Request) -> None:
    """The numbers beside the values may be indices by another name, such as a thread's `tid`.

    They may also be values, so they cannot be followed. But they must not show another order.
    """
    counters, letters = {}, {}
    for name, numbers in others.items():
        letters[name] = _axis_named(re.split(r"[ _]", name)[-1], request)
        distinct = np.unique(numbers)
        counts = len(distinct) > 1 and np.array_equal(distinct, np.arange(len(distinct)))
        if counts and (letters[name] or not roles_named(name)):
            counters[name] = numbers
    for names in ([[name] for name in counters] + [list(counters)]) if counters else ():
        indices = np.array([counters[name] for name in names]).T
        indices = _outermost_first(indices, [letters[name] for name in names], request.axes)
        distinct = np.unique(indices, axis=0)
        is_grid = len(distinct) == len(indices) == np.prod(indices.max(axis=0) + 1)
        if is_grid and not np.array_equal(distinct, indices):
            raise CaseError(
                f"The lines seem to be numbered by {with_and(list(map(shortened, names)))}, but "
                "they are not in order. Sort them, or print each value as out[i] = value."
            )
