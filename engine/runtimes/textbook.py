"""The textbook plan, from which each runtime departs."""

from collections.abc import Callable
from dataclasses import fields

import numpy as np

from ..case import Case
from ..case.schema import Array
from ..core import requantization, steps, summands
from ..core.divisors import PADDED_TAPS, REAL_TAPS
from ..core.geometry import Geometry, geometry_of
from ..core.plan import Plan, check_limits
from ..core.scales import Scales

_GEOMETRY_FIELDS = [field.name for field in fields(Geometry)]
# By whether the operator squares its terms, and whether it divides their total.
_POOL_FINISHES = {
    (False, False): steps.AS_IS,
    (False, True): steps.MEAN,
    (True, False): steps.ROOT_OF_SUM,
    (True, True): steps.ROOT_OF_MEAN,
}


def textbook_plan(case: Case, geometry: Geometry | None = None) -> Plan:
    """The textbook's arithmetic on the case's tensors, by default with the textbook's geometry."""
    geometry = geometry or geometry_of(case)
    check_limits(case, geometry.axes)
    operator, scales = geometry.operator, Scales.of(case)
    sums_integers = geometry.quantized and not operator.selects
    return Plan(
        **{name: getattr(geometry, name) for name in _GEOMETRY_FIELDS},
        case=case,
        layout=case.layout,
        input=case.channels_last_input,
        weights=case.weights.array if case.weights else None,
        bias=case.bias.array if case.bias else None,
        scales=scales,
        summand=summands.CENTRED if sums_integers else summands.STORED,
        combine=operator.combine,
        start=operator.start,
        divisor=PADDED_TAPS if case.count_padding else REAL_TAPS,
        finish=_finish(geometry, scales),
        activation=stored_activation(case),
    )


def _finish(geometry: Geometry, scales: Scales) -> steps.Finish:
    operator = geometry.operator
    if operator.weighted:
        return requantization.FLOAT_REQUANTIZATION if geometry.quantized else steps.AS_IS
    if operator.selects:
        return requantization.TO_OUTPUT_SCALE if scales.requantizes else steps.AS_IS
    finish = _POOL_FINISHES[operator.squares, operator.divides]
    return requantization.rescaled(finish) if geometry.quantized else finish


def stored_activation(
    case: Case, rounding: Callable[[Array], Array] = np.rint
) -> tuple[float, float]:
    if not case.input.quantized:
        return case.activation_range
    scale, zero_point = case.output_quantization
    with np.errstate(over="ignore"):
        bounds = rounding(np.array(case.activation_range, np.float32) / np.float32(scale))
    return float(bounds[0]) + zero_point, float(bounds[1]) + zero_point
