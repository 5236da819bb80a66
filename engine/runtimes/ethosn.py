"""The Ethos-N reference backend's integer average pooling."""

from functools import partial

import numpy as np

from ..case.schema import Array
from ..core.divisors import WHOLE_KERNEL
from ..core.plan import Plan
from ..core.scales import Scales
from ..core.steps import Applied, Finish, Step
from ..core.traps import EmptyWindow
from . import arm, common, spelling
from .runtime import Runtime


class AddHalfTheDivisor(Step):
    words = "+ {}"
    numpy = "y + divisor // 2"
    divides = True

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return value + divisors // 2, divisors // 2


class IntegerDivide(Step):
    words = "÷ {}, truncate"
    numpy = "np.trunc(y / divisor)"
    divides = True

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return np.trunc(value / divisors), divisors


_ADD_HALF_AND_TRUNCATE = Finish(
    "adds half the divisor to the stored sum, divides and truncates",
    (AddHalfTheDivisor(), IntegerDivide()),
)


def _adapt(plan: Plan) -> Plan:
    plan = common.on_stored_values(plan, _ADD_HALF_AND_TRUNCATE)
    plan = plan.noting(
        "Ethos-N adds half the area and truncates, so a constant −5 averages to −4.",
        when=plan.dtype == "int8",
    ).noting("Ethos-N rounds an average's ties up.", when=plan.dtype == "uint8")
    if not plan.divisor.padding:
        reason = "the window holds no pixel, so its unsigned area is 0 or wraps around"
        return plan.with_trap(EmptyWindow(reason))
    plan = plan.noting("The divisor counts ceil mode's overhang too.", when=plan.case.ceil_mode)
    return plan.but(divisor=WHOLE_KERNEL).noting(
        "Counted padding is the stored value 0, not the zero point.",
        when=plan.real_zero and any(plan.pads),
    )


ETHOSN = Runtime(
    "Ethos-N",
    "reference backend, with Arm NN 0c47974",
    ("avg_pool",),
    ("uint8", "int8"),
    _adapt,
    partial(arm.sized_by, arm.DropLastWindow()),
    upstream=("GetAccumulationLimits",),
    spelling=spelling.ARM_NN,
)
