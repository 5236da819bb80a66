"""What every part of the case format shares: spellings, unknown keys and readable errors."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from numbers import Real
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from . import limits
from .arrays import CONTAINERS, PLAIN_TYPES, plain, python_scalar
from .errors import CaseError
from .words import counted

Array = NDArray[Any]
Json = dict[str, Any]
T = TypeVar("T")

_MOST_PROBLEMS = 3


def _within_extent(number: int) -> int:
    limits.EXTENT.check(abs(number), "its size")
    return number


def check_nesting(value: Any) -> None:
    level, depth = [value], 0
    # Keyed by identity, as a Python list can hold one list many times, or itself.
    while parts := {id(part): part for part in level if isinstance(part, CONTAINERS)}:
        depth += 1
        limits.NESTING.check(depth, "The nesting")
        level = []
        for part in parts.values():
            items = part.values() if isinstance(part, Mapping) else part
            if not set(map(type, items)) <= PLAIN_TYPES:
                level.extend(items)


def is_digits(value: Any) -> bool:
    """A whole number that was saved as text."""
    return isinstance(value, str) and value.strip().isdecimal()


def one_for_each(names: Sequence[str], given: Any) -> Any:
    """Accept a list with one number for each name, or one number that stands for all."""
    if (isinstance(given, Real) and not isinstance(given, bool)) or is_digits(given):
        return (given,) * len(names)
    if not isinstance(given, list | tuple | np.ndarray) or len(given) != len(names):
        raise ValueError(f"must be {counted(len(names), 'number')}: [{', '.join(names)}]")
    return given


def spelled_out(*names: str) -> BeforeValidator:
    return BeforeValidator(lambda given: one_for_each(names, given))


Keyword = Annotated[T, BeforeValidator(lambda v: v.strip().lower() if isinstance(v, str) else v)]
Offset = Annotated[int, AfterValidator(_within_extent)]
Count = Annotated[Offset, Field(ge=0)]
Positive = Annotated[Offset, Field(ge=1)]
Pair = Annotated[tuple[T, T], spelled_out("y", "x")]
Sides = Annotated[tuple[Count, Count, Count, Count], spelled_out("top", "left", "bottom", "right")]


class Schema(BaseModel):
    """An immutable part of a case."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        fields = {str(key).strip().lower(): value for key, value in given.items()}
        if len(fields) < len(given):
            raise ValueError("a key is given twice, in different letter case")
        known = cls.model_fields
        for key in fields:
            if key not in known:
                (nearest,) = get_close_matches(key, known, n=1, cutoff=0)
                raise ValueError(f"unknown key {key[:40]!r}; did you mean {nearest!r}?")
        return {key: value for key, value in fields.items() if value is not None}

    @classmethod
    def parse(cls, given: Any) -> Self:
        return cls.validated(given)

    @classmethod
    def validated(cls, given: Any) -> Self:
        """Pydantic's checks alone, with their errors in plain words."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problems = [_describe(problem) for problem in error.errors()[:_MOST_PROBLEMS]]
            raise CaseError("; ".join(dict.fromkeys(problems))) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy. `None` takes a key back to its default."""
        return self.parse({**{key: getattr(self, key) for key in self.model_fields_set}, **changes})

    def to_json(self) -> Json:
        """The keys that differ from their defaults, ready for `json.dumps`."""
        keys = (key for key in type(self).model_fields if not self.is_default(key))
        return {key: json_value(getattr(self, key)) for key in keys}

    def is_default(self, key: str) -> bool:
        value = getattr(self, key)
        return not isinstance(value, np.ndarray) and value == type(self).model_fields[key].default


class CaseFile(Schema):
    """The keys of any case that do not affect its result."""

    format: Literal[1] = 1
    name: Annotated[str, Field(max_length=500)] | None = None
    source: Any = None
    expect: Any = None
    url: Any = None
    symptom: Any = None
    cause: Any = None
    observed_by: Any = None

    @classmethod
    def parse(cls, given: Any) -> Self:
        check_nesting(given)
        return cls.validated(plain(given))

    def to_json(self) -> Json:
        return {"format": self.format, **super().to_json()}


def json_value(value: Any) -> Any:
    """JSON has no NaN or infinity, so they are written as strings."""
    if isinstance(value, Schema):
        return value.to_json()
    if isinstance(value, np.ndarray):
        return _json_numbers(value.ravel())
    if isinstance(value, tuple | list):
        return [json_value(item) for item in value]
    if isinstance(value, dict):
        return {key: json_value(item) for key, item in value.items()}
    value = python_scalar(value)
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    return value


def _json_numbers(values: Array) -> list[Any]:
    if values.dtype.kind != "f":
        return values.tolist()
    finite = np.isfinite(values)
    if finite.all() and np.all((values == np.rint(values)) & (np.abs(values) < np.float64(2**53))):
        return values.astype(np.int64).tolist()
    # Going through text gives the shortest digits that read back as the same float32.
    numbers = values.astype(str).astype(float).tolist()
    for index in np.flatnonzero(~finite):
        numbers[index] = str(numbers[index])
    return numbers


def _describe(problem: Mapping[str, Any]) -> str:
    place = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        message = "is required"
    elif problem["type"] == "model_type":
        is_tensor = place in ("input", "weights", "bias", "observed")
        wanted = (
            '{"shape": …, "values": …} or, in Python, an array' if is_tensor else "{key: value}"
        )
        message = f"must be {wanted}, not {type(problem['input']).__name__}"
    else:
        message = problem["msg"].replace("Input should", "should")
        if isinstance(problem["input"], str | float):
            message += f", not {problem['input']!r:.40}"
    return f"{place}: {message}" if place else message
