"""ONNX Runtime's CPU kernels, at opset 22."""

from collections.abc import Iterator

import numpy as np

from ..case import Case
from ..case.case import OPERATORS
from ..case.errors import refuse_if
from ..case.schema import Array
from ..core import steps as arithmetic
from ..core.axis import Axis, textbook_size, truncated_quotient
from ..core.divisors import PADDED_TAPS, WHOLE_KERNEL
from ..core.plan import Caveat, Finish, Plan, Step, Totals
from ..core.requantization import add_zero_point
from ..core.taps import Taps, holds_no_pixel
from . import caveats, common, spelling

_NARROWEST_BLOCK = 8  # channels, with AVX2; AVX-512 takes 16
_BLOCKED = "With this many channels ONNX Runtime may take a blocked kernel, by processor, which "
_BLOCKED_EMPTY_WINDOW = Caveat(
    _BLOCKED + "averages a window with no pixel to NaN.",
    lambda plan, image, taps: holds_no_pixel(taps)[:, None],
)
_BLOCKED_DIVISOR = Caveat(
    _BLOCKED + "divides by the whole kernel where a window overhangs.",
    lambda plan, image, taps: (PADDED_TAPS.of(taps) < plan.kernel_taps)[:, None],
)


def _reaches_cropped_pixels(plan: Plan, image: int, taps: Taps) -> Array:
    past_bottom, past_right = (
        taps.y >= plan.y.size + plan.y.after,
        taps.x >= plan.x.size + plan.x.after,
    )
    return ((past_bottom | past_right) & (taps.pointers >= 0)).max(axis=(0, 1))[:, None]


_DROPPED_TAP = Caveat(
    "With dilation and negative SAME padding, ONNX Runtime may drop a tap on the last pixels.",
    _reaches_cropped_pixels,
)


def _adapt(plan: Plan) -> Plan:
    case = plan.case
    common.refuse_pad_mode(case)
    refuse_if(
        case.input.quantized and case.op in ("l2_pool", "conv_transpose"),
        f"there is no quantized {case.op}",
    )
    if _is_same(case) and not case.transposed:
        textbook = plan.pads
        plan = plan.but(y=_same(plan.y, case), x=_same(plan.x, case))
        why = "may be negative, which skips pixels" if min(plan.pads) < 0 else "ignores dilation"
        plan = plan.noting(
            f"ONNX Runtime's SAME {why}: it pads {list(plan.pads)}, not {list(textbook)}.",
            when=plan.pads != textbook,
        )
    return _convolution(plan) if case.weights else _pool(plan)


def _is_same(case: Case) -> bool:
    return case.padding in ("same_upper", "same_lower")


def _same(axis: Axis, case: Case) -> Axis:
    total = axis.but(dilation=1).same_total
    lean = (case.padding == "same_lower") + (case.op == "conv" and total < 0)
    before = truncated_quotient(total + lean, 2)
    return axis.padded(before, total - before)


def _convolution(plan: Plan) -> Plan:
    case = plan.case
    assert case.weights
    refuse_if(
        case.input.quantized and case.weights.dtype not in (case.input.dtype, "int8"),
        f"QLinearConv takes no {case.weights.dtype} weights on {case.input.dtype} input",
    )
    refuse_if(case.ceil_mode, "a convolution has no ceil mode")
    refuse_if(
        case.op == "conv" and _is_same(case) and common.is_dilated(case),
        "a convolution cannot have both SAME padding and dilation",
    )
    common.refuse_output_padding_past_stride(case)
    common.refuse_empty_output(plan)
    return caveats.on_infinite_weights(common.skipping_padding(plan))


def _pool_size(axis: Axis) -> int:
    return textbook_size(axis) if axis.ceil_mode else truncated_quotient(axis.room, axis.stride) + 1


