"""What a file or a paste says of a tensor, before the case fills in the rest."""

from dataclasses import dataclass
from math import prod
from typing import Any, Literal, Self

from ...case import limits
from ...case.errors import CaseError
from ...case.record import Record
from ...case.schema import Array
from ...case.words import size_text

# Who printed a tensor suggests an order of axes; "planes" are known to be channels.
Origin = Literal["channels_first", "channels_last", "column_major", "picture", "planes"]

_MOST_DIMENSIONS = 8


@dataclass(frozen=True, eq=False)
class Dump(Record):
    values: Array | None = None
    full_shape: tuple[int, ...] | None = None  # of a bare shape, or of values with gaps
    gaps: tuple[int | None, ...] | None = None  # per axis, the index at which `...` stood
    partial: bool = False  # it says that more values follow
    loose: bool = False  # its shape comes from line breaks, which may mean nothing
    saved: bool = False  # a file that a program wrote, so probably all of the tensor
    origin: Origin | None = None  # suggests an order of axes

    dtype: str | None = None
    scale: float | tuple[float, ...] | None = None
    zero_point: int | None = None
    hexadecimal: bool = False
    decimals: int | None = None
    digits: int | None = None

    @property
    def shown(self) -> tuple[int, ...]:
        return (self.full_shape or ()) if self.values is None else self.values.shape

    @property
    def shape(self) -> tuple[int, ...]:
        """The true sizes where they are known, and otherwise those shown."""
        return self.full_shape or self.shown

    @property
    def count(self) -> int:
        return prod(self.shown)

    def reshaped(self, shape: tuple[int, ...]) -> Self:
        if self.values is None:
            return self.but(full_shape=shape)
        return self.but(values=self.values.reshape(shape), full_shape=None, loose=False)

    def with_axes(self, named: str, wanted: str) -> Self:
        """Reorder its `named` axes as `wanted`, with a size of 1 for each that it lacks."""

        def reordered(items: tuple[Any, ...], missing: Any) -> tuple[Any, ...]:
            return tuple(items[named.index(axis)] if axis in named else missing for axis in wanted)

        values = self.values
        if values is not None:
            values = values.transpose([named.index(axis) for axis in wanted if axis in named])
            values = values.reshape(reordered(self.shown, 1))
        return self.but(
            values=values,
            full_shape=self.full_shape and reordered(self.full_shape, 1),
            gaps=self.gaps and reordered(self.gaps, None),
        )


def checked_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A shape that a file states, before any memory is spent on its word."""
    if len(shape) > _MOST_DIMENSIONS:
        raise CaseError(f"A tensor here cannot have {len(shape)} dimensions.")
    if not all(0 <= size < 2**63 for size in shape):
        raise CaseError("The shape has a size that no tensor can have.")
    limits.ELEMENTS.check(prod(max(size, 1) for size in shape), f"A shape of {size_text(shape)}")
    return shape
