"""Which rule traces each kind of node, and the rules for arithmetic and for types."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from ...case.schema import Array
from ...readers.models.graph import Quantized
from ..placing import WINDOW_KINDS
from ..rules.elementwise import clamp_of
from ..rules.reductions import softmax_dims
from ..values import NotUnderstood
from . import layers, moves
from .approximate import Approximate
from .constants import PICKS, RESHAPES, dequantized
from .curves import Bend, Cutoff, forked
from .folding import in_file_order, own_order
from .functions import JOINS, fused_stages, log_softmax, plain_name, softmax, stages_of
from .operations import Arithmetic, Reducing
from .tracing import Site
from .wires import Wire

_ZERO, _ONE, _MINUS_ONE = map(Approximate.of, (0, 1, -1))
_FLOATS = ("float32", "float64", "float16")
_SOFTMAXES = {"softmax": softmax, "logsoftmax": log_softmax}
_DENSE = ("BATCH_MATMUL", "FullyConnected", "Gemm", "MatMul", "MatMulInteger")
_REDUCTIONS = (
    "GlobalAveragePool",
    "GlobalMaxPool",
    "ReduceMax",
    "ReduceMean",
    "ReduceMin",
    "ReduceSum",
)

Join = Callable[[Array, Array], Array]


def trace_node(site: Site) -> list[Wire]:
    node = site.node
    rule = _BY_KIND.get(node.kind) or _BY_NAME.get(plain_name(node.op), _function)
    if site.layer and not site.layer.window.operator.weighted:
        moves.stored(site)
    stages = fused_stages(site.options)
    return [wire.then(*stages) for wire in rule(site)]


def _on_real_values(site: Site, change: Callable[[Wire], Wire]) -> list[Wire]:
    if site.node.op.startswith("QLinear"):
        return [site.encoded(change(site.decoded(0)), 3)]
    return [change(site.real(site.node.inputs[0]))]


def _function(site: Site) -> list[Wire]:
    if (stages := stages_of(site.node.op, site.options)) is None:
        raise NotUnderstood("Padscope has no rule for it, and it is no exact copy in the two")
    return _on_real_values(site, lambda wire: wire.then(*stages))


def _clamp(site: Site) -> list[Wire]:
    return _on_real_values(site, lambda wire: wire.then(Cutoff(*clamp_of(site.call))))


def _softmax(site: Site) -> list[Wire]:
    options, function = site.options, _SOFTMAXES[plain_name(site.node.op)]

    def change(wire: Wire) -> Wire:
        wire, dims = site.folder.settled(wire), softmax_dims(site.call)
        order = own_order(wire)
        turned, own = wire.transposed(order), tuple(sorted(map(order.index, dims)))
        limits = (0, 1) if function is softmax else (-np.inf, 0)
        beta = {"beta": options.get("Beta", 1)}
        made = Reducing(site.node, (turned,), turned.shape, "softmax", function, own, beta, limits)
        return in_file_order(made, order)

    return _on_real_values(site, change)


def _batch_norm(site: Site) -> list[Wire]:
    wire, given = site.real(site.name(0)), [site.constant(site.name(n)) for n in range(1, 5)]
    if site.options.get("training_mode") or len(site.node.outputs) > 1 or not all(given):
        raise NotUnderstood("its statistics are not fixed in the file")
    sizes = wire.shape[1], *[1] * (len(wire.shape) - 2)
    scale, bias, mean, variance = (one.reshaped(*sizes) for one in given if one)
    spread = variance.values + np.float32(site.options.get("epsilon", 1e-5))
    deviation = Approximate.of(np.sqrt(spread), variance.error / np.sqrt(spread) / 2, 0)
    gain = scale.times(deviation.reciprocal())
    offset = bias.plus(mean.times(gain).times(_MINUS_ONE))
    return [site.folder.scaled(site.node, wire, gain, offset)]


def _arithmetic(site: Site) -> list[Wire]:
    node, scales = site.node, site.tracer.run_time_scales
    join = np.add if node.kind == "Sum" else JOINS[plain_name(node.op)]
    if site.call.attribute("broadcast"):
        raise NotUnderstood("it broadcasts as ONNX did before opset 7")
    if join is np.multiply and scales.keys() & set(node.inputs):
        return _undoing_scale(site)
    if node.op.startswith("QLinear"):
        operands = [_decoded_operand(site, index) for index in (0, 3)]
    else:
        operands = [site.constant(name) or site.real(name) for name in node.inputs]
    made = reduce(lambda a, b: _joined(site, join, a, b), operands)
    if not isinstance(made, Wire):
        raise NotUnderstood("it computes with constants alone")
    return [site.encoded(made, 6) if node.op.startswith("QLinear") else made]


def _decoded_operand(site: Site, index: int) -> Wire | Approximate:
    if constant := site.tracer.subject.value(site.name(index)).constant:
        return dequantized(constant.load(), site.quantization(index + 1))
    return site.decoded(index)


def _joined(site: Site, join: Join, a: Wire | Approximate, b: Wire | Approximate) -> Wire:
    title = site.node.op.removeprefix("QLinear")
    if isinstance(a, Approximate):
        if isinstance(b, Approximate):
            raise NotUnderstood("it computes with constants alone")
        if join is np.subtract:
            return site.folder.scaled(site.node, _spread(site, b), _MINUS_ONE, a)
        if join is np.divide:
            return _joined(site, np.multiply, b.then(Bend("Reciprocal", np.reciprocal)), a)
        if join not in (np.add, np.multiply, np.maximum, np.minimum):
            raise NotUnderstood("its first operand is a constant")
        a, b = b, a
    a = _spread(site, a)
    if isinstance(b, Approximate):
        return _with_constant(site, title, join, a, b)
    b = _spread(site, b)
    if a.source is b.source and a.arrangement == b.arrangement:
        return replace(a, curve=forked(title, join, a.curve, b.curve))
    wires = [site.folder.settled(wire) for wire in (a, b)]
    order = own_order(*([wire for wire in wires if not wire.arrangement.repeats] or wires))
    wires = [wire.transposed(order) for wire in wires]
    shape = wires[0].shape
    if join is np.add:
        wires = [term for wire in wires for term in site.folder.terms_of(wire)]
    return in_file_order(Arithmetic(site.node, tuple(wires), shape, title, join), order)


def _spread(site: Site, wire: Wire) -> Wire:
    return replace(wire, arrangement=wire.arrangement.broadcast(site.shape))


def _with_constant(site: Site, title: str, join: Join, wire: Wire, constant: Approximate) -> Wire:
    if join in (np.add, np.subtract):
        offset = constant if join is np.add else constant.times(_MINUS_ONE)
        return site.folder.scaled(site.node, wire, _ONE, offset)
    if join in (np.multiply, np.divide):
        gain = constant if join is np.multiply else constant.reciprocal()
        return site.folder.scaled(site.node, wire, gain, _ZERO)
    if constant.values.size == 1:
        value = constant.values.item()
        cutoffs: dict[Join, Cutoff] = {
            np.maximum: Cutoff(value, np.inf),
            np.minimum: Cutoff(-np.inf, value),
        }
        return wire.then(cutoffs.get(join) or Bend(title, join, (value,)))
    wire = site.folder.settled(wire)
    order, sizes = own_order(wire), constant.values.shape
    constant = constant.reshaped(*[1] * (len(order) - len(sizes)), *sizes).transposed(order)
    turned = wire.transposed(order)
    return in_file_order(
        Arithmetic(site.node, (turned,), turned.shape, title, join, constant), order
    )


def _convert(site: Site) -> list[Wire]:
    """To another type that holds the same real values."""
    wire, output = site.held(site.node.inputs[0]), site.tracer.subject.value(site.node.outputs[0])
    is_cast = site.node.kind.startswith("Cast")
    if wire.encoding or (is_cast and (output.dtype not in _FLOATS or site.call[0].quantization)):
        raise NotUnderstood("it converts to integers, or from ones that have a scale")
    if output.dtype not in _FLOATS and not output.quantization:
        raise NotUnderstood("it converts to integers without a scale")
    return [wire]


def _quantize_dynamically(site: Site) -> list[Wire]:
    _, scale, zero_point = site.node.outputs
    site.tracer.run_time_scales |= {scale: (scale, _ONE), zero_point: (scale, _ZERO)}
    encoding = Quantized(np.ones(1), np.zeros(1))
    return [replace(site.real(site.name(0)), encoding=encoding, unscaled=scale)]


def _undoing_scale(site: Site) -> list[Wire]:
    scales = site.tracer.run_time_scales
    other, name = sorted(site.node.inputs, key=scales.__contains__)
    scale, factor = scales[name]
    if constant := site.constant(other):
        scales[site.node.outputs[0]] = scale, factor.times(constant)
        return []
    wire = site.held(other)
    if wire.unscaled != scale or wire.encoding:
        raise NotUnderstood("its scale is known only when the model runs")
    return [site.folder.scaled(site.node, replace(wire, unscaled=""), factor, _ZERO)]


_BY_KIND: dict[str, Callable[[Site], list[Wire]]] = {
    **dict.fromkeys(WINDOW_KINDS, layers.window),
    **dict.fromkeys(_DENSE, layers.dense),
    **dict.fromkeys(_REDUCTIONS, layers.reduction),
    **dict.fromkeys(RESHAPES, moves.reshape),
    **dict.fromkeys(PICKS, moves.pick),
    **dict.fromkeys(("Cast", "CastLike", "Quantize", "Dequantize"), _convert),
    "BatchNormalization": _batch_norm,
    "Clip": _clamp,
    "Concat": moves.concat,
    "DepthToSpace": moves.blocks,
    "DequantizeLinear": lambda site: [site.decoded(0)],
    "DynamicQuantizeLinear": _quantize_dynamically,
    "Pad": moves.pad,
    "QuantizeLinear": lambda site: [site.encoded(site.real(site.name(0)), 1)],
    "Resize": moves.resize,
    "SpaceToDepth": moves.blocks,
    "Sum": _arithmetic,
    "Transpose": moves.transpose,
    "Upsample": moves.resize,
}
_BY_NAME = {**dict.fromkeys(JOINS, _arithmetic), **dict.fromkeys(_SOFTMAXES, _softmax)}
