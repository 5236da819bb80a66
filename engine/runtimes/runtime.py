"""What a runtime is: the calls that it takes, and how it departs from the textbook."""

from collections.abc import Callable
from dataclasses import dataclass

from ..case.tensor import DType
from ..core.geometry import Geometry
from ..core.plan import Plan
from .common import as_the_textbook
from .spelling import CASE_FORMAT, Spelling


@dataclass(frozen=True)
class Runtime:
    """Its two functions turn the textbook's value into its own, or raise Refused or Undefined."""

    title: str
    version: str  # the one that it mirrors
    operators: tuple[str, ...]
    dtypes: tuple[DType, ...]
    adapt: Callable[[Plan], Plan]  # settles the arithmetic
    place: Callable[[Geometry], Geometry] = as_the_textbook  # settles pads and sizes, before that
    ranks: tuple[int, ...] = (2,)
    adaptive: bool = False  # whether a pool may give an output size in place of a kernel
    # True of the calls for which the library has kernels that Padscope lacks.
    unmirrored: Callable[[Geometry], bool] = lambda geometry: False
    upstream: tuple[str, ...] = ()  # the functions that it mirrors
    spelling: Spelling = CASE_FORMAT

    def spelling_at(self, rank: int) -> Spelling:
        """A library has no words for a rank that it lacks."""
        return self.spelling if rank in self.ranks else CASE_FORMAT
