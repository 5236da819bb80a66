"""What came out of the user's kernel, as far as they could see it."""

from collections.abc import Mapping
from math import prod
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from .schema import Array, Count, Keyword, Schema
from .tensor import DType, Shape, Values

Digits = Annotated[int, Field(ge=0, le=60)]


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
    decimals: Digits | None = None  # printed after the point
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
        if self.shape is None:
            if self.values is None:
                raise ValueError("needs a shape")
        elif len(self.shape) != 4:
            raise ValueError(f"needs 4 dimensions, not {list(self.shape)}")
        if len(self._gaps) != len(self._shown):
            raise ValueError("needs one entry in gaps for each dimension")
        if any((gap or 0) > size for gap, size in zip(self._gaps, self._shown, strict=True)):
            raise ValueError("has a gap past the cells shown")
        if self.full_shape is not None and not (
            len(self.full_shape) == 4 and self.fits(self.full_shape)
        ):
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
        error = np.full(values.shape, 0.0 if self.decimals is None else 0.5 * 10.0**-self.decimals)
        if self.digits is None:
            return error
        magnitudes = np.nan_to_num(np.abs(values, dtype=np.float64), posinf=0)
        with np.errstate(divide="ignore"):
            return np.maximum(error, 5 * 10.0 ** (np.floor(np.log10(magnitudes)) - self.digits))

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Could this be what was seen of an output of that shape?"""
        if self.full_shape not in (None, tuple(shape)):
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
