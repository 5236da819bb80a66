"""A named number that follows from an example."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from ....case.errors import CaseError
from ....case.schema import Array


class Size(NamedTuple):
    rows: int
    columns: int


Value = float | Size | str


class Secret(IntEnum):
    """What on the board would give a fact away. Each level takes in those above it."""

    VALUES = 1  # the numbers that were computed
    LAYOUT = 2  # the shape of what was computed, and which cells go together
    PADDING = 3  # the ring around the input


class Fact(NamedTuple):
    of: Callable[..., Value]  # takes the example, then the placeholder's whole numbers
    secret: Secret


def facts(secret: Secret, **table: Callable[..., Value]) -> dict[str, Fact]:
    return {name: Fact(of, secret) for name, of in table.items()}


def pick(items: Sequence[Any] | Array, **indices: int) -> Any:
    """`items[i][j]…`, with a message that names the index that is out of range."""
    for name, index in indices.items():
        if index >= len(items):
            raise CaseError(f"{name} counts from 0 to {len(items) - 1}, not to {index}")
        items = items[index]
    return items
