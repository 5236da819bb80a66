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

    `shape` is that of the cells shown; without one, `values` is a flat dump in memory order.
    """

    shape: Shape | None = None
    dtype: Keyword[DType] | None = None
    values: Values | None = None
    gaps: tuple[Count | None, ...] | None = None  # per axis, the index at which `...` stood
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
            if self.values is None or self.gaps:
                raise ValueError("needs a shape")
            return self
        if len(self.shape) != 4 or len(self.gaps or self.shape) != 4:
            raise ValueError(f"needs 4 dimensions, not {list(self.shape)}")
        if any((gap or 0) > size for gap, size in zip(self.gaps or (), self.shape, strict=False)):
            raise ValueError("has a gap past the cells shown")
        if self.values is not None:
            given, needed = self.values.size, prod(self.shape)
            if given > needed or (given < needed and not self.partial):
                raise ValueError(f"shape {list(self.shape)} needs {needed} values, not {given}")
        return self

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Could this be what was seen of an output of that shape?"""
        if self.shape is None:
            count = 0 if self.values is None else self.values.size
            return count <= prod(shape) if self.partial else count == prod(shape)
        return all(
            shown == size if gap is None else shown < size
            for shown, size, gap in zip(self.shape, shape, self.gaps or (None,) * 4, strict=True)
        )

    def cells(self, shape: tuple[int, ...]) -> Array:
        """The flat index of each value in an output whose shape `fits`."""
        count = 0 if self.values is None else self.values.size
        if self.shape is None or self.gaps is None:
            return np.arange(count)
        indices = [
            np.arange(size) if gap is None else np.r_[:gap, size - shown + gap : size]
            for shown, size, gap in zip(self.shape, shape, self.gaps, strict=True)
        ]
        return np.ravel_multi_index(np.ix_(*indices), shape).ravel()[:count]
