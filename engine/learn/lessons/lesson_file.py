"""A lesson as a teacher writes it: the keys of its TOML file."""

import tomllib
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from ...case import limits
from ...case.errors import CaseError
from ...case.schema import Count, Json, Keyword, Schema, check_nesting

Picture = Literal[
    "window", "convolution", "pooling", "indirection", "im2col", "zero_pointer", "bounds"
]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
# One number stands for every axis.
Position = Annotated[
    tuple[Count, ...],
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
]


class StepFile(Schema):
    title: Title
    text: Prose
    case: Json = Field(default_factory=dict)
    variants: Annotated[dict[Title, Json], Field(max_length=4, default_factory=dict)]
    picture: Keyword[Picture] = "window"
    against: Title | None = None
    pin: Position = (0,)
    loop: bool = False
    question: Prose | None = None
    answer: Title | None = None
    explanation: Prose | None = None


class LessonFile(Schema):
    format: Literal[1]
    title: Title
    summary: Prose | None = None
    case: Json = Field(default_factory=dict)
    step: Annotated[list[Json], Field(min_length=1, max_length=24)]


def load_toml(text: str) -> dict[str, Any]:
    # tomllib's memory grows with the square of a dotted key's length.
    for number, line in enumerate(text.split("\n"), 1):
        limits.LESSON_LINE.check(len(line), f"Line {number}")
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise CaseError(f"A lesson is a TOML file, and this is not valid TOML: {error}.") from None
    except RecursionError:
        most, unit = limits.NESTING
        raise CaseError(f"The lesson goes past the limit of {most} {unit}.") from None
    check_nesting(tables)
    return tables
