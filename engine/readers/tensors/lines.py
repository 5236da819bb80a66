"""Lines of text, taken apart into words, indices and values, and gathered into named arrays.

Where a number stands decides what it is. One in a subscript, before a colon or after the name of
an axis is an index, which is checked later. A lone number in a sentence is part of a title. Every
other number is a value of the array that the words before it name.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ...case.errors import CaseError
from ...core.progress import checkpoint
from .declarations import STATED_SHAPE
from .numbers import NUMBER
from .request import UNNAMED, Request, roles_named, shortened

_DIGITS = re.compile(r"\b\d++(?=[eEf]?\b)")
_PLAIN = re.compile(r"[-+.,;|\"() \t]*+[0-9][-+.,;|\"() \t0-9eE]*+")
_BETWEEN = r"\s,;|\"'\[\]{}()"
_CELL = re.compile(rf"[^{_BETWEEN}=:<>]++")
# All these are meant as values, so they must reach the table, which reads them or names the fault.
_VALUE = (
    rf"(?:{NUMBER}|-?\d{{1,3}}(?:\.\d{{3}})++|[\d.]++-|\.{{3,}}|#[a-z/\d]++[!?]|#?n/a|na|null|none"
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
    r"|\b(?P<axis>row|col|column|ch|channel|plane|depth|slice|batch|image(?= \d+, )|idx|index|line"
    r"|(?:o?[a-z]|i[xyhwc])(?= ?=\s?\d+"
    r"[ ,;]*+(?:[a-z:]|->)))(?: ?[=#] ?| ?)\d{1,9}+(?![.\w])"
    r"|(?<![-+.\w=$])(?:0x[0-9a-f]{1,15}+|\d{1,15}+)(?= *+(?:[=:](?!=)|->))"
)
_NEXT_ENTRY = re.compile(rf"(?<=[\d.])[,; \t]++(?=\w*+(?:{_SUBSCRIPT}){{1,8}}+ *+[=:]|\d++: )")
_INDEX_NUMBER = re.compile(r"0x\w+|\d+|:")
_CONTENT = re.compile(r"\w|\.\.\.|[*?]")
_COLUMNS = re.compile(r"\s*+Columns? (\d{1,9})(?: (?:through|to|and) \d*+)?:?\s*+")
_FACTOR = re.compile(
    r"\s*+(?=[\d.e+-]++ \*\s*+$|Common scale factor)[A-Za-z ]*+"
    r"((?=[0.]*+[1-9])\d{1,20}+(?:\.\d{1,20}+)?(?:e[-+]?\d\d?)?)(?: \*)?\s*+"
)

Index = tuple[tuple[str, str], ...]  # each number with its axis: a name, "[" in a subscript, or ""


class Row(NamedTuple):
    number: int  # of its line
    text: str  # only the values
    label: str = ""  # the words on its line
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


class _Field(NamedTuple):
    """Values that stand together on a line, and the words before them."""

    words: str
    values: slice
    width: int
    label: str
    names_tensor: bool


class _Form(NamedTuple):
    """Where the parts of a line stand. A log has many lines, but they differ only in digits."""

    indices: list[tuple[str, slice]]
    fields: list[_Field]
    words: list[slice]
    label: str

    def place(self, line: str) -> Index:
        return tuple([(axis, line[span]) for axis, span in self.indices])


def arrays_of_rows(lines: list[str], request: Request) -> dict[str, Rows]:
    entries = list(_entries(lines))
    repeats = Counter(one.words for _, _, form in entries for one in form.fields)
    arrays: dict[str, Rows] = {}
    above: list[str] = []
    title, heading, last = "", Row(0, ""), ""
    for number, text, form in entries:
        if factor := _FACTOR.fullmatch(text):
            heading = heading._replace(factor=float(factor[1]))
        elif columns := _COLUMNS.fullmatch(text):
            heading = heading._replace(column=int(columns[1]))
        elif _has_values(form, text, number, repeats, request):
            for words, values, width, label, names_tensor in form.fields:
                if names_tensor:
                    last = label
                elif len(form.fields) > 1 or ":" in words or "=" in words:
                    last = f"{title} {label}".strip()
                elif not last or (not label and _is_full(arrays[last], width, request)):
                    last = title
                last = last or UNNAMED
                array = arrays.get(last) or arrays.setdefault(last, Rows([*above, text]))
                row = Row(number, text[values], form.label, form.place(text), *heading[4:])
                array.rows.append(row)
                array.count += width
                if array.count == 1 and above and re.search(r"[:=] *+[-+.\d]++\s*+$", above[-1]):
                    array.interruption = f"The line {shortened(above[-1])}"
            above = []
        else:
            above.append(text)
            if _is_heading(form):
                heading = Row(0, "", plane=form.place(text))
            elif _names_tensor(text) or not last or arrays[last].count >= (request.count or 0):
                if last or _names_tensor(text) or not _names_tensor(title):
                    title = _words(text)
                    title = f"{title} {len(arrays) + 1}" if title in arrays else title
                heading, last = Row(0, "") if last else heading, ""
            else:
                arrays[last].interruption = f"Line {number}, {shortened(text)},"
    if len(arrays) > 2 and UNNAMED in arrays and _counts_lines(arrays[UNNAMED].rows):
        del arrays[UNNAMED]
    return arrays


def _counts_lines(rows: list[Row]) -> bool:
    """As the first numbers do in `0 ref 5 out 5` and `1 ref 7 out 6`."""
    return any(
        all(row.label and row.text.strip() == str(n) for n, row in enumerate(rows, first))
        for first in (0, 1)
    )


def _entries(lines: list[str]) -> Iterator[tuple[int, str, _Form]]:
    """Each line with its number and form. One such as `o[0]=5, o[1]=7` has several entries."""
    text = "\n".join(lines).replace("...", " ...")
    # With every digit as a 1, most lines of a log are the same, and are taken apart only once.
    patterns = _DIGITS.sub(lambda digits: "1" * len(digits[0]), text).split("\n")
    form_of = cache(_form)

    @cache
    def entries_of(pattern: str) -> list[tuple[slice, _Form]]:
        gaps = _NEXT_ENTRY.finditer(pattern) if "=" in pattern or ":" in pattern else ()
        spans = _spans_between([gap.span() for gap in gaps], pattern)
        return [(one, form_of(pattern[one])) for one in spans if _CONTENT.search(pattern[one])]

    for number, (line, pattern) in enumerate(zip(text.split("\n"), patterns, strict=True), 1):
        for span, form in entries_of(pattern):
            yield number, line[span], form


def _spans_between(spans: list[tuple[int, int]], line: str) -> list[slice]:
    edges = [0, *(edge for span in spans for edge in span), len(line)]
    return list(map(slice, edges[::2], edges[1::2]))


def _is_full(array: Rows, width: int, request: Request) -> bool:
    """Bare rows carry on a labelled one, unless it is narrower or a whole tensor by itself."""
    alone = len(array.rows) == 1 and bool(array.rows[0].label)
    return alone and (array.count < width or array.count == request.count)


def _form(line: str) -> _Form:
    # A row such as `err err err` is the output of a kernel, and no title.
    if _PLAIN.fullmatch(line) or _ONE_WORD_REPEATED.fullmatch(line):
        return _Form([], [_Field("", slice(None), len(_CELL.findall(line)), "", False)], [], "")
    checkpoint()
    # What has been understood is blanked out, so that everything else keeps its place.
    line = STATED_SHAPE.sub(lambda shape: " " * len(shape[0]), line)
    indices = []
    for index in _INDEX.finditer(line):
        axis = "[" if index["subscript"] else (index["axis"] or "").lower()
        numbers = _INDEX_NUMBER.finditer(line, *index.span())
        indices += [(axis, slice(*number.span())) for number in numbers]
    line = _INDEX.sub(lambda index: "<" * len(index[0]), line)
    spans = [values.span() for values in _VALUES.finditer(line)]
    between, fields = _spans_between(spans, line), []
    for before, (start, end) in zip(between, spans, strict=False):
        words = re.sub(r"<+", "<", line[before]).strip()
        if not re.search(r"[\w<]", words):  # Only empty cells stand before the values.
            words, start = "", start - len(re.split("[=:>]", line[before])[-1])
        count = len(_CELL.findall(line[start:end].replace("...", "")))
        named = words[-300:]
        fields.append(_Field(words, slice(start, end), count, _words(named), _names_tensor(named)))
    found = [one for s in between for one in _CELL.finditer(line, s.start, s.stop)]
    label = " ".join(word[0] for word in found)
    return _Form(indices, fields, [slice(*word.span()) for word in found], label)


def _has_values(
    form: _Form, text: str, number: int, repeats: Counter[str], request: Request
) -> bool:
    """False for a title, whose numbers stand alone in a sentence that is not repeated."""
    fields, words = form.fields, form.words
    if not words or (not fields and len(words) < 2):
        return bool(fields)
    count, labelled = sum([one.width for one in fields]), ":" in text or "=" in text
    times = repeats[fields[-1].words] if fields and fields[-1].words else 0
    in_a_row = len(fields) > 1 and count > len(words) and times < 2
    if not labelled and (in_a_row or all(_SPOILT.match(text[word]) for word in words)):
        raise CaseError(f"Line {number}: {shortened(text[words[-1]])} is not a number.")
    if count > len(fields):
        return True
    if times > 1:
        return bool(labelled or form.indices or count > 1 or times >= (request.count or 3))
    return request.count == 1 and any(roles_named(one.words) for one in fields)


def _is_heading(form: _Form) -> bool:
    """`Channel 2` or `(:,:,2) =` says where the rows below it belong."""
    axes = [axis for axis, _ in form.indices if axis not in ("", "line")]
    return bool(axes) and not form.fields and (axes[0] == "[" or len(set(axes)) == len(axes))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d]\w*", text[:300])[-6:]) if text else ""


def _names_tensor(text: str) -> bool:
    """Single letters are too often the names of axes."""
    return bool(text and roles_named(re.sub(r"\b(?:\w|in)\b", "", text[:300])))
