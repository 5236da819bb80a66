"""A plan's finishing steps as lines of NumPy, so that a script rounds just as its runtime does."""

from collections.abc import Iterator

import numpy as np

from ...case.errors import Refused
from ...core.execute import trace
from ...core.plan import Plan, Step
from .tensors import listed, number

_HALF_AWAY = "np.trunc(y + np.copysign(0.5, y))"
_LINES = {
    "+": "y + divisor // 2",
    "×": "y * {operand}",
    "÷": "y / divisor.astype(np.{dtype})",
    "× 1/{}": "y.astype(np.{dtype}) * (1 / divisor.astype(np.float32)).astype(np.{dtype})",
    "÷ {}, truncate": "np.trunc(y / divisor)",
    "root": "np.sqrt(y)",
    "+ zero point": "y + {operand}",
    "− zero point": "y.astype(np.int64) - {operand}",
    "dequantize": "(y - np.float32({zero_point})) * np.float32({scale})",
    "÷ scale": "y / np.float32({operand})",
    "× scale ratio": "y.astype(np.float64) * np.float32({scale}) / np.float32({output_scale})",
    "× multiplier": "y.astype(np.float32) * np.float32({operand})",
    "× {}, round half up": "(y * np.int64({in_q31}) + 2**30) >> 31",
    "÷ {}, round half away": f"y / np.float64({{operand}})\ny = {_HALF_AWAY}",
    "round half to even": "np.rint(y)",
    "round half away": _HALF_AWAY,
    "truncate": "np.trunc(np.nan_to_num(y))",
}


def finishing(plan: Plan) -> Iterator[str]:
    """From `y`, the windows' totals, up to but not including the final clamp."""
    for step in trace(plan, 0, plan.taps(np.zeros(1, int)))[1:]:
        if not step.action.startswith(("clamp", "store")):
            yield _line(plan, step)


def _line(plan: Plan, step: Step) -> str:
    if step.action not in _LINES:
        raise Refused(f"NumPy has no counterpart of this kernel's step “{step.action}”.")
    operand, case = np.ravel(0 if step.operand is None else step.operand), plan.case
    in_q31 = operand * 2.0**31 if "in_q31" in _LINES[step.action] else operand
    expression = _LINES[step.action].format(
        operand=_numbers(operand),
        in_q31=_numbers(in_q31),
        dtype=step.value.dtype,
        zero_point=case.input.zero_point,
        scale=case.input.scale,
        output_scale=case.output_quantization[0],
    )
    speaks_for_itself = step.action in ("+", "×", "÷", "× 1/{}")
    return f"y = {expression}" + ("" if speaks_for_itself else f"  # {step.action.split(', ')[-1]}")


def _numbers(values: np.ndarray) -> str:
    return number(values[0]) if len(values) == 1 else listed(values)
