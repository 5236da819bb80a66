"""The Arm Compute Library's validation reference."""

from collections.abc import Iterator

import numpy as np

from ..case.case import POOLS
from ..case.errors import refuse_if
from ..core import requantization as quantization
from ..core import steps as arithmetic
from ..core.axis import every_window
from ..core.plan import Finish, Plan, Step, Totals
from ..core.taps import holds_no_pixel
from . import arm, common, spelling

_EPSILON = np.float32(1e-5)


def _adapt(plan: Plan) -> Plan:
    plan = arm.sized_by(every_window, plan)
    return _convolution(plan) if plan.case.weights else _pool(plan)


def _convolution(plan: Plan) -> Plan:
    case = plan.case
    assert case.weights
    # Taps are placed around the span's centre, which an even kernel does not have.
    early_y, early_x = (0 if axis.kernel % 2 else axis.dilation // 2 for axis in plan.axes)
    if early_y or early_x:
        plan = plan.with_rule(lambda taps: taps.moved(taps.y - early_y, taps.x - early_x)).noting(
            f"With an even, dilated kernel the reference reads every tap {early_y} row(s) "
            f"and {early_x} column(s) too early."
        )
    if not case.input.quantized:
        return arm.summing_in_own_type(common.skipping_padding(plan))
    refuse_if(case.weights.dtype != "uint8", "weights must have the input's type")
    refuse_if(len(plan.weight_scales) > 1, "weights have one scale, not one per channel")
    (factor,) = quantization.multiplier(plan)
    plan = plan.but(finish=_REQUANTIZATION).noting(
        "The reference requantizes in integers and rounds twice.", when=not _mishandled(factor)
    )
    return plan.noting(
        f"The reference mishandles a multiplier of {factor:g}: every output is the zero point.",
        when=_mishandled(factor),
    )


def _mishandled(factor: np.float32) -> bool:
    """`calculate_quantized_multiplier_less_than_one` fails near 0, near 1 and above, unheard."""
    return bool(factor < _EPSILON or factor > 1 or 1 - factor < _EPSILON)


def _requantize(plan: Plan, totals: Totals) -> Iterator[Step]:
    factor = quantization.multiplier(plan)
    if _mishandled(factor[0]):
        factor = np.zeros(1)
    return quantization.fixed_point_steps(plan, totals, *quantization.quantize_multiplier(factor))


def _pool(plan: Plan) -> Plan:
    case = plan.case
    if case.op == "max_pool":
        plan = common.maximum_from_lowest(plan.but(finish=arithmetic.AS_IS), ignores_nan=True)
    else:
        finish = arithmetic.MEAN if case.op == "avg_pool" else arithmetic.ROOT_OF_MEAN
        plan = arm.dividing_by_area(plan.but(finish=finish)).noting(
            "L2 pooling is the root of the mean of squares.", when=case.op == "l2_pool"
        )
    if not case.input.quantized:
        return arm.summing_in_own_type(plan)
    plan = plan.but(
        summand=arithmetic.dequantized, accumulator="float32", finish=_quantizing(plan.finish)
    ).noting(
        "The reference pools real values in float32 and rounds ties away from the zero point.",
        when=case.op != "max_pool" or common.requantizes(case),
    )
    return plan.with_trap(
        "the window holds no pixel, so NaN or a huge float is converted to an integer",
        holds_no_pixel if case.op == "max_pool" else lambda taps: plan.divisor.of(taps) == 0,
    )


def _quantizing(finish: Finish) -> Finish:
    def steps(plan: Plan, totals: Totals) -> Iterator[Step]:
        if plan.case.op == "max_pool":
            real = [Step("dequantize", arithmetic.dequantized(plan, totals.value, totals.divisor))]
        else:
            real = list(finish.steps(plan, totals))
        yield from real
        scale = np.float32(plan.case.output_quantization[0])
        scaled = real[-1].value / scale
        yield Step("÷ scale", scaled, scale)
        rounded = quantization.round_half_away(scaled)
        yield Step("round half away", rounded)
        yield quantization.add_zero_point(plan, rounded)

    pooling = "takes the real maximum" if finish is arithmetic.AS_IS else finish.summary
    return Finish(f"{pooling} in float32, then rounds ties away from the zero point", steps)


_REQUANTIZATION = Finish("requantizes in integers and rounds twice, below 1 only", _requantize)

ACL = common.Runtime(
    "Compute Library reference",
    "v19.08",
    ("conv", *POOLS),
    ("float32", "float16", "uint8"),
    _adapt,
    upstream=("convolution3d", "is_valid_pixel", "pooling_layer"),
    spelling=spelling.COMPUTE_LIBRARY,
)