def _pool(plan: Plan) -> Plan:
    case, textbook = plan.case, plan.output_size
    refuse_if(
        not _is_same(case) and any(max(a.before, a.after) >= a.kernel for a in plan.axes),
        f"padding {list(plan.pads)} must be below kernel size {list(case.kernel_size)}",
    )
    plan = plan.with_size_rule(_pool_size)
    refuse_if(min(plan.y.output_size, plan.x.output_size) < 0, common.too_large(*plan.axes))
    plan = plan.noting(
        "ONNX Runtime rounds the output size toward zero, so one window overhangs the input.",
        when=plan.output_size != textbook,
    )
    plan = plan.with_caveat(_DROPPED_TAP, when=common.is_dilated(case) and min(plan.pads) < 0)
    if _may_be_blocked(case):
        plan = _in_blocked_kernel(plan)
    if case.op == "max_pool":
        return _max_pool(plan)
    plan = plan.noting(
        "An average of no pixel is 0 here, not NaN.",
        when=case.op == "avg_pool" and common.has_empty_window(plan),
    )
    if case.input.quantized:
        return _quantized_average(plan)
    return plan.but(divisor=common.at_least_one(plan.divisor))


def _max_pool(plan: Plan) -> Plan:
    case = plan.case
    if min(plan.pads) < 0 and not case.input.quantized and not common.is_dilated(case):
        refusal = (
            f"SAME works out to {list(plan.pads)}, and a float max_pool takes no negative padding"
        )
        refuse_if(not _may_be_blocked(case), refusal)
        plan = plan.noting(
            "Only the blocked kernel takes negative padding in a float max_pool. Below the default "
            "optimization level, or on a processor without that kernel, this call is refused."
        )
    return caveats.on_nan_pixels(common.on_stored_values(common.maximum_from_lowest(plan)))


def _may_be_blocked(case: Case) -> bool:
    """At its default optimization level, ONNX Runtime pools whole vectors of channels at once."""
    has_kernel = case.op in ("max_pool", "avg_pool") and not case.input.quantized
    return has_kernel and case.channels % _NARROWEST_BLOCK == 0


def _in_blocked_kernel(plan: Plan) -> Plan:
    case = plan.case
    if case.op == "max_pool":
        return plan
    if not case.count_padding:
        return plan.with_caveat(_BLOCKED_EMPTY_WINDOW, when=common.has_empty_window(plan))
    overhangs = any(axis.past_end > axis.after for axis in plan.axes)
    return plan.with_caveat(_BLOCKED_DIVISOR, when=overhangs or min(plan.pads) < 0)


def _quantized_average(plan: Plan) -> Plan:
    case = plan.case
    refuse_if(common.is_dilated(case), "QLinearAveragePool has no dilation")
    plan = plan.noting(
        "QLinearAveragePool works in float32 and adds the zero point before it rounds, "
        "so a tie may fall the other way."
    )
    return plan.but(
        summand=arithmetic.dequantized,
        accumulator="float32",
        divisor=WHOLE_KERNEL if case.count_padding else common.at_least_one(plan.divisor),
        finish=_QUANTIZED_MEAN,
    ).noting(
        "QLinearAveragePool's divisor counts ceil mode's overhang too.",
        when=case.count_padding and (case.ceil_mode or min(plan.y.room, plan.x.room) < 0),
    )


def _quantize_mean(plan: Plan, totals: Totals) -> Iterator[Step]:
    (mean,) = arithmetic.divide(plan, totals)
    yield mean
    scale = np.float32(plan.case.output_quantization[0])
    scaled = mean.value / scale
    yield Step("÷ scale", scaled, scale)
    shifted = add_zero_point(plan, scaled)
    yield shifted
    yield Step("round half to even", np.rint(shifted.value))


_QUANTIZED_MEAN = Finish(
    "averages real values, adds the zero point, then rounds ties to even", _quantize_mean
)

ONNXRUNTIME = common.Runtime(
    "ONNX Runtime",
    "1.32.0",
    OPERATORS,
    ("float32", "float16", "uint8", "int8"),
    _adapt,
    upstream=("Conv", "ConvTranspose", "QLinearConv", "MaxPool", "AveragePool", "LpPool"),
    spelling=spelling.ONNX,
)
