"""A tensor of the case format: shape, type, quantization, and its values or a rule for them."""

from collections.abc import Mapping
from functools import cache, cached_property
from io import BytesIO
from itertools import chain
from math import prod
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from . import fills, limits
from .schema import Array, Keyword, Schema

DType = Literal["float32", "float16", "uint8", "int8", "int32"]
DTYPES: tuple[DType, ...] = get_args(DType)
BYTE_TYPES = ("int8", "uint8")
_DTYPE_NAMES = {np.dtype(name).str[1:]: name for name in DTYPES}  # in either byte order


@cache
def is_quantized(dtype: str) -> bool:
    return np.dtype(dtype).kind != "f"


@cache
def stored_range(dtype: str) -> tuple[float, float]:
    """The lowest and highest finite value of a type."""
    if is_quantized(dtype):
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return float(np.finfo(dtype).min), float(np.finfo(dtype).max)


def as_numbers(values: Any) -> Array:
    """An array of a list in which "nan" and "inf" may be strings."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values
    if not isinstance(values, list | tuple):
        raise ValueError("must be a flat list of numbers")
    _check_listed(values)
    try:
        return np.array(values, dtype=np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"must be a flat list of numbers ({error!s:.80})") from None


def _check_listed(values: Any) -> None:
    """A Python list that repeats one row can be far smaller than its array."""
    count, rows = 1, [values]
    for _ in range(limits.NESTING.most):
        count *= len(rows[0])
        limits.ELEMENTS.check(count, "The list")
        kinds = set(map(type, chain.from_iterable(rows)))
        if type(None) in kinds:
            raise ValueError('null is not a number; NaN is written "nan"')
        if np.ndarray in kinds:
            limits.ELEMENTS.check(sum(map(np.size, chain.from_iterable(rows))), "The list")
        if not kinds or not kinds <= {list, tuple}:
            return
        rows = list(chain.from_iterable(rows))
        if len(set(map(len, rows))) > 1:
            raise ValueError("has lists of unequal length")


def stored_as(values: Array, dtype: str) -> Array:
    """Convert, refusing any value that the type would turn into quite another."""
    if values.dtype == dtype:
        return values
    with np.errstate(invalid="ignore", over="ignore"):
        stored = values.astype(dtype)
    lost = stored != values if is_quantized(dtype) else np.isinf(stored) & np.isfinite(values)
    if lost.any():
        low, high = stored_range(dtype)
        kind = "whole numbers" if is_quantized(dtype) else "numbers"
        raise ValueError(
            f"{values[lost][0]:g} does not fit {dtype}, which holds {kind} from {low:g} to {high:g}"
        )
    return stored


def _within_elements(shape: tuple[int, ...]) -> tuple[int, ...]:
    limits.ELEMENTS.check(prod(max(size, 1) for size in shape), " × ".join(map(str, shape)))
    return shape


def _positive_float32(scale: float) -> float:
    if not float(np.finfo(np.float32).tiny) <= scale <= stored_range("float32")[1]:
        raise ValueError(f"must be a positive float32, not {scale:g}")
    return scale


Shape = Annotated[
    tuple[Annotated[int, Field(ge=0)], ...], Field(max_length=8), AfterValidator(_within_elements)
]
Values = Annotated[Array, BeforeValidator(as_numbers)]
Scale = Annotated[float, AfterValidator(_positive_float32)]


class Quantization(Schema):
    """A result's quantization; what it leaves out is the input's."""

    scale: Scale | None = None
    zero_point: int | None = None


class Tensor(Schema):
    shape: Shape
    dtype: Keyword[DType] = "float32"
    values: Values | None = None
    seed: int | None = None
    fill: Keyword[Literal["ramp", "ones", "impulse"]] = "ramp"
    scale: float | tuple[float, ...] = 1.0
    zero_point: int = 0

    @model_validator(mode="before")
    @classmethod
    def _from_array(cls, given: Any) -> Any:
        """An array stands for a tensor, or for its values."""
        if isinstance(given, np.ndarray):
            given = {"values": given}
        if isinstance(given, Mapping) and isinstance(array := given.get("values"), np.ndarray):
            dtype = _DTYPE_NAMES.get(array.dtype.str[1:], "float32")
            return {"shape": array.shape, "dtype": dtype, **given}
        return given

    @field_validator("values")
    @classmethod
    def _stored(cls, values: Array, info: ValidationInfo) -> Array:
        if not {"shape", "dtype"} <= info.data.keys():
            return values
        shape = info.data["shape"]
        if values.size != prod(shape):
            raise ValueError(f"shape {list(shape)} needs {prod(shape)} values, not {values.size}")
        if values.ndim == len(shape) and values.shape != shape:
            raise ValueError(f"the array has shape {list(values.shape)}, not {list(shape)}")
        return stored_as(values, info.data["dtype"]).reshape(shape)

    @field_validator("scale", mode="plain")
    @classmethod
    def _scales(cls, scale: Any) -> float | tuple[float, ...]:
        listed = isinstance(scale, list | tuple) or np.ndim(scale) > 0
        scales = as_numbers(scale if listed else [scale]).ravel()
        checked = tuple(_positive_float32(float(one)) for one in scales)
        return checked[0] if len(checked) == 1 else checked

    @model_validator(mode="after")
    def _zero_point_fits(self) -> Self:
        low, high = stored_range(self.dtype)
        if not low <= self.zero_point <= high:
            raise ValueError(f"zero_point {self.zero_point} does not fit {self.dtype}")
        return self

    @property
    def quantized(self) -> bool:
        return is_quantized(self.dtype)

    def holding(self, values: Array) -> Self:
        """A copy with these values, which must already have its shape and type."""
        return self.model_copy(update={"values": values.view()})

    @cached_property
    def array(self) -> Array:
        """The values, filled in on first use so that limits are checked before memory is spent."""
        if self.values is not None:
            return self.values
        if self.seed is not None:
            return fills.shuffled(self.shape, self.dtype, self.seed)
        if self.fill == "ones":
            return np.ones(self.shape, self.dtype)
        if self.fill == "impulse":
            return fills.impulse(self.shape, self.dtype, self.zero_point if self.quantized else 0)
        return fills.ramp(self.shape, self.dtype)


def npy_bytes(values: Array) -> bytes:
    np.save(file := BytesIO(), values)
    return file.getvalue()
