"""What a comma, a point or a space means in a table, and the spellings of spreadsheets."""

import re

from ...case.errors import CaseError
from .request import Request, shortened

_SAMPLE = 200_000  # characters that decide
# A number whose decimal mark is this one. The other mark may group its thousands.
_WRITTEN_WITH = {
    "point": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?"),
    "comma": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"),
}
_MARKS = {"point": "The point; commas group or separate", "comma": "The comma; points group"}
_NEGATIVE = re.compile(r"\(([\d.]++)\)|(?<![\w.+-])([\d.]++)-(?![\w.])")


def delimiter_of(text: str) -> str | None:
    """None where spaces separate."""
    return next((mark for mark in ";\t|," if mark in text), None)


def with_plain_numbers(text: str, header: str, request: Request) -> str:
    """The same table, with a point for decimals and nothing between thousands."""
    text = _without_grouping_spaces(text)
    mark = None if "decimal" in request.choices else _decimal_mark(text[:_SAMPLE], header, request)
    if mark or ("decimal" in request.choices and re.search(r"\d[.,]\d", text)):
        mark = request.choose("decimal", _MARKS, mark)
    if mark is not None:
        # Where commas also separate the cells, only those within quotes belong to a number.
        unquoted = re.sub(r'"[^"]*"', "0", text[:_SAMPLE]) if '"' in text else ""
        if delimiter_of(unquoted) == "," and re.search(r'\d,[-+\d"]', unquoted):
            text = re.sub(r'"[^"\n]*"', lambda cell: _with_mark(cell[0], mark), text)
        elif mark == "comma" or _is_spaced(text[:_SAMPLE]):
            text = _with_mark(text, mark)
    return _with_minus_signs(text).replace("(", " ").replace(")", " ")


def check_no_decimal_commas(text: str, count: int, request: Request) -> None:
    """`[0,5, 1,25]` was read as four values, but may be the two that the case has."""
    apart = "." not in text and re.search(r"\d,? ++-?\d", text)
    if apart and count - len(re.findall(r"\d,(?=\d)", text)) == request.count:
        raise CaseError("These numbers seem to have decimal commas. Print them with points.")


def _with_minus_signs(text: str) -> str:
    """Spreadsheets may write -5 as `(5)` or `5-`. A log may put every value in parentheses."""
    if "(" in text and not re.search(r"\d", re.sub(r"\( *+[-+.\w]++ *+\)", "", text)):
        if not re.search(r"\( *+-", text) and _NEGATIVE.search(text):
            raise CaseError(
                "Every number stands in parentheses, which in a spreadsheet means that it is "
                "negative. Give the numbers without them."
            )
    elif "(" in text or re.search(r"-(?<=\d-)", text):
        return _NEGATIVE.sub(lambda number: f"-{number[1] or number[2]}", text)
    return text


def _with_mark(text: str, mark: str) -> str:
    if mark == "comma":
        return text.replace(".", "").replace(",", ".")
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)


def _without_grouping_spaces(text: str) -> str:
    """`1 234` is one number where something else separates, and every such gap fits the pattern."""
    sample = text[:_SAMPLE]
    gaps = re.findall(r"(?<![\d.])([\d.]++) (?=(\d++))", sample)
    separated = re.search(r"[;\t|]|, ?[-+\d\"]", sample)
    if separated and gaps and all(len(b) == 3 and len(a) <= 3 and "." not in a for a, b in gaps):
        return re.sub(r"(?<=\d) (?=\d{3})", "", text)
    return text


def _is_spaced(text: str) -> bool:
    return re.search(r"[;|]|[^\s,][ \t]++[^\s,]", text) is not None


def _decimal_mark(text: str, header: str, request: Request) -> str | None:
    """None where points are decimal and commas, if there are any, only separate."""
    in_quotes = " ".join(re.findall(r'"([^"\n]*)"', text))
    quoted = re.search(r"\d,\d", in_quotes)
    numbers = re.findall(r"[\d.]++(?:,[\d.]++)*+", in_quotes if quoted else text)
    marks = [mark for mark, form in _WRITTEN_WITH.items() if all(map(form.fullmatch, numbers))]
    marked = [one for one in numbers if "," in one] or [one for one in numbers if "." in one]
    if not marks or not marked or "0x" in text.lower():
        return None
    if "," not in marked[0]:
        # Between semicolons 1.234 may be a thousand and more, unless %.3f gave all a point.
        if marks == ["point"] or len(marked) == len(numbers) or not re.search(r"[;\t]", text):
            return "comma" if marks == ["comma"] and ("," not in text or ";" in text) else None
    elif not quoted and not re.search(r"[;\t|]", text):
        # Each number may be two: a column of 1,5 is also a table of two columns.
        fits_apart, spaced = len(re.findall(r"[^\s,]+", text)) == request.count, _is_spaced(text)
        if fits_apart or "comma" not in marks or re.search(r",[-+\s]|\D,", text):
            return "point" if spaced and "point" in marks and not fits_apart else None
        if not spaced and (len(numbers) != request.count or re.search(r"\w,\w", header)):
            marks = list(_MARKS)
    question = f"Which is the decimal mark in {shortened(marked[0])}?"
    if marks == ["comma"]:
        request.assume("Commas were read as decimal marks.")
    return marks[0] if len(marks) == 1 else request.choose("decimal", _MARKS, None, question)
