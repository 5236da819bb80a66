"""How far an observed value may lie from a computed one, and still be the same."""

from dataclasses import dataclass
from functools import cached_property
from math import prod, sqrt

import numpy as np

from ..case import Case
from ..case.observed import Observed
from ..case.schema import Array
from ..comparison.closeness import magnitudes
from ..core.plan import Plan

_PRINTED_DECIMALS = range(2, 7)
_LOOKED_AT = 4096


@dataclass(frozen=True, eq=False)
class Tolerance:
    """Integers must be equal. Floats get the digits that were printed, and any order of summing."""

    case: Case
    observed: Observed

    @property
    def automatic(self) -> bool:
        return self.case.tolerance is None and not self.case.input.quantized

    def around(self, values: Array) -> Array:
        """What each observed value is given, whatever computed it."""
        if not self.automatic:
            return np.broadcast_to(np.float32(min(self.case.tolerance or 0, 3e38)), values.shape)
        slack = np.abs(values) * np.float32(np.finfo(self.case.input.dtype).eps)
        slack[~np.isfinite(slack)] = 0
        if self._printed.decimals is not None or self._printed.digits is not None:
            slack += self._printed.rounding_error + self._from_printed_operands
        return slack

    def for_order(self, plan: Plan, outputs: Array) -> Array:
        """What the order of a sum can add: it grows with the terms, not with their total."""
        return self._per_magnitude * magnitudes(plan, outputs)

    def most_for_order(self, plan: Plan) -> float:
        """A bound on `for_order` that costs nothing."""
        if not self._per_magnitude:
            return 0
        fills = (abs(value) for value in plan.stand_ins.values() if np.isfinite(value))
        largest = max(self._largest_input, abs(self.case.pad_value or 0), *fills)
        return min(self._per_magnitude * (largest * self._gain + self._largest_bias), 3e38)

    def __str__(self) -> str:
        if self.case.tolerance is not None:
            return f"Values count as equal within {self.case.tolerance:g}."
        if self.case.input.quantized:
            return "Integers must be equal."
        decimals, digits = self._printed.decimals, self._printed.digits
        allowed = [f"{self.case.input.dtype} rounding"]
        if self._per_magnitude:
            allowed.append("the order of the sum")
        if digits is not None or decimals is not None:
            allowed.append(f"{digits} printed digits" if digits else f"{decimals} printed decimals")
        if self._from_printed_operands:
            allowed.append("operands that were printed too")
        return f"The tolerance allows for: {', '.join(allowed)}."

    @cached_property
    def _printed(self) -> Observed:
        """Numbers copied from a print into a case file do not say how they were rounded."""
        observed = self.observed
        stated = observed.decimals is not None or observed.digits is not None
        if stated or observed.values is None or observed.values.dtype != np.float64:
            return observed
        return observed.model_copy(update={"decimals": _decimals_of(observed.values)})

    @cached_property
    def _from_printed_operands(self) -> float:
        """An input pasted from the same print is itself only good to its last decimal."""
        decimals, weights = self._printed.decimals, self.case.weights
        if decimals is None:
            return 0
        half_step, error = 0.5 * 10.0**-decimals, 0.0
        if _decimals_of(self.case.input.array) == decimals:
            error += half_step * self._gain
        if weights and _decimals_of(weights.array) == decimals:
            error += half_step * self._largest_input * self._terms
        if self.case.bias and _decimals_of(self.case.bias.array) == decimals:
            error += half_step
        return error

    @property
    def _terms(self) -> int:
        return prod(self.case.weights.shape[1:] if self.case.weights else self.case.kernel_size)

    @cached_property
    def _per_magnitude(self) -> float:
        """Rounding errors add up like a random walk; fast algorithms cost a few steps more."""
        if not self.automatic or self.case.op == "max_pool":
            return 0
        walk, stored_step = sqrt(self._terms), float(np.finfo(self.case.input.dtype).eps)
        return max((8 + 2 * walk) * float(np.finfo(np.float32).eps), walk * stored_step)

    @cached_property
    def _gain(self) -> float:
        """The most by which an output moves when every input moves by 1."""
        if self.case.weights is None:
            return sqrt(self._terms) if self.case.op == "l2_pool" else 1
        weights = np.abs(self.case.weights.array)
        return float(weights.sum((1, 2, 3), np.float64, where=np.isfinite(weights)).max())

    @cached_property
    def _largest_input(self) -> float:
        return _largest(self.case.input.array)

    @cached_property
    def _largest_bias(self) -> float:
        return _largest(self.case.bias.array) if self.case.bias else 0


def _largest(values: Array) -> float:
    sizes = np.abs(values)
    return float(
        sizes.max() if np.isfinite(sizes.max()) else sizes[np.isfinite(sizes)].max(initial=0)
    )


def _decimals_of(values: Array) -> int | None:
    """The few decimals to which all of them were evidently rounded."""
    spread = values.ravel()[:: values.size // _LOOKED_AT + 1]
    spread = spread[np.isfinite(spread) & (np.abs(spread) < 1e4)]
    # Quarters and the like are short because they are exact.
    if np.array_equal(spread * np.float64(64), np.rint(spread * np.float64(64))):
        return None
    for decimals in _PRINTED_DECIMALS:
        if np.array_equal(spread.astype(np.float64).round(decimals).astype(spread.dtype), spread):
            return decimals
    return None
