"""The rows of one array as a table: its cells, its header and the blocks that it is printed in."""

import re
from itertools import groupby
from math import ceil, log10, prod

import numpy as np

from ...case.errors import CaseError
from ...case.observed import MOST_DIGITS
from .dump import Dump
from .indices import by_labels
from .margins import by_header, counts_up, one_of_several, without_totals
from .numbers import is_number, read_numbers
from .request import Request, shortened
from .rows import Row, Rows
from .separators import delimiter_of, with_plain_numbers

_AS_SPACES = str.maketrans(dict.fromkeys(",;|\t\"'[]{}\\", " "))


def read_table(array: Rows, request: Request) -> Dump:
    rows = _with_column_blocks_joined(array.rows)
    partial = bool(re.search(r"\.{3}[\s,;]*+$", rows[-1].text))
    if partial:
        rest = re.sub(r"[\s,;]*+\.{3,}[\s,;]*+$", "", rows[-1].text)
        rows = rows[:-1] + [rows[-1]._replace(text=rest)] * bool(rest)
    if not rows or any("..." in row.text for row in rows):
        raise CaseError("Values are left out with `...`, which can be placed only within brackets.")
    *_, header, first = ["", "", *array.above]
    dump = _arranged(rows, header, _column_names(header, first), request)
    if array.interruption and dump.count != request.count:
        raise CaseError(
            f"{array.interruption} stands among the rows, but could not be read as one."
        )
    return dump.flat().but(partial=True) if partial else dump.but(loose=True)


def _column_names(header: str, first_line: str) -> list[str]:
    """The header's names, without those above a cell that holds no number."""
    names, cells = (line[:2000].split(delimiter_of(header)) for line in (header, first_line))
    if len(names) == len(cells):
        pairs = zip(names, cells, strict=True)
        names = [name for name, cell in pairs if re.match(r'(?i)[ "(]*+[-+]?(\.?\d|nan|inf)', cell)]
    return [name.strip(' "') for name in names]


def _with_column_blocks_joined(rows: list[Row]) -> list[Row]:
    """A table too wide for the window goes on below, under a heading such as `Columns 7 to 9`."""
    joined: list[Row] = []
    height = 0
    for (_, column), group in groupby(rows, lambda row: (row.heading.place, row.heading.column)):
        block = list(group)
        if column == 1:
            joined, height = joined + block, len(block)
            continue
        left = joined[-height:]
        if len(block) != height or any(
            (len(a.text.split()) + 1, a.place, a.heading.factor)
            != (column, b.place, b.heading.factor)
            for a, b in zip(left, block, strict=True)
        ):
            raise CaseError(f"The rows from column {column} on do not carry on those above them.")
        joined[-height:] = [
            a._replace(text=f"{a.text} {b.text}") for a, b in zip(left, block, strict=True)
        ]
    return joined


def _arranged(rows: list[Row], header: str, names: list[str], request: Request) -> Dump:
    text = with_plain_numbers("\n".join(row.text for row in rows), header, request)
    delimiter, lines = delimiter_of(text), text.split("\n")
    spaced = text.translate(_AS_SPACES)
    widths = [len(line.split()) for line in spaced.split("\n")]
    try:
        dump = _scaled(read_numbers(spaced), rows, widths)
    except CaseError as error:
        numbered = zip(rows, spaced.split("\n"), strict=True)
        spoilt = (row for row, line in numbered if not all(map(is_number, line.split())))
        place = next((f"Line {row.number}: " for row in spoilt), "")
        raise CaseError(f"{place}{error}") from None
    dump, kept = without_totals(dump, [row.form.label for row in rows], widths, request)
    rows, lines, widths = rows[:kept], lines[:kept], widths[:kept]

    # As pandas writes a table, the first row counts the columns, and the corner is empty.
    beside_index = set(widths[1:]) == {widths[0] + 1}
    above_names = lines[0].lstrip(' "')[:1] == delimiter and all(
        row.form.label or row.place for row in rows[1:]
    )
    if len(rows) > 1 and (beside_index or above_names) and counts_up(dump.values[: widths[0]]):
        request.assume("The first row only counts the columns.")
        dump = dump.but(values=dump.values[widths[0] :])
        names = [""] * beside_index + ["value"] * widths[0]
        rows, lines, widths = rows[1:], lines[1:], widths[1:]
    if delimiter:
        _check_no_empty_cell(rows, lines, delimiter)
    if len(set(widths)) > 1:
        _check_wrapped(dump, rows, widths, request)
    else:
        dump = dump.reshaped((len(rows), widths[0]))
    if len(rows) > 1 and any(row.place or row.heading.place for row in rows):
        return one_of_several(by_labels(dump, rows, widths, request), [], request)
    if len(dump.shown) == 1:
        return dump
    return _in_blocks(by_header(dump, names, request), rows, request)


def _scaled(dump: Dump, rows: list[Row], widths: list[int]) -> Dump:
    """A common factor multiplies the values, and with them what the print has rounded away."""
    factors = [row.heading.factor for row in rows]
    if set(factors) == {1}:
        return dump
    decimals = (dump.decimals or 0) - ceil(log10(max(factors)) - 1e-9)
    decimals = max(-MOST_DIGITS, min(decimals, MOST_DIGITS))
    return dump.but(values=dump.values * np.repeat(factors, widths), decimals=decimals, digits=None)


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
                f"Line {row.number} has no value in column {empty[0] + 1 + bool(row.form.label)}."
            )


def _check_wrapped(dump: Dump, rows: list[Row], widths: list[int], request: Request) -> None:
    """Rows of unequal length are one long list, if only the last is short or the count fits."""
    usual = max(set(widths), key=lambda width: (widths.count(width), width))
    odd = [index for index, width in enumerate(widths) if width != usual]
    stands_apart = rows[-1].form.label and not rows[0].form.label
    is_surplus = stands_apart or dump.count - widths[-1] == request.count
    short_end = odd == [len(rows) - 1] and widths[-1] < usual and not is_surplus
    if not short_end and dump.count != request.count and "shape" not in request.choices:
        row = rows[odd[0]]
        raise CaseError(
            f"Line {row.number} has {widths[odd[0]]:,} values, but other lines have {usual:,}: "
            f"{shortened(row.text)}."
        )


def _in_blocks(table: Dump, rows: list[Row], request: Request) -> Dump:
    """Blocks of rows with empty lines between them, one for each plane of each channel."""
    starts = [n for n, row in enumerate(rows) if not n or row.number > rows[n - 1].number + 1]
    if request.role == "weights" or "H" not in request.axes or len(table.shown) != 2:
        return table
    planes = (request.size("N") * request.size("C"), *request.shape_in(request.spatial[:-2]))
    height = len(rows) // len(starts)
    even = starts == list(range(0, len(rows), height)) and table.shown[0] == prod(planes) * height
    if len(starts) != prod(planes) or min(len(starts), height) < 2 or not even:
        return table
    return table.reshaped((*planes, height, table.shown[1])).but(origin="channels_first")
