"""ONNX Runtime's CPU kernels, at opset 22."""

from ..case.errors import refuse_if
from ..case.layouts import RANKS
from ..case.schema import Array
from ..case.words import size_text
from ..core.axis import Axis, TextbookSize, truncated_quotient
from ..core.divisors import PADDED_TAPS, WHOLE_KERNEL
from ..core.geometry import Geometry
from ..core.plan import Caveat, Plan
from ..core.requantization import AddZeroPoint, DivideByOutputScale
from ..core.rounding import HALF_TO_EVEN
from ..core.steps import Divide, Finish
from ..core.summands import REAL
from ..core.taps import Taps
from . import caveats, common, spelling
from .runtime import Runtime

_NARROWEST_BLOCK = 8  # channels, with AVX2; AVX-512 takes 16
_BLOCKED = "With this many channels ONNX Runtime may take a blocked kernel, by processor, which "
_QUANTIZED_MEAN = Finish(
    "averages real values, adds the zero point, then rounds ties to even",
    (Divide(), DivideByOutputScale(), AddZeroPoint(), HALF_TO_EVEN),
)


class SizeTowardZero(TextbookSize):
    """So a kernel that is a little larger than the input still gives one window."""

    def of(self, axis: Axis) -> int:
        if axis.ceil_mode:
            return super().of(axis)
        return truncated_quotient(axis.room, axis.stride) + 1


class BlockedEmptyWindow(Caveat):
    reason = _BLOCKED + "averages a window with no pixel to NaN."

    def covers(self, plan: Plan, image: int, taps: Taps) -> Array:
        return (taps.real_count == 0)[:, None]


class BlockedDivisor(Caveat):
    reason = _BLOCKED + "divides by the whole kernel where a window overhangs."

    def covers(self, plan: Plan, image: int, taps: Taps) -> Array:
        return (PADDED_TAPS.of(taps) < plan.kernel_taps)[:, None]


class DroppedTap(Caveat):
    reason = "With dilation and negative SAME padding, ONNX Runtime may drop a window's last taps."

    def covers(self, plan: Plan, image: int, taps: Taps) -> Array:
        kept = taps.on_all_axes(lambda axis, coordinates: coordinates < axis.size + axis.after)
        return (~kept & (taps.pointers >= 0)).max(axis=0)[:, None]


def _place(geometry: Geometry) -> Geometry:
    common.refuse_pad_mode(geometry)
    op = geometry.operator.name
    refuse_if(
        geometry.quantized and op in ("l2_pool", "conv_transpose"), f"there is no quantized {op}"
    )
    if geometry.adaptive:
        return _with_equal_windows(geometry)
    if _is_same(geometry) and not geometry.transposed:
        textbook = geometry.pads
        geometry = geometry.with_axes(_same(axis, geometry) for axis in geometry.axes)
        pads = geometry.pads
        why = "may be negative, which skips pixels" if min(pads) < 0 else "ignores dilation"
        geometry = geometry.noting(
            f"ONNX Runtime's SAME {why}: it pads {list(pads)}, not {list(textbook)}.",
            when=pads != textbook,
        )
    return _place_convolution(geometry) if geometry.operator.weighted else _place_pool(geometry)


def _with_equal_windows(geometry: Geometry) -> Geometry:
    """Exporters write an adaptive pool as a plain one, where it divides the input evenly."""
    refuse_if(
        any(axis.size % axis.output_size for axis in geometry.axes),
        f"there is no adaptive pooling, and {size_text(geometry.output_size)} does not divide "
        f"{size_text(geometry.input_size)}",
    )
    return geometry.with_axes(Axis(a.size, a.kernel, a.kernel) for a in geometry.axes).noting(
        "ONNX has no adaptive pool. These windows tile the input, so this is a plain pool with a "
        f"kernel and a stride of {size_text(geometry.kernel_size)}."
    )


def _is_same(geometry: Geometry) -> bool:
    return geometry.named_padding in ("same_upper", "same_lower")


def _same(axis: Axis, geometry: Geometry) -> Axis:
    total = axis.but(dilation=1).same_total
    lean = (geometry.named_padding == "same_lower") + (geometry.operator.weighted and total < 0)
    before = truncated_quotient(total + lean, 2)
    return axis.padded(before, total - before)


