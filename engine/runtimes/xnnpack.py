"""XNNPACK: every operator reads its taps out of an indirection buffer."""

import numpy as np

from ..case import Case, limits
from ..case.case import BufferKind
from ..case.errors import CaseError, Undefined, refuse_if
from ..case.schema import Array
from ..core import steps as arithmetic
from ..core.axis import Axis, NoPixel, axes_of, textbook_size
from ..core.divisors import CLIPPED_AREA, WHOLE_KERNEL, Divisor
from ..core.indirection import BufferLayout, IndirectionBuffer, build_buffer
from ..core.kernels.convolution import convolve
from ..core.plan import Caveat, Plan
from ..core.requantization import multiplier
from ..core.taps import Taps
from . import caveats, common, spelling

_PRIMARY_TILES = {"float32": (3, 4, 9, 25), "int8": (3, 9, 25), "uint8": (9, 25)}
_REQUANTIZATION_LIMIT = 256
_NEAR_A_TIE = 1 / 64  # of a stored step; Arm's 16-bit multiplier is good to half of that


def _lies_near_a_tie(plan: Plan, image: int, taps: Taps) -> Array:
    unrounded = convolve(plan, image, taps) * multiplier(plan)
    return np.abs(unrounded % 1 - 0.5) < _NEAR_A_TIE


_ROUNDED_ON_ARM = Caveat(
    "Arm builds of XNNPACK requantize uint8 in fixed point, so a near tie may be off by 1.",
    _lies_near_a_tie,
    steps=1,
)


def indirection_buffer(case: Case) -> IndirectionBuffer:
    """The bare buffer of an `indirection` case."""
    assert case.buffer
    _refuse_missing_options(case)
    y, x = _sized(*axes_of(case), pooling=case.buffer == "maxpool")
    primary_tile = case.primary_tile if case.buffer == "dwconv" else None
    layout = _layout(case, case.buffer, primary_tile)
    limits.TAPS.check(y.output_size * x.output_size * y.kernel * x.kernel, "The pointer buffer")
    return build_buffer(layout, y, x)


def _adapt(plan: Plan) -> Plan:
    _refuse_missing_options(plan.case)
    return delegated(plan)


def delegated(plan: Plan) -> Plan:
    """XNNPACK's kernels, for a call whose padding is already resolved to numbers."""
    case = plan.case
    y, x = _sized(*plan.axes, pooling=case.weights is None)
    plan = plan.but(y=y, x=x).noting(
        "The kernel is larger than the padded input, yet XNNPACK pools one window there.",
        when=case.weights is None and min(y.room, x.room) < 0,
    )
    if case.op == "max_pool":
        return caveats.on_nan_pixels(_max_pool(plan))
    held = case.real_zero if case.zero_buffer is None else case.zero_buffer
    plan = plan.but(stand_ins={NoPixel.PADDING: held}).noting(
        f"The zero buffer holds {held:g}, where padding should be {case.real_zero:g}.",
        when=held != case.real_zero,
    )
    if case.op == "avg_pool":
        return caveats.on_nan_pixels(_average_pool(plan))
    return _convolution(plan).with_caveat(_ROUNDED_ON_ARM, when=case.input.dtype == "uint8")


def _pool_size(axis: Axis) -> int:
    return max(textbook_size(axis), 1)


def _refuse_missing_options(case: Case) -> None:
    refuse_if(0 in case.kernel_size, "a kernel size of 0 has no taps")
    common.refuse_pad_mode(case)
    refuse_if(case.ceil_mode, "there is no ceil mode")
    refuse_if(case.padding == "same_lower", "SAME always puts the odd pixel last")
    if case.transposed:
        refuse_if(case.padding == "same_upper", "a transposed convolution needs explicit padding")
        common.refuse_output_padding_past_stride(case)


def _sized(y: Axis, x: Axis, pooling: bool) -> tuple[Axis, Axis]:
    if y.transposed:
        if min(y.output_size, x.output_size) < 1:
            raise Undefined("the padding crops the whole output, and the operator divides by 0")
    elif pooling:
        return y.but(size_rule=_pool_size), x.but(size_rule=_pool_size)
    else:
        refuse_if(min(y.room, x.room) < 0, common.too_large(y, x))
    return y, x


def _layout(case: Case, kind: BufferKind, primary_tile: int | None = None) -> BufferLayout:
    kernel_taps = case.kernel_size[0] * case.kernel_size[1]
    if primary_tile is not None:
        if primary_tile < kernel_taps:
            raise CaseError(
                f"primary_tile {primary_tile} is below the kernel's {kernel_taps} taps."
            )
        limits.WINDOW_TAPS.check(primary_tile, "primary_tile")
    return BufferLayout(kind, case.tile, primary_tile, case.old_step_height, case.redirects)


