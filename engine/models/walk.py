"""One pass over a graph at one input size, working out every tensor's shape from the last.

Nothing is taken for harmless. Where no rule follows the pixels through a node, or through one of
its operands, its outputs get a `Gap`, and all that is made from them inherits it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from ..case.errors import CaseError
from ..core.progress import checkpoint
from ..readers.models.graph import DYNAMIC, MOST_DIMENSIONS, Graph, Node, Operand, Shape
from .placing import WINDOW_KINDS, window_of
from .planes import Plane, Size, check_extent
from .rules import MEASURING, RULES, data_operands, unfollowed_operands
from .values import (
    ABSENT,
    MALFORMED,
    Call,
    CannotRun,
    DependsOnData,
    Dims,
    Gap,
    NotUnderstood,
    Value,
    plane_size,
)
from .windows import LayerWindow

_RANDOM = ("Random", "RANDOM", "Bernoulli", "Multinomial", "MULTINOMIAL")


class Picture(NamedTuple):
    """The input that the layers slide over."""

    name: str
    dims: Dims
    size: Size  # DYNAMIC where the file leaves it open


class Visit(NamedTuple):
    node: Node
    window: LayerWindow | None
    problem: str  # why no rule gave its output


@dataclass
class Walk:
    graph: Graph
    values: dict[str, Value]
    # The shapes that the file declares hold only at the input size that it declares.
    resized: bool = False
    picture: Picture | None = None
    size: Size = ()
    # The nodes at which a problem began. The nodes behind them only inherit it.
    errors: dict[Node, NotUnderstood] = field(default_factory=dict)

    @classmethod
    def starting(cls, graph: Graph, picture: Picture | None, size: Size) -> Self:
        values = {}
        for name in graph.inputs:
            unknown = f"the input '{graph.title(name):.80}' has no fixed shape"
            values[name] = _with_batch_of_one(graph.declared[name], unknown)
        if picture is None:
            return cls(graph, values)
        check_extent(size, "The input")
        plane, main = Plane(size, title="the input"), graph.declared[picture.name].shape or ()
        sizes = dict(zip(picture.dims, size, strict=True))
        for name in graph.inputs:  # a mask or a second frame changes size with the picture
            declared = graph.declared[name]
            shape = declared.shape or ()
            if len(shape) == len(main) and plane_size(shape, picture.dims) == picture.size:
                shape = tuple(sizes.get(dim, abs(extent)) for dim, extent in enumerate(shape))
                values[name] = _value(declared, shape=shape, plane=plane, dims=picture.dims)
        return cls(graph, values, size != picture.size, picture, size)

    def again(self, size: Size) -> "Walk":
        """A walk at another size, after this one. It keeps the tensors that no input changes."""
        graph = replace(self.graph, nodes=self.varying_nodes)
        walk = Walk.starting(graph, self.picture, size)
        walk.values |= self._fixed_values
        walk.varying = self.varying
        return walk

    @cached_property
    def varying(self) -> set[str]:
        """The tensors that may differ from one run to the next."""
        names = set(self.graph.inputs)
        for node in self.graph.nodes:
            fed = any(node.inputs) and not node.op.startswith(_RANDOM)
            if not (fed and names.isdisjoint(node.inputs)):
                names.update(filter(None, node.outputs))
        return names

    def varies(self, node: Node) -> bool:
        return not self.varying.isdisjoint(node.outputs)

    @cached_property
    def varying_nodes(self) -> list[Node]:
        return list(filter(self.varies, self.graph.nodes))

    @cached_property
    def _fixed_values(self) -> dict[str, Value]:
        read = {name for node in self.varying_nodes for name in node.inputs} - self.varying
        return {name: self.values[name] for name in read if name in self.values}

    def __iter__(self) -> Iterator[Visit]:
        return map(self.visit, self.graph.nodes)

    def visit(self, node: Node) -> Visit:
        checkpoint()
        call, error = self.call(node), None
        try:
            window, outputs = self._by_rule(call)
        except (NotUnderstood, CaseError, *MALFORMED) as raised:
            window, outputs, error = None, [], _explained(raised, node)
            if node.doubt or not any(operand.unknown for operand in call.operands):
                self.errors[node] = error
        if len(outputs) < len(node.outputs):
            outputs += self._without_rule(call, error)[len(outputs) :]
        for name, value in zip(node.outputs, outputs, strict=False):
            declared = self.graph.declared.get(name, ABSENT)
            if declared.quantization or (declared.dtype and declared.dtype != value.dtype):
                value = replace(value, dtype=declared.dtype, quantization=declared.quantization)
            self.values[name] = value
        return Visit(node, window, str(error or ""))

    def call(self, node: Node) -> Call:
        output = self.graph.declared.get(node.outputs[0], ABSENT) if node.outputs else ABSENT
        return Call(node, [self._operand(name) for name in node.inputs], output)

    def follower(self, node: Node) -> Call | None:
        """The only node that reads this one's output, if it takes that as its first operand."""
        name = node.outputs[0]
        readers = self.graph.readers[name]
        alone = len(readers) == 1 and name not in self.graph.outputs
        return self.call(readers[0]) if alone and readers[0].inputs[0] == name else None

    def _operand(self, name: str) -> Value:
        if name and name not in self.values:
            missing = f"the tensor '{name!s:.80}' is used before any node makes it"
            self.values[name] = _with_batch_of_one(self.graph.declared.get(name, ABSENT), missing)
        return self.values[name] if name else ABSENT

    def _by_rule(self, call: Call) -> tuple[LayerWindow | None, list[Value]]:
        node, window = call.node, None
        if node.doubt:
            raise NotUnderstood(f"{node} {node.doubt}")
        if node.kind in WINDOW_KINDS:
            window = window_of(call, self.graph.runtime)
            made: Value | list[Value] = window.output()
        else:
            made = RULES[node.kind](call) if node.kind in RULES else []
        outputs = made if isinstance(made, list) else [made]
        return window, [_accounted(_activated(_checked(one, node), node), call) for one in outputs]

    def _without_rule(self, call: Call, error: NotUnderstood | None) -> list[Value]:
        """Take the shapes that the format infers, or the file declares. Pixels are not traced."""
        node, operands = call.node, call.operands
        lacking = next((operand.lack() for operand in operands if operand.unknown), None)
        trusted = not error or (node.kind in WINDOW_KINDS and not lacking)
        inferred = dict(enumerate(self.graph.infer(node, operands) if trusted else ()))
        gap = None
        if self.varies(node):
            earlier = call.gap()
            gap = earlier if earlier.hides_padding else Gap(str(node), hides_padding=True)
        values = []
        for index, name in enumerate(node.outputs):
            found, declared = inferred.get(index, ABSENT), self.graph.declared.get(name, ABSENT)
            options = [found.shape, None if self.resized else declared.shape]
            why = error or lacking or _why_no_shape(node, options)
            # An open first dimension is a batch, unless it is a count that the data settles.
            counts = DYNAMIC in (found.shape or ()) and len(found.shape or ()) < 4
            shapes = (one if counts else _batch_of_one(one) for one in options)
            shape = next((one for one in shapes if one is not None and _is_sound(one)), None)
            value = Value(shape, found.dtype or declared.dtype or call[0].dtype, gap=gap)
            if shape is None:
                value = replace(value, unknown=str(why), by_data=isinstance(why, DependsOnData))
            values.append(value)
        return values


