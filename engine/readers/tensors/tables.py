"""Rows of cells, as spreadsheets and printf write them: separators, decimal marks, headers."""

import re
from typing import NamedTuple

import numpy as np

from ...errors import CaseError
from ...schema import Array
from .dump import Dump
from .indexed import in_index_order, index_columns
from .numbers import is_number, read_numbers
from .request import Request, shortened
from .separators import delimiter_of, with_plain_numbers

_AS_SPACES = str.maketrans(dict.fromkeys(",;|\t\"'[]{}\\", " "))
_NOTE = re.compile(r"[,;|\t][ \"]*+(?!(?i:nan|inf|na|null|none)\b)[^\W\d]{2}[^\d,;|\t]*+[,;|\t]*+$")


class Row(NamedTuple):
    number: int  # of its line
    text: str
    labelled: bool  # a cell of text was taken off its start


def read_table(rows: list[Row], header: str, request: Request) -> Dump:
    """`header` is the last line of text above the rows."""
    names = re.split(re.escape(mark) if (mark := delimiter_of(header)) else " +", header)
    names = [name.strip(' "') for name in names]
    while names and not names[-1]:
        names.pop()
    while len(rows) > 1 and all(_NOTE.search(row.text) for row in rows):
        rows, names = [row._replace(text=_NOTE.sub("", row.text)) for row in rows], names[:-1]
        request.assume("Columns of text were left out.")

    text = with_plain_numbers("\n".join(row.text for row in rows), request)
    delimiter, lines, spaced = delimiter_of(text), text.split("\n"), text.translate(_AS_SPACES)
    widths = [len(line.split()) for line in spaced.split("\n")]
    try:
        dump = read_numbers(spaced)
    except CaseError as error:
        raise CaseError(f"Line {_first_spoilt(rows, spaced)}: {error}") from None
    assert dump.values is not None

    # As pandas writes a table: the first row counts the columns, and the corner is empty.
    beside_index = set(widths[1:]) == {widths[0] + 1}
    cornered = len(rows) > 1 and (beside_index or _has_empty_corner(lines, rows, delimiter))
    if cornered := cornered and _counts_up(dump.values[: widths[0]]):
        request.assume("The first row only counts, and was left out.")
        dump = dump.but(values=dump.values[widths[0] :])
        names = [""] * beside_index + ["value"] * widths[0]
        rows, lines, widths = rows[1:], lines[1:], widths[1:]
    if delimiter:
        _check_no_empty_cell(rows, lines, delimiter)
    if len(set(widths)) > 1:
        return _wrapped(dump, rows, widths, request)

    table = dump.reshaped((len(rows), widths[0]))
    columns = index_columns(names, request) if len(names) == widths[0] else []
    if columns and _are_indices(table, columns):
        table = _by_index(table, columns, request)
        if len(columns) > 1 or len(table.shown) == 1:
            return table
    elif not cornered:
        table = _without_numbering(table, request)
    return _in_blocks(table, rows[-table.shown[0] :], request).but(loose=True)


def _first_spoilt(rows: list[Row], spaced: str) -> int:
    lines = zip(rows, spaced.split("\n"), strict=True)
    return next((row.number for row, line in lines if not all(map(is_number, line.split()))), 1)


def _counts_up(values: Array, starts: tuple[int, ...] = (0, 1)) -> bool:
    return (
        len(values) > 0
        and values[0] in starts
        and bool(np.all(values == values[0] + np.arange(len(values))))
    )


def _has_empty_corner(lines: list[str], rows: list[Row], delimiter: str | None) -> bool:
    """Column numbers above rows that have names."""
    empty = delimiter is not None and lines[0].lstrip(' "').startswith(delimiter)
    return empty and all(row.labelled for row in rows[1:])


def _are_indices(table: Dump, columns: list[int]) -> bool:
    assert table.values is not None
    indices = table.values[:, columns]
    whole = np.all((indices == np.rint(indices)) & (indices >= 0) & (indices < 2**31))
    return bool(whole and indices.min(axis=0).max() <= 1)


