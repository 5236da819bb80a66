"""The steps that lead from a window's total to the value that is stored."""

from dataclasses import field
from typing import Any, ClassVar, Self

import numpy as np

from ..case.record import Rule
from ..case.schema import Array
from .scales import Scales

# A step's result, and the operand that its words show.
Applied = tuple[Array, Any]


class Step(Rule):
    """One operation on `[outputs, channels]`. Its divisors are `[outputs, 1]`."""

    divides: ClassVar[bool] = False  # whether it reads the divisors

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        raise NotImplementedError

    @property
    def words(self) -> str:
        """What a page writes, with {} for the operand."""
        raise NotImplementedError

    @property
    def numpy(self) -> str | None:
        """The next `y` in a script, if NumPy can say it.

        It may name the script's `divisor`, and the fields {operand}, {dtype} (of the result)
        and {scales}.
        """
        return None

    def is_needed(self, scales: Scales) -> bool:
        return True

    def only_channels(self, channels: Array) -> Self:
        """The step for a call that has been cut down to those output channels."""
        return self


class Finish(Rule):
    """How totals become results. Kernels keep the last step's value; pages show them all."""

    words: str = field(compare=False)  # completes "the kernel …"
    steps: tuple[Step, ...] = ()

    @property
    def divides(self) -> bool:
        return any(step.divides for step in self.steps)

    def then(self, words: str, *steps: Step) -> "Finish":
        """Further steps. In their words, {} stands for the words so far."""
        return Finish(words.format(self.words), (*self.steps, *steps))


class Total(Step):
    """The first of every trace: the window's sum or maximum, as the kernel gave it."""

    words = "total"


class Divide(Step):
    words = "÷ {}"
    numpy = "y / divisor.astype(np.{dtype})"
    divides = True

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return value / divisors.astype(np.result_type(value, np.float32)), divisors


class TimesReciprocal(Step):
    words = "× 1/{}"
    numpy = "y.astype(np.{dtype}) * (1 / divisor.astype(np.float32)).astype(np.{dtype})"
    divides = True

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        precision = value.dtype if value.dtype.kind == "f" else np.float32
        reciprocal = (1 / divisors.astype(np.float32)).astype(precision, copy=False)
        return value.astype(precision, copy=False) * reciprocal, divisors


class Times(Step):
    factor: int

    words = "× {}"
    numpy = "y * {operand}"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return value * self.factor, self.factor


class Root(Step):
    words = "root"
    numpy = "np.sqrt(y)"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return np.sqrt(value), None


class Clamp(Step):
    low: float
    high: float
    dtype: str

    @property
    def words(self) -> str:
        return f"clamp to [{self.low:g}, {self.high:g}]"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return value.clip(self.low, self.high).astype(self.dtype, copy=False), None


class Store(Step):
    dtype: str

    @property
    def words(self) -> str:
        return f"store as {self.dtype}"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return value.astype(self.dtype), None


AS_IS = Finish("stores the result as it is")
MEAN = Finish("divides the sum", (Divide(),))
MEAN_BY_RECIPROCAL = Finish("multiplies the sum by a reciprocal", (TimesReciprocal(),))
ROOT_OF_SUM = Finish("takes the root of the sum of squares", (Root(),))
ROOT_OF_MEAN = Finish("takes the root of the mean of squares", (Divide(), Root()))
