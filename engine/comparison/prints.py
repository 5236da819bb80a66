"""Telling from numbers alone that they were copied from a print, and to how many digits."""

from typing import NamedTuple

import numpy as np

from ..case.observed import last_digit_steps
from ..case.schema import Array

_LOOKED_AT = 4096
_DECIMALS, _DIGITS = range(1, 13), range(3, 8)
# People type short numbers too. So the fewer the places, the more different values it takes.
_VALUES_NEEDED = {1: 32, 2: 6, 3: 4}
_BITS_NEEDED = 8


class Print(NamedTuple):
    """How numbers were rounded: to places after the point, to digits in all, or not at all."""

    decimals: int | None = None
    digits: int | None = None

    def __bool__(self) -> bool:
        return self.decimals is not None or self.digits is not None

    def __str__(self) -> str:
        if not self.digits and self.decimals and self.decimals < 0:
            return f"the nearest {10.0**-self.decimals:g}"
        return f"{self.digits} digits" if self.digits else f"{self.decimals} decimals"

    def steps(self, values: Array) -> Array:
        return last_digit_steps(values, self.decimals, self.digits)


@np.errstate(all="ignore")
def evident_print(values: Array, however_few: bool = False) -> Print:
    """The print that these values evidently came from. It is false if they look exact.

    With `however_few`, one value of two places is enough: nobody makes up a kernel's output.
    """
    some = np.abs(values.flat[:: values.size // _LOOKED_AT + 1])
    some = np.unique(some[np.isfinite(some) & (some != 0)])
    if not some.size:
        return Print()
    wide = some.astype(np.float64)
    # Whole numbers, quarters and the like are short because they are exact.
    exact = not (wide * 64 % 1).any()

    def stop_at(steps: Array) -> Array:
        rounded = (np.rint(wide / steps) * steps).astype(some.dtype)
        return np.abs(rounded - wide) <= wide * 1e-15

    def is_evident(form: Print, places: int) -> bool:
        steps = form.steps(some)
        needed = 1 if however_few and places > 1 else _VALUES_NEEDED.get(places, 1)
        if some.size < needed or (exact and np.median(steps) < 10):
            return False
        # Where the type is as coarse as the digit, every value stops there, printed or not.
        room = np.maximum(steps / np.spacing(some), 1)
        uses_last_digit = ~stop_at(10 * steps)[room > 1]
        return bool(np.log2(room).sum() >= _BITS_NEEDED and uses_last_digit.mean() >= 0.4)

    decimals = next((n for n in _DECIMALS if stop_at(Print(n).steps(some)).all()), None)
    digits = next((n for n in _DIGITS if stop_at(Print(None, n).steps(some)).all()), None)
    fixed, scientific = Print(decimals), Print(None, digits)
    if decimals and not exact and not (digits and np.ptp(scientific.steps(some))):
        digits = None  # within one decade the two forms are the same
    if digits and is_evident(scientific, digits - 1):
        finest = float(scientific.steps(some).min())
        return Print(decimals if decimals and 10.0**-decimals > 2 * finest else None, digits)
    return fixed if decimals and is_evident(fixed, decimals) else Print()
