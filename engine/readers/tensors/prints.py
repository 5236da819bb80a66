"""A tensor in text. Every number is a value, a checked index, a stated size or part of a title.

The values fall into arrays, in brackets or in rows. Where there are several, the name of one
settles which is meant, or the user is asked. No array is passed over for its size.
"""

import re
from functools import partial

import numpy as np

from ...case import limits
from ...case.errors import CaseError
from ...case.schema import Array
from .brackets import Found, arrays_in_brackets
from .clutter import uncluttered
from .debuggers import start_of_string
from .declarations import bare_shape, with_declarations
from .dump import Dump
from .hexadecimal import with_hex_marked
from .indices import check_in_order
from .request import Request, roles_named
from .rows import Rows, arrays_of_rows
from .separators import check_no_decimal_commas
from .tables import read_table


def read_print(text: str, request: Request) -> Dump:
    string = re.search(r'\$\d+ = ".*', text)
    text = uncluttered(text)
    if shape := bare_shape(text, request):
        return shape
    readers, rest = arrays_in_brackets(text, request)
    limits.LINES.check(rest.count("\n"), "The text")
    lines = rest.split("\n")
    arrays = arrays_of_rows(lines if readers else with_hex_marked(lines, request), request)
    if len(arrays) > 1 and not readers and not any(map(roles_named, arrays)):
        # Labels that name no tensor may only name its rows, so all of them together are offered.
        rows = [row for array in arrays.values() for row in array.rows]
        if len({row.number for row in rows}) == len(rows):
            rows.sort(key=lambda row: row.number)
            arrays["all"] = Rows([], rows, sum(array.count for array in arrays.values()))
    for name, array in arrays.items():
        name = f"{name} rows" if name in readers else name
        readers[name] = Found(f"{array.count:,} values", partial(_read_rows, array, lines, request))
    if not readers:
        raise CaseError("There are no numbers here that could be a tensor's values.")
    name = request.pick({name: f"{name}: {one.summary}" for name, one in readers.items()})
    dump = readers[name].read()
    if name in arrays and not arrays[name].rows[0].place:
        check_in_order(_whole_numbers_beside(arrays.pop(name), arrays), request)
    if string and dump.count != request.count and not dump.partial:
        dump = start_of_string(dump, string[0], request)
    if dump.count != request.count and "decimal" not in request.settings:
        check_no_decimal_commas(text, dump.count, request)
    if dump.count == 1 != request.count and dump.loose and request.role == "observed":
        raise CaseError("One number alone is no output. Give the values that the kernel wrote.")
    return dump


def _whole_numbers_beside(chosen: Rows, others: dict[str, Rows]) -> dict[str, Array]:
    """The other arrays that have one whole number on each line of the chosen one."""
    lines = [row.number for row in chosen.rows]
    return {
        name: np.array([float(row.text.strip(" ,;")) for row in array.rows])
        for name, array in others.items()
        if all(row.text.strip(" ,;").isdecimal() for row in array.rows)
        and [row.number for row in array.rows] == lines
    }


def _read_rows(array: Rows, lines: list[str], request: Request) -> Dump:
    dump = read_table(array, request)
    # libtorch states the shape below the values.
    below = "".join(lines[array.rows[-1].number :][:2])
    stated = re.search(r"\w+Type\{.*", below)
    above = "\n".join(line[:400] for line in array.above[-20:])
    return with_declarations(dump, above, stated[0] if stated else "", "", request)
