"""Departures from the textbook, and refusals, that several runtimes share."""

from functools import lru_cache

import numpy as np

from ..case.errors import Refused, refuse_if
from ..case.layouts import axis_names
from ..case.tensor import stored_range
from ..case.words import size_text
from ..core.axis import Axes, NoPixel
from ..core.geometry import Geometry
from ..core.plan import Plan
from ..core.steps import AS_IS, Finish
from ..core.summands import STORED

# The operators of every framework. One that is added to Padscope is the textbook's alone at first.
USUAL_POOLS = ("max_pool", "avg_pool", "l2_pool")
USUAL_OPERATORS = ("conv", "conv_transpose", *USUAL_POOLS)


def as_the_textbook(geometry: Geometry) -> Geometry:
    """The textbook's windows, for a library that pads with nothing but a constant."""
    refuse_pad_mode(geometry)
    refuse_empty_output(geometry)
    return geometry


def multiplying_padding(plan: Plan) -> Plan:
    """A convolution whose padding is real zeros, which meet their weights like any pixel."""
    if plan.weights is None or plan.transposed:
        return plan
    kinds = (NoPixel.PADDING, NoPixel.OVERHANG) if plan.case.ceil_mode else (NoPixel.PADDING,)
    return plan.but(stand_ins=dict.fromkeys(kinds, plan.real_zero))


def skipping_padding(plan: Plan) -> Plan:
    """A convolution that never multiplies padding, which only a weight of inf or NaN shows."""
    assert plan.weights is not None
    return plan.noting(
        "Taps on padding are skipped, so a weight of inf or NaN does no harm there.",
        when=not plan.transposed and any(plan.pads) and not np.isfinite(plan.weights).all(),
    )


def maximum_from_lowest(plan: Plan, ignores_nan: bool = False) -> Plan:
    """A maximum that starts at its type's lowest finite value, not at −inf."""
    lowest = stored_range(plan.dtype)[0]
    plan = plan.but(start=lowest, combine=np.fmax if ignores_nan else np.maximum)
    if plan.quantized:
        return plan
    finite = np.isfinite(plan.input).all()
    return plan.noting(
        f"A maximum starts from {lowest:g}, not from −inf, so no window gives less.",
        when=has_empty_window(plan) or (not finite and np.isneginf(plan.input).any()),
    ).noting(
        "A maximum takes a pixel only if it is greater, so NaN is ignored.",
        when=ignores_nan and not finite and np.isnan(plan.input).any(),
    )


def has_empty_window(geometry: Geometry) -> bool:
    return _has_empty_window(geometry.axes)


@lru_cache(maxsize=64)
def _has_empty_window(axes: Axes) -> bool:
    if any(axis.output_size <= 0 for axis in axes):
        return False
    pixels = (axis.pixels(axis.coordinates(np.arange(axis.output_size))) for axis in axes)
    return any((along_axis < 0).all(axis=0).any() for along_axis in pixels)


def on_stored_values(plan: Plan, finish: Finish = AS_IS) -> Plan:
    """A pool that never reads scales or zero points."""
    return plan.but(summand=STORED, finish=finish).noting(
        "This pool works on stored values: the output's own scale and zero point are never read.",
        when=plan.scales.requantizes,
    )


def has_wide_stride(geometry: Geometry) -> bool:
    return any(axis.stride > axis.kernel for axis in geometry.axes)


def refuse_pad_mode(geometry: Geometry) -> None:
    mode, name = geometry.pad_mode, geometry.operator.name
    refuse_if(mode != "zeros", f"there is no {mode} padding in {name}")


def refuse_ceil_mode(geometry: Geometry, reason: str = "there is no ceil mode") -> None:
    refuse_if(any(axis.ceil_mode for axis in geometry.axes), reason)


def refuse_other_weight_type(plan: Plan) -> None:
    assert plan.weights is not None
    refuse_if(plan.weights.dtype != plan.dtype, "weights must have the input's type")


def refuse_int8_weight_offset(plan: Plan) -> None:
    zero_point = plan.scales.weight_zero_point
    refuse_if(
        plan.dtype == "int8" and zero_point,
        f"int8 weights must have zero point 0, not {zero_point}",
    )


def too_large(geometry: Geometry) -> str:
    """Names the numbers of the axis on which the window fits worst."""
    named = zip(geometry.axes, axis_names(geometry.rank), strict=True)
    axis, name = min(named, key=lambda pair: pair[0].room)
    return (
        f"the kernel spans {axis.span} in {name.size}, but the padded input only "
        f"{axis.before} + {axis.size} + {axis.after} = {axis.room + axis.span}"
    )


def refuse_negative_size(geometry: Geometry) -> None:
    if any(axis.output_size < 0 for axis in geometry.axes):
        raise Refused(too_large(geometry))


def refuse_empty_output(geometry: Geometry) -> None:
    if 0 in geometry.output_size:
        size = size_text(axis.output_size for axis in geometry.axes)
        cropped = f"padding {list(geometry.pads)} crops the output to {size}"
        raise Refused(cropped if geometry.transposed else too_large(geometry))


def refuse_output_padding_past_stride(geometry: Geometry) -> None:
    if any(axis.output_padding >= axis.stride for axis in geometry.axes):
        extra = [axis.output_padding for axis in geometry.axes]
        stride = [axis.stride for axis in geometry.axes]
        raise Refused(f"output_padding {extra} must be below stride {stride}")
