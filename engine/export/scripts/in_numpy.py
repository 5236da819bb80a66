"""A case as a loop over the kernel, each turn of which slices the padded input.

The lines of arithmetic come from the plan's own rules, so the script rounds as its runtime does.
"""

from collections.abc import Iterator

import numpy as np

from ...case import Case
from ...case.errors import Refused, refuse_if
from ...case.layouts import Pads, axis_names, layouts_at
from ...comparison import Agreement
from ...comparison.placement import padding_value, placed_axes, reach
from ...comparison.sample import Sample
from ...core.axis import NoPixel, pads_of
from ...core.divisors import Divisor
from ...core.execute import trace
from ...core.geometry import geometry_of
from ...core.plan import Plan
from ...core.summands import CENTRED
from . import frame
from .tensors import listed, number

_ADAPTIVE_WINDOWS = '''
def windows(pixels, outputs):
    """Each window's share of an axis, with its start rounded down and its end rounded up."""
    return [slice(i * pixels // outputs, -(-(i + 1) * pixels // outputs)) for i in range(outputs)]
'''


def numpy_script(case: Case) -> str:
    own = frame.result_to_reproduce(case)
    refuse_if(0 in own.plan.output_size, "The output is empty, so there is nothing to compute.")
    plan = _in_slices(own)
    return frame.script(case, "NumPy", "", _layout(plan), _body(plan), list(plan.notes))


def _in_slices(own: Sample) -> Plan:
    """The plan that the script follows, if that still gives the runtime's result."""
    plan = own.plan
    filled = () if plan.transposed else (NoPixel.PADDING, NoPixel.OVERHANG)
    reads_padding = plan.operator.weighted or plan.stand_ins
    sliced = plan.but(
        axes=placed_axes(plan),
        buffer_layout=None,
        tap_rules=geometry_of(plan.case).tap_rules,
        stand_ins=dict.fromkeys(filled if reads_padding else (), padding_value(plan)),
    )
    # The script counts taps, however the kernel works out its divisor.
    for at_least_one in (False, True):
        counted = Divisor(plan.divisor.padding, plan.divisor.overhang, at_least_one)
        tried = sliced.but(divisor=counted)
        if own.agreement(Sample.at(tried, own.lines).values) == Agreement.EQUAL:
            return tried
    raise Refused(" ".join(["Slices of a padded array cannot give this result.", *plan.notes]))


def _body(plan: Plan) -> Iterator[str]:
    if plan.transposed:
        yield "\n".join([*_operands(plan), *_scattering(plan)])
    elif plan.adaptive:
        yield _ADAPTIVE_WINDOWS
        yield "\n".join([*_operands(plan), *_pooling_adaptively(plan)])
    else:
        yield _tap_function(plan)
        ring = frame.padding("x", plan.separate_pad or (), plan.case.pad_value or 0, _layout(plan))
        yield "\n".join([*ring, *_operands(plan), *_padding(plan)])
        yield "\n".join(_convolving(plan) if plan.operator.weighted else _pooling(plan))
        if plan.finish.divides:
            yield "\n".join(_divisor(plan))
    yield "\n".join(_finishing(plan))


def _layout(plan: Plan) -> str:
    """The script works with the channels last."""
    return layouts_at(plan.rank)[0]


def _indices(prefix: str, plan: Plan) -> list[str]:
    """A loop's variables, one for each axis, such as ky and kx."""
    return [prefix + name.coordinate for name in axis_names(plan.rank)]


def _tap(plan: Plan) -> str:
    return ", ".join(_indices("k", plan))


def _loop(indices: str, sizes: tuple[int, ...]) -> str:
    return f"for {indices} in " + (f"np.ndindex{sizes}" if sizes[1:] else f"range({sizes[0]})")


def _tap_function(plan: Plan) -> str:
    strided = ", ".join(
        f"{tap}{f' * {axis.dilation}' * (axis.dilation > 1)} :: {axis.stride}"
        for tap, axis in zip(_indices("k", plan), plan.axes, strict=True)
    )
    kept = ", ".join(f":{size}" for size in plan.output_size)
    return (
        f"\ndef tap(image, {_tap(plan)}):\n"
        '    """What every window holds at one place of the kernel."""\n'
        f"    return image[:, {strided}][:, {kept}]\n"
    )


def _operands(plan: Plan) -> Iterator[str]:
    """Turn the stored values into the numbers that are summed, in which padding is 0."""
    if plan.operator.selects:
        return
    if not plan.quantized:
        yield from ["x = x.astype(np.float32)"] * (plan.dtype != "float32")
        return
    line = (CENTRED if plan.operator.weighted else plan.summand).numpy
    if line is None:
        raise Refused("NumPy has no counterpart of the way in which this kernel reads its input.")
    yield f"x = {line.format(scales=plan.scales)}"
    if plan.operator.weighted:
        yield f"weights = weights.astype(np.int64) - {plan.scales.weight_zero_point}"


def _ring_and_overhang(plan: Plan) -> tuple[Pads, Pads]:
    """The padding, and how much further the last windows reach."""
    axes = tuple(axis.padded(axis.before, max(axis.after, 0)) for axis in plan.axes)
    beyond = tuple(axis.padded(0, max(reach(axis).after - axis.after, 0)) for axis in axes)
    return pads_of(axes), pads_of(beyond)


def _padding(plan: Plan) -> Iterator[str]:
    (ring, overhang), layout = _ring_and_overhang(plan), _layout(plan)
    fill = padding_value(plan) - (0 if plan.operator.selects else plan.real_zero)
    yield from frame.padding("x", ring, fill if plan.pad_mode == "zeros" else plan.pad_mode, layout)
    yield from (f"{line}  # overhang" for line in frame.padding("x", overhang, fill, layout))


