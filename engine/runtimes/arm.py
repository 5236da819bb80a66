"""What Arm's three pooling kernels and the reference convolution share."""

from collections.abc import Callable

from ..case.errors import Undefined, refuse_if
from ..core.axis import Axis, every_window
from ..core.divisors import CLIPPED_AREA, PADDED_AREA
from ..core.plan import Plan
from . import common

VECTOR_BYTES = 16  # of a NEON register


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


def dividing_by_area(plan: Plan) -> Plan:
    return plan.but(divisor=PADDED_AREA if plan.case.count_padding else CLIPPED_AREA).noting(
        "The area of a window outside the input is 0 or negative, so it gives NaN or 0.",
        when=common.has_empty_window(plan),
    )


def summing_in_own_type(plan: Plan) -> Plan:
    dtype = plan.case.input.dtype
    return plan.but(accumulator=dtype).noting(
        "The sum is rounded to float16 at every tap.",
        when=dtype == "float16" and plan.case.op != "max_pool",
    )
