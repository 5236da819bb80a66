"""The textbook operator: what a user intends. It refuses nothing that has an output."""

from ..case.layouts import RANKS
from ..case.operators import OPERATORS
from ..case.tensor import DTYPES
from ..core.geometry import Geometry
from ..core.plan import Plan
from ..core.traps import ZeroDivisor
from .common import multiplying_padding, refuse_empty_output, refuse_pad_mode
from .runtime import Runtime


def _place(geometry: Geometry) -> Geometry:
    refuse_empty_output(geometry)
    if geometry.transposed:
        refuse_pad_mode(geometry)
    return geometry


def _adapt(plan: Plan) -> Plan:
    if plan.operator.divides and plan.quantized and not plan.divisor.padding:
        reason = (
            "the window holds no pixel, and an integer cannot store the NaN that is its average"
        )
        plan = plan.with_trap(ZeroDivisor(reason, plan.divisor))
    return multiplying_padding(plan)


GENERIC = Runtime(
    "Textbook", "the common rules", tuple(OPERATORS), DTYPES, _adapt, _place, RANKS, adaptive=True
)
