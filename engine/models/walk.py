"""One pass over a graph at one input size, working out every tensor's shape from the last."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ..case import limits
from ..case.errors import CaseError
from ..core.progress import checkpoint
from ..readers.models.graph import DYNAMIC, Graph, Node, Operand, Shape
from .planes import Plane, Size
from .rules import RULES
from .values import ABSENT, MALFORMED, Call, Dims, Unknown, Value, plane_size
from .windows import WINDOW_KINDS, Window, window_of

_MOST_DIMENSIONS = 16


class Picture(NamedTuple):
    """The input that the layers slide over."""

    name: str
    dims: Dims
    size: Size  # DYNAMIC where the file leaves it open

    def fitted(self, size: Size) -> Size:
        """A 1-D input takes only the larger of the two."""
        if None not in self.dims:
            return size
        return (1, max(size)) if self.dims[0] is None else (max(size), 1)


class Visit(NamedTuple):
    node: Node
    window: Window | None
    problem: str  # why no rule gave its output


@dataclass
class Walk:
    graph: Graph
    values: dict[str, Value]
    # The shapes that the file declares hold only at the input size that it declares.
    resized: bool = False

    @classmethod
    def starting(cls, graph: Graph, picture: Picture | None, size: Size) -> Self:
        values = {}
        for name in graph.inputs:
            declared = graph.declared[name]
            values[name] = _with_batch_of_one(declared, f"the input '{name}' has no fixed shape")
        if picture is None:
            return cls(graph, values)
        limits.EXTENT.check(max(size), "The input's height or width")
        plane, main = Plane(size, title="the input"), graph.declared[picture.name].shape or ()
        sizes = dict(zip(picture.dims, size, strict=True))
        for name in graph.inputs:  # a mask or a second frame changes size with the picture
            declared = graph.declared[name]
            shape = declared.shape or ()
            if len(shape) == len(main) and plane_size(shape, picture.dims) == picture.size:
                shape = tuple(sizes.get(dim, abs(extent)) for dim, extent in enumerate(shape))
                values[name] = _value(declared, shape=shape, plane=plane, dims=picture.dims)
        return cls(graph, values, size != picture.size)

    def __iter__(self) -> Iterator[Visit]:
        for node in self.graph.nodes:
            checkpoint()
            call = self.call(node)
            window, outputs, problem = None, [], ""
            try:
                if node.kind in WINDOW_KINDS:
                    window = window_of(call, self.graph.runtime)
                    outputs = [window.output()]
                elif node.kind in RULES:
                    made = RULES[node.kind](call)
                    outputs = made if isinstance(made, list) else [made]
                outputs = [_activated(_checked(output, node), node) for output in outputs]
            except Unknown as error:
                window, outputs, problem = None, [], str(error)
            except CaseError as error:
                window, outputs, problem = None, [], f"{node} is too large. {error}".rstrip(".")
            except MALFORMED:
                window, outputs, problem = None, [], f"{node} does not fit its operands"
            if len(outputs) < len(node.outputs):
                outputs += self._without_rule(call, problem)[len(outputs) :]
            for name, value in zip(node.outputs, outputs, strict=False):
                declared = self.graph.declared.get(name, ABSENT)
                if declared.quantization or (declared.dtype and declared.dtype != value.dtype):
                    value = replace(value, dtype=declared.dtype, quantization=declared.quantization)
                self.values[name] = value
            yield Visit(node, window, problem)

    def call(self, node: Node) -> Call:
        output = self.graph.declared.get(node.outputs[0], ABSENT) if node.outputs else ABSENT
        return Call(node, [self._operand(name) for name in node.inputs], output)

    def _operand(self, name: str) -> Value:
        if name and name not in self.values:
            missing = f"the tensor '{name!s:.80}' is used before any node makes it"
            self.values[name] = _with_batch_of_one(self.graph.declared.get(name, ABSENT), missing)
        return self.values[name] if name else ABSENT

    def _without_rule(self, call: Call, problem: str) -> list[Value]:
        """The format's own inference, or else what the file declares. Pixels are not followed."""
        node, operands = call.node, call.operands
        inherited = next((operand.unknown for operand in operands if operand.unknown), "")
        unknown = problem or inherited or f"the output shape of {node} cannot be worked out"
        trusted = not problem or node.kind in WINDOW_KINDS
        inferred = dict(enumerate(self.graph.infer(node, operands) if trusted else ()))
        traced = [operand.plane for operand in operands if operand.plane]
        gap = next((operand.gap for operand in operands if operand.gap), "")
        # A plane of one pixel, as behind a global pool, cannot be rearranged.
        plane = traced[0] if len(traced) == 1 and traced[0].size == (1, 1) else None
        gap = gap or (str(node) if traced and not plane else "")
        values = []
        for index, name in enumerate(node.outputs):
            declared = self.graph.declared.get(name, ABSENT)
            options = [inferred.get(index, ABSENT), *([] if self.resized else [declared])]
            shaped = [_with_batch_of_one(option, unknown) for option in options]
            value = next((one for one in shaped if one.shape is not None), shaped[0])
            values.append(replace(value, dtype=value.dtype or call[0].dtype, plane=plane, gap=gap))
        return values


def _value(declared: Operand, **changes: Any) -> Value:
    return Value(**vars(declared) | changes)


def _with_batch_of_one(declared: Operand, unknown: str) -> Value:
    shape: Shape | None = declared.shape
    if shape and shape[0] == DYNAMIC and len(shape) > 1:
        shape = (1, *shape[1:])
    if shape is None or not _is_sound(shape):
        return Value(dtype=declared.dtype, unknown=unknown)
    return _value(declared, shape=shape)


def _is_sound(shape: Sequence[int]) -> bool:
    return len(shape) <= _MOST_DIMENSIONS and all(0 <= size < 2**31 for size in shape)


def _checked(value: Value, node: Node) -> Value:
    if not _is_sound(value.sizes) or (value.plane and min(value.plane.size) < 1):
        raise Unknown(f"{node} gives the shape {list(value.sizes[:_MOST_DIMENSIONS])}")
    return value


def _activated(value: Value, node: Node) -> Value:
    clamp = node.attributes.get("activation")
    return replace(value, non_negative=clamp[0] >= 0) if clamp else value
