"""What the printed results share, and what differs between a command line and Python."""

from collections.abc import Iterable
from itertools import groupby
from textwrap import fill
from typing import Any, NamedTuple

from ...case.schema import Json
from ...case.words import printable


class Dialect(NamedTuple):
    """The names by which a text points its reader to more."""

    everything: str
    whole_result: str
    whole_output: str
    shape: str
    fail_on: str
    every_output: str


COMMAND_LINE = Dialect(
    "--json", "--json", "--json and --output give", "a --shape", "--fail-on", "--every-output"
)
PYTHON = Dialect(
    "dict(result)", ".to_json()", ".output has", "shapes", "fail_on", "every_output=True"
)


class Readable(dict[str, Any]):
    """A dict that prints as its command's text. `dict(result)` prints as data."""

    def __init__(self, data: Json, lines: Iterable[str] = (), subject: object = None) -> None:
        super().__init__(data)
        self._text = "\n".join(lines)
        self._subject = subject  # what `show` draws

    def __repr__(self) -> str:
        return self._text or super().__repr__()

    def __reduce__(self) -> tuple[type[Json], tuple[Json]]:
        """A pickle or a copy is a plain dict, so that it holds no part of the engine."""
        return dict, (dict(self),)


def indented(text: str, first: int = 2, rest: int = 2) -> str:
    return fill(printable(text), 100, initial_indent=" " * first, subsequent_indent=" " * rest)


def in_runs(numbers: Iterable[int]) -> str:
    """Such as "2, 5 to 9, 12". Four or more in a row are written as a range."""
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    listed = ([str(number) for _, number in run] for _, run in runs)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 3 else ", ".join(run) for run in listed)
