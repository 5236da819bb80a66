"""Numbers in nested brackets: NumPy, PyTorch and TensorFlow prints, lists and C initializers."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...case import limits
from ...case.errors import CaseError
from .declarations import STATED_SHAPE, declared_name, with_declarations
from .dump import Dump, checked_shape
from .indices import in_index_order
from .numbers import is_number, read_numbers
from .request import Request

# Not a subscript, and with a number after its opening brackets.
_OPENING = re.compile(
    r"([\[{](?<![\w\]]\[)[\s\[{]*+)(?=(['\"]?[-+]?(?:\.?\d|(?i:nan|inf)|[A-Z]\w*_M|HUGE_))?)"
)
_ARGUMENTS = re.compile(
    r"(?:\s*+,\s*+\w+=(?:\w*+\([^()]*+\)|<[^<>]*+>|\[[^][]*+\]|[^,()\s]++))*+\)?>?"
)
# What stands before an array is its label, unless that is only numbers or has a row of them.
_VALUES_IN_LABEL = re.compile(r"^[-+.\d\s,;]*+$|^[^(\[{]*?(?<!\S)(?:[-+]?[.\d]++[ ,;]++){3}")
_LABELLED_NUMBER = re.compile(r"(?:\b([A-Za-z]++)[ =#]{0,3})?(\d{1,9})")
_PUNCTUATION = ",;\"'\\"
_AS_SPACES = str.maketrans(dict.fromkeys(_PUNCTUATION + "[]{}", " "))
_WORDS_BEFORE = 400  # characters in which a declaration is looked for


class _Array(NamedTuple):
    start: int
    before: str
    body: str
    after: str
    rank: int


class Found(NamedTuple):
    """An array in a text. Only the one that is meant gets read."""

    summary: str
    read: Callable[[], Dump]


def arrays_in_brackets(text: str, request: Request) -> tuple[dict[str, Found], str]:
    """The arrays by name, and the text that is left over."""
    arrays = list(_arrays(text))
    readers: dict[str, Found] = {}
    for _, alike in groupby(arrays, lambda one: re.sub(r"\d", "", declared_name(one.before))):
        group = list(alike)
        for parts in [group] if _are_parts(group, request) else [[one] for one in group]:
            name = declared_name(parts[0].before)
            name = name if name and name not in readers else f"{name} {len(readers) + 1}".strip()
            start = " ".join(parts[0].body[:60].split())[:30]
            readers[name] = Found(f"{start}…", partial(_read, parts, text, request))
            limits.ARRAYS.check(len(readers), "The text")
    rest, end = [], 0
    for array in arrays:
        above, newline, label = text[end : array.start].rpartition("\n")
        label = label if _VALUES_IN_LABEL.search(STATED_SHAPE.sub("", label)) else ""
        rest += [above, newline, label, "\n" * array.body.count("\n")]
        end = array.start + len(array.body) + len(array.after)
    return readers, "".join(rest) + text[end:]


def _are_parts(arrays: list[_Array], request: Request) -> bool:
    """Did a loop print them, as the rows or the channels of one tensor?"""
    if len(arrays) == 1 or "array" in request.choices:
        return len(arrays) == 1
    counts = [len(one.body.translate(_AS_SPACES).split()) for one in arrays]
    are_rows = all(one.rank == 1 and not one.after.strip(")") for one in arrays)
    return sum(counts) == request.count or (are_rows and request.count not in counts)


def _read(parts: list[_Array], text: str, request: Request) -> Dump:
    first = parts[0]
    if len(parts) == 1:
        return with_declarations(_nested(first.body), first.before, first.after, text, request)
    bodies, rows = " ".join(one.body for one in parts), first.rank == 1
    dump = _nested(f"[{bodies}]")
    labels = [_LABELLED_NUMBER.findall(one.before.strip().rpartition("\n")[2]) for one in parts]
    counting = [one for one in zip(*labels, strict=False) if len(set(one)) > 1]
    if counting and not dump.gaps:
        indices = np.array([[int(number) for _, number in one] for one in counting]).T
        dump = in_index_order(dump, [one[0][0] for one in counting], indices, request)
    request.assume(f"The {len(parts)} arrays were taken as the parts of one tensor.")
    by_channel = re.search(r"(?i)\bch", declared_name(first.before))
    return dump.but(origin="planes" if by_channel else None, loose=rows)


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
            raise CaseError("The text opens a bracket and does not close it. Is its end missing?")
        position = closing.end()
        before = text[max(previous_end, start - _WORDS_BEFORE) : start]
        body = text[start:position]
        if rank == 1 and not _is_list_of_values(before, body, text[position : position + 4]):
            continue
        arguments = _ARGUMENTS.match(text, position)
        assert arguments
        position = previous_end = arguments.end()
        limits.LINES.check(found := found + 1, "The list of arrays")
        yield _Array(start, before, body, arguments[0], rank)


def _is_list_of_values(before: str, body: str, following: str) -> bool:
    """A timestamp, an index, a shape and bytes in hex are in brackets too."""
    wrapped = before.endswith(("tensor(", "array(", "Tensor("))
    if any(shape.end() > len(before) for shape in STATED_SHAPE.finditer(before + body[:200])):
        return False
    if wrapped or body[0] == "{" or body.endswith("...]"):
        return True
    tokens = body[:400].translate(_AS_SPACES).replace("...", " ").split()[:8]
    plain = all(is_number(token) and not re.fullmatch(r"0\d+|\d+[fF]", token) for token in tokens)
    return plain and len(tokens) > 1 and not following.lstrip(" ").startswith(("=", ":"))


def _nested(body: str) -> Dump:
    if ";;" in body:
        raise CaseError("Planes that `;;;` separates cannot be placed. Print them one by one.")
    if re.fullmatch(r"\[[^][;]*+(?:;[^][;]*+)++\]", body):  # as OpenCV and Julia end their rows
        body = "[" + re.sub(r";\s*+\]", "]", body).replace(";", "][") + "]"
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
