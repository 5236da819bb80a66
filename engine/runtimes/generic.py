"""The textbook operator: what a user intends. It refuses nothing that has an output."""

from ..case.case import OPERATORS
from ..case.tensor import DTYPES
from ..core.plan import Plan
from .common import Runtime, multiplying_padding, refuse_empty_output, refuse_pad_mode


def _adapt(plan: Plan) -> Plan:
    case = plan.case
    refuse_empty_output(plan)
    if case.transposed:
        refuse_pad_mode(case)
    if case.op == "avg_pool" and case.input.quantized and not case.count_padding:
        plan = plan.with_trap(
            "the window holds no pixel, and an integer cannot store the NaN that is its average",
            lambda taps: plan.divisor.of(taps) == 0,
        )
    return multiplying_padding(plan)


GENERIC = Runtime("Textbook", "the common rules", OPERATORS, DTYPES, _adapt)
