"""The textbook plan from which each runtime departs, and the refusals that they share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..case import Case
from ..case.case import Operator
from ..case.errors import Refused, refuse_if
from ..case.schema import Array
from ..case.tensor import DType, stored_range
from ..core import steps as arithmetic
from ..core.axis import Axis, NoPixel, axes_of, check_limits
from ..core.divisors import PADDED_TAPS, REAL_TAPS, Divisor
from ..core.plan import Finish, Plan
from ..core.requantization import FLOAT_REQUANTIZATION
from ..core.taps import pad_mode_rule
from .spelling import CASE_FORMAT, Spelling


@dataclass(frozen=True)
class Runtime:
    title: str
    version: str  # the one that it mirrors
    operators: tuple[Operator, ...]
    dtypes: tuple[DType, ...]
    # Turns the textbook plan into this runtime's, or raises Refused or Undefined.
    adapt: Callable[[Plan], Plan]
    upstream: tuple[str, ...] = ()  # the functions that it mirrors
    spelling: Spelling = CASE_FORMAT
    unmirrored_dtypes: tuple[DType, ...] = ()  # the library has kernels for these too


def textbook_plan(case: Case) -> Plan:
    y, x = axes_of(case)
    check_limits(case, y, x)
    centred = case.input.quantized and case.op != "max_pool"
    return Plan(
        case,
        y,
        x,
        finish=_textbook_finish(case),
        summand=arithmetic.centred if centred else arithmetic.stored,
        activation=stored_activation(case),
        input=case.nhwc_input,
        weights=case.weights.array if case.weights else None,
        bias=case.bias.array if case.bias else None,
        weight_scales=np.array(case.weights.scale if case.weights else 1, np.float32, ndmin=1),
        tap_rules=() if case.pad_mode == "zeros" else (pad_mode_rule(case.pad_mode),),
        divisor=PADDED_TAPS if case.count_padding else REAL_TAPS,
    )


def _textbook_finish(case: Case) -> Finish:
    quantized = case.input.quantized
    if case.weights:
        return FLOAT_REQUANTIZATION if quantized else arithmetic.AS_IS
    if case.op == "max_pool":
        return arithmetic.rescaled(arithmetic.CENTRED) if requantizes(case) else arithmetic.AS_IS
    finish = arithmetic.MEAN if case.op == "avg_pool" else arithmetic.ROOT_OF_SUM
    return arithmetic.rescaled(finish) if quantized else finish


def stored_activation(
    case: Case, rounding: Callable[[Array], Array] = np.rint
) -> tuple[float, float]:
    if not case.input.quantized:
        return case.activation_range
    scale, zero_point = case.output_quantization
    with np.errstate(over="ignore"):
        bounds = rounding(np.array(case.activation_range, np.float32) / np.float32(scale))
    return float(bounds[0]) + zero_point, float(bounds[1]) + zero_point


def requantizes(case: Case) -> bool:
    same = case.output_quantization == (case.input.scale, case.input.zero_point)
    return case.input.quantized and not same


def multiplying_padding(plan: Plan) -> Plan:
    """A convolution whose padding is real zeros, which meet their weights like any pixel."""
    if plan.case.op != "conv":
        return plan
    kinds = (NoPixel.PADDING, NoPixel.OVERHANG) if plan.case.ceil_mode else (NoPixel.PADDING,)
    return plan.but(stand_ins=dict.fromkeys(kinds, plan.case.real_zero))


def skipping_padding(plan: Plan) -> Plan:
    """A convolution that never multiplies padding, which only a weight of inf or NaN shows."""
    assert plan.weights is not None
    return plan.noting(
        "Taps on padding are skipped, so a weight of inf or NaN does no harm there.",
        when=plan.case.op == "conv" and any(plan.pads) and not np.isfinite(plan.weights).all(),
    )


def maximum_from_lowest(plan: Plan, ignores_nan: bool = False) -> Plan:
    """A maximum that starts at its type's lowest finite value, not at −inf."""
    lowest = stored_range(plan.case.input.dtype)[0]
    plan = plan.but(max_start=lowest, max_ignores_nan=ignores_nan)
    if plan.case.input.quantized:
        return plan
    finite = np.isfinite(plan.input).all()
    return plan.noting(
        f"A maximum starts from {lowest:g}, not from −inf, so no window gives less.",
        when=has_empty_window(plan) or (not finite and np.isneginf(plan.input).any()),
    ).noting(
        "A maximum takes a pixel only if it is greater, so NaN is ignored.",
        when=ignores_nan and not finite and np.isnan(plan.input).any(),
    )


def at_least_one(divisor: Divisor) -> Divisor:
    """An average of no pixel is then 0, not NaN."""
    return Divisor(divisor.counts, lambda taps: np.maximum(divisor.of(taps), 1))


def has_empty_window(plan: Plan) -> bool:
    check_limits(plan.case, *plan.axes)
    return 0 not in plan.output_size and any(map(_has_empty_window, plan.axes))


@lru_cache(maxsize=64)
def _has_empty_window(axis: Axis) -> bool:
    pixels = axis.pixels(axis.coordinates(np.arange(axis.output_size)))
    return bool((pixels < 0).all(axis=0).any())


def on_stored_values(plan: Plan, finish: Finish = arithmetic.AS_IS) -> Plan:
    """A pool that never reads scales or zero points."""
    return plan.but(summand=arithmetic.stored, finish=finish).noting(
        "This pool works on stored values: the output's own scale and zero point are never read.",
        when=requantizes(plan.case),
    )


def is_dilated(case: Case) -> bool:
    return case.dilation != (1, 1)


def refuse_pad_mode(case: Case) -> None:
    refuse_if(case.pad_mode != "zeros", f"there is no {case.pad_mode} padding in {case.op}")


def refuse_int8_weight_offset(case: Case) -> None:
    assert case.weights
    refuse_if(
        case.weights.dtype == "int8" and case.weights.zero_point,
        f"int8 weights must have zero point 0, not {case.weights.zero_point}",
    )


def too_large(y: Axis, x: Axis) -> str:
    """Names the numbers of the axis on which the window fits worst."""
    name, axis = ("height", y) if y.room <= x.room else ("width", x)
    return (
        f"the kernel spans {axis.span} in {name}, but the padded input only "
        f"{axis.before} + {axis.size} + {axis.after} = {axis.room + axis.span}"
    )


def refuse_empty_output(plan: Plan) -> None:
    if 0 in plan.output_size:
        size = f"{plan.y.output_size}×{plan.x.output_size}"
        cropped = f"padding {list(plan.pads)} crops the output to {size}"
        raise Refused(cropped if plan.case.transposed else too_large(*plan.axes))


def refuse_output_padding_past_stride(case: Case) -> None:
    refuse_if(
        any(
            extra >= stride for extra, stride in zip(case.output_padding, case.stride, strict=True)
        ),
        f"output_padding {list(case.output_padding)} must be below stride {list(case.stride)}",
    )
