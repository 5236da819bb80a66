"""Turning a graph's nodes into operations and wires.

A node that is not understood in full becomes an opaque operation. Nothing is taken for harmless.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.progress import checkpoint
from ...readers.models.graph import Graph, Node, Quantized
from ..inputs import chosen_size
from ..layer import Layer
from ..listing import find_layers
from ..planes import Size
from ..rules.elementwise import quantization_at
from ..values import ABSENT, MALFORMED, Call, NotUnderstood, Value
from ..walk import Picture, Walk
from .approximate import Approximate
from .arrangement import inverse, to_channels_last
from .constants import Constants
from .curves import Linear, quantized_range
from .folding import Folder
from .operations import Opaque
from .sliding import Sliding
from .wires import FedInput, Wire

# May replace the wire of a tensor, by its name, before anything reads it.
Intercept = Callable[[str, Wire], Wire]


class Subject:
    """One model, with its shapes worked out at one input size."""

    def __init__(self, graph: Graph, picture: Picture | None, size: Size | None) -> None:
        self.graph, self.picture, self.size = graph, picture, chosen_size(picture, size)
        self.walk = Walk.starting(graph, picture, self.size or ())
        visits = list(self.walk)
        for node in graph.nodes:  # a scan has no use for the scales of some integer operators
            if node.every_input != node.inputs:
                self.walk.call(replace(node, inputs=node.every_input))
        self.problems = {visit.node: visit.problem for visit in visits}
        self.layers = {one.window.call.node: one for one in find_layers(self.walk, visits)[0]}
        self.places = {node: place for place, node in enumerate(graph.nodes)}
        self.constants = Constants(self.walk)

    def value(self, name: str) -> Value:
        return self.walk.values.get(name, ABSENT)

    def has_channels_first(self, name: str) -> bool:
        """A guess for an input, from the axes over which the first layer slides."""
        rank, picture = len(self.value(name).shape or ()), self.picture
        if picture and rank == len(self.value(picture.name).shape or ()):
            return 1 not in picture.dims
        return not self.graph.layout.endswith("C")


@dataclass
class Tracer:
    subject: Subject
    folder: Folder
    intercept: Intercept = lambda name, wire: wire
    wires: dict[str, Wire] = field(default_factory=dict)
    # Dynamic quantization picks a scale when the model runs, and undoes it behind the layer. Here
    # it counts as 1. These are its multiples, each with the name of the scale.
    run_time_scales: dict[str, tuple[str, Approximate]] = field(default_factory=dict)

    def start(self, name: str, channels_first: bool) -> FedInput:
        """An input holds its values with the channels last, whatever the file's layout."""
        value = self.subject.value(name)
        shape = value.shape or ()
        order = to_channels_last(len(shape)) if channels_first else list(range(len(shape)))
        node = Node("Input", "input", self.subject.graph.title(name), (), (name,))
        given = FedInput(node, (), tuple(shape[dim] for dim in order))
        wire = given.output.transposed(inverse(order))
        self.wires[name] = self.intercept(name, self._in_range(wire, value))
        return given

    @np.errstate(all="ignore")
    def trace(self, rule: Callable[["Site"], list[Wire]]) -> None:
        for node in self.subject.graph.nodes:
            checkpoint()
            values = [self.subject.value(name) for name in node.outputs]
            if all(value.constant for value in values):
                continue
            site = Site(self, self.subject.walk.call(node), node.options())
            try:
                if problem := self.subject.problems[node]:
                    raise NotUnderstood(problem)
                if site.options is None:
                    raise NotUnderstood("it is a custom operator, or holds a graph")
                made = rule(site)
                wires = [
                    self._in_range(wire.reshaped(value.sizes), value)
                    for wire, value in zip(made, values, strict=False)
                ]
            except NotUnderstood as error:
                wires = self._opaque(site, str(error))
            except MALFORMED:
                wires = self._opaque(site, "it does not fit its operands")
            for name, wire in zip(node.outputs, wires, strict=False):
                self.wires[name] = self.intercept(name, wire)

    def _in_range(self, wire: Wire, value: Value) -> Wire:
        """TFLite states the quantization on the tensor, where ONNX has nodes for it."""
        if value.quantization and not wire.encoding and value.quantization.scale.size == 1:
            return in_range(wire, value.quantization, value.dtype)
        return wire

    def _opaque(self, site: "Site", reason: str) -> list[Wire]:
        node, subject = site.node, self.subject
        names = [*node.every_input, *(name for name in node.inputs if name not in node.every_input)]
        wires = [self.folder.settled(self.wires[name]) for name in names if name in self.wires]
        try:
            constants = {
                name: subject.constants.real(name) for name in names if name not in self.wires
            }
        except MALFORMED:
            constants = dict.fromkeys(names)
        values = [subject.value(name) for name in (*names, *node.outputs)]
        is_settled = (
            site.options is not None
            and all(constant for name, constant in constants.items() if name)
            and all(subject.value(name).shape is not None for name in node.outputs if name)
            and not any(wire.unscaled for wire in wires)
            and not _is_random(node)
        )
        signature = [
            (subject.graph.format, subject.graph.opset, node.op, site.options),
            [(name in self.wires, bool(name)) for name in names],
            [(value.shape, value.dtype) for value in values],
            [wire.encoding and [np.ravel(one).tolist() for one in wire.encoding] for wire in wires],
            # Indices and sizes have no rounding error.
            [
                value.constant.load().tolist()
                for value in values
                if _is_exact(value) and value.constant
            ],
        ]
        known = [constant for name in names if (constant := constants.get(name))]
        return [
            Opaque(
                node,
                tuple(wires),
                subject.value(name).shape or (),
                re.sub(f"^{re.escape(str(node))}", "it", reason).rstrip("."),
                (signature, index) if is_settled else None,
                known,
            ).output
            for index, name in enumerate(node.outputs)
        ]

    def outputs(self) -> list[Wire]:
        wires = []
        for name in self.subject.graph.outputs:
            node = Node("Output", "output", self.subject.graph.title(name), (), (name,))
            if (wire := self.wires.get(name)) and not wire.unscaled:
                wires.append(self.folder.settled(wire))
                continue
            constant = None if wire else self.subject.constants.real(name)
            reason = "it is no function of the inputs that is known here"
            shape, constants = self.subject.value(name).shape or (), [constant] if constant else []
            wires.append(Opaque(node, (), shape, reason, constant and shape, constants).output)
        return wires


