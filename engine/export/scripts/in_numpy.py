"""A case as a loop over the kernel, each turn of which slices the padded input."""

from collections.abc import Iterator

import numpy as np

from ...case import Case
from ...case.case import Pads
from ...case.errors import Refused, refuse_if
from ...comparison import Agreement
from ...comparison.placement import padding_value, placed_axes, reach
from ...comparison.sample import Sample
from ...core import steps as arithmetic
from ...core.axis import NoPixel, pads_of
from ...core.divisors import PADDED_TAPS, REAL_TAPS, WHOLE_KERNEL
from ...core.plan import Plan
from ...runtimes.common import at_least_one, textbook_plan
from . import frame
from .numpy_steps import finishing
from .tensors import number

_DIVISORS = {divisor.counts: divisor for divisor in (REAL_TAPS, PADDED_TAPS, WHOLE_KERNEL)}


def numpy_script(case: Case) -> str:
    own = frame.result_to_reproduce(case)
    refuse_if(0 in own.plan.output_size, "The output is empty, so there is nothing to compute.")
    plan = _in_slices(own)
    return frame.script(case, "NumPy", "", "NHWC", _body(plan), list(plan.notes))


def _in_slices(own: Sample) -> Plan:
    """The plan that the script follows, if that still gives the runtime's result."""
    plan, case = own.plan, own.plan.case
    y, x = placed_axes(plan)
    filled = () if case.transposed else (NoPixel.PADDING, NoPixel.OVERHANG)
    holds = padding_value(plan)
    sliced = plan.but(
        y=y,
        x=x,
        buffer_layout=None,
        tap_rules=textbook_plan(case).tap_rules,
        stand_ins=dict.fromkeys(filled if case.weights or plan.stand_ins else (), holds),
    )
    counted = _DIVISORS[plan.divisor.counts]
    for divisor in (counted, at_least_one(counted)):
        tried = sliced.but(divisor=divisor)
        if own.agreement(Sample.at(tried, own.rows, own.columns).values) == Agreement.EQUAL:
            return tried
    raise Refused(" ".join(["Slices of a padded array cannot give this result.", *plan.notes]))


def _body(plan: Plan) -> Iterator[str]:
    case = plan.case
    lines = list(frame.padding("x", plan.separate_pad or (0,) * 4, case.pad_value or 0, "NHWC"))
    if case.transposed:
        yield "\n".join([*_operands(plan), *_scattering(plan)])
    else:
        yield _tap_function(plan)
        yield "\n".join([*lines, *_operands(plan), *_padding(plan)])
        yield "\n".join(_convolving(plan) if case.weights else _pooling(plan))
    last = ["y = y + bias.astype(np.int64)" if case.input.quantized else "y = y + bias"]
    last = last if case.bias else []
    finish = list(finishing(plan))
    if any("divisor" in line for line in finish):
        yield "\n".join(_divisor(plan))
    last += [*finish, *frame.clamping(frame.stored_bounds(plan))]
    yield "\n".join([*last, f"y = y.astype(np.{case.input.dtype})"])


def _tap_function(plan: Plan) -> str:
    rows, columns = (
        f"{tap}{f' * {axis.dilation}' * (axis.dilation > 1)} :: {axis.stride}"
        for tap, axis in zip(("ky", "kx"), plan.axes, strict=True)
    )
    height, width = plan.output_size
    return (
        '\ndef tap(image, ky, kx):\n    """What every window holds at one place of the kernel."""\n'
        f"    return image[:, {rows}, {columns}][:, :{height}, :{width}]\n"
    )


def _operands(plan: Plan) -> Iterator[str]:
    """Into the numbers that are summed, in which padding is 0."""
    case, tensor = plan.case, plan.case.input
    if case.op == "max_pool":
        return
    if not tensor.quantized:
        yield from ["x = x.astype(np.float32)"] * (tensor.dtype != "float32")
    elif plan.summand is arithmetic.dequantized:
        yield f"x = (x - np.float32({tensor.zero_point})) * np.float32({tensor.scale})"
    elif case.weights or plan.summand is arithmetic.centred:
        yield f"x = x.astype(np.int64) - {tensor.zero_point}  # the zero point"
    else:
        yield "x = x.astype(np.int64)  # stored values: the zero point is never read"
    if case.weights and tensor.quantized:
        yield f"weights = weights.astype(np.int64) - {case.weights.zero_point}"


