"""The Arm Compute Library's validation reference."""

import numpy as np

from ..case.errors import refuse_if
from ..case.schema import Array
from ..core import steps
from ..core.axis import EVERY_WINDOW
from ..core.geometry import Geometry
from ..core.plan import Plan
from ..core.requantization import (
    MULTIPLIER,
    AddZeroPoint,
    Dequantize,
    DivideByOutputScale,
    Multiplier,
    in_fixed_point,
)
from ..core.rounding import HALF_AWAY
from ..core.scales import Scales
from ..core.summands import REAL
from ..core.taps import TapRule, Taps
from ..core.traps import EmptyWindow, ZeroDivisor
from . import arm, common, spelling
from .runtime import Runtime

_EPSILON = np.float32(1e-5)
_REAL_MAXIMUM = steps.Finish("takes the real maximum", (Dequantize(),))
_NO_PIXEL = "the window holds no pixel, so NaN or a huge float is converted to an integer"


class ReadEarly(TapRule):
    distances: tuple[int, ...]

    def apply(self, taps: Taps) -> Taps:
        return taps.moved(-distance for distance in self.distances)


class MultiplierBelowOne(Multiplier):
    """`calculate_quantized_multiplier_less_than_one` fails near 0, near 1 and above.

    Its caller ignores the failure, and goes on with a multiplier of 0.
    """

    def of(self, scales: Scales) -> Array:
        factor = super().of(scales)
        return np.where((factor < _EPSILON) | (1 - factor < _EPSILON), 0, factor)


_REQUANTIZATION = in_fixed_point(
    "requantizes in integers and rounds twice, below 1 only", MultiplierBelowOne()
)


def _place(geometry: Geometry) -> Geometry:
    geometry = arm.sized_by(EVERY_WINDOW, geometry)
    # Taps are placed around the span's centre, which an even kernel does not have.
    early = tuple(0 if axis.kernel % 2 else axis.dilation // 2 for axis in geometry.axes)
    if not any(early):
        return geometry
    return geometry.with_rule(ReadEarly(early)).noting(
        "With an even, dilated kernel the reference reads every tap {} row(s) and {} column(s) "
        "too early.".format(*early)
    )


def _adapt(plan: Plan) -> Plan:
    return _convolution(plan) if plan.operator.weighted else _pool(plan)


def _convolution(plan: Plan) -> Plan:
    if not plan.quantized:
        return arm.summing_in_own_type(common.skipping_padding(plan))
    common.refuse_other_weight_type(plan)
    refuse_if(len(plan.scales.weight_scales) > 1, "weights have one scale, not one per channel")
    plan = plan.but(finish=_REQUANTIZATION)
    if MultiplierBelowOne().of(plan.scales).all():
        return plan.noting("The reference requantizes in integers and rounds twice.")
    (factor,) = MULTIPLIER.of(plan.scales)
    return plan.noting(
        f"The reference mishandles a multiplier of {factor:g}: every output is the zero point."
    )


def _pool(plan: Plan) -> Plan:
    operator = plan.operator
    if operator.selects:
        plan = common.maximum_from_lowest(plan.but(finish=steps.AS_IS), ignores_nan=True)
    else:
        finish = steps.ROOT_OF_MEAN if operator.squares else steps.MEAN
        plan = arm.dividing_by_area(plan.but(finish=finish)).noting(
            "L2 pooling is the root of the mean of squares.", when=operator.squares
        )
    if not plan.quantized:
        return arm.summing_in_own_type(plan)
    finish = (_REAL_MAXIMUM if operator.selects else plan.finish).then(
        "{} in float32, then rounds ties away from the zero point",
        *(DivideByOutputScale(), HALF_AWAY, AddZeroPoint()),
    )
    plan = plan.but(summand=REAL, accumulator="float32", finish=finish).noting(
        "The reference pools real values in float32 and rounds ties away from the zero point.",
        when=not operator.selects or plan.scales.requantizes,
    )
    return plan.with_trap(
        EmptyWindow(_NO_PIXEL) if operator.selects else ZeroDivisor(_NO_PIXEL, plan.divisor)
    )


ACL = Runtime(
    "Compute Library reference",
    "v19.08",
    ("conv", *common.USUAL_POOLS),
    ("float32", "float16", "uint8"),
    _adapt,
    _place,
    upstream=("convolution3d", "is_valid_pixel", "pooling_layer"),
    spelling=spelling.COMPUTE_LIBRARY,
)