def _starting(plan: Plan, shape: tuple[int, ...]) -> str:
    """The totals before the first term."""
    if plan.operator.selects:
        return f"y = np.full({shape}, {number(padding_value(plan))}, x.dtype)"
    return f"y = np.zeros({shape}, {f'np.{plan.accumulator}' if plan.accumulator else 'x.dtype'})"


def _adding_products(plan: Plan, totals: str, pixels: str, preamble: str = "") -> Iterator[str]:
    channels, inputs, tap = plan.output_channels, plan.group_inputs, _tap(plan)
    # A sum kept in float16 depends on its order, so it cannot be left to a matrix product.
    if plan.groups == 1 and plan.accumulator != "float16":
        yield f"{_loop(tap, plan.kernel_size)}:{preamble}"
        yield f"    {totals} += {pixels} @ weights[:, {tap}].T"
        return
    first = f"np.arange({channels}) // {channels // plan.groups} * {inputs}"
    yield f"group_start = {first}  # each output channel's first input channel"
    yield f"{_loop(f'channel, {tap}', (inputs, *plan.kernel_size))}:{preamble}"
    yield f"    {totals} += {pixels}[..., group_start + channel] * weights[:, {tap}, channel]"


def _convolving(plan: Plan) -> Iterator[str]:
    yield _starting(plan, plan.channels_last_shape)
    yield from _adding_products(plan, "y", f"tap(x, {_tap(plan)})")


def _scattering(plan: Plan) -> Iterator[str]:
    whole = (max(a.extent + a.span - 1, a.before + a.output_size) for a in plan.axes)
    yield _starting(plan, (plan.batch, *whole, plan.output_channels))
    lines = [f"{name.line}s" for name in axis_names(plan.rank)]
    places = "".join(
        f"\n    {line} = slice({tap} * {a.dilation}, {tap} * {a.dilation} + {a.extent}, {a.stride})"
        for line, tap, a in zip(lines, _indices("k", plan), plan.axes, strict=True)
    )
    yield from _adding_products(plan, f"y[:, {', '.join(lines)}]", "x", places)
    kept = ", ".join(f"{axis.before}:{axis.before + axis.output_size}" for axis in plan.axes)
    yield f"y = y[:, {kept}]  # padding crops the output"


def _term(plan: Plan, pixels: str) -> str:
    return f"{pixels} ** 2" if plan.operator.squares else pixels


def _pooling(plan: Plan) -> Iterator[str]:
    term = _term(plan, f"tap(x, {_tap(plan)})")
    yield _starting(plan, plan.channels_last_shape)
    yield f"{_loop(_tap(plan), plan.kernel_size)}:"
    if plan.operator.selects:
        yield f"    y = np.{plan.combine.__name__}(y, {term})"
    else:
        yield f"    y += {term}"


def _pooling_adaptively(plan: Plan) -> Iterator[str]:
    """These windows differ in length, so the loop goes over the outputs."""
    lines, indices = [f"{name.line}s" for name in axis_names(plan.rank)], _indices("o", plan)
    for line, axis in zip(lines, plan.axes, strict=True):
        yield f"{line} = windows({axis.size}, {axis.output_size})"
    yield _starting(plan, plan.channels_last_shape)
    if plan.finish.divides:
        yield f"divisor = np.zeros({(1, *plan.output_size, 1)}, int)"
    output, spatial = ", ".join(indices), tuple(range(1, plan.rank + 1))
    yield f"{_loop(output, plan.output_size)}:"
    yield f"    window = x[:, {', '.join(map('{}[{}]'.format, lines, indices))}]"
    reduced = f"np.{plan.combine.__name__}.reduce({_term(plan, 'window')}, axis={spatial})"
    yield f"    y[:, {output}] = {reduced}"
    if plan.finish.divides:
        yield f"    divisor[:, {output}] = window[0, ..., 0].size"


def _divisor(plan: Plan) -> Iterator[str]:
    divisor, (ring, overhang), layout = plan.divisor, _ring_and_overhang(plan), _layout(plan)
    yield f"# The divisor counts {divisor.words}."
    if divisor.padding and divisor.overhang:
        yield f"divisor = np.array({plan.kernel_taps})"
        return
    ring_counts = divisor.padding or plan.pad_mode != "zeros"
    yield f"counted = np.ones({(1, *plan.input_size, 1)}, int)"
    yield from frame.padding("counted", ring, int(ring_counts), layout)
    yield from frame.padding("counted", overhang, int(divisor.overhang), layout)
    count = f"sum(tap(counted, {_tap(plan)}) {_loop(_tap(plan), plan.kernel_size)})"
    yield f"divisor = {divisor.numpy.format(count=count)}"


def _finishing(plan: Plan) -> Iterator[str]:
    """From the windows' totals to the stored values. A trace of one output gives the operands."""
    if plan.bias is not None:
        yield "y = y + bias.astype(np.int64)" if plan.quantized else "y = y + bias"
    for step, value, operand in trace(plan, 0, plan.taps(np.zeros(1, int))):
        if step not in plan.finish.steps:
            continue  # the total is written above, and the clamp below
        if step.numpy is None:
            raise Refused(f"NumPy has no counterpart of this kernel's step “{step.words}”.")
        operands = np.ravel(0 if operand is None else operand)
        written = number(operands[0]) if len(operands) == 1 else listed(operands)
        yield "y = " + step.numpy.format(operand=written, dtype=value.dtype, scales=plan.scales)
    yield from frame.clamping(frame.stored_bounds(plan))
    yield f"y = y.astype(np.{plan.dtype})"
