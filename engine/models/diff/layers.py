"""The rules for convolutions, pools, means and dense layers, in each of their spellings."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import prod

import numpy as np

from ... import runtimes
from ...case import Case
from ...case.errors import CaseError, Refused, Undefined
from ...case.operators import OPERATORS
from ...case.schema import Array
from ...comparison.placement import placed_axes
from ...core.axis import Axis
from ...core.divisors import PADDED_TAPS, REAL_TAPS, Divisor
from ...core.steps import ROOT_OF_MEAN
from ...readers.models.graph import Quantized
from ..layer import Layer
from ..rules.reductions import reduced_dims
from ..values import NotUnderstood
from .approximate import Approximate
from .arrangement import Arrangement, inverse, merged, to_channels_last
from .constants import dequantized
from .curves import Linear
from .folding import in_file_order, own_order
from .operations import Arithmetic, Reducing
from .sliding import AxisTaps, Sliding
from .tracing import Site
from .wires import Wire

_ZERO = Approximate.of(0)
# Where an operator on ONNX's integers has its output's scale, and its bias.
_OUTPUT_SCALES = {
    "QLinearConv": 6,
    "QLinearMatMul": 6,
    "QGemm": 7,
    "QLinearAveragePool": 3,
    "QLinearGlobalAveragePool": 3,
}
_INTEGER_BIASES = {"QLinearConv": 8, "QGemm": 6}
_UNSCALED = ("ConvInteger", "MatMulInteger")
_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "Mean": np.mean,
    "Average": np.mean,
    "Max": np.max,
    "Min": np.min,
    "Sum": np.sum,
}


def _input(site: Site) -> Wire:
    name = site.node.inputs[0]
    if site.node.op in _OUTPUT_SCALES:
        return site.decoded(0)
    if site.node.op not in _UNSCALED:
        return site.real(name)
    wire = site.held(name)
    if (
        not wire.unscaled
        or site.tracer.run_time_scales.get(site.name(2), ("",))[0] != wire.unscaled
    ):
        raise NotUnderstood("it computes with integers")
    return replace(wire, encoding=None, unscaled="")


def _output(site: Site, wire: Wire) -> Wire:
    if site.node.op in _UNSCALED:
        return replace(wire, unscaled=site.held(site.node.inputs[0]).unscaled)
    index = _OUTPUT_SCALES.get(site.node.op)
    return site.encoded(wire, index) if index and site.name(index) else wire


def _parameters(site: Site, axis: int) -> tuple[Approximate | None, Approximate | None]:
    """The weights and the bias as the file has them. Scales may vary along that axis."""
    op, value, names = site.node.op, site.tracer.subject.value, (*site.node.inputs, "", "")
    if op in _UNSCALED:
        stored, given = value(names[1]).constant, site.constant(site.name(3))
        if not stored or (site.name(3) and not given):
            return None, None
        zero_points = (given or _ZERO).values.astype(int).ravel()
        unscaled = Quantized(np.ones(zero_points.shape), zero_points, axis)
        return dequantized(stored.load(), unscaled), _ZERO
    if op in _OUTPUT_SCALES:
        stored, scales = value(site.name(3)).constant, site.quantization(4, axis)
        weights, bias = (
            stored and dequantized(stored.load(), scales),
            site.name(_INTEGER_BIASES.get(op, 9)),
        )
        steps = site.quantization(1).scale * scales.scale
    else:
        weights, bias = site.constant(names[1]), names[2]
        both = [value(name).quantization for name in names[:2]]
        if not (both[0] and both[1] and value(bias).dtype in ("int32", "int64")):
            return weights, site.constant(bias) if bias else _ZERO
        # An integer kernel goes by these two scales, whatever the bias's own says.
        steps = both[0].scale * both[1].scale
    if not bias:
        return weights, _ZERO
    integers = value(bias).constant
    return weights, integers and Approximate.of(integers.load().ravel() * steps, steps)


def _per_channel(bias: Approximate, channels: int) -> Approximate:
    return bias.moved(lambda array: np.broadcast_to(array.ravel(), channels))


def window(site: Site) -> list[Wire]:
    if not (layer := site.layer):
        raise NotUnderstood("it does not fit its operands")
    own, rank = layer.window, len(site.shape)
    if len([name for name in site.node.outputs if name]) > 1:
        raise NotUnderstood("it also gives the indices of its maxima")
    order = list(range(rank)) if layer.layout.endswith("C") else to_channels_last(rank)
    wire = site.held(site.node.inputs[0]) if own.operator.selects else _input(site)
    axes = placed_axes(own.geometry) if own.geometry.tap_rules else own.axes  # type: ignore[arg-type]
    made = Sliding(
        site.node,
        (site.folder.settled(replace(wire, encoding=None).transposed(order)),),
        tuple(site.shape[dim] for dim in order),
        own.operator,
        tuple(AxisTaps(axis, range(axis.output_size)) for axis in axes),
        divisor=_divisor(layer) if own.operator.sums_pixels else None,
        groups=own.groups,
        layer=layer,
    )
    if own.operator.weighted:
        made = _with_weights(site, made, layer)
    made = site.folder.taking_in_scaling(site.folder.taking_in_pad(made))
    output = in_file_order(made, order)
    if own.operator.selects:
        return [replace(output, encoding=wire.encoding, unscaled=wire.unscaled)]
    if site.node.op == "FusedConv" and site.name(3):  # ONNX Runtime has fused a residual in
        other = site.folder.settled(site.real(site.name(3)).transposed(order))
        wires = made.output, *site.folder.terms_of(other)
        output = in_file_order(Arithmetic(site.node, wires, made.shape, "Add", np.add), order)
    return [_output(site, output)]


def _with_weights(site: Site, made: Sliding, layer: Layer) -> Sliding:
    weights, bias = _parameters(site, layer.operands.output_axis)
    if not (weights and bias):
        return made
    kernel = list(layer.window.geometry.kernel_size)
    stated = made.channels[0], site.call.attribute("kernel_shape", kernel)
    if stated != (layer.window.channels, kernel):
        raise NotUnderstood("its weights have another shape than it needs")
    weights = weights.moved(layer.window.in_case_order)
    return replace(made, weights=weights, bias=_per_channel(bias, made.shape[-1]))


def _divisor(layer: Layer) -> Divisor | None:
    """What the model's own runtime divides by."""
    window = layer.window
    if window.operator.divides and not any(
        axis.before or axis.past_end > 0 for axis in window.axes
    ):
        return REAL_TAPS
    with suppress(CaseError, Refused, Undefined):
        plan = runtimes.plan_before_nan_scan(Case.parse(layer.outline(channels=1)))
        return plan.divisor if window.operator.divides or plan.finish == ROOT_OF_MEAN else None
    if not window.operator.divides:
        raise NotUnderstood("its runtime refuses it")
    return PADDED_TAPS if window.options["count_padding"] else REAL_TAPS


