"""One line of a print, taken apart into words, indices and values.

Where a number stands decides what it is. One in a subscript, before a colon or after the name of
an axis is an index. Every other number is a value, and the words before it are its label.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ...core.progress import checkpoint
from .declarations import STATED_SHAPE
from .numbers import NUMBER
from .request import roles_named

_GAP = r"[\s,;|\"']"
_IN_CELL = r"[^\s,;|\"'\[\]{}()=:<>]"
_CELL = re.compile(f"{_IN_CELL}++")
# All these are meant as values, so they must reach the table, which reads them or names the fault.
_VALUE = (
    rf"(?<!{_IN_CELL})(?:{NUMBER}|-?\d{{1,3}}(?:\.\d{{3}})++|[\d.]++-|\.{{3,}}|#[a-z/\d]++[!?]"
    rf"|#?n/a|na|null|none|-?ovf)(?!{_IN_CELL})"
)
_ENTRY = rf"(?:(?<!\w)\({_VALUE}\)|{_VALUE})"
# A bracket that only opens or only closes ends a run of values, as in `[main.c:42] 5 7`.
_TO_NEXT = rf"(?:{_GAP}*+[\])}}]++{_GAP}*+[\[({{]++{_GAP}*+|{_GAP}++)"
_VALUES = re.compile(rf'(?i)"?{_ENTRY}(?:{_TO_NEXT}{_ENTRY})*+"?')
_ONLY_NUMBERS = re.compile(r"[-+.,;|\"() \t]*+[0-9][-+.,;|\"() \t0-9eE]*+")
_ONE_WORD_REPEATED = re.compile(r"\s*+([^\s,;=|.-]{1,20}+)(?:[\s,;]++-?\1)++[\s,;]*+")

_SUBSCRIPTS = r"(?:[\[(](?: *+(?:\d{1,9}+|[:.]) *+,?+){1,8}+[\])]){1,8}+"
_ASSIGNS = r"(?= *+(?:[=:](?!=)|->))"
_INDEX = re.compile(
    # Subscripts: `(2, 0) =`, `out[2]`, `out(2, 0)`, `at (2, 0)`, and `[2]` in front of a row.
    rf"(?i)(?P<subscript>{_SUBSCRIPTS}{_ASSIGNS}|(?<=\w)(?=\[){_SUBSCRIPTS}"
    rf"|(?:(?<=\bat )|(?<=\w)(?=.\d++, ?\d++\) ++\w)){_SUBSCRIPTS}"
    r"|^ *+\[ *+\d{1,9},?\](?! *+\[ *+[-\d]))"
    # Named indices: `row 2`, or a letter as in `y=2 x=0: 5`.
    r"|\b(?P<axis>row|col|column|ch|channel|plane|depth|slice|batch|image(?= \d+, )|idx|index|line"
    r"|(?:o?[a-z]|i[xyhwc])(?= ?=\s?\d+[ ,;]*+(?:[a-z:]|->)))(?: ?[=#] ?| ?)\d{1,9}+(?![.\w])"
    # Bare numbers and addresses: `2: 5`, or a console's `00> 5`.
    rf"|(?<![-+.\w=$])(?:0x[0-9a-f]{{1,15}}+|\d{{1,15}}+){_ASSIGNS}|^\d{{1,9}}(?=>)"
)
_INDEX_NUMBER = re.compile(r"0x\w+|\d+|:")
# As between `o[0]=5, o[1]=7`, or between the tuples `(1, 2), (3, 4)`.
_BETWEEN_ENTRIES = re.compile(
    rf"(?<=[\d.])[,; \t]++(?=\w*+{_SUBSCRIPTS} *+[=:]|\d++: )|(?<=\d\)), (?=\([-+.\w]++, )"
)
_CONTENT = re.compile(r"\w|\.\.\.|[*?]")
_DIGITS_OF_NUMBER = re.compile(r"\b\d++(?=[eEf]?\b)")
_DIGIT_IN_WORD = re.compile(r"[^\W\d]1|1(?![eEf]\b)[^\W\d]")
_AS_ONES = str.maketrans("0123456789", "1" * 10)

SUBSCRIPT, BARE = "[", ""  # the axis of an index that names none


class LineField(NamedTuple):
    """Values that stand together on a line, and the words before them."""

    values: slice
    width: int
    words: str = ""
    label: str = ""  # those words without their punctuation
    names_tensor: bool = False


@dataclass(frozen=True, eq=False)
class LineForm:
    """Where the parts of a line stand. A log has many lines, but they differ only in digits."""

    pattern: str
    fields: tuple[LineField, ...] = ()
    axes: tuple[str, ...] = ()  # of each index
    indices: tuple[slice, ...] = ()
    words: tuple[slice, ...] = ()
    label: str = ""


def entries(lines: list[str]) -> Iterator[tuple[int, str, LineForm]]:
    """Each line with its number and form. One such as `o[0]=5, o[1]=7` has several entries."""
    text = "\n".join(lines).replace("...", " ...")
    form_of, has_digit_in_word = cache(_form), cache(_DIGIT_IN_WORD.search)

    @cache
    def entries_of(pattern: str) -> list[tuple[slice, LineForm]]:
        gaps = _BETWEEN_ENTRIES.finditer(pattern) if re.search("[=:(]", pattern) else ()
        spans = _spans_between([gap.span() for gap in gaps], pattern)
        return [(one, form_of(pattern[one])) for one in spans if _CONTENT.search(pattern[one])]

    # With every digit as a 1, most lines of a log are the same, and are taken apart only once.
    patterns = text.translate(_AS_ONES).split("\n")
    for number, (line, pattern) in enumerate(zip(text.split("\n"), patterns, strict=True), 1):
        if has_digit_in_word(pattern):  # Names such as w1 and w2 must stay apart.
            pattern = _DIGITS_OF_NUMBER.sub(lambda digits: "1" * len(digits[0]), line)
        for span, form in entries_of(pattern):
            yield number, line[span], form


def _spans_between(spans: list[tuple[int, int]], line: str) -> list[slice]:
    edges = [0, *(edge for span in spans for edge in span), len(line)]
    return list(map(slice, edges[::2], edges[1::2]))


def _form(pattern: str) -> LineForm:
    # A row such as `err err err` is the output of a kernel, and no title.
    if _ONLY_NUMBERS.fullmatch(pattern) or _ONE_WORD_REPEATED.fullmatch(pattern):
        return LineForm(pattern, (LineField(slice(None), len(_CELL.findall(pattern))),))
    checkpoint()
    # What has been understood is blanked out, so that everything else keeps its place.
    line = STATED_SHAPE.sub(lambda shape: " " * len(shape[0]), pattern)
    axes, indices = [], []
    for index in _INDEX.finditer(line):
        for number in _INDEX_NUMBER.finditer(line, *index.span()):
            axes.append(SUBSCRIPT if index["subscript"] else (index["axis"] or BARE).lower())
            indices.append(slice(*number.span()))
    line = _INDEX.sub(lambda index: "<" * len(index[0]), line)
    spans = [values.span() for values in _VALUES.finditer(line)]
    between = _spans_between(spans, line)
    fields = [_field(line, before, end) for before, (_, end) in zip(between, spans, strict=False)]
    words = [slice(*one.span()) for s in between for one in _CELL.finditer(line, s.start, s.stop)]
    label = " ".join(line[word] for word in words)
    return LineForm(pattern, tuple(fields), tuple(axes), tuple(indices), tuple(words), label)


def _field(line: str, before: slice, end: int) -> LineField:
    words, start = re.sub(r"<+", "<", line[before]).strip(), before.stop
    if not re.search(r"[\w<]", words):  # Only empty cells stand before the values.
        words, start = "", start - len(re.split("[=:>]", line[before])[-1])
    width, near = len(_CELL.findall(line[start:end].replace("...", ""))), words[-300:]
    return LineField(slice(start, end), width, words, last_words(near), names_tensor(near))


def last_words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d]\w*", text[:300])[-6:])


def names_tensor(text: str) -> bool:
    """Single letters are too often the names of axes."""
    return bool(text and roles_named(re.sub(r"\b(?:\w|in)\b", "", text[:300])))
