"""Lines of numbers among titles, labels and log lines: which of them belong to the tensor."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ... import limits
from ...errors import CaseError
from .declarations import STATED_SHAPE, stated_shape, with_stated_shape
from .dump import Dump
from .hexadecimal import with_hex_marked
from .numbers import is_number
from .request import Request, roles_named, shortened
from .tables import Row, read_table

_PLAIN = re.compile(r"[-+.,; \t]*+[0-9][-+.,; \t0-9eE]*+")
_CELL = re.compile(r"[^\s,;|\"'\[\]{}()]++")
_STARTS_WITH_VALUES = re.compile(r"\s*+(?:[-+.\d]++[\s,;]++){3}")
# Up to the last colon, equals sign or arrow, or a bracketed tag or index before the values.
_PREFIX = re.compile(r".{0,300}(?:[:=>]|[\])](?=[ \t]++[-+.\d\[]))")
_ROW_NUMBER = re.compile(
    r"(?i)\W*+(?:row|line|y|h) ?#?\d++\"?(?=[\s,;|]++\S)|\s*+\d++ \|(?=[^|]*+\|?$)|"
)
_SPREADSHEET_NUMBER = re.compile(r"-?\d{1,3}(?:\.\d{3})++|[\d.]++-")
_SPOILT_CELL = re.compile(r"(?i)#[a-z][a-z/0]*+[!?]?|n/a|na|null|none")
_SUMMARY = re.compile(r"(?i)(?:grand )?totals?|sum|mean|average")
_ENOUGH = 2000  # characters that tell what kind of line it is


class _Line(NamedTuple):
    row: Row
    label: str  # without its digits, so that `row 1:` and `row 2:` belong together
    title: str  # of the last line above that names a tensor

    @property
    def width(self) -> int:
        return sum(1 for _ in _CELL.finditer(self.row.text))


def read_rows(text: str, request: Request) -> Dump:
    limits.LINES.check(text.count("\n"), "The text")
    text, partial = _without_final_dots(text)
    shape = stated_shape(text[:_ENOUGH])
    lines = with_hex_marked(STATED_SHAPE.sub("", text).split("\n"), request)
    kept = _without_asides(list(_lines_of_numbers(lines)))
    if not kept:
        raise CaseError("There are no numbers to read here.")
    used = {line.row.number for line in kept}
    skipped = [line for n, line in enumerate(lines, 1) if n not in used and re.search(r"\w", line)]
    if skipped:
        others = f" and {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
        request.assume(f"The line {shortened(skipped[0])}{others} held no values of the tensor.")

    rows = [line.row for line in _chosen(kept, request)]
    above = (line for line in reversed(lines[: rows[0].number - 1]) if re.search(r"\w", line))
    header = next(above, "")[:_ENOUGH]
    dump = read_table(rows, header, request)
    if re.search(r"(?i)\b(?:ch|channel|plane) ?[\[#=]?\d", header):
        dump = dump.but(origin="planes")
    if partial:
        dump = dump.reshaped((dump.count,)).but(partial=True)
    return with_stated_shape(dump, shape) if shape else dump


def _without_final_dots(text: str) -> tuple[str, bool]:
    """Dots after the last value mean that more follow; anywhere else they hide how many."""
    dots = re.search(r"(?<=[\d.])[\s,;]*+\.\.\.++", text) if "..." in text else None
    if dots is None:
        return text, False
    if re.match(r"[\s,;]*+(?:[^\n]{0,300}[:=] *+)?[-+]?\.?\d", text[dots.end() :]):
        raise CaseError("Values are left out with `...`, which can be placed only within brackets.")
    return text[: dots.start()], True


def _lines_of_numbers(lines: list[str]) -> Iterator[_Line]:
    title = ""
    for number, line in enumerate(lines, 1):
        prefix, label, values = ("", "", line) if _PLAIN.fullmatch(line) else _parts(line)
        if values:
            yield _Line(Row(number, values, bool(label)), _words(prefix or label), title)
        elif _names_tensor(words := _words(line)):
            title = words


def _parts(line: str) -> tuple[str, str, str]:
    """A log prefix, a row's label and its values; a title or header has no values."""
    if re.fullmatch(r"\s*+[-+.\deE]++ \*\s*", line):
        raise CaseError(f"{shortened(line)} scales the numbers below it. Print them in full.")
    line = re.sub(r"(?:^|\s)#(?:\s|$).*", "", line)
    prefixed = None if _STARTS_WITH_VALUES.match(line) else _PREFIX.match(line)
    prefix = prefixed[0] if prefixed else ""
    rest = line[len(prefix) :]
    numbered = _ROW_NUMBER.match(rest)
    assert numbered  # it matches nothing at least
    cells = list(_CELL.finditer(rest, numbered.end(), _ENOUGH))
    numeric = [_is_meant_as_number(cell[0]) for cell in cells]
    if True not in numeric:
        return prefix, "", ""
    first, share = numeric.index(True), sum(numeric) / len(numeric)
    # A row with a bad cell must reach the table, to be named there, and not pass as a title.
    mostly = share > 0.5 or (share == 0.5 and first == 0 and re.search(r"[,;\t]", rest))
    if not (all(numeric[first:]) or mostly):
        return prefix, "", ""
    end = cells[first - 1].end() if first else numbered.end()
    return prefix, rest[:end], re.sub(r"^[\"']? *[,;|\t]?", "", rest[end:]) if end else rest


def _is_meant_as_number(cell: str) -> bool:
    return bool(
        is_number(cell) or _SPREADSHEET_NUMBER.fullmatch(cell) or _SPOILT_CELL.fullmatch(cell)
    )


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", text[:300])) if text else ""


def _names_tensor(words: str) -> bool:
    """Single letters are too often the names of axes."""
    return bool(words and roles_named(re.sub(r"\b(?:\w|in)\b", "", words)))


def _without_asides(lines: list[_Line]) -> list[_Line]:
    """Drop totals, and single numbers under another label, as in `time: 12` or `Channel 3`."""
    if not any(line.label for line in lines):
        return lines
    counts: Counter[str] = Counter()
    for line in lines:
        counts[line.label] += line.width
    ((main, most),) = counts.most_common(1)
    return [
        line
        for line in lines
        if line.label in ("", main)
        or not (_SUMMARY.fullmatch(line.label) or (line.width == 1 and most > 1))
    ]


def _chosen(lines: list[_Line], request: Request) -> list[_Line]:
    """Where a log shows several tensors, the lines of the one that is meant."""
    if len({(line.title, line.label) for line in lines}) == 1:
        return lines
    arrays: dict[str, list[_Line]] = defaultdict(list)
    name, above = "", lines[0]
    for line in lines:
        label = "" if line.row.labelled and not _names_tensor(line.label) else line.label
        if not name or label or line.title != above.title or line.width > above.width:
            titled = label if _names_tensor(label) else f"{line.title} {label}".strip()
            name = titled or "unnamed"
        arrays[name].append(line)
        above = line
    counts = {name: sum(line.width for line in one) for name, one in arrays.items()}
    labels = {name: f"{name}: {count:,} values" for name, count in counts.items()}
    if len(arrays) > 1 and not any(map(_names_tensor, arrays)):
        fitting = [name for name, count in counts.items() if count == request.count]
        if "array" not in request.choices and sum(counts.values()) == request.count:
            return lines
        if "array" not in request.choices and len(fitting) == 1:
            request.assume(f"Only the lines of {shortened(fitting[0])} were read.")
            return arrays[fitting[0]]
        labels["all"] = "All of them, as one tensor"
    return arrays.get(request.pick(labels), lines)
