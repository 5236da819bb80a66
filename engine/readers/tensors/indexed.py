"""Values that each come with their index, as in `out[3] = 5` or a table of y, x and value."""

import re
from collections import defaultdict
from itertools import takewhile

import numpy as np

from ... import limits
from ...errors import CaseError
from ...schema import Array
from .dump import Dump, checked_shape
from .hexadecimal import with_hex_marked
from .numbers import is_number, read_numbers
from .request import Request

_INDEX = r"(?:[\[(] *+\d{1,9}+(?: *+, *+\d{1,9}+){0,4}+ *+[\])]){1,5}+"
_NAMED_INDEX = r"(?:[a-z]{1,3} ?= ?\d{1,9}+[ ,]*+){2,4}+(?=:|->)"
_ENTRY = re.compile(
    rf"(?<![\w\])])(\w*+) ?({_INDEX}|{_NAMED_INDEX}) *+(?:=|:|->) *+([-+\w.#]++)"
    r"(?P<more>[ \t,;]++[-+.\d][-+.\w]*+(?![\[(]))?"
)


_AXIS_NAMES = {
    "": r"|#|i?dx|id|index|no\.?|unnamed: 0|\w+ ?[\\/] ?\w+",
    "N": "n|batch",
    "H": "o?[yh]|[ir]|rows?",
    "W": "o?[xw]|j|col|column",
    "C": "o?c|ch|channel",
}


def index_columns(names: list[str], request: Request) -> list[int]:
    """The columns that a header such as `x,y,value` names as indices, outermost axis first."""
    axes = {
        column: axis
        for column, name in enumerate(names)
        for axis, spellings in _AXIS_NAMES.items()
        if re.fullmatch(spellings, name.lower())
    }
    if len(axes) == len(names):
        return [0] if len(names) > 1 and axes[0] == "" else []
    if len(axes) < 2 or len(names) - len(axes) > 1:  # in `a,b,c`, c is no channel
        axes = {column: axes[column] for column in takewhile(axes.__contains__, range(4))}
    return sorted(axes, key=lambda column: request.axes.find(axes[column]))[:4]


def read_indexed(text: str, request: Request) -> Dump | None:
    """None unless the text has such entries, each with a single value."""
    arrays: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for count, entry in enumerate(_ENTRY.finditer(text), 1):
        limits.LINES.check(count, "The list of indexed values")
        if entry["more"]:
            return None  # the index labels a whole row
        if is_number(entry[3]) or re.fullmatch(r"(?i)[0-9a-f]+|[-+.\d].*", entry[3]):
            arrays[entry[1] or "values"].append((entry[2], entry[3]))
    if all(len(entries) < 2 for entries in arrays.values()):
        return None
    name = request.pick({name: f"{name}: {len(one):,} values" for name, one in arrays.items()})
    subscripts, values = zip(*arrays[name], strict=True)
    indices = [re.findall(r"\d+", subscript) for subscript in subscripts]
    if len(set(map(len, indices))) > 1:
        raise CaseError("Some values have more indices than others.")
    dump = read_numbers(" ".join(with_hex_marked(list(values), request)))
    table = np.array([[int(number) for number in index] for index in indices])
    names = re.findall("[a-z]+", subscripts[0])
    if len(columns := index_columns([*names, "value"], request)) == len(indices[0]):
        table = table[:, columns]
    return in_index_order(dump.reshaped((dump.count, 1)), table, request)


def in_index_order(
    dump: Dump, indices: Array, request: Request, may_start_at_one: bool = False
) -> Dump:
    """Put each row of the dump where its row of `indices` says."""
    assert dump.values is not None
    if (may_start_at_one or dump.count == request.count) and np.all(indices.min(axis=0) == 1):
        indices = indices - 1
    sizes = checked_shape(tuple(int(last) + 1 for last in indices.max(axis=0)))
    places = np.ravel_multi_index(tuple(indices.T), sizes)
    order = np.argsort(places, kind="stable")
    if len(wrong := np.flatnonzero(places[order] != np.arange(len(places)))):
        first = min(int(wrong[0]), int(places[order[wrong[0]]]))
        index = [int(number) for number in np.unravel_index(first, sizes)]
        problem = "is given twice" if first < wrong[0] else "is missing"
        raise CaseError(f"Index {index} {problem}. Give each value once, from the first on.")
    ordered = dump.but(values=dump.values[order])
    if len(places) < np.prod(sizes):
        return ordered.reshaped((dump.count,)).but(partial=True)
    width = dump.shown[1:] if dump.shown[1] > 1 else ()
    if request.shape is not None and len(sizes) > 1 and dump.count < np.prod(request.shape):
        ordered = ordered.but(partial=_is_start_of((*sizes, *width), request.shape))
    return ordered.reshaped((dump.count,) if ordered.partial else (*sizes, *width))


def _is_start_of(sizes: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    """Within the first row, the indices say nothing of how many rows there are."""
    return len(sizes) == len(shape) and all(size == 1 for size in sizes[:2]) and shape[1] > 1
