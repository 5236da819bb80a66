"""What came out of the user's kernel, as far as they could see it."""

from collections.abc import Mapping
from math import prod
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from .layouts import RANKS
from .schema import Array, Count, Keyword, Schema
from .tensor import DType, Shape, Values

MOST_DIGITS = 60
Digits = Annotated[int, Field(ge=0, le=MOST_DIGITS)]
Decimals = Annotated[int, Field(ge=-MOST_DIGITS, le=MOST_DIGITS)]


@np.errstate(all="ignore")
def last_digit_steps(values: Array, decimals: int | None, digits: int | None) -> Array:
    """What the last digit of each value is worth, in a print with those decimals and digits."""
    fixed = 0.0 if decimals is None else 10.0**-decimals
    if digits is None:
        return np.broadcast_to(fixed, values.shape)
    # The factor keeps a 0.01 that was stored as 0.0099999998 in its own decade.
    sizes = np.nan_to_num(np.abs(values, dtype=np.float64), posinf=0) * (1 + 1e-7)
    return np.maximum(fixed, 10.0 ** (np.floor(np.log10(sizes)) + 1 - digits))


class Observed(Schema):
    """A tensor of which only the shape, or only some cells, may be known.

    `shape` is that of the cells shown; without one, `values` is a flat dump in memory order,
    which may have one gap.
    """

    shape: Shape | None = None
    dtype: Keyword[DType] | None = None
    values: Values | None = None
    gaps: tuple[Count | None, ...] | None = None  # per axis, the index at which `...` stood
    full_shape: Shape | None = None  # where a print with gaps states it
    partial: bool = False  # the values are only the first ones
    decimals: Decimals | None = None  # printed after the point; -2 means rounded to hundreds
    digits: Digits | None = None  # printed in all, as by %g or %e
    scale: float | None = None
    zero_point: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_array(cls, given: Any) -> Any:
        if isinstance(given, np.ndarray):
            given = {"values": given}
        if isinstance(given, Mapping) and getattr(given.get("values"), "ndim", 0) > 1:
            return {"shape": given["values"].shape, **given}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.shape is None and self.values is None:
            raise ValueError("needs a shape")
        for shape in (self.shape, self.full_shape):
            if shape is not None and len(shape) - 2 not in RANKS:
                raise ValueError(f"needs 3, 4 or 5 dimensions, not {list(shape)}")
        if len(self._gaps) != len(self._shown):
            raise ValueError("needs one entry in gaps for each dimension")
        if any((gap or 0) > size for gap, size in zip(self._gaps, self._shown, strict=True)):
            raise ValueError("has a gap past the cells shown")
        if self.full_shape is not None and not self.fits(self.full_shape):
            raise ValueError(f"what is shown is no part of full_shape {list(self.full_shape)}")
        if self.shape is not None and self.values is not None:
            given, needed = self.values.size, prod(self.shape)
            if given > needed or (given < needed and not self.partial):
                raise ValueError(f"shape {list(self.shape)} needs {needed} values, not {given}")
        return self

    @property
    def rounding_error(self) -> Array:
        """How far printing may have moved each value: half of its last digit."""
        values = np.zeros(0) if self.values is None else self.values.ravel()
        return last_digit_steps(values, self.decimals, self.digits) / 2

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Could this be what was seen of an output of that shape?"""
        if self.full_shape not in (None, tuple(shape)):
            return False
        if self.shape is not None and len(self.shape) != len(shape):
            return False
        if self.shape is None and self.partial:
            return self._count <= prod(shape)
        return all(
            shown == size if gap is None else shown < size for shown, gap, size in self._axes(shape)
        )

    def cells(self, shape: tuple[int, ...]) -> Array:
        """The flat index of each value in an output whose shape `fits`."""
        if self.gaps is None:
            return np.arange(self._count)
        axes = self._axes(shape)
        indices = [
            np.arange(shown) if gap is None else np.r_[:gap, size - shown + gap : size]
            for shown, gap, size in axes
        ]
        sizes = [size for _, _, size in axes]
        return np.ravel_multi_index(np.ix_(*indices), sizes).ravel()[: self._count]

    @property
    def _count(self) -> int:
        return 0 if self.values is None else self.values.size

    @property
    def _shown(self) -> tuple[int, ...]:
        return (self._count,) if self.shape is None else self.shape

    @property
    def _gaps(self) -> tuple[int | None, ...]:
        return (None,) * len(self._shown) if self.gaps is None else self.gaps

    def _axes(self, shape: tuple[int, ...]) -> list[tuple[int, int | None, int]]:
        sizes = (prod(shape),) if self.shape is None else shape
        return list(zip(self._shown, self._gaps, sizes, strict=True))
