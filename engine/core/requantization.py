"""The steps that take a quantized total to the output's scale and zero point."""

import numpy as np

from ..case.record import Rule
from ..case.schema import Array
from .rounding import HALF_AWAY, HALF_TO_EVEN
from .scales import Scales
from .steps import Applied, Finish, Step


class SubtractZeroPoint(Step):
    words = "− zero point {}"
    numpy = "y.astype(np.int64) - {operand}  # the input's zero point"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return value - np.float64(scales.input_zero_point), scales.input_zero_point


class AddZeroPoint(Step):
    words = "+ zero point {}"
    numpy = "y + {operand}  # the output's zero point"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return value + scales.output_zero_point, scales.output_zero_point


class Dequantize(Step):
    words = "dequantize"
    numpy = "(y - np.float32({scales.input_zero_point})) * np.float32({scales.input_scale})"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return scales.dequantized(value), None


class DivideByOutputScale(Step):
    words = "÷ scale {}"
    numpy = "y / np.float32({operand})  # the output's scale"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        scale = np.float32(scales.output_scale)
        return value / scale, scale


class TimesScaleRatio(Step):
    words = "× scale ratio {}"
    numpy = (
        "y.astype(np.float64) * np.float32({scales.input_scale}) "
        "/ np.float32({scales.output_scale})"
    )

    def is_needed(self, scales: Scales) -> bool:
        return bool(np.float32(scales.input_scale) != np.float32(scales.output_scale))

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        source, target = _stored_scales(scales, "float64")
        return value * source / target, source / target


class Multiplier(Rule):
    """input scale × weight scale / output scale, which a convolution's total is multiplied by."""

    precision: str = "float32"

    def of(self, scales: Scales) -> Array:
        source, target = _stored_scales(scales, self.precision)
        with np.errstate(over="ignore"):
            return source * scales.weight_scales.astype(self.precision) / target

    def in_fixed_point(self, scales: Scales) -> tuple[Array, Array]:
        """A significand of 31 bits, and the power of two that goes with it."""
        fraction, exponent = np.frexp(self.of(scales).astype(np.float64))
        return HALF_AWAY.of(fraction * 2**31).astype(np.int64), exponent.astype(np.int64)


class TimesMultiplier(Step):
    multiplier: Multiplier

    words = "× multiplier {}"
    numpy = "y.astype(np.{dtype}) * np.{dtype}({operand})  # the multiplier"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        factor = self.multiplier.of(scales)
        return value.astype(factor.dtype, copy=False) * factor, factor


class RoundingDoublingHighMul(Step):
    """gemmlowp's multiplication by the significand."""

    multiplier: Multiplier

    words = "× {}, round half up"
    numpy = "(y * np.int64(np.float64({operand}) * 2**31) + 2**30) >> 31  # round half up"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        significand, exponent = self.multiplier.in_fixed_point(scales)
        left_shift = np.maximum(exponent, 0)
        shifted = np.clip(value * 2.0**left_shift, -(2**31), 2**31 - 1)
        high = (shifted.astype(np.int64) * significand + 2**30) >> 31
        return high, significand * 2.0 ** (left_shift - 31)


class RoundingDivideByPOT(Step):
    """gemmlowp's division by the power of two."""

    multiplier: Multiplier

    words = "÷ {}, round half away"
    numpy = f"y / np.float64({{operand}})\ny = {HALF_AWAY.numpy}"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        power = 2.0 ** np.maximum(-self.multiplier.in_fixed_point(scales)[1], 0)
        return HALF_AWAY.of(value / power), power


def _stored_scales(scales: Scales, precision: str) -> Array:
    """The input's and the output's. Runtimes store them as float32, whatever they compute in."""
    return np.array([scales.input_scale, scales.output_scale], np.float32).astype(precision)


def rescaled(finish: Finish) -> Finish:
    """Take a pool's result, in steps from the input's zero point, to the output's quantization."""
    steps = TimesScaleRatio(), HALF_TO_EVEN, AddZeroPoint()
    return finish.then("{}, then rounds ties to even", *steps)


def in_fixed_point(words: str, multiplier: Multiplier) -> Finish:
    steps = RoundingDoublingHighMul(multiplier), RoundingDivideByPOT(multiplier), AddZeroPoint()
    return Finish(words, steps)


MULTIPLIER, EXACT_MULTIPLIER = Multiplier(), Multiplier("float64")
TO_OUTPUT_SCALE = rescaled(Finish("moves the result to the output's scale", (SubtractZeroPoint(),)))
FLOAT_REQUANTIZATION = Finish(
    "requantizes in float32 and rounds once, ties to even",
    (TimesMultiplier(MULTIPLIER), HALF_TO_EVEN, AddZeroPoint()),
)
DOUBLE_ROUNDING = in_fixed_point("requantizes in integers and rounds twice", EXACT_MULTIPLIER)
