"""The Compute Library's NHWC NEON pooling, before and after its bounds checks were hoisted."""

from collections.abc import Iterator

import numpy as np

from ..case.case import POOLS
from ..case.errors import Undefined, refuse_if
from ..case.schema import Array
from ..core import bounds
from ..core import steps as arithmetic
from ..core.plan import Finish, Plan, Step, Totals
from . import arm, common, spelling


def _adapt(plan: Plan) -> Plan:
    case = plan.case
    plan = arm.sized_by(arm.drop_last_window, plan)
    if any(axis.starts_past_input(axis.output_size - 1) for axis in plan.axes):
        raise Undefined("two windows start past the input, and the size rule drops only one")
    refuse_if(case.op == "l2_pool" and case.input.quantized, "there is no quantized L2 pooling")
    plan = plan.with_rule(bounds.hoisted if case.bounds == "hoisted" else bounds.per_tap)
    if case.nhwc_shape[:3] == (1, 1, 1):
        plan = plan.with_trap(
            "the pointer into a 1×1 input never advanced, so memory outside it is read",
            lambda taps: (taps.outputs % taps.x_axis.output_size > 0) & (taps.real_count > 0),
        )
    steps_along_one_pixel = plan.y.stride > 1 or (plan.x.size == 1 and plan.x.stride > 1)
    plan = plan.noting(
        "A build with assertions rejects this stride on an input of height 1.",
        when=case.nhwc_shape[:2] == (1, 1) and steps_along_one_pixel,
    )
    plan = plan.noting("This kernel is NHWC only; NCHW is transposed.", when=case.layout == "NCHW")
    return _max_pool(plan) if case.op == "max_pool" else _average(plan)


def _max_pool(plan: Plan) -> Plan:
    case = plan.case
    plan = common.on_stored_values(plan)
    if case.input.dtype != "float16":
        return common.maximum_from_lowest(plan)
    if case.bounds == "hoisted":
        return plan
    return plan.but(tap_rules=(bounds.old_float16_guard(len(plan.input)),)).noting(
        "The old float16 guard leaves out the leading padding, so it is right only where that is 1."
    )


def _average(plan: Plan) -> Plan:
    case = plan.case
    plan = arm.dividing_by_area(plan)
    if case.input.quantized:
        plan = plan.noting("A uint8 average truncates: [1, 1, 1, 0] gives 0.").noting(
            "Counted padding is the byte 0, not the zero point.",
            when=case.count_padding and case.input.zero_point and any(plan.pads),
        )
        return common.on_stored_values(plan, _TRUNCATED_MEAN)
    plan = arm.summing_in_own_type(plan.but(summand=lambda plan, values, divisors: values))
    if case.op == "avg_pool":
        return plan.but(finish=arithmetic.MEAN_BY_RECIPROCAL)
    return plan.but(finish=_ESTIMATED_ROOT).noting(
        "L2 pooling is an estimated root of the mean of squares; a window of zeros gives NaN."
    )


def _truncate(plan: Plan, totals: Totals) -> Iterator[Step]:
    (mean,) = arithmetic.times_reciprocal(plan, totals)
    yield mean
    yield Step("truncate", np.trunc(np.nan_to_num(mean.value)))


def _estimate_root(plan: Plan, totals: Totals) -> Iterator[Step]:
    (mean,) = arithmetic.times_reciprocal(plan, totals)
    yield mean
    square = mean.value
    estimate = _vrsqrte(square)
    # vrsqrts is fused: it rounds once.
    newton = ((3 - (square * estimate).astype(np.float64) * estimate) / 2).astype(square.dtype)
    yield Step("estimated root", square * (newton * estimate))


def _vrsqrte(values: Array) -> Array:
    """Arm's reciprocal square root estimate, good to 8 bits."""
    fraction, exponent = np.frexp(values.astype(np.float64))
    fraction = np.where(exponent % 2, fraction / 2, fraction)
    buckets = np.where(fraction < 0.5, 512, 256)
    middle = (np.floor(fraction * buckets) + 0.5) / buckets
    estimate = np.ldexp(np.rint(256 / np.sqrt(middle)) / 256, -((exponent + 1) // 2))
    return np.where(values == 0, np.inf, estimate).astype(values.dtype)


_TRUNCATED_MEAN = Finish("multiplies the stored sum by a reciprocal and truncates", _truncate)
_ESTIMATED_ROOT = Finish("estimates the root of the mean of squares", _estimate_root)

ACL_NEON = common.Runtime(
    "Compute Library NEON",
    "commit ced2557d",
    POOLS,
    ("float32", "float16", "uint8"),
    _adapt,
    upstream=("pool_start_x", "pool_end_x", "calculate_avg_scale"),
    spelling=spelling.COMPUTE_LIBRARY,
)
