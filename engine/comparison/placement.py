"""Where a plan's windows really lie, told as plain padding, and what that padding amounts to."""

import numpy as np

from ..case.layouts import pad_pairs
from ..case.tensor import stored_range
from ..core.axis import Axes, Axis, NoPixel
from ..core.plan import Plan


def placed_axes(plan: Plan) -> Axes:
    """Axes with the windows of the plan, even where a tap rule has moved those."""
    if plan.transposed or 0 in plan.output_size:
        return plan.axes
    starts = (int(coordinates.min()) for coordinates in plan.taps(np.zeros(1, int)).coordinates)
    return tuple(
        axis.padded(-start, axis.before + axis.after + start).sized(axis.output_size)
        for axis, start in zip(plan.axes, starts, strict=True)
    )


def axes_on_own_input(plan: Plan) -> Axes:
    """Like `placed_axes`, but the ring that a separate pad wrote counts as padding."""
    axes = placed_axes(plan)
    if plan.separate_pad is None:
        return axes
    return tuple(
        axis.but(size=axis.size - before - after).padded(axis.before + before, axis.after + after)
        for axis, (before, after) in zip(axes, pad_pairs(plan.separate_pad), strict=True)
    )


def reach(axis: Axis) -> Axis:
    """Padded at the end just as far as the last window reaches."""
    return axis.padded(axis.before, max(axis.past_end, 0))


def padding_value(plan: Plan) -> float:
    """The stored value that acts as this plan's padding does."""
    if not plan.operator.selects:
        return plan.stand_ins.get(NoPixel.PADDING, plan.real_zero)
    return float(np.clip(plan.start, *stored_range(plan.dtype))) if plan.quantized else plan.start
