"""The rows and columns of a table that are not the tensor: labels, totals and other tensors."""

import re

import numpy as np

from ...case.errors import CaseError
from ...case.schema import Array
from .dump import Dump
from .indices import check_in_order, in_index_order, index_columns
from .request import Request, roles_named, shortened

_MEANS = ("mean", "average", "avg")
_SUMMARY = re.compile(rf"(?i)(?:grand )?totals?|sum|{'|'.join(_MEANS)}")


def by_header(table: Dump, names: list[str], request: Request) -> Dump:
    """The table's values, placed by the columns that its header names as indices."""
    width = table.shown[1]
    if len(names) == width - 1 > 1 and counts_up(table.values[:, 0]):
        names = ["", *names]
    names = names if len(names) == width and all(names[1:]) else []
    if names and _SUMMARY.fullmatch(names[-1]):
        first = len(index_columns(names, request))
        by_column = table.but(values=table.values.T[first:].ravel())
        heights = [table.shown[0]] * (width - first)
        width = first + without_totals(by_column, names[first:], heights, request)[1]
        table, names = table.but(values=table.values[:, :width]), names[:width]
    columns = index_columns(names, request)
    indices = table.values[:, columns]
    whole = np.all((indices == np.rint(indices)) & (indices >= 0) & (indices < 2**31))
    if len(columns) == width - 1 > 1 and not whole:
        raise CaseError("The header names columns of indices, but not all are whole numbers.")
    if not columns or not whole or indices.min(axis=0).max() > 1:
        return one_of_several(_without_labels(table, request), names, request)
    request.assume(f"Column {' and '.join(str(n + 1) for n in columns)} gave the indices.")
    others = [n for n in range(width) if n not in columns]
    rest = table.but(values=table.values[:, others])
    rest = one_of_several(rest, [names[n] for n in others], request)
    if rest.shown[0] != len(indices):
        return rest
    axes = [names[column] for column in columns]
    return in_index_order(rest, axes, indices.astype(np.int64), request, in_header=True)


def one_of_several(table: Dump, names: list[str], request: Request) -> Dump:
    """Each column may be a tensor of its own, as in a comparison, and so may each row."""
    values = table.values
    if values.ndim != 2 or min(values.shape) < 2:
        return table
    height, width = values.shape
    named = len(set(names)) == width and any(len(name) > 1 and roles_named(name) for name in names)
    if named and "expected" in set().union(*map(roles_named, names)):
        parts = {name: values[:, [n]] for n, name in enumerate(names)}
    elif request.role == "observed" and height == request.count:
        names = names if named else [f"column {n + 1}" for n in range(width)]
        parts = {name: values[:, [n]] for n, name in enumerate(names)} | {"all": values}
    elif request.role == "observed" and width == request.count:
        parts = {f"row {n + 1}": values[[n]] for n in range(height)} | {"all": values}
    else:
        return table
    labels = {name: f"{name}: {part.size:,} values" for name, part in parts.items()}
    chosen = parts.pop(request.pick(labels, "column"))
    if chosen.shape == (height, 1):
        check_in_order({name: part[:, 0] for name, part in parts.items() if name != "all"}, request)
    return table.but(values=chosen)


def _without_labels(table: Dump, request: Request) -> Dump:
    """A first row or column may be labels, although no header says so."""
    values = table.values
    trimmed = {"row": values[1:], "column": values[:, 1:], "row and column": values[1:, 1:]}
    counting = _counting_margins(values)
    fitting = [part for part in counting if trimmed[part].size == request.count]
    likely: str | None = None
    if fitting:
        part, finding = fitting[0], "counts up by one"
        # An output that is a row too large may well begin 1, 2, 3, since the default input does.
        likely = None if request.role == "observed" and values[0, 0] == 1 else "skip"
    elif trimmed["row"].size == request.count == values[0].prod():
        part, finding = "row", "may state the size of the rest"
    elif trimmed["column"].size == request.count and _first_column_rises(values):
        part, finding = "column", "rises as a clock does"
    elif counting:
        part, finding = counting[-1], "counts up by one"
        if values.size == request.count or values[0, 0] or values.size - trimmed[part].size < 3:
            likely = "keep"
    else:
        return table
    question = f"The first {part} {finding}. Does it hold labels or values?"
    if request.choose("labels", {"skip": "Labels", "keep": "Values"}, likely, question) == "keep":
        return table
    request.assume(f"The first {part} {finding}, so it was taken as labels.")
    return table.but(values=trimmed[part])


def _counting_margins(values: Array) -> list[str]:
    if min(values.shape) < 2:
        return []
    counts = {
        "row": counts_up(values[0]) and values[1, 0] != values[0, -1] + 1,
        "column": counts_up(values[:, 0]),
        "row and column": counts_up(values[0, 1:]) and counts_up(values[1:, 0]),
    }
    return [part for part in counts if counts[part]]


def _first_column_rises(values: Array) -> bool:
    """In the output for a ramp every column does, so that is no sign of a clock."""
    rises = np.diff(values, axis=0) > 0
    return bool(len(values) > 2 and rises[:, 0].all() and not rises.all())


def without_totals(
    dump: Dump, labels: list[str], widths: list[int], request: Request
) -> tuple[Dump, int]:
    """Leave out last rows or columns such as Total, if they are that. Say how many remain."""
    kept = len(labels)
    while kept > 1 and _SUMMARY.fullmatch(labels[kept - 1]):
        kept -= 1
    if kept == len(labels) or _SUMMARY.fullmatch(labels[0]):
        return dump, len(labels)
    values, *totals = np.split(dump.values, np.cumsum(widths)[kept - 1 : -1])
    named = zip(labels[kept:], totals, strict=True)
    wrong = [label for label, total in named if not _sums_up(label, total, values, dump.decimals)]
    question = f"{shortened((wrong or labels)[-1])} does not follow from the values before it."
    options = {"skip": "Leave it out", "keep": "It holds values"}
    likely = None if wrong else "skip"
    if request.choose("totals", options, likely, f"{question} What is it?") == "keep":
        return dump, len(labels)
    if not wrong:
        request.assume(f"{shortened(labels[-1])} was left out, as it does sum up the other values.")
    return dump.but(values=values), kept


def _sums_up(label: str, total: Array, values: Array, decimals: int | None) -> bool:
    """Is it the sum or mean of each column, or of all values, as far as the digits can tell?"""
    if not total.size or values.size % total.size:
        return False
    columns, is_mean = values.reshape(-1, total.size), label.lower() in _MEANS
    rounding = 0 if decimals is None else 0.5 * 10.0**-decimals * (2 if is_mean else len(columns))
    true = columns.mean(axis=0) if is_mean else columns.sum(axis=0)
    return np.allclose(total, true, rtol=1e-9, atol=rounding)


def counts_up(values: Array) -> bool:
    return len(values) > 0 and values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))
