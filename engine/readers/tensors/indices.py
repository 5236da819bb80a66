"""Indices are checked and followed: together they must name every place once, from the first."""

import re
from itertools import groupby, takewhile

import numpy as np

from ...case.errors import CaseError
from ...case.schema import Array
from .dump import Dump, checked_shape
from .lines import Row
from .request import Request

_AXIS_NAMES = {
    "": r"|#|i?dx|id|index|no\.?|unnamed: 0|\w+ ?[\\/] ?\w+",
    "N": "n|batch|image",
    "D": "o?z|od|depth|slice",
    "H": "o?[yh]|[ir]|rows?",
    "W": "o?[xw]|[jt]|col|column",
    "C": "o?c|ch|channel",
}


def _axis_named(name: str, request: Request) -> str | None:
    if name == "plane":
        return "D" if "D" in request.axes else "C"
    axis = next((axis for axis, names in _AXIS_NAMES.items() if re.fullmatch(names, name)), None)
    return "W" if axis == "H" and axis not in request.axes else axis


def index_columns(names: list[str], request: Request) -> list[int]:
    """The columns that a header such as `x,y,value` names as indices, outermost axis first."""
    named = enumerate(_axis_named(name.lower(), request) for name in names)
    axes = {column: axis for column, axis in named if axis is not None}
    if len(axes) == len(names):
        return [0] if len(names) > 1 and axes[0] == "" else []
    if len(axes) < 2 or len(names) - len(axes) > 1:  # In `a,b,c,d`, c is no channel.
        axes = {column: axes[column] for column in takewhile(axes.__contains__, range(len(names)))}
    return sorted(axes, key=lambda column: request.axes.find(axes[column]))


def by_labels(dump: Dump, rows: list[Row], widths: list[int], request: Request) -> Dump:
    """Arrange the values by the indices that stood before their rows and in headings above."""
    blocks = [list(block) for _, block in groupby(rows, lambda row: id(row.plane))]
    # In `(:,:,2)` the rows and columns are the first axes, and the heading counts the last.
    column_major = rows[0].plane[:1] == (("[", ":"),)
    counted = column_major or len(blocks) < len(rows)
    places = [
        row.plane + (row.place or (("row", str(number)),) * counted)
        for block in blocks
        for number, row in enumerate(block)
    ]
    if len(set(map(len, places))) > 1:
        raise CaseError("Some values have more indices than others.")
    columns = [
        (column[0][0], [int(number, 16 if "x" in number else 10) for _, number in column])
        for column in zip(*places, strict=True)
        # A bare number that never changes, as in `Layer 3:`, belongs to the name.
        if all(number != ":" for _, number in column)
        and (column[0][0] not in ("", "line") or len(set(column)) > 1)
    ]
    if not columns:
        return dump
    axes, indices = [axis for axis, _ in columns], np.array([one for _, one in columns]).T
    if len(axes) == 1 and _are_offsets(indices[:, 0], widths, "x" in places[0][-1][1]):
        return dump if widths[0] > 1 else dump.flat()
    if len(dump.shown) < 2:
        raise CaseError("The rows have indices, but differ in length.")
    # Where every index names its axis, they may come in any order.
    letters = [_axis_named(axis, request) or "" for axis in axes]
    in_planes = "C" in letters and bool(rows[0].plane or widths[0] > 1)
    if all(letters):
        order = f"NC{request.spatial}" if in_planes else request.axes
        indices = indices[:, np.argsort([order.find(axis) for axis in letters], kind="stable")]
    placed = in_index_order(dump, indices, request, may_start_at_one=widths[0] > 1)
    if column_major and placed.count == dump.count and len(placed.shown) > 1:
        planes = placed.values.reshape(*placed.shown[: len(axes)], widths[0])
        return dump.but(values=np.moveaxis(planes, (-2, -1), (0, 1)), origin="column_major")
    return placed.but(origin="planes" if in_planes else None)


def _are_offsets(indices: Array, widths: list[int], are_addresses: bool) -> bool:
    """Each row is labelled with the place of its first value, as R and memory dumps do."""
    steps = set(np.diff(indices) / widths[:-1])
    if are_addresses:
        return steps in ({1}, {2}, {4}, {8})
    return steps == {1} and widths[0] > 1 and indices[0] in (0, 1)


def in_index_order(dump: Dump, indices: Array, request: Request, may_start_at_one: bool) -> Dump:
    """Put each row of the dump where its row of `indices` says."""
    from_one = indices.min(axis=0) == 1
    if from_one.any() and (may_start_at_one or dump.count == request.count):
        request.assume("The indices were taken to count from 1.")
        indices = indices - from_one
    if indices.max() >= len(indices) + 2**20:
        raise CaseError(f"The number {indices.max()} stands like an index, but counts nothing.")
    sizes = checked_shape(tuple(int(last) + 1 for last in indices.max(axis=0)))
    places = np.ravel_multi_index(tuple(indices.T), sizes)
    order = np.argsort(places, kind="stable")
    if len(wrong := np.flatnonzero(places[order] != np.arange(len(places)))):
        first = min(int(wrong[0]), int(places[order[wrong[0]]]))
        index = [int(number) for number in np.unravel_index(first, sizes)]
        problem = "is given twice" if first < wrong[0] else "is missing"
        raise CaseError(f"Index {index} {problem}. Give each value once, from the first on.")
    width = dump.shown[1:] if dump.shown[1:] != (1,) else ()
    shape = (*sizes, *width) if len(places) == np.prod(sizes) else (dump.count,)
    return dump.but(values=dump.values[order]).reshaped(shape)
