"""What the operators and functions of a formula compute. Every number is a float64."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...case.formulas import Formula
from ...case.schema import Array
from ...core.plan import Plan
from ...core.requantization import EXACT_MULTIPLIER
from ...core.scales import Scales


def _test(compare: np.ufunc) -> Callable[[Array, Array], Array]:
    return lambda left, right: compare(left, right).astype(np.float64)


OPERATIONS: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": lambda left, right: np.floor(np.divide(left, right)),
    "%": np.mod,
    "neg": np.negative,
    "<": _test(np.less),
    "<=": _test(np.less_equal),
    ">": _test(np.greater),
    ">=": _test(np.greater_equal),
    "==": _test(np.equal),
    "!=": _test(np.not_equal),
    "and": _test(np.logical_and),
    "or": _test(np.logical_or),
    "if": np.where,
}


def wrapped(value: Array, bits: Array | float, signed: bool = True) -> Array:
    """What is left of a whole number in a narrower type."""
    half = np.exp2(bits - 1) * signed
    return np.mod(np.trunc(value) + half, np.exp2(bits)) - half


def _mirrored(at: Array, period: Array, last: Array) -> Array:
    at = np.mod(at, np.maximum(period, 1))
    return np.minimum(at, last - at)


def multipliers_of(plan: Plan) -> Array:
    """One for each output channel, in the precision in which the plan works it out."""
    own = (getattr(step, "multiplier", None) for step in plan.finish.steps)
    multiplier = next(filter(None, own), EXACT_MULTIPLIER)
    return np.broadcast_to(multiplier.of(plan.scales), plan.output_channels).astype(np.float64)


def _requantize(plan: Plan, total: Array, multiplier: Array, shift: Array) -> Array:
    """total × multiplier × 2^shift, rounded as the plan rounds."""
    scales = Scales(1, 0, np.asarray(multiplier * np.exp2(shift)), 0, 1, 0)
    return _after_steps(plan, total + 0 * scales.weight_scales, scales, np.ones(()))


def _finish(plan: Plan, total: Array, divisor: Array) -> Array:
    return _after_steps(plan, total + 0 * divisor, plan.scales, np.asarray(divisor))


def _after_steps(plan: Plan, total: Array, scales: Scales, divisors: Array) -> Array:
    value = np.asarray(total, plan.accumulator if plan.quantized else None)
    for step in plan.finish.steps:
        if step.is_needed(scales):
            value = step.apply(value, scales, divisors)[0]
    # Integer steps lose a NaN, which stands for stray memory.
    return np.where(np.isnan(total), np.nan, value.astype(np.float64))


class LoopFunction(NamedTuple):
    operands: int
    compute: Callable[..., Array]
    takes_plan: bool = False


FUNCTIONS = {
    "min": LoopFunction(2, np.minimum),
    "max": LoopFunction(2, np.maximum),
    "abs": LoopFunction(1, np.abs),
    "sqrt": LoopFunction(1, np.sqrt),
    "trunc": LoopFunction(1, np.trunc),
    "floor": LoopFunction(1, np.floor),
    "wrap": LoopFunction(2, wrapped),
    "reflect": LoopFunction(2, lambda at, size: _mirrored(at, 2 * size - 2, 2 * size - 2)),
    "symmetric": LoopFunction(2, lambda at, size: _mirrored(at, 2 * size, 2 * size - 1)),
    "replicate": LoopFunction(2, lambda at, size: np.clip(at, 0, size - 1)),
    "circular": LoopFunction(2, np.mod),
    "requantize": LoopFunction(3, _requantize, takes_plan=True),
    "finish": LoopFunction(2, _finish, takes_plan=True),
}


def operate(operator: str, operands: list[Array], plan: Plan) -> Array:
    if operator in OPERATIONS:
        return OPERATIONS[operator](*operands)
    function = FUNCTIONS[operator.removesuffix("()")]
    return function.compute(*[plan] * function.takes_plan, *operands)


@np.errstate(all="ignore")
def worked_out(formula: Formula, plan: Plan) -> float:
    """A formula that holds nothing but numbers."""
    if not isinstance(formula, tuple):
        return float(formula)
    operands = [np.array(worked_out(operand, plan)) for operand in formula[1:]]
    return float(operate(formula[0], operands, plan))


_FOLDS = {"+": np.add, "max()": np.maximum, "min()": np.minimum}


def fold_of(formula: Formula) -> tuple[np.ufunc | None, Formula]:
    """How the line `acc` joins its terms, and the term. Without a join, the last term stays."""
    match formula:
        case ("-", "acc", term):
            return np.add, ("neg", term)
        case (operator, "acc", term) if operator in _FOLDS:
            return _FOLDS[operator], term
    return None, formula
