"""Numbers in nested brackets: NumPy, PyTorch and TensorFlow prints, lists and C initializers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import limits
from ...errors import CaseError
from ...words import size_text
from .declarations import STATED_SHAPE, declared_name, with_declarations
from .dump import Dump, checked_shape
from .numbers import is_number, read_numbers
from .request import Request

# Not a subscript, and with a number after its opening brackets.
_OPENING = re.compile(
    r"((?:(?<![\w\]])\[|\{)[\s\[{]*+)(?=(['\"]?[-+]?(?:\.?\d|(?i:nan|inf)|[A-Z]\w*_M|HUGE_))?)"
)
_ARGUMENTS = re.compile(r"(?:\s*+,\s*+\w+=(?:\w*+\([^()]*+\)|<[^<>]*+>|[^,()\s]++))*+\)?>?")
_PUNCTUATION = ",;\"'\\"
_AS_SPACES = str.maketrans(dict.fromkeys(_PUNCTUATION + "[]{}", " "))
_WORDS_BEFORE = 400  # characters in which a declaration is looked for


class _Array(NamedTuple):
    before: str
    body: str
    after: str
    rank: int


def read_brackets(text: str, request: Request) -> Dump | None:
    """None where the text is better read as rows."""
    arrays = list(_arrays(text))
    if not arrays or (all(array.rank == 1 for array in arrays) and _are_rows(arrays, text)):
        return None
    named: dict[str, _Array] = {}
    for number, array in enumerate(arrays, 1):
        name = declared_name(array.before)
        named[name if name and name not in named else f"{name} {number}".strip()] = array
    if planes := _planes(arrays, request):
        return planes
    labels = {
        name: f"{name}: {' '.join(one.body[:60].split())[:30]}…" for name, one in named.items()
    }
    chosen = named[request.pick(labels)]
    return with_declarations(_nested(chosen.body), chosen.before, chosen.after, text, request)


def _arrays(text: str) -> Iterator[_Array]:
    position = previous_end = found = 0
    while opening := _OPENING.search(text, position):
        start, position = opening.span()
        rank = opening[1].count("[") + opening[1].count("{")
        limits.NESTING.check(rank, "The nesting")
        if opening[2] is None:
            continue
        closing = re.compile(rf"[\]}}](?:[\s,.\\]*+[\]}}]){{{rank - 1}}}").search(text, position)
        if closing is None:
            if rank == 1:
                return
            raise CaseError(
                f"The text opens {rank} brackets and does not close them together. "
                "Is its end missing?"
            )
        position = closing.end()
        before = text[max(previous_end, start - _WORDS_BEFORE) : start]
        body = text[start:position]
        if rank == 1 and not _is_list_of_values(before, body, text[position : position + 4]):
            continue
        arguments = _ARGUMENTS.match(text, position)
        assert arguments
        position = previous_end = arguments.end()
        found += 1
        if found > limits.ARRAYS.most and rank == 1:
            return  # so many can only be rows
        limits.ARRAYS.check(found, "The text")
        yield _Array(before, body, arguments[0], rank)


def _is_list_of_values(before: str, body: str, following: str) -> bool:
    """As opposed to a timestamp, an index, a shape or bytes in hex."""
    wrapped = before.endswith(("tensor(", "array(", "Tensor("))
    if any(shape.end() > len(before) for shape in STATED_SHAPE.finditer(before + body[:200])):
        return False
    if wrapped or body[0] == "{":
        return True
    tokens = body[:400].translate(_AS_SPACES).replace("...", " ").split()[:8]
    plain = all(is_number(token) and not re.fullmatch(r"0\d+|\d+[fF]", token) for token in tokens)
    return plain and len(tokens) > 1 and not following.lstrip(" ").startswith(("=", ":"))


def _are_rows(arrays: list[_Array], text: str) -> bool:
    """Lists on lines of their own are rows, as are lines of numbers beside a list."""
    names = {re.sub(r"\d", "", declared_name(array.before)) for array in arrays}
    if len(arrays) > 1 and len(names) < len(arrays) and not any(a.after.strip(")") for a in arrays):
        return True
    outside = text.replace(arrays[0].body, "[]", 1) if len(arrays) == 1 else ""
    return re.search(r"(?m)^[ \t]*+[-+.\d]++[ \t,;]++[-+.\d][-+.\d \t,;eE]*+$", outside) is not None


def _planes(arrays: list[_Array], request: Request) -> Dump | None:
    """Rows or channels that a loop printed one by one, and that add up to the case's tensor."""
    names = {re.sub(r"\d", "", declared_name(array.before)).strip() for array in arrays[1:]}
    if len(arrays) < 2 or len(names) > 1 or arrays[0].rank > 2 or "array" in request.choices:
        return None
    try:
        stacked = _nested(f"[{' '.join(array.body for array in arrays)}]")
    except CaseError:
        return None
    if stacked.count != request.count:
        return None
    request.assume(f"The {len(arrays)} arrays were stacked into one of {size_text(stacked.shown)}.")
    return stacked.but(origin="planes" if re.search(r"(?i)\bch", names.pop()) else None)


def _nested(body: str) -> Dump:
    body = body.replace("...", " ~ ")
    shape, gaps = _structure(_skeleton(body))
    dump = read_numbers(body.replace("~", " ").translate(_AS_SPACES))
    if dump.count != np.prod(checked_shape(shape)):
        raise CaseError("The brackets hold something other than numbers.")
    dump = dump.reshaped(shape)
    if len(shape) == 1 and gaps == shape:
        return dump.but(partial=True)
    return dump.but(gaps=gaps) if any(gap is not None for gap in gaps) else dump


def _skeleton(body: str) -> bytes:
    """Only the brackets and gaps, with an x for each number: `[[xx~x][xx~x]]`."""
    table = bytearray(b"x" * 256)
    table[: ord(" ") + 1] = b" " * (ord(" ") + 1)
    for letter, symbol in zip(f"[]{{}}~{_PUNCTUATION}", "[][]~" + " " * 5, strict=True):
        table[ord(letter)] = ord(symbol)
    symbols = np.frombuffer(body.encode("ascii", "replace").translate(table), np.uint8)
    kept = symbols != ord(" ")
    kept[1:] &= (symbols[1:] != ord("x")) | (symbols[:-1] != ord("x"))
    return symbols[kept].tobytes()


def _structure(skeleton: bytes) -> tuple[tuple[int, ...], tuple[int | None, ...]]:
    """Fold the innermost lists into one x each, until only one is left."""
    shape: tuple[int, ...] = ()
    gaps: tuple[int | None, ...] = ()
    while skeleton != b"x":
        limits.NESTING.check(len(shape) + 1, "The nesting")
        first = re.search(rb"\[(x++)(~?)(x*+)\]", skeleton)
        folded = skeleton.replace(first[0], b"y") if first else skeleton
        if first is None or b"x" in folded:
            raise CaseError(_unevenness(first[0] if first else b"", folded))
        skeleton = folded.replace(b"y", b"x")
        shape = (len(first[1]) + len(first[3]), *shape)
        gaps = (len(first[1]) if first[2] else None, *gaps)
    return shape, gaps


def _unevenness(first: bytes, folded: bytes) -> str:
    other = re.search(rb"\[[x~]++\]", folded)
    if not first or not other or first.count(b"x") == other[0].count(b"x"):
        return "The brackets do not pair up into a tensor."
    return (
        f"The lists differ in length: list {folded.count(b'y', 0, other.start()) + 1:,} of its "
        f"level has {other[0].count(b'x'):,} entries, but the first has {first.count(b'x'):,}."
    )
