"""What a file or a paste says of a tensor, before the case fills in the rest."""

from dataclasses import dataclass
from math import prod
from typing import Any, Literal, Self

import numpy as np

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
    values: Array
    shape_only: bool = False  # no values were given, and zeros stand in for them
    full_shape: tuple[int, ...] | None = None  # stated beside values that are only a part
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

    @classmethod
    def of_shape(cls, shape: tuple[int, ...]) -> Self:
        return cls(np.broadcast_to(0, shape), shape_only=True)

    @property
    def shown(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def shape(self) -> tuple[int, ...]:
        """The true sizes where they are known, and otherwise those shown."""
        return self.full_shape or self.shown

    @property
    def count(self) -> int:
        return self.values.size

    def reshaped(self, shape: tuple[int, ...]) -> Self:
        return self.but(values=self.values.reshape(shape), full_shape=None, loose=False)

    def flat(self) -> Self:
        return self.reshaped((self.count,))

    def with_stated_shape(self, shape: tuple[int, ...], may_be_first: bool) -> Self:
        """The values must fill that shape, unless they are said to be only its first ones."""
        if self.count == prod(shape):
            return self.reshaped(shape).but(partial=False)
        if self.count < prod(shape) and may_be_first:
            return self.flat().but(full_shape=shape, partial=True)
        raise CaseError(
            f"The shape {size_text(shape)} holds {prod(shape):,} values, "
            f"but there are {self.count:,}."
        )

    def with_axes(self, named: str, wanted: str) -> Self:
        """Reorder its `named` axes as `wanted`. Axes of size 1 may be added or left out."""

        def reordered(items: tuple[Any, ...], missing: Any) -> tuple[Any, ...]:
            return tuple(items[named.index(axis)] if axis in named else missing for axis in wanted)

        return self.but(
            values=self.values.transpose(
                sorted(range(len(named)), key=lambda n: wanted.find(named[n]))
            ).reshape(reordered(self.shown, 1)),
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
