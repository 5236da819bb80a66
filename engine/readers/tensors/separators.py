"""What a comma, a point or a space means in a table, and the spellings of spreadsheets."""

import re

from .request import Request, shortened

_SAMPLE = 200_000  # characters that decide
_WITH_COMMA = re.compile(r"(?<![\d.,])[\d.]++(?:,[\d.]++)++")
_GROUPED_BY_COMMAS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+")
_DECIMAL_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d+")
_NEGATIVE = re.compile(r"\(([\d.]++)\)|(?<![\w.+-])([\d.]++)-(?![\w.])")


def delimiter_of(text: str) -> str | None:
    """None where spaces separate."""
    return next((mark for mark in ";\t|," if mark in text), None)


def with_plain_numbers(text: str, request: Request) -> str:
    """The same table, with a point for decimals and nothing between thousands."""
    text = _without_grouping_spaces(text)
    mark = None if "decimal" in request.choices else _decimal_mark(text[:_SAMPLE], request)
    if mark or ("decimal" in request.choices and re.search(r"\d[.,]\d", text)):
        mark = request.choose("decimal", {"point": "A point", "comma": "A comma"}, mark)
    if mark is not None:
        quoted = '"' in text and re.search(r'\d,[-+\d"]', re.sub(r'"[^"]*"', "0", text[:_SAMPLE]))
        if quoted:
            text = re.sub(r'"[^"\n]*"', lambda cell: _with_mark(cell[0], mark), text)
        elif mark == "comma" or _has_other_separator(text[:_SAMPLE]):
            text = _with_mark(text, mark)
    if "(" in text or re.search(r"\d-", text):
        text = _NEGATIVE.sub(lambda number: f"-{number[1] or number[2]}", text)
    return text.replace("(", " ").replace(")", " ")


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


def _has_other_separator(text: str) -> bool:
    return re.search(r"[;|]|[^\s,][ \t]++[^\s,]", text) is not None


def _decimal_mark(text: str, request: Request) -> str | None:
    """None where commas, if there are any, only separate."""
    in_quotes = " ".join(re.findall(r'"([^"\n]*)"', text))
    quoted = _WITH_COMMA.findall(in_quotes)
    numbers = quoted or _WITH_COMMA.findall(text)
    if "0x" in text.lower():
        return None
    if not numbers:
        return _mark_of_points(text, request)
    as_decimals = all(map(_DECIMAL_COMMA.fullmatch, numbers))
    as_thousands = all(map(_GROUPED_BY_COMMAS.fullmatch, numbers))
    points = re.findall(r"(?<![\d.,])\d*+\.[\d.]++(?!,\d)", in_quotes if quoted else text)
    as_decimals &= all(map(_GROUPED_BY_POINTS.fullmatch, points))
    if not as_decimals and not as_thousands:
        return None
    example = shortened(numbers[0])
    if not quoted and not re.search(r"[;\t|]", text):
        # Each number may be two: a column of 1,5 is also a table of two columns.
        apart = len(re.findall(r"[^\s,]+", text))
        if re.search(r",[-+\s]|[^\d],", text) or apart == request.count or not as_decimals:
            return (
                "point"
                if _has_other_separator(text) and apart != request.count and as_thousands
                else None
            )
        if len(text.split()) != request.count and not _has_other_separator(text):
            return _asked(example, "Two numbers", request)
    if as_decimals and as_thousands:
        return _asked(example, "Thousands", request)
    if as_decimals:
        request.assume(f"The comma in {example} was read as a decimal mark.")
    return "comma" if as_decimals else "point"


def _mark_of_points(text: str, request: Request) -> str | None:
    """Where semicolons separate, 1.234 may be a thousand and more."""
    numbers = re.findall(r"(?<![\d.])\d*+\.[\d.]*+", text)
    if not numbers or not all(map(_GROUPED_BY_POINTS.fullmatch, numbers)):
        return None
    if any(number.count(".") > 1 for number in numbers):
        return "comma" if ";" in text or "," not in text else None
    # With %.3f, every number would have a point.
    if not re.search(r"[;\t]", text) or not re.search(r"(?<![\d.])\d{1,3}(?![\d.])", text):
        return None
    options = {"point": "A decimal point", "comma": "It groups thousands"}
    return request.choose(
        "decimal", options, None, f"What is the point in {shortened(numbers[0])}?"
    )


def _asked(example: str, otherwise: str, request: Request) -> str:
    options = {"comma": "A decimal comma", "point": otherwise}
    return request.choose("decimal", options, None, f"Is the comma in {example} a decimal mark?")
