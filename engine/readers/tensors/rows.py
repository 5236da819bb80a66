"""The lines of a print, gathered into arrays by the words before their values and above them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ...case.errors import CaseError
from .lines import BARE, SUBSCRIPT, LineForm, entries, last_words, names_tensor
from .request import UNNAMED, Request, roles_named, shortened

# Such as ***, 2*5.0 or ¯3, but no date.
_SPOILT_NUMBER = re.compile(r"\*\*|(?!\d+[-/.]\d+[-/.]\d)(?:[^\w#]|_)?\.?\d")
_COLUMNS = re.compile(r"\s*+Columns? (\d{1,9})(?: (?:through|to|and) \d*+)?:?\s*+")
_FACTOR = re.compile(
    r"\s*+(?:Common scale factor[a-z ]*+|(?:\w++ = )?(?=[\d.e+-]++ \*))"
    r"((?=[0.]*+[1-9])\d{1,20}+(?:\.\d{1,20}+)?(?:e[-+]?\d\d?)?)(?: \*)?\s*+"
)


class Heading(NamedTuple):
    """What a line says of the rows below it."""

    axes: tuple[str, ...] = ()
    place: tuple[str, ...] = ()  # its indices, as in `Channel 2` or `(:,:,2) =`
    factor: float = 1.0
    column: int = 1  # where the rows start, if a wide table is printed in blocks of columns


class Row(NamedTuple):
    number: int  # of its line
    text: str  # only the values
    place: tuple[str, ...]  # the indices on its line
    form: LineForm
    heading: Heading


@dataclass
class Rows:
    """The rows of one array."""

    above: list[str]  # the lines between the array before it and its first row
    rows: list[Row] = field(default_factory=list)
    count: int = 0
    interruption: str = ""  # a line of text among the rows


def arrays_of_rows(lines: list[str], request: Request) -> dict[str, Rows]:
    found = list(entries(lines))
    repeats: Counter[str] = Counter()
    for form, times in Counter(form for _, _, form in found).items():
        for one in form.fields:
            repeats[one.words] += times
    gatherer, has_values = _Gatherer(request), {}
    for number, text, form in found:
        if form not in has_values:
            has_values[form] = _has_values(form, text, number, repeats, request)
        (gatherer.take_values if has_values[form] else gatherer.take_words)(number, text, form)
    arrays = gatherer.arrays
    if len(arrays) > 2 and UNNAMED in arrays and _counts_lines(arrays[UNNAMED].rows):
        del arrays[UNNAMED]
    return arrays


class _Gatherer:
    def __init__(self, request: Request) -> None:
        self.arrays: dict[str, Rows] = {}
        self._wanted = request.count or 0
        self._above: list[str] = []
        self._heading = Heading()
        self._title = self._current = ""  # bare rows carry on the current array

    def take_values(self, number: int, text: str, form: LineForm) -> None:
        place = tuple([text[span] for span in form.indices])
        for values, width, words, label, is_tensors_name in form.fields:
            if is_tensors_name:
                self._current = label
            elif len(form.fields) > 1 or ":" in words or "=" in words:
                self._current = f"{self._title} {label}".strip() or UNNAMED
            elif not self._current or (not label and self._is_full(width)):
                self._current = self._title or UNNAMED
            if (array := self.arrays.get(self._current)) is None:
                array = self.arrays[self._current] = Rows([*self._above, text])
                if width == 1 and re.search(r"[:=] *+[-+.\d]++\s*+$", "".join(self._above[-1:])):
                    array.interruption = f"The line {shortened(self._above[-1])}"
            array.rows.append(Row(number, text[values], place, form, self._heading))
            array.count += width
        self._above.clear()

    def take_words(self, number: int, text: str, form: LineForm) -> None:
        if factor := _FACTOR.fullmatch(text):
            self._heading = self._heading._replace(factor=float(factor[1]))
            return
        if columns := _COLUMNS.fullmatch(text):
            self._heading = self._heading._replace(column=int(columns[1]))
            return
        self._above.append(text)
        current = self.arrays.get(self._current)
        if _is_heading(form):
            self._heading = Heading(form.axes, tuple([text[span] for span in form.indices]))
        elif current and current.count < self._wanted and not names_tensor(text):
            current.interruption = f"Line {number}, {shortened(text)},"
        elif current or names_tensor(text) or not names_tensor(self._title):
            title = last_words(text)
            self._title = f"{title} {len(self.arrays) + 1}" if title in self.arrays else title
            self._heading, self._current = Heading() if current else self._heading, ""

    def _is_full(self, width: int) -> bool:
        """Bare rows carry on a labelled one, unless it is narrower or a whole tensor by itself."""
        array = self.arrays[self._current]
        alone = len(array.rows) == 1 and bool(array.rows[0].form.label)
        return alone and (array.count < width or array.count == self._wanted)


def _has_values(
    form: LineForm, text: str, number: int, repeats: Counter[str], request: Request
) -> bool:
    """False for a title, whose numbers stand alone in a sentence that is not repeated."""
    fields, words = form.fields, form.words
    if _FACTOR.fullmatch(form.pattern) or _COLUMNS.fullmatch(form.pattern):
        return False
    if not words or (not fields and len(words) < 2):
        return bool(fields)
    count, labelled = sum(one.width for one in fields), ":" in text or "=" in text
    times = repeats[fields[-1].words] if fields and fields[-1].words else 0
    in_a_row = len(fields) > 1 and count > len(words) and times < 2
    if not labelled and (in_a_row or all(_SPOILT_NUMBER.match(text[word]) for word in words)):
        raise CaseError(f"Line {number}: {shortened(text[words[-1]])} is not a number.")
    if count > len(fields):
        return True
    if times > 1:
        return bool(labelled or form.indices or count > 1 or times >= (request.count or 3))
    return request.count == 1 and any(roles_named(one.words) for one in fields)


def _is_heading(form: LineForm) -> bool:
    axes = [axis for axis in form.axes if axis not in (BARE, "line")]
    return bool(axes) and not form.fields and (axes[0] == SUBSCRIPT or len(set(axes)) == len(axes))


def _counts_lines(rows: list[Row]) -> bool:
    """As the first numbers do in `0 ref 5 out 5` and `1 ref 7 out 6`."""
    return any(
        all(row.form.label and row.text.strip() == str(n) for n, row in enumerate(rows, first))
        for first in (0, 1)
    )
