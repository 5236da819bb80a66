"""What each output cell of a kernel is made of, as it was read out by calling the kernel.

Cells that lie alike share one window, whose indices count from each cell's own origins.
"""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from . import limits
from .schema import Schema

Index = Annotated[int, Field(ge=0, lt=limits.ELEMENTS.most)]
# An input's, a weight's and a bias's index, and a factor. The term is the product of those given.
TableTerm = tuple[Index | None, Index | None, Index | None, float]
# A window's number, the three origins, and a divisor.
TableCell = tuple[Index, Index, Index, Index, float]


def _few_enough(given: object) -> object:
    if isinstance(given, list | tuple):
        limits.TABLE_TERMS.check(len(given), "The list")
    return given


_BOUNDED = BeforeValidator(_few_enough)


class TermTable(Schema):
    windows: Annotated[tuple[Annotated[tuple[TableTerm, ...], _BOUNDED], ...], _BOUNDED]
    # A bare number is stored whatever the data, and None stands for a cell that is unknown.
    cells: Annotated[tuple[TableCell | FiniteFloat | None, ...], _BOUNDED]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        used = [cell[0] for cell in self.cells if isinstance(cell, tuple)]
        if max(used, default=-1) >= len(self.windows):
            raise ValueError(f"a cell has window {max(used)}, but there are {len(self.windows)}")
        limits.TABLE_TERMS.check(sum(len(self.windows[one]) for one in used), "The table")
        return self
