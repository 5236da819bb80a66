"""What was observed, with the digits to which it can be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose
from typing import Self

import numpy as np

from ..case import Case
from ..case.observed import Observed
from ..case.record import Record
from ..case.schema import Array
from ..case.tensor import DTYPES
from ..case.words import with_and
from ..comparison.equality import Equality
from ..comparison.noise import Operands
from ..comparison.prints import Print, evident_print
from ..core.plan import Plan


@dataclass(frozen=True, eq=False)
class Observation(Record):
    case: Case
    observed: Observed
    printed: Print
    equality: Equality  # at first it takes the operands as exact; see `printed_operands`

    @classmethod
    def of(cls, case: Case, observed: Observed, intended: Plan) -> Self:
        printed, values = Print(observed.decimals, observed.digits), observed.values
        if not printed and values is not None and values.dtype.kind == "f":
            # Numbers copied from a print into a case file do not say how they were rounded.
            printed = evident_print(values, however_few=values.dtype == np.float64)
        return cls(case, observed, printed, Equality(intended, tolerance=case.tolerance))

    def with_any_rounding(self) -> Self:
        """Let stored integers be off by one step, unless the user already allows more."""
        tolerance = max(self.equality.tolerance or 0, 1)
        return self.but(equality=self.equality.but(tolerance=tolerance))

    @property
    def allows_any_rounding(self) -> bool:
        return self.equality.tolerance != self.case.tolerance

    def slack(self, values: Array) -> Array:
        return self.equality.slack(values, self.printed)

    def printed_operands(self) -> Operands:
        """The operands that look as if they were copied from a print."""
        case = self.case
        if case.tolerance is not None or case.input.quantized:
            return Operands()
        tensors = case.input, case.weights, case.bias
        arrays = [None if tensor is None else tensor.values for tensor in tensors]
        input_, weights, bias = (Print() if one is None else evident_print(one) for one in arrays)
        if weights and not bias and arrays[2] is not None:  # it has too few values to tell
            bias = evident_print(arrays[2], however_few=True)
        return Operands(input_, weights, bias)

    def equality_text(self, size: float | None) -> str:
        """What counts as equal. `size` is the most that any checked cell may be off."""
        case, equality = self.case, self.equality
        if self.allows_any_rounding:
            return "Integers count as equal within one step, since the rounding is not known."
        if case.tolerance is not None:
            return f"Values count as equal within {case.tolerance:g}, as asked."
        if case.input.quantized:
            return "Integers must be equal."
        if size is None:
            return "No value could be held against the intended output."
        allowed = [f"{case.input.dtype} rounding", *["the order of the sum"] * bool(equality.noise)]
        forms = zip(("output", *Operands._fields), (self.printed, *equality.operands), strict=True)
        allowed += [f"{name} printed to {form}" for name, form in forms if form]
        return f"Equal within {size:.2g}, for {with_and(allowed)}."

    def other_quantization(self) -> Iterator[str]:
        """The same integers mean other numbers under another scale or zero point."""
        scale, zero_point = self.observed.scale, self.observed.zero_point
        if not self.case.input.quantized:
            if zero_point or scale not in (None, 0, 1):
                yield "The observed tensor is quantized, where floats are intended."
            return
        own_scale, own_zero_point = self.case.output_quantization
        # The scale may itself have been printed.
        spellings = [own_scale, *(float(f"{own_scale:.{digits}g}") for digits in range(3, 7))]
        if scale is not None and not any(isclose(scale, one, rel_tol=1e-6) for one in spellings):
            yield f"The observed tensor has scale {scale:g}, where {own_scale:g} is intended."
        if zero_point not in (None, own_zero_point):
            yield (
                f"The observed tensor has zero point {zero_point}, "
                f"where {own_zero_point} is intended."
            )

    def other_type(self) -> str | None:
        """The observed type, if it is not the one that a quantized layer stores."""
        values, dtype = self.observed.values, self.observed.dtype
        name = dtype or (values.dtype.name if values is not None else None)
        tensor = self.case.input
        return name if tensor.quantized and name in DTYPES and name != tensor.dtype else None
