"""The lines of a loop that make a term of a value, and a stored result of the total."""

import numpy as np

from ...core.rounding import HALF_AWAY
from ...core.steps import AS_IS, MEAN, MEAN_BY_RECIPROCAL, Divide
from ...core.summands import REAL
from .quantities import takes_zero_point_off
from .templates import ORIGIN, flat_address, on_axes
from .writer import LoopWriter


def write_term(writer: LoopWriter, name: str, output_channel: str) -> None:
    plan, term = writer.plan, "value"
    if plan.quantized and takes_zero_point_off(plan):
        term = "(value - input_zero)"
    if writer.weighted:
        indices = [output_channel, *on_axes("k{a}", plan), "ic"]
        sizes = ["", *on_axes("kernel_{a}", plan), "group_inputs"]
        writer.let("weight_at", flat_address(indices, sizes), "the weight's address")
        weight = "(weights[weight_at] - weight_zero)" if plan.quantized else "weights[weight_at]"
        term += f" * {weight}"
    elif plan.quantized and plan.summand == REAL:
        term += " * input_scale"
    writer.let(name, f"{term} * ({term})" if plan.operator.squares else term, "the term")


def write_result(writer: LoopWriter) -> None:
    plan, steps = writer.plan, writer.plan.finish.steps
    total = "acc + bias[oc]" if plan.bias is not None else "acc"
    writer.let("total", total, "the total")
    result = "total" if plan.finish == AS_IS else "finish(total, 1)"
    if writer.weighted and plan.quantized:
        writer.let("scale_at", "oc", "the multiplier's index")
        result = "requantize(total, multiplier[scale_at], shift[scale_at]) + output_zero"
    elif plan.operator.divides or plan.finish.divides:
        _divisor(writer)
        result = "finish(total, divisor)"
        if steps == (Divide(), HALF_AWAY):
            result = "trunc((total + divisor // 2 if total > 0 else total - divisor // 2)"
            result += " / divisor)"
        elif plan.finish in (MEAN, MEAN_BY_RECIPROCAL):
            result = "total / divisor"
    writer.let("result", result, "the result")
    clamps = plan.quantized or plan.activation != (-np.inf, np.inf)
    writer.let("stored", "min(max(result, low), high)" if clamps else "result", "the clamp")


def _divisor(writer: LoopWriter) -> None:
    divisor, role = writer.plan.divisor, "the count of a window's {line}s"
    if writer.plan.adaptive:
        writer.each("count_{a}", "end_{a} - origin_{a}", role)
    elif divisor.overhang:
        writer.each("count_{a}", "kernel_{a}", role)
    elif writer.style in ("hoisted", "clipped") and not divisor.padding:
        writer.each("count_{a}", "end_{a} - first_{a}", role)
    elif writer.style in ("direct", "tiled") and not divisor.padding:
        writer.let("divisor", "count", "the divisor")
        return
    else:
        writer.each("corner_{a}", ORIGIN, "the first {line} that the divisor counts")
        size = "{size} + pad_{last}" if divisor.padding else "{size}"
        end, first = f"min(kernel_{{a}}, {size} - corner_{{a}})", "max(0, -corner_{a})"
        if writer.plan.dilated:
            end = f"min(kernel_{{a}}, ({size} - corner_{{a}} - 1) // dilation_{{a}} + 1)"
            first = "max(0, -(corner_{a} // dilation_{a}))"
        writer.each("count_{a}", end if divisor.padding else f"{end} - {first}", role)
    writer.let("divisor", writer.product("count_{a}"), "the divisor")
