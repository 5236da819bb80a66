"""Numbers, sizes and lists as people write them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import isfinite, isnan


@lru_cache(maxsize=4096)
def number(value: float, digits: int = 6) -> str:
    """Whole numbers in full, others to that many significant digits, with a real minus sign."""
    if not isfinite(value):
        return "NaN" if isnan(value) else "∞" if value > 0 else "−∞"
    if abs(value) < 2**32 and (value == int(value) or abs(value) >= 10**digits - 0.5):
        text = str(round(value))
    else:
        text = f"{value:.{digits}g}".replace("e+", "e").replace("e-0", "e-")
    return text.replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def size_text(sizes: Iterable[int]) -> str:
    return "×".join(map(str, sizes))


def with_and(parts: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def printable(text: str) -> str:
    """A user's text, without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
