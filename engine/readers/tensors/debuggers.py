"""What gdb and lldb do to an array: bytes as strings, runs as repeats, and an index on each."""

import re
import warnings

from ...case import limits
from ...case.errors import CaseError
from .dump import Dump
from .request import EXTENTS, Request

CHARACTER = r"'(?:\\\w{1,3}|\\?.)'"
_STRING = rf'"(?:\\.|[^"\\\n])*+"?|{CHARACTER}|<incomplete sequence [^>\n]*+>'
_REPEATED = re.compile(r"(\{[^{}]*+\}|(?<![-+.\w])[-+.\w]++) <repeats (\d{1,12}) times>")


def with_strings_as_bytes(text: str) -> str:
    """Debuggers show 8-bit values as the characters of C strings."""
    return re.sub(r"(?m)= (?:(?<=\d = )(?=[\"'])|(?<=\] = )(?='))(.*)", _as_bytes, text)


def _as_bytes(line: re.Match[str]) -> str:
    def numbers(string: re.Match[str]) -> str:
        escaped = string[0][1:-1] if string[0][0] != "<" else string[0][:-1].split(" ", 2)[2]
        try:
            with warnings.catch_warnings(action="error"):
                data = escaped.encode().decode("unicode_escape").encode("latin-1")
        except (UnicodeError, DeprecationWarning):
            raise CaseError("A string has an escape that stands for no byte.") from None
        return ", ".join(map(str, data))

    values = re.sub(_STRING, numbers, line[1])
    return f"= {values}" if re.fullmatch(CHARACTER, line[1].strip()) else f"= {{{values}}}"


def with_repeats_written_out(text: str) -> str:
    while " <repeats " in text and (repeats := _REPEATED.findall(text)):
        values = sum((part.count(",") + 1) * int(times) for part, times in repeats)
        limits.TEXT_VALUES.check(values + text.count(","), "With its repeats, the text")
        length = sum(len(part) * int(times) for part, times in repeats)
        limits.TEXT_BYTES.check(len(text) + length, "With its repeats, the text")
        text = _REPEATED.sub(lambda one: ", ".join([one[1]] * int(one[2])), text)
    return text


def without_member_indices(text: str) -> str:
    """Debuggers write `{[0] = 5, [1] = 7}`. Indices that count up add nothing to the brackets."""
    if not (first := re.search(r"[{(]\s*+\[0\] = ", text)):
        return text
    counts: list[int] = []

    def checked(token: re.Match[str]) -> str:
        if token[0] in "{(":
            counts.append(0)
            return "{"
        if not counts:
            return token[0]
        if token[0] in "})":
            counts.pop()
            return "}"
        if int(token[1]) != counts[-1]:
            raise CaseError(f"Index [{counts[-1]}] is missing. Give each value once, in order.")
        counts[-1] += 1
        return ""

    members = re.sub(r"[{}()]|\[(\d{1,9})\] = ", checked, text[first.start() :])
    return text[: first.start()] + members


def start_of_string(dump: Dump, string: str, request: Request) -> Dump:
    """gdb drops a string's final zero, and in UTF-8 the byte before an incomplete sequence."""
    finding = (
        f"The string has {dump.count:,} values, and gdb can leave some out of a string. "
        "Print the array with p/d."
    )
    sure = dump.count - string.partition("<incomplete sequence")[2].count("\\")
    if request.role != "observed" or not 0 < sure < (request.count or 0):
        raise CaseError(finding)
    question = f"{finding} Or should its first {sure:,} values be checked alone?"
    request.choose("extent", {"first": EXTENTS["first"]}, None, question)
    return dump.but(values=dump.values[:sure], partial=True)
