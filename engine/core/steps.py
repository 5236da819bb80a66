"""Summands and finishing steps of pools that more than one runtime shares."""

from collections.abc import Iterator

import numpy as np

from ..case.schema import Array
from .plan import Finish, Plan, Step, Totals
from .requantization import add_zero_point


def stored(plan: Plan, values: Array, divisors: Array) -> Array:
    """The values as they lie in memory: scale and zero point are never read."""
    if plan.case.input.quantized:
        return values.astype(np.int32 if values.itemsize == 1 else np.int64)
    return values.astype(np.float32, copy=False)


def centred(plan: Plan, values: Array, divisors: Array) -> Array:
    return values - np.float64(plan.case.input.zero_point)


def dequantized(plan: Plan, values: Array, divisors: Array) -> Array:
    tensor = plan.case.input
    return (values - np.float32(tensor.zero_point)) * np.array(tensor.scale, np.float32)


def divide(plan: Plan, totals: Totals) -> Iterator[Step]:
    divisor = totals.divisor.astype(np.result_type(totals.value, np.float32))
    yield Step("÷", totals.value / divisor, totals.divisor)


def times_reciprocal(plan: Plan, totals: Totals) -> Iterator[Step]:
    precision = np.float32 if plan.case.input.quantized else totals.value.dtype
    reciprocal = (1 / totals.divisor.astype(np.float32)).astype(precision)
    yield Step("× 1/{}", totals.value.astype(precision, copy=False) * reciprocal, totals.divisor)


def _root_of_mean(plan: Plan, totals: Totals) -> Iterator[Step]:
    (mean,) = divide(plan, totals)
    yield mean
    yield Step("root", np.sqrt(mean.value))


def _root(plan: Plan, totals: Totals) -> Iterator[Step]:
    yield Step("root", np.sqrt(totals.value))


def rescaled(finish: Finish) -> Finish:
    """Take a result in input steps from the zero point to the output's quantization."""

    def steps(plan: Plan, totals: Totals) -> Iterator[Step]:
        earlier = list(finish.steps(plan, totals))
        yield from earlier
        value = earlier[-1].value if earlier else totals.value
        scales = plan.case.input.scale, plan.case.output_quantization[0]
        input_scale, output_scale = np.array(scales, np.float32).astype(np.float64)
        if input_scale != output_scale:
            value = value * input_scale / output_scale
            yield Step("× scale ratio", value, input_scale / output_scale)
        value = np.rint(value)
        yield Step("round half to even", value)
        yield add_zero_point(plan, value)

    return Finish(f"{finish.summary}, then rounds ties to even", steps)


def _centre(plan: Plan, totals: Totals) -> Iterator[Step]:
    zero_point = plan.case.input.zero_point
    yield Step("− zero point", centred(plan, totals.value, totals.divisor), zero_point)


AS_IS = Finish("stores the result as it is", lambda plan, totals: iter(()))
CENTRED = Finish("moves the result to the output's scale", _centre)
MEAN = Finish("divides the sum", divide)
MEAN_BY_RECIPROCAL = Finish("multiplies the sum by a reciprocal", times_reciprocal)
ROOT_OF_SUM = Finish("takes the root of the sum of squares", _root)
ROOT_OF_MEAN = Finish("takes the root of the mean of squares", _root_of_mean)
