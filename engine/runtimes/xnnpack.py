"""XNNPACK: every operator reads its taps out of an indirection buffer."""

from math import prod

import numpy as np

from ..case import Case, limits
from ..case.case import BufferKind
from ..case.errors import CaseError, Refused, Undefined, refuse_if
from ..case.schema import Array
from ..core.axis import Axis, NoPixel, TextbookSize
from ..core.divisors import WHOLE_KERNEL, Area
from ..core.geometry import Geometry, geometry_of
from ..core.indirection import BufferLayout, IndirectionBuffer, build_buffer
from ..core.kernels.convolution import convolve
from ..core.plan import Caveat, Plan
from ..core.requantization import MULTIPLIER
from ..core.steps import MEAN_BY_RECIPROCAL
from ..core.taps import TapRule, Taps
from ..core.traps import ZeroDivisor
from . import caveats, common, spelling
from .runtime import Runtime

_PRIMARY_TILES = {"float32": (3, 4, 9, 25), "int8": (3, 9, 25), "uint8": (9, 25)}
_REQUANTIZATION_LIMIT = 256
_NEAR_A_TIE = 1 / 64  # of a stored step: twice what a multiplier of 16 bits can lose


class AtLeastOneWindow(TextbookSize):
    def of(self, axis: Axis) -> int:
        return max(super().of(axis), 1)


class PixelwiseArea(Area):
    """A window's end stops at 0, so a window wholly in the leading padding has no area."""

    def length(self, axis: Axis, coordinates: Array) -> Array:
        start, end = axis.accumulation_limits(coordinates, self.padding)
        return np.maximum(end, 0) - start


class SkipHoles(TapRule):
    def apply(self, taps: Taps) -> Taps:
        in_hole = (taps.aimed == NoPixel.HOLE) & (taps.pointers < 0)
        return taps.reading(np.where(in_hole, NoPixel.HOLE, taps.pointers))


class RoundedOnArm(Caveat):
    reason = "Arm builds of XNNPACK requantize uint8 in fixed point, so a near tie may be off by 1."
    steps = 1

    def covers(self, plan: Plan, image: int, taps: Taps) -> Array:
        unrounded = convolve(plan, image, taps) * MULTIPLIER.of(plan.scales)
        return np.abs(unrounded % 1 - 0.5) < _NEAR_A_TIE


def indirection_buffer(case: Case) -> IndirectionBuffer:
    """The bare buffer of an `indirection` case."""
    assert case.buffer
    refuse_if(case.rank != 2, f"XNNPACK has no {case.rank}-D pointer buffer")
    refuse_if(0 in case.kernel_size, "a kernel size of 0 has no taps")
    geometry = _place(geometry_of(case))
    layout = _layout(case, case.buffer, case.primary_tile if case.buffer == "dwconv" else None)
    limits.TAPS.check(geometry.output_count * geometry.kernel_taps, "The pointer buffer")
    return build_buffer(layout, geometry.axes)


def _place(geometry: Geometry) -> Geometry:
    common.refuse_pad_mode(geometry)
    common.refuse_ceil_mode(geometry)
    refuse_if(geometry.named_padding == "same_lower", "SAME always puts the odd pixel last")
    if geometry.transposed:
        is_same = geometry.named_padding == "same_upper"
        refuse_if(is_same, "a transposed convolution needs explicit padding")
        common.refuse_output_padding_past_stride(geometry)
    return sized(geometry)


def sized(geometry: Geometry) -> Geometry:
    """XNNPACK's output size, for a call whose padding is already resolved to numbers."""
    if geometry.transposed:
        if 0 in geometry.output_size:
            raise Undefined("the padding crops the whole output, and the operator divides by 0")
    elif not geometry.operator.weighted:
        return geometry.with_size_rule(AtLeastOneWindow()).noting(
            "The kernel is larger than the padded input, yet XNNPACK pools one window there.",
            when=geometry.least_room < 0,
        )
    elif geometry.least_room < 0:
        raise Refused(common.too_large(geometry))
    return geometry