def _is_exact(value: Value) -> bool:
    return "float" not in value.dtype and not value.quantization


def _is_random(node: Node) -> bool:
    return any(
        word in node.op.lower() for word in ("random", "bernoulli", "multinomial", "dropout")
    )


def in_range(wire: Wire, given: Quantized, dtype: str) -> Wire:
    source = wire.source
    # An input's range is the caller's to keep, and means often stay above 0 without any ReLU.
    is_mean = isinstance(source, Sliding) and source.operator.divides
    calibrated = is_mean or source.node.kind == "Input"
    cutoff = quantized_range(given.scale.item(), int(given.zero_point.item()), dtype, calibrated)
    return wire if wire.curve.stages[-1:] == (cutoff,) else wire.then(cutoff)


@dataclass(frozen=True)
class Site:
    """One node, as its rule sees it. Inputs are counted as the walk has them, unless by name."""

    tracer: Tracer
    call: Call
    options: Any  # as the file states them, or None for a custom operator

    @property
    def node(self) -> Node:
        return self.call.node

    @property
    def folder(self) -> Folder:
        return self.tracer.folder

    @property
    def layer(self) -> Layer | None:
        return self.tracer.subject.layers.get(self.node)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tracer.subject.value(self.node.outputs[0]).sizes

    def name(self, index: int) -> str:
        """That of an input, counted as in the file."""
        return self.node.every_input[index] if index < len(self.node.every_input) else ""

    def held(self, name: str) -> Wire:
        """A tensor that depends on the inputs, perhaps as integers that stand for its values."""
        value = self.tracer.subject.value(name)
        if name not in self.tracer.wires:
            raise NotUnderstood(f"its values {value.withheld or 'do not come from the inputs'}")
        return self.tracer.wires[name].reshaped(value.sizes)

    def real(self, name: str) -> Wire:
        wire, value = self.held(name), self.tracer.subject.value(name)
        if wire.encoding or wire.unscaled or _is_exact(value):
            raise NotUnderstood("it computes with integers")
        return wire

    def constant(self, name: str) -> Approximate | None:
        return self.tracer.subject.constants.real(name)

    def quantization(self, index: int, axis: int = 0) -> Quantized:
        """The scale at that input of the file's, and the zero point after it."""
        operands = [self.tracer.subject.value(self.name(at)) for at in (index, index + 1)]
        given = quantization_at(replace(self.call, operands=operands), 0, axis)
        if not given:
            raise NotUnderstood("its scale is not fixed, or varies by block")
        return given

    def decoded(self, index: int) -> Wire:
        """The integers at that input of the file's, by the scale and zero point after it."""
        wire, given = self.held(self.name(index)), self.quantization(index + 1)
        scale, zero_point = given.scale.item(), given.zero_point.item()
        if wire.unscaled:
            raise NotUnderstood("its scale is known only when the model runs")
        if own := wire.encoding:
            gain = scale / own.scale.item()
            wire = wire.then(Linear(gain, (own.zero_point.item() - zero_point) * scale))
        elif isinstance(wire.source, FedInput) and not wire.curve.stages:
            # The model takes integers, and this says what they stand for.
            wire = in_range(wire, given, self.tracer.subject.value(self.name(index)).dtype)
        else:
            wire = wire.then(Linear(scale, -zero_point * scale))
        return replace(wire, encoding=None)

    def encoded(self, wire: Wire, index: int) -> Wire:
        """The output as integers, by the scale at that input of the file's."""
        given, value = self.quantization(index), self.tracer.subject.value
        dtype = value(self.name(index + 1)).dtype or value(self.node.outputs[0]).dtype
        return replace(in_range(wire, given, dtype), encoding=given)