def _explained(raised: Exception, node: Node) -> NotUnderstood:
    if isinstance(raised, NotUnderstood):
        return raised.with_traceback(None)
    if isinstance(raised, CaseError):
        return NotUnderstood(f"{node} is too large. {raised}".rstrip("."))
    return NotUnderstood(f"{node} does not fit its operands")


def _why_no_shape(node: Node, shapes: Sequence[Shape | None]) -> NotUnderstood:
    if any(DYNAMIC in (shape or ()) for shape in shapes):
        return DependsOnData(f"the output size of {node} is known only when the model runs")
    return NotUnderstood(f"the output shape of {node} cannot be worked out")


def _accounted(value: Value, call: Call) -> Value:
    """The output also depends on the operands that its rule did not follow."""
    if call.node.kind in MEASURING:
        source = call[0]
        of_input = source.plane or source.gap or source.measured
        return replace(value, measured=str(call.node)) if of_input else value
    if lost := [one for one in unfollowed_operands(call) if one.plane or one.gap]:
        gap = value.gap if value.gap and value.gap.hides_padding else call.gap(*lost)
        value = replace(value, gap=gap, unreshaped=None)
    measured = next((one.measured for one in data_operands(call) if one.measured), "")
    return value if measured == value.measured else replace(value, measured=measured)


def _value(declared: Operand, **changes: Any) -> Value:
    return Value(**vars(declared) | changes)


def _batch_of_one(shape: Shape | None) -> Shape | None:
    return (1, *shape[1:]) if shape and shape[0] == DYNAMIC and len(shape) > 1 else shape


def _with_batch_of_one(declared: Operand, unknown: str) -> Value:
    shape = _batch_of_one(declared.shape)
    if shape is None or not _is_sound(shape):
        return Value(dtype=declared.dtype, unknown=unknown)
    return _value(declared, shape=shape)


def _is_sound(shape: Sequence[int]) -> bool:
    return len(shape) <= MOST_DIMENSIONS and all(0 <= size < 2**31 for size in shape)


def _checked(value: Value, node: Node) -> Value:
    if value.by_data:
        return value
    if not _is_sound(value.sizes) or (value.plane and min(value.plane.size) < 1):
        kind = CannotRun if min(value.sizes, default=0) < 0 else NotUnderstood
        raise kind(f"{node} gives the shape {list(value.sizes[:MOST_DIMENSIONS])}")
    return value


def _activated(value: Value, node: Node) -> Value:
    clamp, other = node.attributes.get("activation"), node.attributes.get("other_activation")
    if not (clamp or other):
        return value
    return replace(value, constant=None, non_negative=bool(clamp and clamp[0] >= 0))
