"""Tensors as people paste and save them. The forms are listed in docs/inputs.md."""

from io import BytesIO
from typing import NamedTuple

import numpy as np

from ...case import Case, Layout, from_nhwc, to_nhwc
from ...schema import Json
from .request import CHOICES, Ambiguous, Choices

__all__ = [
    "CHOICES",
    "Ambiguous",
    "Choices",
    "Reading",
    "read_input",
    "read_observed",
    "read_weights",
]


class Reading(NamedTuple):
    tensor: Json  # for the case's `input`, `weights` or `observed`; `values` is an array
    layout: Layout  # the layout that the case needs for it
    assumed: tuple[str, ...] = ()  # what the file did not say

    def in_layout(self, layout: Layout) -> "Reading":
        """An input, reordered for a case that keeps its own layout."""
        shape = [self.tensor["shape"][self.layout.index(axis)] for axis in layout]
        tensor = self.tensor | {"shape": shape}
        if "values" in tensor:
            tensor["values"] = from_nhwc(to_nhwc(tensor["values"], self.layout), layout)
        return Reading(tensor, layout, self.assumed)


def read_input(
    data: bytes | str, name: str, like: Json, layout: Layout, choices: Choices | None = None
) -> Reading:
    assert isinstance(data, bytes)
    values = np.load(BytesIO(data))
    return Reading({"shape": list(values.shape), "values": values}, layout)


read_weights = read_input


def read_observed(
    data: bytes | str, name: str, case: Case, choices: Choices | None = None
) -> Reading:
    return read_input(data, name, {}, case.layout)
