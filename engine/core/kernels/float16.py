"""Rounding to float16 without leaving float32, because NumPy converts one value at a time."""

import numpy as np

from ...case.schema import Array

_SIGN, _EXPONENT = np.uint32(0x8000_0000), np.uint32(0x7F80_0000)
# The bits of the lowest and the highest power of two at which float16 has its full precision.
_LOWEST, _HIGHEST = np.array([2.0**-14, 2.0**15], np.float32).view(np.uint32)
_SHIFT = np.float32(1.5 * 2**13)  # float32 has 13 more bits than float16
_TO_OVERFLOW = np.float32(2.0**112)  # takes 2^16, too large for float16, to float32's infinity


def round_to_float16(values: Array, spare: Array) -> None:
    """Give each float32, in place, the value that it would have after a trip through float16.

    `spare` is room for twice the values. New arrays at every call would triple the time.
    """
    bits, (signs, powers) = values.view(np.uint32), spare.view(np.uint32)
    np.bitwise_and(bits, _SIGN, out=signs)
    np.bitwise_and(bits, _EXPONENT, out=powers)
    # Adding a number whose last bit is worth one float16 step makes the processor round there.
    large = powers.clip(_LOWEST, _HIGHEST, out=powers).view(np.float32)
    large *= _SHIFT
    values += large
    values -= large
    values *= _TO_OVERFLOW
    values *= 1 / _TO_OVERFLOW
    bits |= signs  # a negative value that rounds to 0 stays negative
