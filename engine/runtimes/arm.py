"""What Arm's three pooling kernels and the reference convolution share."""

from ..case.errors import Undefined, refuse_if
from ..case.words import size_text
from ..core.axis import Axis, EveryWindow, SizeRule
from ..core.divisors import Area
from ..core.geometry import Geometry
from ..core.plan import Plan
from . import common

VECTOR_BYTES = 16  # of a NEON register


class DropLastWindow(EveryWindow):
    """Drop one window that starts past the input, in floor mode too."""

    def of(self, axis: Axis) -> int:
        size = super().of(axis)
        return size - axis.starts_past_input(size - 1)


def sized_by(rule: SizeRule, geometry: Geometry) -> Geometry:
    common.refuse_pad_mode(geometry)
    refuse_if(not geometry.operator.weighted and geometry.dilated, "pooling has no dilation")
    if geometry.least_room < 0:
        raise Undefined(f"{common.too_large(geometry)}, so the unsigned output size wraps around")
    sized = geometry.with_size_rule(rule)
    return sized.noting(
        f"The output is {size_text(sized.output_size)}, not the textbook's "
        f"{size_text(geometry.output_size)}: the rules differ on a last window that starts past "
        "the input.",
        when=sized.output_size != geometry.output_size,
    )


def dividing_by_area(plan: Plan) -> Plan:
    return plan.but(divisor=Area(plan.divisor.padding)).noting(
        "The area of a window outside the input is 0 or negative, so it gives NaN or 0.",
        when=common.has_empty_window(plan),
    )


def summing_in_own_type(plan: Plan) -> Plan:
    return plan.but(accumulator=plan.dtype).noting(
        "The sum is rounded to float16 at every tap.",
        when=plan.dtype == "float16" and not plan.operator.selects,
    )
