"""A named number that follows from an example."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from inspect import signature
from typing import Any, NamedTuple, Self

from ....case.errors import CaseError
from ....case.schema import Array
from ..example import lines_at


class Size(tuple[int, ...]):
    """An extent along each spatial axis."""

    def __new__(cls, *extents: int) -> Self:
        return super().__new__(cls, extents)


class LineNumber(int):
    """A line of the kernel's loop, counted from 1. A learner picks it from the listing."""


Value = float | Size | str


class Secret(IntEnum):
    """What on the board would give a fact away. Each level also hides the lower ones."""

    NOTHING = 0  # the board is the evidence from which the learner works
    VALUES = 1  # the numbers that were computed
    LAYOUT = 2  # the shape of what was computed, and which cells go together
    PADDING = 3  # the ring around the input


class Fact(NamedTuple):
    of: Callable[..., Value]  # takes the example, then the placeholder's whole numbers
    secret: Secret

    def parameters(self, rank: int) -> list[str]:
        """The names of those numbers. A `*position` takes one for each spatial axis."""
        _, *given = signature(self.of).parameters.values()
        groups = (lines_at(rank) if one.kind is one.VAR_POSITIONAL else [one.name] for one in given)
        return [name for group in groups for name in group]


def facts(secret: Secret, **table: Callable[..., Value]) -> dict[str, Fact]:
    return {name: Fact(of, secret) for name, of in table.items()}


def pick(items: Sequence[Any] | Array, **indices: int) -> Any:
    """`items[i][j]…`, with a message that names the index that is out of range."""
    for name, index in indices.items():
        if index >= len(items):
            raise CaseError(f"{name} counts from 0 to {len(items) - 1}, not to {index}")
        items = items[index]
    return items


def pick_at(items: Array, position: Sequence[int]) -> Any:
    """`pick` along the spatial axes, which come first in `items`."""
    return pick(items, **dict(zip(lines_at(len(position)), position, strict=True)))
