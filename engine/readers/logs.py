"""The log that a suite's C header prints, as a serial terminal saves it.

Each line is `@SUITE CASE/COUNT TAG:TEXT*CRC32`, and anything may stand around it. The tags `case`,
`begin` and `skip` carry the case's name. Tags that are numbers carry the pieces of its record, and
`end` carries that record's checksum and the next case's name.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import count, takewhile
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ..case import Case, limits
from ..case.errors import CaseError
from ..case.layouts import shape_in_layout
from ..case.schema import Array
from .files import load_json

LOGGED_TENSORS = ("input", "weights", "bias")

_START = rb"@([0-9a-f]{6}) (\d{1,4})/(\d{1,4}) (\w{1,6}):"
_LINE = re.compile(rb"(%s([^*@\r\n]{0,80}))\*([0-9a-f]{8})" % _START)


class Lack(Enum):
    """Why a case has no output. Each value is a sentence."""

    SKIPPED = "Skipped with padscope_skip."
    LEFT_OUT = "Skipped: the program went on without printing an output."
    STOPPED = "The log stops here: the kernel crashed or hung, or the capture ended."
    UNREACHED = "Not reached."
    DAMAGED = "Lines are damaged or lost. Capture the log again."
    ABSENT = "Missing from the log. To decline a case, call padscope_skip."


class Logged(NamedTuple):
    """One result of a case, or why there is none."""

    number: int
    name: str | None
    outcome: Case | Lack
    overran: bool = False  # the kernel wrote behind its output


class SuiteLog(NamedTuple):
    """What one suite printed. A case that gave different outputs is listed with each."""

    cases: list[Logged]
    notes: tuple[str, ...] = ()


def read_logs(data: bytes) -> list[SuiteLog]:
    """One for each suite that printed, and none if this is another kind of file."""
    # The lines are ASCII, so this also undoes UTF-16. Noise in front must not pick an encoding.
    data = data.replace(b"\0", b"")
    suites: dict[tuple[bytes, int], _Capture] = {}
    cases = 0
    for seen, line in enumerate(_LINE.finditer(data), 1):
        limits.LINES.check(seen, "The log")
        checked, suite, number, total, tag, text, checksum = line.groups()
        if crc32(checked) == int(checksum, 16) and 0 < int(number) <= int(total):
            if (key := (suite, int(total))) not in suites:
                limits.CASES.check(cases := cases + int(total), "The log")
                suites[key] = _Capture(int(total))
            suites[key].take(int(number), tag.decode(), text.decode("latin-1"))
    if not suites and re.search(rb"(?m)^[^\n\"]{0,200}?" + _START, data[: 2**16]):
        raise CaseError(
            "This is a suite's log, but none of its lines is intact. Check the baud rate, and "
            "that the terminal neither wraps nor cuts lines of 80 characters."
        )
    return [capture.log() for capture in suites.values()]


@dataclass
class _Attempts:
    """All that was printed of one case. A later run may fill in what an earlier one lost."""

    name: str | None = None
    skipped: bool = False
    pieces: dict[int, str] = field(default_factory=dict)
    records: dict[str, str | None] = field(default_factory=dict)  # by checksum; None if damaged

    def end(self, checksum: str) -> None:
        text, so_far = "", 0
        for place in takewhile(self.pieces.__contains__, count()):
            text += self.pieces[place]
            so_far = crc32(self.pieces[place].encode("latin-1"), so_far)
            if f"{so_far:08x}" == checksum:  # any further pieces are from a longer, earlier run
                self.records[checksum] = text
        self.records.setdefault(checksum, None)


class _Capture:
    def __init__(self, total: int) -> None:
        self._total = total
        self._cases: dict[int, _Attempts] = defaultdict(_Attempts)
        self._running: int | None = None  # the case that the program is at
        self._stops: set[int] = set()  # where runs ended before the suite did

    def take(self, number: int, tag: str, text: str) -> None:
        case = self._cases[number]
        if tag == "case":  # the program has started again
            case.name = text
            self._stop()
            return
        self._running = number + (tag in ("end", "skip"))
        if tag.isdecimal():
            case.pieces[int(tag)] = text
        elif tag == "end":
            checksum, _, next_name = text.partition(" ")
            case.end(checksum)
            self._cases[number + 1].name = next_name
        else:
            case.name, case.skipped = text, case.skipped or tag == "skip"

    def _stop(self) -> None:
        if self._running and self._running <= self._total:
            self._stops.add(self._running)
        self._running = None

    def log(self) -> SuiteLog:
        self._stop()
        cases, notes = [], []
        for number in range(1, self._total + 1):
            cases += (results := list(self._results(number)))
            outputs = sum(isinstance(one.outcome, Case) for one in results)
            if outputs > 1:
                notes.append(f"Case {number} gave {outputs} different results, and each counts.")
            if outputs and number in self._stops:
                notes.append(f"One run stopped at case {number}, which another run completed.")
        return SuiteLog(cases, tuple(notes))

    def _results(self, number: int) -> Iterator[Logged]:
        case = self._cases[number]
        for record in case.records.values():
            yield _logged(number, record) if record else Logged(number, case.name, Lack.DAMAGED)
        if not case.records:
            yield Logged(number, case.name, self._lack(number))

    def _lack(self, number: int) -> Lack:
        if self._cases[number].skipped:
            return Lack.SKIPPED
        if number in self._stops:
            return Lack.STOPPED
        if self._cases[number].pieces:
            return Lack.DAMAGED
        return Lack.UNREACHED if number > max(self._stops, default=number) else Lack.ABSENT


def _logged(number: int, record: str) -> Logged:
    """A record is `OUTLINE|INPUT|WEIGHTS|BIAS|OUTPUT|FLAG,SIZES`. A comma leads each number."""
    try:
        outline, *tensors, output, ending = record.rsplit("|", len(LOGGED_TENSORS) + 2)
        fields, (flag, *sizes) = load_json(outline), ending.split(",")
        blank = Case.parse(fields)
        for key, text in zip(LOGGED_TENSORS, tensors, strict=True):
            if getattr(blank, key):
                fields[key]["values"] = _values(text, blank.input.quantized)
        shape = blank.batch, *(max(int(size), 0) for size in sizes), blank.output_channels
        observed = {
            "shape": shape_in_layout(shape, blank.layout),
            "values": _values(output, blank.input.quantized),
        }
        case = Case.parse(fields | {"observed": observed})
    except (ValueError, OverflowError, KeyError) as error:
        raise CaseError(f"Case {number} of the log cannot be used: {error}") from None
    return Logged(number, case.name, case, flag == "overran")


def _values(text: str, quantized: bool) -> Array:
    """Integers are printed in decimal, and floats as their bits in hexadecimal."""
    numbers = text.split(",")[1:]
    if quantized:
        return np.array(numbers, int)
    return np.array([int(bits, 16) for bits in numbers], np.uint32).view(np.float32)
