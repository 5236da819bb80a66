"""Kinds of window whose output a runtime leaves undefined."""

from dataclasses import field

from ..case.record import Rule
from ..case.schema import Array
from .divisors import Divisor
from .taps import Taps


class Trap(Rule):
    reason: str = field(compare=False)  # completes "At output (0, 0) …"

    def catches(self, taps: Taps) -> Array:
        """One flag for each output."""
        raise NotImplementedError


class EmptyWindow(Trap):
    def catches(self, taps: Taps) -> Array:
        return taps.real_count == 0


class ZeroDivisor(Trap):
    divisor: Divisor

    def catches(self, taps: Taps) -> Array:
        return self.divisor.of(taps) == 0
