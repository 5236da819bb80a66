"""Solving for the value that padding must have held.

The output of a convolution or an average is a linear function of that value, and so is the square
of an L2 pool's output of its square. Two runs with different values therefore give a line for each
output. Each observed cell, with its tolerance, then allows an interval of values, and the true
value lies where all those intervals overlap.
"""

from typing import NamedTuple

import numpy as np

from ..case.schema import Array
from ..case.tensor import stored_range
from ..core.axis import NoPixel
from ..core.execute import trace
from ..core.plan import Plan
from ..core.summands import STORED
from .edits import Kinds, holding
from .evidence import Evidence
from .fault import Solution, Unknown

# One step for the rounding of the two runs, and one for the kernel's, which may follow any rule.
_ROUNDING_STEPS = 2
_FEW_OUTPUTS = 256
_MOST_INTEGERS = 256


class Lines(NamedTuple):
    """Each output, before any clamp, as a function of the pad value. Both count from real 0."""

    intercept: Array
    slope: Array
    power: int  # 2 if the line relates the squares of the two, and otherwise 1
    zeros: tuple[float, float]  # of the input and the output

    def abscissa(self, outputs: Array) -> Array:
        """Where on its line each of these outputs lies."""
        centred = outputs.astype(np.float64) - self.zeros[1]
        return (_signed_power(centred, self.power) - self.intercept) / self.slope

    def pad_value(self, abscissa: Array) -> Array:
        return _signed_power(abscissa, 1 / self.power) + self.zeros[0]


def neutral_fill(plan: Plan) -> float:
    """The value that has the same effect as the plan's own padding."""
    if plan.operator.selects:
        neutral = stored_range(plan.dtype)[0] if plan.quantized else -np.inf
    else:
        neutral = 0 if plan.summand == STORED else plan.real_zero
    return plan.stand_ins.get(NoPixel.PADDING, neutral)


class PadValue(Unknown):
    """What the taps of these kinds read."""

    kinds: Kinds

    example = 37

    def put(self, plan: Plan, value: float) -> Plan:
        return holding(plan, self.kinds, value)

    def solve(self, plan: Plan, evidence: Evidence) -> Solution:
        return _solution(self, plan, evidence)


@np.errstate(all="ignore")
def _solution(padding: PadValue, plan: Plan, evidence: Evidence) -> Solution:
    if len(evidence.outputs) > _FEW_OUTPUTS:
        touches_padding = (plan.taps(evidence.outputs).pointers < 0).any(axis=0)
        evidence = evidence.part(np.flatnonzero(touches_padding))
    # In float32 the quick check finds nearly the same wrong cells as the full one.
    is_blurred = plan.dtype == "float16" or any(evidence.equality.operands)
    _, wrong, undefined = evidence.check(plan, False) if is_blurred else evidence.glance(plan)
    shown = evidence.values[wrong]
    if not shown.size:
        return Solution([], 0)
    if plan.operator.selects:
        return Solution(_from_maximum(plan, float(shown.max())), shown.size)
    if not np.isfinite(shown).any():
        return Solution([] if plan.quantized else [np.nan, np.inf, -np.inf], shown.size)
    usable = evidence.known & ~undefined[..., None]
    return Solution(_from_lines(lines(padding, plan, evidence), plan, evidence, usable), shown.size)


@np.errstate(all="ignore")
def lines(padding: PadValue, plan: Plan, evidence: Evidence) -> Lines:
    case, plan = plan.case, evidence.narrowed(plan)
    power = 2 if plan.operator.squares else 1
    zeros = case.real_zero, case.output_zero
    low, high = stored_range(case.input.dtype)
    if case.input.quantized:
        far = low if zeros[0] - low > high - zeros[0] else high
    else:
        far = 2.0 ** (np.log2(high) // 2.5)  # far above other terms, but its square is finite
    taps, unclamped = plan.taps(evidence.outputs), plan.but(activation=(-np.inf, np.inf))

    def outputs_with(value: float) -> Array:
        filled = padding.put(unclamped, value)
        last = -2 if case.input.quantized else -1  # an integer's last step clamps it to its type
        images = [trace(filled, image, taps)[last].value for image in range(plan.batch)]
        return _signed_power(np.array(images, np.float64) - zeros[1], power)

    intercept = outputs_with(zeros[0])
    slope = (outputs_with(far) - intercept) / _signed_power(np.array(far - zeros[0]), power)
    return Lines(intercept, slope, power, zeros)


def _from_lines(fit: Lines, plan: Plan, evidence: Evidence, usable: Array) -> list[float]:
    """The values that every usable cell allows: the nearest integers, or the roundest floats."""
    tensor = plan.case.input
    usable = usable & np.isfinite(fit.slope) & (fit.slope != 0) & np.isfinite(evidence.values)
    if not usable.any():
        return []
    slack = evidence.slack + evidence.equality.most(plan)
    slack = slack + (_ROUNDING_STEPS if tensor.quantized else _size_error(evidence))
    floor, ceiling = np.clip(plan.activation, *stored_range(tensor.dtype))
    # A clamped cell bounds the value from one side only.
    below = np.where(evidence.values - slack <= floor, -np.inf, evidence.values - slack)
    above = np.where(evidence.values + slack >= ceiling, np.inf, evidence.values + slack)
    ends = fit.abscissa(below)[usable], fit.abscissa(above)[usable]
    low, high = fit.pad_value(np.array([np.minimum(*ends).max(), np.maximum(*ends).min()]))
    low, high = max(low, stored_range(tensor.dtype)[0]), min(high, stored_range(tensor.dtype)[1])
    if not low <= high:
        return []
    free = usable & np.isfinite(below) & np.isfinite(above)
    free = free if free.any() else usable
    fitted = np.average(fit.abscissa(evidence.values)[free], weights=fit.slope[free] ** 2)
    best = float(np.clip(fit.pad_value(fitted), low, high))
    if tensor.quantized:
        first, last = max(np.ceil(low), best - _MOST_INTEGERS), min(high, best + _MOST_INTEGERS)
        return sorted(range(int(first), int(last // 1) + 1), key=lambda value: abs(value - best))
    roundest_first = [float(f"{best:.{digits}g}") for digits in range(1, 10)]
    tried = dict.fromkeys([*roundest_first, (low + high) / 2])
    return [value for value in tried if low <= value <= high]


def _size_error(evidence: Evidence) -> Array:
    """The pad value is itself a term, so the error of the sum grows with it."""
    largest = np.abs(evidence.values[np.isfinite(evidence.values)]).max(initial=0)
    return largest * 16 * np.finfo(evidence.equality.plan.dtype).eps


def _from_maximum(plan: Plan, shown: float) -> list[float]:
    """Where padding wins a maximum, the output is its value."""
    tensor, (scale, zero_point) = plan.case.input, plan.case.output_quantization
    if not tensor.quantized:
        return [shown]
    rescaled = np.rint((shown - zero_point) * np.divide(scale, tensor.scale)) + tensor.zero_point
    low, high = stored_range(tensor.dtype)
    tried = dict.fromkeys([shown, *(rescaled + step for step in (0, -1, 1))])
    return [float(value) for value in tried if low <= value <= high and value % 1 == 0]


def _signed_power(values: Array, power: float) -> Array:
    return values if power == 1 else np.copysign(np.abs(values) ** power, values)
