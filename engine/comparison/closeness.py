"""When two results count as one, given that no two kernels sum floats in the same order."""

from enum import IntEnum

import numpy as np

from ..case.schema import Array
from ..core.execute import execute
from ..core.plan import Plan

_FLOAT32_STEP = float(np.finfo(np.float32).eps)
_ESTIMATE_ERROR = 1e-4  # of a root or reciprocal that a kernel only estimates


class Agreement(IntEnum):
    EQUAL = 0  # but for the order of a float32 sum
    ROUNDING = 1  # one quantized step, an estimate, or a sum kept in float16
    DIFFERENT = 2


def allowances(plan: Plan, outputs: Array) -> tuple[Array, Array]:
    """The largest errors that still count as `EQUAL`, and as `ROUNDING`."""
    case = plan.case
    if case.input.quantized or case.op == "max_pool":
        none = np.zeros((len(plan.input), len(outputs), plan.nhwc_output_shape[3]))
        return none, none + case.input.quantized
    scale, stored_step = magnitudes(plan, outputs), float(np.finfo(case.input.dtype).eps)
    order = plan.terms * _FLOAT32_STEP + stored_step
    rounding = order + _ESTIMATE_ERROR + 2 * np.sqrt(plan.terms) * stored_step
    return order * scale, rounding * scale


def magnitudes(plan: Plan, outputs: Array) -> Array:
    """Each output as it would be if none of its terms cancelled."""
    unsigned = plan.but(
        input=np.abs(plan.input),
        weights=None if plan.weights is None else np.abs(plan.weights),
        bias=None if plan.bias is None else np.abs(plan.bias),
        stand_ins={kind: abs(value) for kind, value in plan.stand_ins.items()},
        accumulator=None,
        activation=(-np.inf, np.inf),
    )
    values = execute(unsigned, outputs).values
    # float16 overflows on ordinary data; in float32 an infinite term leaves nothing to scale by.
    overflowed = None if values.dtype == np.float16 else 0
    return np.nan_to_num(values, posinf=overflowed).astype(np.float64)


def errors(first: Array, second: Array) -> Array:
    """Distances, with NaN equal to NaN and infinitely far from all else."""
    with np.errstate(invalid="ignore"):
        distance = np.abs(first.astype(np.float64) - second)
    same = (first == second) | (np.isnan(first) & np.isnan(second))
    return np.where(same, 0, np.where(np.isnan(distance), np.inf, distance))
