"""A tensor in text. Every number is a value, a checked index, a stated size or part of a title.

The values fall into arrays, in brackets or in rows. Where there are several, the name of one
settles which is meant, or the user is asked. No array is passed over for its size.
"""

import re
from functools import partial

from ...case import limits
from ...case.errors import CaseError
from .brackets import Found, arrays_in_brackets
from .clutter import uncluttered
from .declarations import bare_shape, with_declarations
from .dump import Dump
from .hexadecimal import with_hex_marked
from .lines import Rows, arrays_of_rows
from .request import EXTENTS, Request, roles_named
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
        rows = [row for array in arrays.values() for row in array.rows]
        if len({row.number for row in rows}) == len(rows):
            arrays["all"] = Rows([], sorted(rows), sum(array.count for array in arrays.values()))
    for name, array in arrays.items():
        name = f"{name} rows" if name in readers else name
        readers[name] = Found(f"{array.count:,} values", partial(_read_rows, array, lines, request))
    if not readers:
        raise CaseError("There are no numbers here that could be a tensor's values.")
    name = request.pick({name: f"{name}: {one.summary}" for name, one in readers.items()})
    dump = readers[name].read()
    if string and dump.count != request.count and not dump.partial:
        dump = _start_of_string(dump, string[0], request)
    if dump.count == 1 != request.count and dump.loose and request.role == "observed":
        raise CaseError("One number alone is no output. Give the values that the kernel wrote.")
    return dump


def _start_of_string(dump: Dump, string: str, request: Request) -> Dump:
    """gdb drops a string's final zero, and in UTF-8 the byte before an incomplete sequence."""
    finding = (
        f"The string has {dump.count:,} values, and gdb can leave some out of a string. "
        "Print the array with p/d."
    )
    sure = dump.count - string.partition("<incomplete sequence")[2].count("\\")
    if request.role != "observed" or not 0 < sure < (request.count or 0):
        raise CaseError(finding)
    question = f"{finding} Or should its first {sure:,} values be checked alone?"
    request.choose("extent", {"first": EXTENTS["first"]}, None, question)
    return dump.but(values=dump.values[:sure], partial=True)


def _read_rows(array: Rows, lines: list[str], request: Request) -> Dump:
    dump = read_table(array, request)
    # libtorch states the shape below the values.
    below = "".join(lines[array.rows[-1].number :][:2])
    stated = re.search(r"\w+Type\{.*", below)
    above = "\n".join(line[:400] for line in array.above[-20:])
    return with_declarations(dump, above, stated[0] if stated else "", "", request)
