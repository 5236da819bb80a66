"""A tensor in text. Every number is a value, a checked index, a stated size or part of a title.

The values fall into arrays, in brackets or in rows. Where there are several, the name of one
settles which is meant, or the user is asked. No array is passed over for its size.
"""

import re
from collections.abc import Callable
from functools import partial

from ...case import limits
from ...case.errors import CaseError
from .brackets import arrays_in_brackets
from .clutter import uncluttered
from .declarations import bare_shape, with_declarations
from .dump import Dump
from .hexadecimal import with_hex_marked
from .lines import Rows, arrays_of_rows
from .request import Request, roles_named, shortened
from .tables import read_table


def read_print(text: str, request: Request) -> Dump:
    in_characters = re.search(r'\$\d+ = "', text)
    text = uncluttered(text)
    if shape := bare_shape(text, request):
        return shape
    readers: dict[str, tuple[str, Callable[[], Dump]]]
    readers, rest = arrays_in_brackets(text, request)
    limits.LINES.check(rest.count("\n"), "The text")
    lines = rest.split("\n")
    arrays = arrays_of_rows(lines if readers else with_hex_marked(lines, request), request)
    labels = {name: f"{name}: {start}…" for name, (start, _) in readers.items()}
    if len(arrays) > 1 and not readers and not any(map(roles_named, arrays)):
        rows = [row for array in arrays.values() for row in array.rows]
        if len({row.number for row in rows}) == len(rows):
            arrays["all"] = Rows([], sorted(rows), sum(array.count for array in arrays.values()))
    for name, array in arrays.items():
        name = f"{name} rows" if name in readers else name
        readers[name] = ("", partial(_read_rows, array, lines, request))
        labels[name] = f"{name}: {array.count:,} values"
    if not readers:
        raise CaseError("There are no numbers here that could be a tensor's values.")
    name = request.pick(labels)
    dump = readers[name][1]()
    if in_characters and dump.count != request.count and not dump.partial:
        raise CaseError(
            f"The string has {dump.count:,} values, and gdb can leave some out of a string. "
            "Print the array with p/d."
        )
    is_reference = roles_named(name) == {"expected"} and "column" not in request.settings
    if is_reference and request.role == "observed":
        question = f"These values are named {shortened(name)}. Did the kernel give them?"
        request.choose("array", labels, None, question)
    if dump.count == 1 != request.count and dump.loose and request.role == "observed":
        raise CaseError("One number alone is no output. Give the values that the kernel wrote.")
    return dump


def _read_rows(array: Rows, lines: list[str], request: Request) -> Dump:
    dump = read_table(array, request)
    # libtorch states the shape below the values.
    below = "".join(lines[array.rows[-1].number :][:2])
    stated = re.search(r"\w+Type\{.*", below)
    above = "\n".join(line[:400] for line in array.above[-20:])
    return with_declarations(dump, above, stated[0] if stated else "", "", request)