def _by_index(table: Dump, columns: list[int], request: Request) -> Dump:
    assert table.values is not None
    numbers = " and ".join(str(column + 1) for column in sorted(columns))
    request.assume(f"Column {numbers} gave the index of each row.")
    indices = table.values[:, columns].astype(np.int64)
    values = np.delete(table.values, columns, axis=1)
    return in_index_order(table.but(values=values), indices, request, may_start_at_one=True)


def _check_no_empty_cell(rows: list[Row], lines: list[str], delimiter: str) -> None:
    """A column may be empty from top to bottom; a single empty cell would shift all that follow."""
    hole = re.compile(rf'(?:^|{re.escape(delimiter)})[ "]*+(?:{re.escape(delimiter)})')
    ending = [line.rstrip(' "').endswith(delimiter) for line in lines]
    if len(set(ending)) == 1 and not any(map(hole.search, lines)):
        return
    filled = [[bool(cell.strip(' "[]{}')) for cell in line.split(delimiter)] for line in lines]
    used = {column for cells in filled for column, full in enumerate(cells) if full}
    for row, cells in zip(rows, filled, strict=True):
        wraps = row is rows[-1] and all(ending) and all(cells[:-1])
        empty = [column for column, full in enumerate(cells) if not full and column in used]
        if empty and not wraps:
            raise CaseError(
                f"Line {row.number} has no value in column {empty[0] + 1 + row.labelled}."
            )


def _wrapped(dump: Dump, rows: list[Row], widths: list[int], request: Request) -> Dump:
    """Rows of unequal length: one long list, if only its last line is short or the count fits."""
    usual = max(set(widths), key=lambda width: (widths.count(width), width))
    odd = [index for index, width in enumerate(widths) if width != usual]
    short_end = (
        odd == [len(rows) - 1] and widths[-1] < usual and rows[-1].labelled <= rows[0].labelled
    )
    if not short_end and dump.count != request.count and "shape" not in request.choices:
        row = rows[odd[0]]
        raise CaseError(
            f"Line {row.number} has {widths[odd[0]]:,} values, but other lines have {usual:,}: "
            f"{shortened(row.text)}."
        )
    return dump


def _without_numbering(table: Dump, request: Request) -> Dump:
    """Drop a first row or column that only counts, although no header says so."""
    values = table.values
    assert values is not None
    if min(values.shape) < 2:
        return table
    top = _counts_up(values[0]) and values[1, 0] != values[0, -1] + 1
    left = _counts_up(values[:, 0])
    trimmed = {"row": values[1:]} if top else {}
    trimmed |= {"column": values[:, 1:]} if left else {}
    if _counts_up(values[0, 1:]) and _counts_up(values[1:, 0]):
        trimmed["row and column"] = values[1:, 1:]
    answer = request.answer("labels", ("skip", "keep"))
    if not trimmed or answer == "keep" or (answer is None and values.size == request.count):
        return table
    fitting = [part for part, rest in trimmed.items() if rest.size == request.count]
    part = fitting[0] if fitting else list(trimmed)[-1]
    if answer is None and not fitting:
        if values[0, 0] != 0 or values.size - trimmed[part].size < 3:
            return table
        question = f"The first {part} counts 0, 1, 2, …. Does it hold labels or values?"
        if request.ask("labels", question, {"skip": "Labels", "keep": "Values"}) == "keep":
            return table
    request.assume(f"The first {part} only counts, and was left out.")
    return table.but(values=trimmed[part])


def _in_blocks(table: Dump, rows: list[Row], request: Request) -> Dump:
    """One block of rows for each channel, with titles or empty lines between them."""
    starts = [0] + [
        index for index, row in enumerate(rows) if row.number > rows[index - 1].number + 1
    ]
    planes = request.size("N") * request.size("C") if "C" in request.axes else 0
    height = len(rows) // len(starts)
    if (
        len(starts) != planes
        or min(planes, height) < 2
        or starts != list(range(0, len(rows), height))
    ):
        return table
    return (
        table.reshaped((planes, height, table.shown[1])) if len(rows) == planes * height else table
    )
