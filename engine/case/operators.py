"""The operators. Each gathers a window of taps for every output, and says how it reduces them."""

import numpy as np

from .record import Rule


class Operator(Rule):
    name: str
    title: str
    combine: np.ufunc = np.add  # joins two terms
    start: float = 0  # what a window with no term gives
    weighted: bool = False  # each term is multiplied by a weight, and channels are mixed
    squares: bool = False  # each term is squared, and the result is the root
    divides: bool = False  # the total is divided by a count of taps
    transposed: bool = False  # the stride spreads the input out, and padding crops the output
    adaptive: bool = False  # an output size may be given in place of a kernel

    @property
    def selects(self) -> bool:
        """Whether the result is one of the terms. Such a result has no rounding error."""
        return self.combine is not np.add

    @property
    def sums_pixels(self) -> bool:
        """Whether it is a pool that adds up its window, so that a divisor can matter."""
        return not (self.weighted or self.selects)


OPERATORS = {
    operator.name: operator
    for operator in (
        Operator("conv", "Convolution", weighted=True),
        Operator("conv_transpose", "Transposed convolution", weighted=True, transposed=True),
        Operator("max_pool", "Max pool", np.maximum, start=-np.inf, adaptive=True),
        Operator("avg_pool", "Average pool", divides=True, adaptive=True),
        Operator("l2_pool", "L2 pool", squares=True),
    )
}
CONVOLUTIONS = tuple(name for name, operator in OPERATORS.items() if operator.weighted)
POOLS = tuple(name for name in OPERATORS if name not in CONVOLUTIONS)
