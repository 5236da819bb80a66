"""Options that have one number for each axis or side. The input's rank says how many."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, TypeAdapter, ValidationInfo

from .layouts import Pads, axis_names, side_names
from .schema import Count, Positive, one_for_each

_PADS: TypeAdapter[Pads] = TypeAdapter(tuple[Count, ...])


def input_rank(info: ValidationInfo) -> int:
    """The input is validated first. If it is faulty, the other keys are taken to be 2-D."""
    return len(info.data["input"].shape) - 2 if "input" in info.data else 2


def as_pads(given: Any, info: ValidationInfo) -> Pads:
    """One number an axis stands for both of its sides."""
    if isinstance(given, list | tuple | np.ndarray) and len(given) == input_rank(info):
        given = (*given, *given)
    return _PADS.validate_python(_expanded(side_names(input_rank(info)), given, info))


def _one_an_axis(given: Any, info: ValidationInfo) -> Any:
    return _expanded([name.coordinate for name in axis_names(input_rank(info))], given, info)


def _expanded(names: Sequence[str], given: Any, info: ValidationInfo) -> Any:
    # With a faulty input the rank is unknown, and a complaint about the count would mislead.
    if "input" not in info.data and isinstance(given, list | tuple | np.ndarray):
        return given
    return one_for_each(names, given)


Counts = Annotated[tuple[Count, ...], BeforeValidator(_one_an_axis)]
Positives = Annotated[tuple[Positive, ...], BeforeValidator(_one_an_axis)]
