"""A model as either reader hands it over. Operators go by their ONNX names where they have one."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...case.errors import CaseError
from ...case.schema import Array
from ...case.words import printable

Shape = tuple[int, ...]

DYNAMIC = -1
MOST_DIMENSIONS = 16
OUTSIDE = "lie in an outside file, which is never opened"
_LONGEST_NAME = 200


class Constant(NamedTuple):
    """Values that the file fixes. Weights are decoded only when their layer is opened."""

    load: Callable[[], Array]
    steps: int = 0  # the operators that loading has yet to fold


class Quantized(NamedTuple):
    scale: Array
    zero_point: Array
    axis: int = 0  # along which there is one of each, unless they are single

    def dequantize(self, stored: Array) -> Array:
        scale, zero_point = self.aligned(stored)
        return ((stored.astype(np.float64) - zero_point) * scale).astype(np.float32)

    def quantize(self, real: Array, dtype: str) -> Array:
        scale, zero_point = self.aligned(real)
        held = np.iinfo(dtype)
        return np.clip(np.rint(real / scale) + zero_point, held.min, held.max).astype(dtype)

    def aligned(self, array: Array) -> tuple[Array, Array]:
        """The scale and the zero point, shaped to broadcast to that array."""
        shape = [1] * array.ndim
        if self.scale.size > 1:
            # Some converters name the weights' axis on a bias too.
            shape[min(self.axis, array.ndim - 1)] = -1
        return self.scale.reshape(shape), self.zero_point.astype(np.int64).reshape(shape)


@dataclass(frozen=True, eq=False)
class Operand:
    """What is known about one tensor."""

    shape: Shape | None = None
    dtype: str = ""
    constant: Constant | None = None
    quantization: Quantized | None = None
    withheld: str = ""  # where the values of a constant are, if they cannot be read


@dataclass(frozen=True, eq=False)
class Node:
    kind: str  # picks the rule that gives its output's shape; "" if it is not understood
    op: str  # as the file spells it
    name: str
    inputs: tuple[str, ...]  # "" for one that is left out
    outputs: tuple[str, ...]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    # The node as the file has it, for comparing two: all its inputs, and all its options under the
    # format's own names. There are none for a custom operator, or one that holds a graph.
    every_input: tuple[str, ...] = ()
    options: Callable[[], Mapping[str, Any] | None] = lambda: None
    doubt: str = ""  # what is not understood about it, as words that follow its name
    conditional: bool = False  # it lies in a branch that may never run

    def __str__(self) -> str:
        return f"{self.op} '{self.name}'"


@dataclass(frozen=True, eq=False)
class Graph:
    format: str
    runtime: str  # the one that such a file is made for
    layout: str  # of its 2-D layers: NHWC or NCHW
    nodes: Sequence[Node]  # in the file's order
    inputs: Sequence[str]
    outputs: Sequence[str]
    declared: Mapping[str, Operand]
    nested: Sequence[tuple[Node, str]]  # the nodes of subgraphs, each with where it lies
    # The outputs of an operator that has no rule here, by the format's own shape inference.
    infer: Callable[[Node, Sequence[Operand]], Sequence[Operand]] = lambda node, operands: ()
    opset: int = 0  # the version of ONNX's operators
    titles: Mapping[str, str] = field(default_factory=dict)  # of tensors that go by a number here

    def title(self, name: str) -> str:
        """What the user calls that tensor."""
        return str(self.titles.get(name, name))

    @cached_property
    def makers(self) -> Mapping[str, Node]:
        return {name: node for node in self.nodes for name in node.outputs}

    @cached_property
    def readers(self) -> Mapping[str, Sequence[Node]]:
        """The nodes that read each tensor's values, and not only its shape."""
        readers = defaultdict(list)
        for node in self.nodes:
            for name in node.inputs if node.kind != "Shape" else ():
                readers[name].append(node)
        return readers


def clean_name(name: str | bytes | None) -> str:
    """A name from the file, short and without control characters."""
    start = (name or "")[:_LONGEST_NAME]
    return printable(start.decode(errors="replace") if isinstance(start, bytes) else start)


def activation(name: str, clamp: Sequence[float] | None) -> dict[str, Any]:
    """The attributes for a fused activation. A case can state a clamp, and no other kind."""
    return {"activation": clamp} | ({"other_activation": name} if name and not clamp else {})


def damaged(format: str) -> CaseError:
    return CaseError(
        f"This begins like a model in {format} format, but is cut short or damaged. "
        "Copy or export it again."
    )
