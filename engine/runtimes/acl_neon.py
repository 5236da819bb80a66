"""The Compute Library's NHWC NEON pooling, before and after its bounds checks were hoisted."""

import numpy as np

from ..case.errors import Undefined, refuse_if
from ..case.schema import Array
from ..core.bounds import HoistedBounds, OldFloat16Guard, PerTapBounds
from ..core.geometry import Geometry
from ..core.plan import Plan
from ..core.rounding import TOWARD_ZERO
from ..core.scales import Scales
from ..core.steps import MEAN_BY_RECIPROCAL, Applied, Finish, Step, TimesReciprocal
from ..core.summands import IN_OWN_TYPE
from ..core.taps import Taps
from ..core.traps import Trap
from . import arm, common, spelling
from .runtime import Runtime


class StuckPointer(Trap):
    reason: str = "the pointer into a 1×1 input never advanced, so memory outside it is read"

    def catches(self, taps: Taps) -> Array:
        return (taps.positions[-1] > 0) & (taps.real_count > 0)


class EstimatedRoot(Step):
    """x × 1/√x, from an estimate and one Newton step. NumPy has no such instruction."""

    words = "estimated root"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        estimate = _vrsqrte(value)
        # vrsqrts is fused: it rounds once.
        newton = ((3 - (value * estimate).astype(np.float64) * estimate) / 2).astype(value.dtype)
        return value * (newton * estimate), None


def _vrsqrte(values: Array) -> Array:
    """Arm's reciprocal square root estimate, good to 8 bits."""
    fraction, exponent = np.frexp(values.astype(np.float64))
    fraction = np.where(exponent % 2, fraction / 2, fraction)
    buckets = np.where(fraction < 0.5, 512, 256)
    middle = (np.floor(fraction * buckets) + 0.5) / buckets
    estimate = np.ldexp(np.rint(256 / np.sqrt(middle)) / 256, -((exponent + 1) // 2))
    return np.where(values == 0, np.inf, estimate).astype(values.dtype)


_TRUNCATED_MEAN = Finish(
    "multiplies the stored sum by a reciprocal and truncates", (TimesReciprocal(), TOWARD_ZERO)
)
_ESTIMATED_ROOT = Finish(
    "estimates the root of the mean of squares", (TimesReciprocal(), EstimatedRoot())
)


def _place(geometry: Geometry) -> Geometry:
    geometry = arm.sized_by(arm.DropLastWindow(), geometry)
    if any(axis.starts_past_input(axis.output_size - 1) for axis in geometry.axes):
        raise Undefined("two windows start past the input, and the size rule drops only one")
    return geometry


def _adapt(plan: Plan) -> Plan:
    refuse_if(plan.operator.squares and plan.quantized, "there is no quantized L2 pooling")
    plan = plan.with_rule(HoistedBounds() if plan.case.bounds == "hoisted" else PerTapBounds())
    y, x = plan.axes
    if plan.batch == y.size == 1:
        plan = plan.with_trap(StuckPointer()) if x.size == 1 else plan
        plan = plan.noting(
            "A build with assertions rejects this stride on an input of height 1.",
            when=y.stride > 1 or (x.size == 1 and x.stride > 1),
        )
    plan = plan.noting("This kernel is NHWC only; NCHW is transposed.", when=plan.layout == "NCHW")
    return _max_pool(plan) if plan.operator.selects else _average(plan)


def _max_pool(plan: Plan) -> Plan:
    plan = common.on_stored_values(plan)
    if plan.dtype != "float16":
        return common.maximum_from_lowest(plan)
    if plan.case.bounds == "hoisted":
        return plan
    return plan.but(tap_rules=(OldFloat16Guard(plan.batch),)).noting(
        "The old float16 guard leaves out the leading padding, so it is right only where that is 1."
    )


def _average(plan: Plan) -> Plan:
    plan = arm.dividing_by_area(plan)
    if plan.quantized:
        plan = plan.noting("A uint8 average truncates: [1, 1, 1, 0] gives 0.").noting(
            "Counted padding is the byte 0, not the zero point.",
            when=plan.divisor.padding and plan.real_zero and any(plan.pads),
        )
        return common.on_stored_values(plan, _TRUNCATED_MEAN)
    plan = arm.summing_in_own_type(plan.but(summand=IN_OWN_TYPE))
    if not plan.operator.squares:
        return plan.but(finish=MEAN_BY_RECIPROCAL)
    return plan.but(finish=_ESTIMATED_ROOT).noting(
        "L2 pooling is an estimated root of the mean of squares; a window of zeros gives NaN."
    )


ACL_NEON = Runtime(
    "Compute Library NEON",
    "commit ced2557d",
    common.USUAL_POOLS,
    ("float32", "float16", "uint8"),
    _adapt,
    _place,
    upstream=("pool_start_x", "pool_end_x", "calculate_avg_scale"),
    spelling=spelling.COMPUTE_LIBRARY,
)
