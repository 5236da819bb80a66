"""LiteRT's reference kernels, and the calls that a TFLite file can express."""

import numpy as np

from ..case.errors import NotMirrored, refuse_if
from ..case.tensor import stored_range
from ..case.words import size_text
from ..core.axis import Axis, SizeRule, truncated_quotient
from ..core.geometry import Geometry
from ..core.plan import Plan
from ..core.requantization import DOUBLE_ROUNDING
from ..core.rounding import HALF_AWAY
from ..core.steps import ROOT_OF_MEAN, Divide, Finish
from . import common, spelling
from .runtime import Runtime
from .textbook import stored_activation

MEAN_TIES_AWAY = Finish("averages stored values, ties away from zero", (Divide(), HALF_AWAY))


class ComputeOutSize(SizeRule):
    """It divides as C does, so a kernel larger than the input gives 0 windows, or fewer."""

    def of(self, axis: Axis) -> int:
        return truncated_quotient(axis.room + axis.stride, axis.stride)


def expressed_in_tflite(geometry: Geometry) -> Geometry:
    """A TFLite operator knows only SAME and VALID, and few options."""
    op = geometry.operator.name
    common.refuse_pad_mode(geometry)
    common.refuse_ceil_mode(geometry)
    refuse_if(op != "conv" and geometry.dilated, f"{op} has no dilation")
    refuse_if(op == "l2_pool" and geometry.quantized, "there is no quantized l2_pool")
    if geometry.transposed:
        return _transposed(geometry)
    _refuse_unless_same(geometry, all(a == a.padded_as("same_upper") for a in geometry.axes))
    return geometry


def _refuse_unless_same(geometry: Geometry, is_same: bool) -> None:
    pads = list(geometry.pads)
    refuse_if(any(pads) and not is_same, f"padding {pads} is neither VALID nor SAME")


def _transposed(geometry: Geometry) -> Geometry:
    """The file states the output's size, and the kernel works out the padding from it."""
    common.refuse_output_padding_past_stride(geometry)
    if geometry.named_padding == "same_upper":
        same = geometry.with_axes(_cropped_to(a, a.size * a.stride) for a in geometry.axes)
        return same.noting(
            f"LiteRT's SAME makes the output input × stride, {size_text(same.output_size)}, "
            "whatever the output_padding.",
            when=same.axes != geometry.axes,
        )
    common.refuse_empty_output(geometry)
    is_same = all(
        -(-axis.output_size // axis.stride) == axis.size
        and axis.before == _cropped_to(axis, axis.output_size).before
        for axis in geometry.axes
    )
    _refuse_unless_same(geometry, is_same)
    return geometry


def _cropped_to(axis: Axis, size: int) -> Axis:
    full = axis.extent + axis.span - 1
    before = max(full - size, 0) // 2
    return axis.padded(before, full + axis.output_padding - size - before)


def sized(geometry: Geometry) -> Geometry:
    if geometry.transposed:
        return geometry
    placed = geometry.with_size_rule(ComputeOutSize())
    if geometry.operator.weighted:
        common.refuse_negative_size(placed)
    return placed.noting(
        "The kernel is larger than the input, so the output is empty.",
        when=0 in geometry.output_size,
    ).noting(
        "Where a pool's size works out negative, LiteRT may leave both axes empty.",
        when=any(axis.output_size < 0 for axis in placed.axes),
    )


def refuse_what_tflite_lacks(plan: Plan) -> None:
    refuse_if(plan.divisor.padding, "an average never counts padding")
    refuse_if(plan.transposed and plan.groups > 1, "conv_transpose has no groups")
    if plan.weights is None or not plan.quantized:
        return
    odd_weights = plan.scales.weight_zero_point if plan.transposed else plan.dtype == "uint8"
    if plan.weights.dtype == "int8" and odd_weights:
        raise NotMirrored(
            "it runs weights like these against its own specification, "
            "and Padscope does not mirror what it then computes"
        )
    common.refuse_other_weight_type(plan)
    common.refuse_int8_weight_offset(plan)
    refuse_if(
        plan.dtype == "uint8" and len(plan.scales.weight_scales) > 1,
        "uint8 weights have one scale, not one per channel",
    )


def kernels(plan: Plan) -> Plan:
    if not plan.quantized:
        return _float(plan)
    bounds = stored_activation(plan.case, HALF_AWAY.of)
    plan = plan.but(activation=bounds).noting(
        "The activation's bounds are quantized with ties away from zero.",
        when=bounds != plan.activation,
    )
    if plan.operator.weighted:
        return plan.but(finish=DOUBLE_ROUNDING).noting(
            "The reference requantizes in integers and rounds twice."
        )
    if plan.operator.selects:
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
    if plan.operator.squares:
        return plan.but(finish=ROOT_OF_MEAN).noting(
            "L2 pooling is the root of the mean of squares."
        )
    if plan.operator.selects:
        return common.maximum_from_lowest(plan, ignores_nan=True)
    return common.skipping_padding(plan) if plan.operator.weighted else plan


def _adapt(plan: Plan) -> Plan:
    refuse_what_tflite_lacks(plan)
    return kernels(plan)


LITERT_REFERENCE = Runtime(
    "LiteRT reference",
    "2.4.1",
    common.USUAL_OPERATORS,
    ("float32", "uint8", "int8"),
    _adapt,
    lambda geometry: sized(expressed_in_tflite(geometry)),
    unmirrored=lambda geometry: geometry.rank == 3 and geometry.operator.weighted,
    upstream=("ComputePaddingHeightWidth", "MultiplyByQuantizedMultiplier"),
    spelling=spelling.TFLITE,
)