def _convolution(plan: Plan) -> Plan:
    case = plan.case
    assert case.weights
    if case.input.quantized:
        refuse_if(case.weights.dtype != case.input.dtype, "weights must have the input's type")
        common.refuse_int8_weight_offset(case)
        largest = multiplier(plan).max()
        refuse_if(
            largest >= _REQUANTIZATION_LIMIT,
            f"the requantization scale {largest:g} must be below {_REQUANTIZATION_LIMIT}",
        )
    if case.transposed:
        return _deconvolution(plan)
    fitting = [tile for tile in _PRIMARY_TILES[case.input.dtype] if tile >= plan.kernel_taps]
    primary_tile = case.primary_tile or min(fitting, default=None)
    depthwise = case.groups == case.channels == case.output_channels
    if depthwise and primary_tile and case.buffer != "igemm":
        return plan.but(buffer_layout=_layout(case, "dwconv", primary_tile)).noting(
            f"dwconv reads {primary_tile} slots for {plan.kernel_taps} taps. The surplus meets "
            "zero weights, but 0 × inf is NaN, so inf and NaN leak into other outputs.",
            when=primary_tile > plan.kernel_taps and not np.isfinite(plan.input).all(),
        )
    return plan.but(buffer_layout=_layout(case, "igemm"))


def _deconvolution(plan: Plan) -> Plan:
    assert plan.weights is not None
    plan = plan.but(buffer_layout=_layout(plan.case, "deconv")).noting(
        "Taps that reach no pixel read the zero buffer, so a weight of inf or NaN gives NaN there.",
        when=not np.isfinite(plan.weights).all(),
    )
    strided = max(plan.case.stride) > 1 and all(axis.stride <= axis.kernel for axis in plan.axes)
    if not strided or common.is_dilated(plan.case) or plan.case.buffer == "deconv":
        return plan
    return plan.with_rule(_skip_holes).noting(
        "At this stride XNNPACK runs sub-convolutions that skip the holes between pixels, "
        "with the same output as the deconv buffer."
    )


def _skip_holes(taps: Taps) -> Taps:
    in_hole = (taps.aimed == NoPixel.HOLE) & (taps.pointers < 0)
    return taps.reading(np.where(in_hole, NoPixel.HOLE, taps.pointers))


def _max_pool(plan: Plan) -> Plan:
    return common.on_stored_values(plan.but(buffer_layout=_layout(plan.case, "maxpool"))).noting(
        "A window with no pixel returns pixels from outside it: XNNPACK clamps its pointers.",
        when=common.has_empty_window(plan),
    )


def _pixelwise_area(taps: Taps) -> Array:
    """XNNPACK stops a window's end at 0, so a window wholly in the leading padding has no area."""
    top, bottom = taps.y_axis.accumulation_limits(taps.y, padded=False)
    left, right = taps.x_axis.accumulation_limits(taps.x, padded=False)
    return (np.maximum(bottom, 0) - top) * (np.maximum(right, 0) - left)


_PIXELWISE_AREA = Divisor(CLIPPED_AREA.counts, _pixelwise_area)


def _average_pool(plan: Plan) -> Plan:
    case = plan.case
    refuse_if(case.input.quantized, "average pooling is for floats only")
    refuse_if(case.count_padding, "an average never counts padding")
    refuse_if(common.is_dilated(case), "an average has no dilation")
    padded = case.padding == "same_upper" or any(plan.pads)
    plan = plan.but(
        buffer_layout=BufferLayout("avgpool", 1, None, case.old_step_height, case.redirects),
        divisor=_PIXELWISE_AREA if padded else WHOLE_KERNEL,
        finish=arithmetic.MEAN_BY_RECIPROCAL,
    )
    plan = plan.noting(
        "Without padding XNNPACK divides by the whole kernel, even where it overhangs.",
        when=not padded and min(plan.y.room, plan.x.room) < 0,
    )
    if padded:
        plan = plan.with_trap(
            "the window holds no pixel, so its sum is multiplied by 1/0",
            lambda taps: _PIXELWISE_AREA.of(taps) == 0,
        ).noting(
            "The area of a window outside the input is 0 or negative, so it is undefined or 0.",
            when=common.has_empty_window(plan),
        )
    return plan.noting(
        "Top and bottom padding reach the same output rows, so XNNPACK's compressed pointer "
        "buffer sums a row from another row's window.",
        when=plan.buffer and plan.buffer.reads_wrong_row,
    )


XNNPACK = common.Runtime(
    "XNNPACK",
    "commit 75db3c093b6d",
    ("conv", "conv_transpose", "max_pool", "avg_pool"),
    ("float32", "uint8", "int8"),
    _adapt,
    upstream=tuple(
        f"xnn_indirection_init_{name}" for name in ("conv2d", "dwconv2d", "deconv2d", "maxpool2d")
    ),
    spelling=spelling.XNNPACK,
)
