"""Numbers as programs print them, and how many digits they were printed with."""

import re
from contextlib import suppress
from itertools import islice

import numpy as np

from ...case import limits
from ...case.errors import CaseError
from ...case.observed import MOST_DIGITS
from ...case.schema import Array
from .dump import Dump
from .request import shortened

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_NAMED = {
    "flt_max": _FLOAT32_MAX,
    "huge_val": np.inf,
    "huge_valf": np.inf,
    "1.#inf": np.inf,
    "1.#qnan": np.nan,
    "1.#ind": np.nan,
    "int8_min": -128,
    "int8_max": 127,
    "uint8_max": 255,
}
_DECIMAL = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?"
_HEX = r"0x[0-9a-f]++(?:\.?[0-9a-f]*+p[-+]?[0-9]++)?"
_NAME = "|".join(map(re.escape, _NAMED))
_TOKEN = re.compile(
    rf"([-+]?)(?:({_HEX})[ulf]*|({_NAME})0*|({_DECIMAL}|nan|inf|infinity)[ulf]{{0,3}})", re.I
)
NUMBER = rf"[-+]?(?:{_DECIMAL}|{_HEX}|(?:{_NAME})0*|nan|inf|infinity)[ulf]{{0,3}}"
_PRINTED_DIGITS = re.compile(
    r"(?<!\S)[-+]?([0-9]*+)\.?([0-9]*+)(?:[eE]([-+]?[0-9]{1,3}))?[fF]?(?!\S)"
)

_SAMPLE = 20_000  # numbers that decide the printed precision
_PERCENT_G_DIGITS = 6
_CHARACTERS_PER_PASS = 2**22


def is_number(token: str) -> bool:
    return _TOKEN.fullmatch(token) is not None


def check_count(text: str) -> None:
    """Refuse a text with too many numbers before any of them is parsed."""
    if len(text) <= limits.TEXT_VALUES.most:
        return
    count = 0
    for first in range(0, len(text), _CHARACTERS_PER_PASS):
        part = text[first : first + _CHARACTERS_PER_PASS + 1].encode("ascii", "replace")
        apart = np.isin(np.frombuffer(part, np.uint8), list(b" \t\n\r,;|[]{}()\"'"), kind="table")
        count += int(np.count_nonzero(apart[:-1] & ~apart[1:]))
        limits.TEXT_VALUES.check(count, "The start of the text")


def read_numbers(text: str) -> Dump:
    """A flat dump of numbers that only white space separates."""
    values = _values(text)
    if "0x" in text or "0X" in text:
        return Dump(values, hexadecimal="p" not in text.lower())  # with a p, they are %a floats
    _check_leading_zeros(text)
    # Whole numbers count as exact: NumPy and PyTorch print `3.` only for what is exactly 3.
    decimals, digits = _precision(text) if re.search(r"\.[0-9]|[eE]", text) else (None, None)
    return Dump(values, decimals=decimals, digits=digits)


def _check_leading_zeros(text: str) -> None:
    """`%03d` pads every number. One that alone has zeros in front is octal, or an offset."""
    sample = text[:_CHARACTERS_PER_PASS]
    padded = re.search(r"(?<!\S)-?0++(?:[89]|[1-9]\d++)(?!\S)", sample)
    if padded and min(map(len, sample.split())) < len(padded[0]):
        raise CaseError(
            f"{shortened(padded[0])} has zeros in front where other numbers have none, so it may "
            "be octal, or an offset. Give the values alone, in decimal."
        )


def _values(text: str) -> Array:
    if re.match(r"\s*+[-+.0-9]", text):
        with suppress(ValueError):
            return np.fromstring(text, sep=" ")
    return np.fromiter((_value(token[0]) for token in re.finditer(r"\S+", text)), np.float64)


def _value(token: str) -> float:
    if not (parts := _TOKEN.fullmatch(token)):
        raise CaseError(f"{shortened(token)} is not a number.")
    sign, hexadecimal, name, decimal = parts.groups()
    try:
        value = (
            float.fromhex(hexadecimal) if hexadecimal else float(decimal or _NAMED[name.lower()])
        )
    except (OverflowError, ValueError, KeyError):
        raise CaseError(f"{shortened(token)} is not a number that a tensor can hold.") from None
    return -value if sign == "-" else value


def _precision(text: str) -> tuple[int | None, int | None]:
    """Whether decimals were fixed (%f), or digits (%e), or either may have been (%g, NumPy)."""
    decimals, digits, scientific = [], [], 0
    for number in islice(_PRINTED_DIGITS.finditer(text), _SAMPLE * 50):
        whole, fraction, exponent = number.groups()
        if significant := (whole + fraction).lstrip("0"):
            decimals.append(len(fraction) - int(exponent or 0))
            digits.append(len(significant))
            scientific += exponent is not None
            if len(digits) == _SAMPLE:
                break
    if not digits:  # Zeros such as 0.00 have been rounded too.
        zero = re.search(r"\.(0+)", text)
        return (min(len(zero[1]), MOST_DIGITS) if zero else None), None
    most_decimals, most_digits = max(decimals), max(digits)
    kept_decimals, kept_digits = min(most_decimals, MOST_DIGITS), min(most_digits, MOST_DIGITS)
    if scientific == len(digits) or most_decimals <= 0:
        # NumPy writes 1.e+03 only when the digits that it drops are zeros.
        return None, kept_digits if most_digits > 2 or min(digits) > 1 else None
    by_digits = min(decimals) < most_decimals and (
        most_digits >= _PERCENT_G_DIGITS
        or (most_digits > 2 and scientific > 0)
        or (most_digits > 2 and digits.count(most_digits) > 2 * decimals.count(most_decimals))
    )
    return kept_decimals, kept_digits if by_digits else None
