"""Lines of text, taken apart into words, indices and values, and gathered into named arrays.

Where a number stands decides what it is. One in a subscript, before a colon or after the name of
an axis is an index, which is checked later. A lone number in a sentence is part of a title. Every
other number is a value of the array that the words before it name.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ...case.errors import CaseError
from ...core.progress import checkpoint
from .declarations import STATED_SHAPE
from .numbers import NUMBER
from .request import Request, roles_named, shortened

_PLAIN = re.compile(r"[-+.,;|\"() \t]*+[0-9][-+.,;|\"() \t0-9eE]*+")
_BETWEEN = r"\s,;|\"'\[\]{}()"
_CELL = re.compile(rf"[^{_BETWEEN}=:<>]++")
# All these are meant as values, so they must reach the table, which reads them or names the fault.
_VALUE = (
    rf"(?:{NUMBER}|-?\d{{1,3}}(?:\.\d{{3}})++|[\d.]++-|\.{{3,}}|#[a-z/0]++[!?]|#?n/a|na|null|none"
    rf"|-?ovf)(?![^{_BETWEEN}=:<>])"
)
_VALUES = re.compile(
    rf"(?i)((?:[\"(]|(?<![^{_BETWEEN}=:<>])){_VALUE}(?:[{_BETWEEN}]++{_VALUE})*+[\")]?)"
)
_SPOILT = re.compile(r"\*\*|(?!\d+[-/.]\d+[-/.]\d)[-+]?\.?\d")  # such as *** or 2*5.0, but no date
_ONE_WORD_REPEATED = re.compile(r"\s*+([^\s,;=|.-]{1,20}+)(?:[\s,;]++-?\1)++[\s,;]*+")
_SUBSCRIPT = r"[\[(](?: *+(?:\d{1,9}+|[:.]) *+,?+){1,8}+[\])]"
_INDEX = re.compile(
    rf"(?i)(?P<subscript>(?:{_SUBSCRIPT}){{1,8}}+(?= *+(?:[=:]|->))"
    rf"|(?<=\w)(?=\[)(?:{_SUBSCRIPT}){{1,8}}+|^ *+\[ *+\d{{1,9}},?\])"
    r"|\b(?P<axis>row|col|column|ch|channel|plane|batch|idx|index|line"
    r"|(?:o?[a-z]|i[xyhwc])(?= ?=\s?\d+"
    r"[ ,;]*+(?:[a-z:]|->)))(?: ?[=#] ?| ?)\d{1,9}+(?![.\w])"
    r"|(?<![-+.\w=$])(?:0x[0-9a-f]{1,15}+|\d{1,15}+)(?= *+(?:[=:](?!=)|->))"
)
_NEXT_ENTRY = re.compile(rf"(?<=[\d.])[,; \t]++(?=\w*+(?:{_SUBSCRIPT}){{1,8}}+ *+[=:]|\d++: )")
_COLUMNS = re.compile(r"\s*+Columns? (\d{1,9})(?: (?:through|to|and) \d*+)?:?\s*+")
_FACTOR = re.compile(
    r"\s*+(?=[\d.e+-]++ \*\s*+$|Common scale factor)[A-Za-z ]*+"
    r"((?=[0.]*+[1-9])\d{1,20}+(?:\.\d{1,20}+)?(?:e[-+]?\d\d?)?)(?: \*)?\s*+"
)
_SUMMARY = re.compile(r"(?i)(?:grand )?totals?|sum|mean|average")

Index = tuple[tuple[str, str], ...]  # each number with its axis: a name, "[" in a subscript, or ""


class Row(NamedTuple):
    number: int  # of its line
    text: str  # only the values
    named: bool = False  # its line has words too
    place: Index = ()
    plane: Index = ()  # the indices in the heading above it
    factor: float = 1.0  # a common factor that was printed above it
    column: int = 1  # where it starts, if a wide table is printed in blocks of columns


@dataclass
class Rows:
    """The rows of one array."""

    above: list[str]  # the lines between the array before it and its first row
    rows: list[Row] = field(default_factory=list)
    count: int = 0
    interruption: str = ""  # a line of text among the rows


class _Line(NamedTuple):
    place: Index
    fields: list[tuple[str, str, int]]  # words, the values after them, and how many those are
    words: list[str]


def arrays_of_rows(lines: list[str], request: Request) -> dict[str, Rows]:
    parts = [
        (number, part, _taken_apart(part))
        for number, line in enumerate(lines, 1)
        for part in (_NEXT_ENTRY.split(line) if "=" in line or ":" in line else [line])
        if re.search(r"\w|\.\.\.|[*?]", part)
    ]
    repeats = Counter(words for _, _, line in parts for words, _, _ in line.fields)
    arrays: dict[str, Rows] = {}
    title, above, heading, last = "", [], Row(0, ""), ""
    for number, text, line in parts:
        if factor := _FACTOR.fullmatch(text):
            heading = heading._replace(factor=float(factor[1]))
        elif columns := _COLUMNS.fullmatch(text):
            heading = heading._replace(column=int(columns[1]))
        elif not _has_values(line, text, number, repeats, request):
            above.append(text)
            if _is_heading(line):
                heading = Row(0, "", plane=line.place)
            elif _names_tensor(text) or not last or arrays[last].count >= (request.count or 0):
                if last or _names_tensor(text) or not _names_tensor(title):
                    title = _unused(_words(text), arrays)
                heading, last = Row(0, "") if last else heading, ""
            else:
                arrays[last].interruption = f"Line {number}, {shortened(text)},"
        else:
            for words, values, width in line.fields:
                label, names_tensor = _label_of(words[-300:])
                is_cell = len(line.fields) == 1 and not re.search("[:=]", words)
                if is_cell and _SUMMARY.fullmatch(label) and last:
                    request.assume(f"The row {shortened(label)} sums up the others.")
                    continue
                if names_tensor or not is_cell:
                    last = label if names_tensor else f"{title} {label}".strip()
                elif not last or (arrays[last].rows[-1].named and not label and _is_full(
                    arrays[last], width, request
                )):  # fmt: skip
                    last = title
                last = last or "unnamed"
                array = arrays.get(last) or arrays.setdefault(last, Rows([*above, text]))
                array.rows.append(Row(number, values, bool(line.words), line.place, *heading[4:]))
                array.count += width
                if array.count == 1 and above and re.search(r"[:=] *+[-+.\d]++\s*+$", above[-1]):
                    array.interruption = f"The line {shortened(above[-1])}"
            above = []
    return arrays


def _is_full(array: Rows, width: int, request: Request) -> bool:
    """Bare rows carry on a labelled one, unless it is narrower or a whole tensor by itself."""
    return len(array.rows) == 1 and (array.count < width or array.count == request.count)


def _taken_apart(line: str) -> _Line:
    # A row such as `err err err` is the output of a kernel, and no title.
    if _PLAIN.fullmatch(line) or _ONE_WORD_REPEATED.fullmatch(line):
        return _Line((), [("", line, len(_CELL.findall(line)))], [])
    checkpoint()
    place: list[tuple[str, str]] = []

    def noted(index: re.Match[str]) -> str:
        axis = "[" if index["subscript"] else (index["axis"] or "").lower()
        numbers = re.findall(r"0x\w+|\d+|:" if axis == "[" else r"0x\w+|\d+", index[0])
        place.extend((axis, number) for number in numbers)
        return "<>"

    pieces = _VALUES.split(_INDEX.sub(noted, STATED_SHAPE.sub("", line)).replace("...", " ..."))
    fields = []
    for words, values in zip(pieces[::2], pieces[1::2], strict=False):
        if not re.search(r"[\w<]", words):  # Only empty cells stand before the values.
            words, values = "", re.sub("[=:>]", "", words) + values
        fields.append((words.strip(), values, len(_CELL.findall(values.replace("...", "")))))
    return _Line(tuple(place), fields, _CELL.findall(" ".join(pieces[::2])))


def _has_values(
    line: _Line, text: str, number: int, repeats: Counter[str], request: Request
) -> bool:
    if not line.words or (not line.fields and len(line.words) < 2):
        return bool(line.fields)
    count, labelled = sum(width for _, _, width in line.fields), re.search("[:=]", text)
    label = line.fields[-1][0] if line.fields else ""
    is_log = bool(label) and repeats[label] > 1
    in_a_row = len(line.fields) > 1 and count > len(line.words) and not is_log and not labelled
    if in_a_row or (not labelled and all(map(_SPOILT.match, line.words))):
        raise CaseError(f"Line {number}: {shortened(line.words[-1])} is not a number.")
    if count > len(line.fields):
        return True
    if is_log:
        return bool(labelled or line.place or count > 1 or repeats[label] >= (request.count or 3))
    return request.count == 1 and any(roles_named(words) for words, _, _ in line.fields)


def _is_heading(line: _Line) -> bool:
    """`Channel 2` or `(:,:,2) =` says where the rows below it belong."""
    axes = [axis for axis, _ in line.place if axis not in ("", "line")]
    return bool(axes) and not line.fields and (axes[0] == "[" or len(set(axes)) == len(axes))


@lru_cache
def _label_of(words: str) -> tuple[str, bool]:
    return _words(words), _names_tensor(words)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d]\w*", text[:300])[-6:]) if text else ""


def _names_tensor(text: str) -> bool:
    """Single letters are too often the names of axes."""
    return bool(text and roles_named(re.sub(r"\b(?:\w|in)\b", "", text[:300])))


def _unused(name: str, arrays: dict[str, Rows]) -> str:
    return f"{name} {len(arrays) + 1}" if name in arrays else name
