"""LiteRT's reference kernels, and the calls that a TFLite file can express."""

from collections.abc import Iterator

import numpy as np

from ..case.case import OPERATORS
from ..case.errors import NotMirrored, refuse_if
from ..case.tensor import stored_range
from ..core import steps as arithmetic
from ..core.axis import Axis, truncated_quotient
from ..core.plan import Finish, Plan, Step, Totals
from ..core.requantization import DOUBLE_ROUNDING, round_half_away
from . import common, spelling


def expressed_in_tflite(plan: Plan) -> Plan:
    """A TFLite operator knows only SAME and VALID, and few options."""
    case = plan.case
    common.refuse_pad_mode(case)
    refuse_if(case.ceil_mode, "there is no ceil mode")
    refuse_if(case.count_padding, "an average never counts padding")
    refuse_if(case.op != "conv" and common.is_dilated(case), f"{case.op} has no dilation")
    refuse_if(case.op == "l2_pool" and case.input.quantized, "there is no quantized l2_pool")
    if case.weights and case.input.quantized:
        mixed = case.op == "conv" and (case.input.dtype, case.weights.dtype) == ("uint8", "int8")
        if mixed or (case.transposed and case.weights.dtype == "int8" and case.weights.zero_point):
            raise NotMirrored(
                "LiteRT runs weights like these against its own specification, "
                "and Padscope does not mirror what it then computes"
            )
        refuse_if(case.weights.dtype != case.input.dtype, "weights must have the input's type")
        common.refuse_int8_weight_offset(case)
        refuse_if(
            case.input.dtype == "uint8" and len(plan.weight_scales) > 1,
            "uint8 weights have one scale, not one per channel",
        )
    if case.transposed:
        return _transposed(plan)
    refuse_if(
        any(plan.pads) and any(axis != axis.padded_as("same_upper") for axis in plan.axes),
        f"padding {list(plan.pads)} is neither VALID nor SAME",
    )
    return plan


def _transposed(plan: Plan) -> Plan:
    """The file states the output's size, and the kernel works out the padding from it."""
    case = plan.case
    refuse_if(case.groups > 1, "conv_transpose has no groups")
    common.refuse_output_padding_past_stride(case)
    if case.padding == "same_upper":
        y, x = (_cropped_to(axis, axis.size * axis.stride) for axis in plan.axes)
        return plan.but(y=y, x=x).noting(
            f"LiteRT's SAME makes the output input × stride, {y.output_size}×{x.output_size}, "
            "whatever the output_padding.",
            when=(y, x) != plan.axes,
        )
    common.refuse_empty_output(plan)
    is_same = all(
        -(-axis.output_size // axis.stride) == axis.size
        and axis.before == _cropped_to(axis, axis.output_size).before
        for axis in plan.axes
    )
    refuse_if(
        any(plan.pads) and not is_same, f"padding {list(plan.pads)} is neither VALID nor SAME"
    )
    return plan


def _cropped_to(axis: Axis, size: int) -> Axis:
    full = axis.extent + axis.span - 1
    before = max(full - size, 0) // 2
    return axis.padded(before, full + axis.output_padding - size - before)


def _size(axis: Axis) -> int:
    return truncated_quotient(axis.room + axis.stride, axis.stride)


def reference_kernels(plan: Plan) -> Plan:
    case = plan.case
    if not case.transposed:
        plan = plan.with_size_rule(_size).noting(
            "The kernel is larger than the input, so the output is empty.",
            when=0 in plan.output_size,
        )
        plan = plan.noting(
            "Where a pool's size works out negative, LiteRT may leave both axes empty.",
            when=any(axis.output_size < 0 for axis in plan.axes),
        )
    if case.op == "conv":
        refuse_if(min(plan.y.output_size, plan.x.output_size) < 0, common.too_large(*plan.axes))
    if not case.input.quantized:
        return _float(plan)
    bounds = common.stored_activation(case, round_half_away)
    plan = plan.but(activation=bounds).noting(
        "The activation's bounds are quantized with ties away from zero.",
        when=bounds != plan.activation,
    )
    if case.weights:
        return plan.but(finish=DOUBLE_ROUNDING).noting(
            "The reference requantizes in integers and rounds twice."
        )
    if case.op == "max_pool":
        return common.on_stored_values(plan)
    return common.on_stored_values(plan, MEAN_TIES_AWAY).noting(
        "A quantized average rounds ties away from the stored value 0."
    )


def _float(plan: Plan) -> Plan:
    operands = (plan.input, plan.weights, plan.bias)
    if any(values is not None and np.isinf(values).any() for values in operands):
        low, high = np.clip(plan.activation, *stored_range("float32")).tolist()
        plan = plan.but(activation=(low, high)).noting(
            "Even without an activation the reference clamps to finite values, so inf is 3.4e38."
        )
    if plan.case.op == "l2_pool":
        return plan.but(finish=arithmetic.ROOT_OF_MEAN).noting(
            "L2 pooling is the root of the mean of squares."
        )
    if plan.case.op == "max_pool":
        return common.maximum_from_lowest(plan, ignores_nan=True)
    return common.skipping_padding(plan) if plan.case.weights else plan


def _mean_ties_away(plan: Plan, totals: Totals) -> Iterator[Step]:
    mean = totals.value / np.maximum(totals.divisor, 1)
    yield Step("÷", mean, totals.divisor)
    yield Step("round half away", round_half_away(mean))


MEAN_TIES_AWAY = Finish("averages stored values, ties away from zero", _mean_ties_away)

LITERT_REFERENCE = common.Runtime(
    "LiteRT reference",
    "2.4.1",
    OPERATORS,
    ("float32", "uint8", "int8"),
    lambda plan: reference_kernels(expressed_in_tflite(plan)),
    upstream=("ComputePaddingHeightWidth", "MultiplyByQuantizedMultiplier"),
    spelling=spelling.TFLITE,
)