def _place_convolution(geometry: Geometry) -> Geometry:
    common.refuse_ceil_mode(geometry, "a convolution has no ceil mode")
    refuse_if(
        not geometry.transposed and _is_same(geometry) and geometry.dilated,
        "a convolution cannot have both SAME padding and dilation",
    )
    common.refuse_output_padding_past_stride(geometry)
    common.refuse_empty_output(geometry)
    return geometry


def _place_pool(geometry: Geometry) -> Geometry:
    refuse_if(
        not _is_same(geometry) and any(max(a.before, a.after) >= a.kernel for a in geometry.axes),
        f"padding {list(geometry.pads)} must be below kernel size {list(geometry.kernel_size)}",
    )
    placed = geometry.with_size_rule(SizeTowardZero())
    common.refuse_negative_size(placed)
    return placed.noting(
        "ONNX Runtime rounds the output size toward zero, so one window overhangs the input.",
        when=placed.output_size != geometry.output_size,
    )


def _adapt(plan: Plan) -> Plan:
    if plan.weights is not None:
        refuse_if(
            plan.quantized and plan.weights.dtype not in (plan.dtype, "int8"),
            f"QLinearConv takes no {plan.weights.dtype} weights on {plan.dtype} input",
        )
        return caveats.on_infinite_weights(common.skipping_padding(plan))
    plan = plan.with_caveat(DroppedTap(), when=plan.dilated and min(plan.pads) < 0)
    if plan.operator.selects:
        return _max_pool(plan)
    averages_nothing = plan.operator.divides and common.has_empty_window(plan)
    plan = plan.but(divisor=plan.divisor.but(at_least_one=True))
    plan = plan.noting("An average of no pixel is 0 here, not NaN.", when=averages_nothing)
    if plan.quantized:
        return _quantized_average(plan)
    if not _may_be_blocked(plan):
        return plan
    if not plan.divisor.padding:
        return plan.with_caveat(BlockedEmptyWindow(), when=averages_nothing)
    overhangs = any(axis.past_end > axis.after for axis in plan.axes)
    return plan.with_caveat(BlockedDivisor(), when=overhangs or min(plan.pads) < 0)


def _may_be_blocked(plan: Plan) -> bool:
    """At its default optimization level, ONNX Runtime pools whole vectors of channels at once."""
    has_kernel = plan.rank == 2 and not plan.quantized and not plan.operator.squares
    return has_kernel and plan.channels % _NARROWEST_BLOCK == 0


def _max_pool(plan: Plan) -> Plan:
    if min(plan.pads) < 0 and not plan.quantized and not plan.dilated:
        refuse_if(
            not _may_be_blocked(plan),
            f"SAME works out to {list(plan.pads)}, and a float max_pool takes no negative padding",
        )
        plan = plan.noting(
            "Only the blocked kernel takes negative padding in a float max_pool. Below the default "
            "optimization level, or on a processor without that kernel, this call is refused."
        )
    return caveats.on_nan_pixels(common.on_stored_values(common.maximum_from_lowest(plan)))


def _quantized_average(plan: Plan) -> Plan:
    refuse_if(plan.dilated, "QLinearAveragePool has no dilation")
    plan = plan.but(summand=REAL, accumulator="float32", finish=_QUANTIZED_MEAN).noting(
        "QLinearAveragePool works in float32 and adds the zero point before it rounds, "
        "so a tie may fall the other way."
    )
    if not plan.divisor.padding:
        return plan
    return plan.but(divisor=WHOLE_KERNEL).noting(
        "QLinearAveragePool's divisor counts ceil mode's overhang too.",
        when=plan.case.ceil_mode or plan.least_room < 0,
    )


ONNXRUNTIME = Runtime(
    "ONNX Runtime",
    "1.32.0",
    common.USUAL_OPERATORS,
    ("float32", "float16", "uint8", "int8"),
    _adapt,
    _place,
    RANKS,
    adaptive=True,
    upstream=("Conv", "ConvTranspose", "QLinearConv", "MaxPool", "AveragePool", "LpPool"),
    spelling=spelling.ONNX,
)
