"""A kernel that no rules describe, such as a loop with a slip in it. It computes its own cells."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..case.record import Record
from ..case.schema import Array


class ProgramCells(NamedTuple):
    totals: Array  # each window's sum or maximum
    values: Array
    stray: Array  # the value comes from memory outside the tensors, which is taken to hold 0
    unwritten: Array

    @property
    def unknown(self) -> Array:
        return self.stray | self.unwritten


@dataclass(frozen=True, eq=False, kw_only=True)
class Program(Record):
    """It always sees the whole call, even where its plan has been cut down to a part."""

    channels: Array  # the call's output channels that the plan still has
    first_image: int = 0

    def cells(self, images: Array, outputs: Array, channels: Array) -> ProgramCells:
        """The cells of the whole call at three flat lists of equal length."""
        raise NotImplementedError

    def at(self, image: int, outputs: Array) -> ProgramCells:
        """Each array is `[outputs, channels]`."""
        places = np.broadcast_arrays(self.first_image + image, outputs[:, None], self.channels)
        cells = self.cells(*(place.ravel() for place in places))
        return ProgramCells(*(array.reshape(places[0].shape) for array in cells))

    def part(self, first_image: int = 0, channels: Array | slice = slice(None)) -> Self:
        return self.but(
            first_image=self.first_image + first_image, channels=self.channels[channels]
        )