def _ring_and_overhang(plan: Plan) -> tuple[Pads, Pads]:
    y, x = (axis.padded(axis.before, max(axis.after, 0)) for axis in plan.axes)
    below, beside = (max(reach(axis).after - axis.after, 0) for axis in (y, x))
    return pads_of(y, x), (0, 0, below, beside)


def _padding(plan: Plan) -> Iterator[str]:
    case, (ring, overhang) = plan.case, _ring_and_overhang(plan)
    fill = padding_value(plan) - (0 if case.op == "max_pool" else case.real_zero)
    if case.pad_mode != "zeros":
        yield from frame.padding("x", ring, case.pad_mode, "NHWC")
    else:
        yield from frame.padding("x", ring, fill, "NHWC")
    yield from (f"{line}  # overhang" for line in frame.padding("x", overhang, fill, "NHWC"))


def _zeros(plan: Plan, shape: tuple[int, ...]) -> str:
    return f"y = np.zeros({shape}, {f'np.{plan.accumulator}' if plan.accumulator else 'x.dtype'})"


def _adding_products(plan: Plan, totals: str, pixels: str, preamble: str = "") -> Iterator[str]:
    assert plan.weights is not None
    channels, height, width, inputs = plan.weights.shape
    # A sum kept in float16 depends on its order, so it cannot be left to a matrix product.
    if plan.groups == 1 and plan.accumulator != "float16":
        yield f"for ky, kx in np.ndindex({height}, {width}):{preamble}"
        yield f"    {totals} += {pixels} @ weights[:, ky, kx].T"
        return
    first = f"np.arange({channels}) // {channels // plan.groups} * {inputs}"
    yield f"group_start = {first}  # each output channel's first input channel"
    yield f"for channel, ky, kx in np.ndindex({inputs}, {height}, {width}):{preamble}"
    yield f"    {totals} += {pixels}[..., group_start + channel] * weights[:, ky, kx, channel]"


def _convolving(plan: Plan) -> Iterator[str]:
    yield _zeros(plan, plan.nhwc_output_shape)
    yield from _adding_products(plan, "y", "tap(x, ky, kx)")


def _scattering(plan: Plan) -> Iterator[str]:
    batch, height, width, channels = plan.nhwc_output_shape
    whole = (max(a.extent + a.span - 1, a.before + a.output_size) for a in plan.axes)
    yield _zeros(plan, (batch, *whole, channels))
    places = "".join(
        f"\n    {name} = slice({tap} * {a.dilation}, {tap} * {a.dilation} + {a.extent}, {a.stride})"
        for name, tap, a in (("rows", "ky", plan.y), ("columns", "kx", plan.x))
    )
    yield from _adding_products(plan, "y[:, rows, columns]", "x", places)
    top, left = plan.y.before, plan.x.before
    yield f"y = y[:, {top}:{top + height}, {left}:{left + width}]  # padding crops the output"


def _pooling(plan: Plan) -> Iterator[str]:
    loop = f"for ky, kx in np.ndindex{plan.case.kernel_size}:"
    if plan.case.op == "max_pool":
        start = number(padding_value(plan))
        larger = np.fmax if plan.max_ignores_nan else np.maximum
        yield f"y = np.full({plan.nhwc_output_shape}, {start}, x.dtype)"
        yield f"{loop}\n    y = np.{larger.__name__}(y, tap(x, ky, kx))"
    else:
        yield _zeros(plan, plan.nhwc_output_shape)
        yield f"{loop}\n    y += tap(x, ky, kx){' ** 2' * (plan.case.op == 'l2_pool')}"


def _divisor(plan: Plan) -> Iterator[str]:
    counts, (ring, overhang) = plan.divisor.counts, _ring_and_overhang(plan)
    yield f"# The divisor counts {counts}."
    if counts == WHOLE_KERNEL.counts:
        yield f"divisor = np.array({plan.kernel_taps})"
        return
    ring_counts = counts == PADDED_TAPS.counts or plan.case.pad_mode != "zeros"
    yield f"counted = np.ones((1, {plan.y.size}, {plan.x.size}, 1), int)"
    yield from frame.padding("counted", ring, int(ring_counts), "NHWC")
    yield from frame.padding("counted", overhang, 0, "NHWC")
    yield f"divisor = sum(tap(counted, ky, kx) for ky, kx in np.ndindex{plan.case.kernel_size})"
    if plan.divisor not in _DIVISORS.values():
        yield "divisor = np.maximum(divisor, 1)"