def kernels(plan: Plan) -> Plan:
    if plan.operator.selects:
        return caveats.on_nan_pixels(_max_pool(plan))
    held = plan.real_zero if plan.case.zero_buffer is None else plan.case.zero_buffer
    plan = plan.but(stand_ins={NoPixel.PADDING: held}).noting(
        f"The zero buffer holds {held:g}, where padding should be {plan.real_zero:g}.",
        when=held != plan.real_zero,
    )
    if not plan.operator.weighted:
        return caveats.on_nan_pixels(_average_pool(plan))
    if plan.quantized:
        _check_quantization(plan)
    plan = _deconvolution(plan) if plan.transposed else _convolution(plan)
    return plan.with_caveat(RoundedOnArm(), when=plan.dtype == "uint8")


def _layout(case: Case, kind: BufferKind, primary_tile: int | None = None) -> BufferLayout:
    if primary_tile is not None:
        if primary_tile < (taps := prod(case.kernel_size)):
            raise CaseError(f"primary_tile {primary_tile} is below the kernel's {taps} taps.")
        limits.WINDOW_TAPS.check(primary_tile, "primary_tile")
    return BufferLayout(kind, case.tile, primary_tile, case.old_step_height, case.redirects)


def _check_quantization(plan: Plan) -> None:
    common.refuse_other_weight_type(plan)
    common.refuse_int8_weight_offset(plan)
    largest = MULTIPLIER.of(plan.scales).max()
    refuse_if(
        largest >= _REQUANTIZATION_LIMIT,
        f"the requantization scale {largest:g} must be below {_REQUANTIZATION_LIMIT}",
    )


def _convolution(plan: Plan) -> Plan:
    case = plan.case
    fitting = [tile for tile in _PRIMARY_TILES[plan.dtype] if tile >= plan.kernel_taps]
    primary_tile = case.primary_tile or min(fitting, default=None)
    one_to_one = plan.groups == plan.channels == plan.output_channels
    if one_to_one and primary_tile and case.buffer != "igemm":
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
    strided = any(axis.stride > 1 for axis in plan.axes) and not common.has_wide_stride(plan)
    if not strided or plan.dilated or plan.case.buffer == "deconv":
        return plan
    return plan.with_rule(SkipHoles()).noting(
        "At this stride XNNPACK runs sub-convolutions that skip the holes between pixels, "
        "with the same output as the deconv buffer."
    )


def _max_pool(plan: Plan) -> Plan:
    return common.on_stored_values(plan.but(buffer_layout=_layout(plan.case, "maxpool"))).noting(
        "A window with no pixel returns pixels from outside it: XNNPACK clamps its pointers.",
        when=common.has_empty_window(plan),
    )


def _average_pool(plan: Plan) -> Plan:
    case = plan.case
    refuse_if(plan.quantized, "average pooling is for floats only")
    refuse_if(plan.divisor.padding, "an average never counts padding")
    refuse_if(plan.dilated, "an average has no dilation")
    padded = plan.named_padding == "same_upper" or any(plan.pads)
    plan = plan.but(
        buffer_layout=BufferLayout("avgpool", 1, None, case.old_step_height, case.redirects),
        divisor=PixelwiseArea() if padded else WHOLE_KERNEL,
        finish=MEAN_BY_RECIPROCAL,
    ).noting(
        "Without padding XNNPACK divides by the whole kernel, even where it overhangs.",
        when=not padded and plan.least_room < 0,
    )
    if padded:
        reason = "the window holds no pixel, so its sum is multiplied by 1/0"
        plan = plan.with_trap(ZeroDivisor(reason, plan.divisor)).noting(
            "The area of a window outside the input is 0 or negative, so it is undefined or 0.",
            when=common.has_empty_window(plan),
        )
    return plan.noting(
        "Top and bottom padding reach the same output rows, so XNNPACK's compressed pointer "
        "buffer sums a row from another row's window.",
        when=plan.buffer and plan.buffer.reads_wrong_row,
    )


XNNPACK = Runtime(
    "XNNPACK",
    "commit 75db3c093b6d",
    ("conv", "conv_transpose", "max_pool", "avg_pool"),
    ("float32", "uint8", "int8"),
    kernels,
    _place,
    upstream=tuple(
        f"xnn_indirection_init_{name}" for name in ("conv2d", "dwconv2d", "deconv2d", "maxpool2d")
    ),
    spelling=spelling.XNNPACK,
)
