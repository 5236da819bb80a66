"""Requantization: from a convolution's integer accumulator to the output's scale."""

from collections.abc import Iterator

import numpy as np

from ..case.schema import Array
from .plan import Finish, Plan, Step, Totals


def round_half_away(values: Array) -> Array:
    return np.trunc(values + np.copysign(0.5, values))


def multiplier(plan: Plan, precision: type[np.floating] = np.float32) -> Array:
    """input scale × weight scale / output scale, from scales that are float32 themselves."""
    scales = np.array([plan.case.input.scale, plan.case.output_quantization[0]], np.float32)
    input_scale, output_scale = scales.astype(precision)
    with np.errstate(over="ignore"):
        return input_scale * plan.weight_scales.astype(precision) / output_scale


def add_zero_point(plan: Plan, values: Array) -> Step:
    zero_point = plan.case.output_quantization[1]
    return Step("+ zero point", values + zero_point, zero_point)


def quantize_multiplier(real: Array) -> tuple[Array, Array]:
    """Split into a Q31 significand and a power of two."""
    fraction, exponent = np.frexp(real.astype(np.float64))
    return round_half_away(fraction * 2**31).astype(np.int64), exponent.astype(np.int64)


def fixed_point_steps(
    plan: Plan, totals: Totals, significand: Array, exponent: Array
) -> Iterator[Step]:
    """gemmlowp's rounding doubling high multiply, then its rounding divide by a power of two."""
    shifted = np.clip(totals.value * 2.0 ** np.maximum(exponent, 0), -(2**31), 2**31 - 1)
    high = (shifted.astype(np.int64) * significand + 2**30) >> 31
    yield Step("× {}, round half up", high, significand * 2.0 ** (np.maximum(exponent, 0) - 31))
    divisor = 2.0 ** np.maximum(-exponent, 0)
    rounded = round_half_away(high / divisor)
    yield Step("÷ {}, round half away", rounded, divisor)
    yield add_zero_point(plan, rounded)


def _in_float(plan: Plan, totals: Totals) -> Iterator[Step]:
    factor = multiplier(plan)
    scaled = totals.value.astype(np.float32) * factor
    yield Step("× multiplier", scaled, factor)
    rounded = np.rint(scaled)
    yield Step("round half to even", rounded)
    yield add_zero_point(plan, rounded)


def _in_integers(plan: Plan, totals: Totals) -> Iterator[Step]:
    return fixed_point_steps(plan, totals, *quantize_multiplier(multiplier(plan, np.float64)))


FLOAT_REQUANTIZATION = Finish("requantizes in float32 and rounds once, ties to even", _in_float)
DOUBLE_ROUNDING = Finish("requantizes in integers and rounds twice", _in_integers)
