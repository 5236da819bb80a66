"""Where a plan's windows really lie, told as plain padding, and what that padding amounts to."""

import numpy as np

from ..case.tensor import stored_range
from ..core.axis import Axis, NoPixel
from ..core.plan import Plan


def placed_axes(plan: Plan) -> tuple[Axis, Axis]:
    """Axes with the windows of the plan, even where a tap rule has moved those."""
    if plan.case.transposed or 0 in plan.output_size:
        return plan.axes
    first = plan.taps(np.zeros(1, int))
    y, x = (
        axis.padded(-start, axis.before + axis.after + start).sized(axis.output_size)
        for axis, start in ((plan.y, int(first.y.min())), (plan.x, int(first.x.min())))
    )
    return y, x


def axes_on_own_input(plan: Plan) -> tuple[Axis, Axis]:
    """Likewise, with the ring of a separate pad counted as padding."""
    (y, x), (height, width) = placed_axes(plan), plan.case.input_size
    if plan.separate_pad is None:
        return y, x
    top, left, bottom, right = plan.separate_pad
    return (
        y.but(size=height).padded(y.before + top, y.after + bottom),
        x.but(size=width).padded(x.before + left, x.after + right),
    )


def reach(axis: Axis) -> Axis:
    """Padded at the end just as far as the last window reaches."""
    return axis.padded(axis.before, max(axis.past_end, 0))


def padding_value(plan: Plan) -> float:
    """The stored value that acts as this plan's padding does."""
    case = plan.case
    if case.op != "max_pool":
        return plan.stand_ins.get(NoPixel.PADDING, case.real_zero)
    return stored_range(case.input.dtype)[0] if case.input.quantized else plan.max_start