def dense(site: Site) -> list[Wire]:
    options, kind = site.options, site.node.kind
    outputs_first = kind == "FullyConnected" or bool(options.get("transB") or options.get("AdjY"))
    unusual = ("transA", "AdjX", "WeightsFormat")
    weights, bias = _parameters(site, 0 if outputs_first else 1)
    if any(map(options.get, unusual)) or not (weights and bias and weights.values.ndim == 2):
        raise NotUnderstood("it is no product with a matrix that the file holds")
    weights = weights if outputs_first else weights.transposed([1, 0])
    outputs, inputs = weights.values.shape
    if (alpha := options.get("alpha", 1)) != 1:
        weights = weights.times(Approximate.of(np.full((1, 1), alpha)))
    beta = alpha if site.node.op == "QGemm" else options.get("beta", 1)
    bias = _per_channel(bias, outputs).times(Approximate.of(np.array([beta])))
    wire = _input(site)
    flattens, keeps_rank = kind == "FullyConnected", kind != "Gemm" or len(wire.shape) == 2
    if not (flattens or (keeps_rank and wire.shape[-1] == inputs)):
        raise NotUnderstood("its weights have another shape than it needs")
    wire = site.folder.settled(wire.reshaped((prod(wire.shape) // inputs, inputs)))
    rows, columns = wire.arrangement.by_dimension()
    # Weights go with the values that they meet, in whichever order a tensor was flattened.
    if (in_order := tuple(sorted(columns, key=lambda run: -run[1]))) != columns:
        taken = np.argsort(Arrangement((inputs,), columns).indices())
        weights = weights.moved(lambda array: array[:, taken])
        wire = replace(wire, arrangement=Arrangement(wire.shape, merged(rows + in_order)))
    shape = wire.shape[0], outputs
    made = Sliding(site.node, (wire,), shape, OPERATORS["conv"], weights=weights, bias=bias)
    return [_output(site, site.folder.taking_in_scaling(made).output)]


def reduction(site: Site) -> list[Wire]:
    """A mean, a sum or a maximum over neighbouring dimensions is a pool with one window."""
    title = site.node.kind.removeprefix("Reduce").removeprefix("Global").removesuffix("Pool")
    wire, function = site.folder.settled(_input(site)), _REDUCTIONS[title]
    order = own_order(wire)
    turned = wire.transposed(order)
    own = sorted({order.index(dim) for dim in reduced_dims(site.call) if wire.shape[dim] > 1})
    shape = [1 if dim in own else size for dim, size in enumerate(turned.shape)]
    if not own:
        return [_output(site, wire)]
    if function is np.min or len(own) > 3 or own != list(range(own[0], own[-1] + 1)):
        made = Reducing(site.node, (turned,), tuple(shape), title.lower(), function, tuple(own))
        return [_output(site, in_file_order(made, order))]
    sizes = turned.shape[own[0] : own[-1] + 1]
    batch, channels = prod(shape[: own[0]]), prod(shape[own[-1] :])
    pool = Sliding(
        site.node,
        (turned.reshaped((batch, *sizes, channels)),),
        (batch, *[1] * len(sizes), channels),
        OPERATORS["max_pool" if function is np.max else "avg_pool"],
        tuple(AxisTaps(Axis(size, size), range(1)) for size in sizes),
        divisor=None if function is np.max else REAL_TAPS,
    )
    output = pool.output.reshaped(shape).transposed(inverse(order))
    return [_output(site, output.then(Linear(prod(sizes))) if function is np.sum else output)]
