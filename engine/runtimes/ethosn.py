"""The Ethos-N reference backend's integer average pooling."""

from collections.abc import Iterator

import numpy as np

from ..core.divisors import REAL_TAPS, WHOLE_KERNEL
from ..core.plan import Finish, Plan, Step, Totals
from ..core.taps import holds_no_pixel
from . import arm, common, spelling


def _adapt(plan: Plan) -> Plan:
    case = plan.case
    plan = common.on_stored_values(arm.sized_by(arm.drop_last_window, plan), ADD_HALF_AND_TRUNCATE)
    plan = plan.noting(
        "Ethos-N adds half the area and truncates, so a constant −5 averages to −4.",
        when=case.input.dtype == "int8",
    ).noting("Ethos-N rounds an average's ties up.", when=case.input.dtype == "uint8")
    if not case.count_padding:
        return plan.but(divisor=REAL_TAPS).with_trap(
            "the window holds no pixel, so its unsigned area is 0 or wraps around", holds_no_pixel
        )
    plan = plan.noting("The divisor counts ceil mode's overhang too.", when=case.ceil_mode)
    return plan.but(divisor=WHOLE_KERNEL).noting(
        "Counted padding is the stored value 0, not the zero point.",
        when=case.input.zero_point and any(plan.pads),
    )


def _add_half_and_truncate(plan: Plan, totals: Totals) -> Iterator[Step]:
    half = totals.divisor // 2
    biased = totals.value + half
    yield Step("+", biased, half)
    yield Step("÷ {}, truncate", np.trunc(biased / totals.divisor), totals.divisor)


ADD_HALF_AND_TRUNCATE = Finish(
    "adds half the divisor to the stored sum, divides and truncates", _add_half_and_truncate
)

ETHOSN = common.Runtime(
    "Ethos-N",
    "reference backend, with Arm NN 0c47974",
    ("avg_pool",),
    ("uint8", "int8"),
    _adapt,
    upstream=("GetAccumulationLimits",),
    spelling=spelling.ARM_NN,
)
