"""What Arm's three pooling kernels and the reference convolution share."""

from collections.abc import Callable

from ..divisors import CLIPPED_AREA, PADDED_AREA, Divisor
from ..errors import Undefined, refuse_if
from ..geometry import Axis, every_window
from ..plan import Plan
from . import common


def drop_last_window(axis: Axis) -> int:
    """Drop one window that starts past the input, in floor mode too."""
    size = every_window(axis)
    return size - axis.starts_past_input(size - 1)


def sized_by(rule: Callable[[Axis], int], plan: Plan) -> Plan:
    case = plan.case
    common.refuse_pad_mode(case)
    refuse_if(not case.weights and common.is_dilated(case), "pooling has no dilation")
    if min(plan.y.room, plan.x.room) < 0:
        raise Undefined(f"{common.too_large(*plan.axes)}, so the unsigned output size wraps around")
    sized = plan.with_size_rule(rule)
    return sized.noting(
        "The output is {}×{}, not the textbook's {}×{}: the rules differ on a last window "
        "that starts past the input.".format(*sized.output_size, *plan.output_size),
        when=sized.output_size != plan.output_size,
    )


def pool_area(plan: Plan) -> Divisor:
    return PADDED_AREA if plan.case.count_padding else CLIPPED_AREA
