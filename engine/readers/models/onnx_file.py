"""ONNX files. Tensors that lie in outside files keep their shape, and the path is never opened."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
    helper,
)

from ...case import limits
from ...case.errors import CaseError
from .graph import DYNAMIC, OUTSIDE, Constant, Graph, Node, Operand, clean_name, damaged
from .onnx_operators import STANDARD, domain_of, doubt_about, dtype_name, schema_of, translate

_LIBRARY_ERRORS = (
    onnx.checker.ValidationError,
    onnx.defs.SchemaError,
    onnx.shape_inference.InferenceError,
    RuntimeError,
    ValueError,
    TypeError,
    LookupError,
)
_LONGEST_SHAPE_OPERAND = 64


def read_onnx(data: bytes) -> Graph:
    try:
        model = onnx.load_model_from_string(data)
        # The operator sets follow the graph, so a file that ends between fields lacks them.
        if not model.HasField("graph") or (model.ir_version >= 3 and not model.opset_import):
            raise DecodeError
        limits.MODEL_NODES.check(_count_nodes(model), "The graph")
        return _graph(model)
    except CaseError:
        raise
    except (DecodeError, *_LIBRARY_ERRORS):
        raise damaged("ONNX") from None


def _graph(model: ModelProto) -> Graph:
    graph, opset = model.graph, _opset(model, default=1)
    flat = _Flattened({(body.domain, body.name, body.overload): body for body in model.functions})
    flat.add_graph(graph, _Scope("", ChainMap(), opset, {}))
    stored = {tensor.name for tensor in graph.initializer}
    return Graph(
        "ONNX",
        "onnxruntime",
        "NCHW",
        nodes=flat.nodes,
        inputs=[str(info.name) for info in graph.input if info.name not in stored],
        outputs=[str(info.name) for info in graph.output],
        declared=flat.declared,
        nested=flat.nested,
        infer=lambda node, operands: _infer(*flat.written[node.outputs], operands),
        opset=opset,
    )


def _opset(owner: ModelProto | FunctionProto, default: int) -> int:
    versions = (one.version for one in owner.opset_import if domain_of(one.domain) == STANDARD)
    return max(versions, default=default)


class _Scope(NamedTuple):
    """The main graph, a branch of an If, or one call of a function."""

    prefix: str  # sets the names of its tensors apart
    names: ChainMap[str, str]
    opset: int
    arguments: Mapping[str, AttributeProto]  # the attributes that the function was called with
    title: str = ""  # goes before the names of its nodes
    conditional: bool = False

    def resolved(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.names.get(name, name) for name in names)


@dataclass
class _Flattened:
    """One list of nodes for the graph, the branches of its Ifs and the calls of its functions.

    ONNX's own inliner is not used: it leaves out default attributes, and passes over a function of
    another opset. Here each node keeps the opset that it was written for.
    """

    functions: Mapping[tuple[str, str, str], FunctionProto]
    nodes: list[Node] = field(default_factory=list)
    # Each node as the file has it, with its opset, by its outputs.
    written: dict[tuple[str, ...], tuple[NodeProto, int]] = field(default_factory=dict)
    declared: dict[str, Operand] = field(default_factory=dict)
    nested: list[tuple[Node, str]] = field(default_factory=list)

    def add_graph(self, graph: GraphProto, outer: _Scope) -> tuple[str, ...]:
        """Gives the names of its outputs."""
        infos = (*graph.value_info, *graph.output, *graph.input)
        local = {info.name: _declared(info.type) for info in infos}
        stored = {tensor.name: _stored(tensor) for tensor in graph.initializer}
        stored |= {sparse.values.name: _sparse(sparse) for sparse in graph.sparse_initializer}
        self.declared |= {f"{outer.prefix}{name}": one for name, one in (local | stored).items()}
        made = (name for proto in graph.node for name in proto.output)
        names = {name: f"{outer.prefix}{name}" for name in (*stored, *made) if name}
        scope = outer._replace(names=outer.names.new_child(names))
        self._add_nodes(graph.node, scope)
        return scope.resolved(info.name for info in graph.output)

    def _add_nodes(self, protos: Iterable[NodeProto], scope: _Scope) -> None:
        for index, written in enumerate(protos):
            proto = _with_arguments(written, scope.arguments)
            node, prefix = _node(proto, scope), f"{scope.prefix}{index}/"
            if function := self.functions.get((proto.domain, proto.op_type, proto.overload)):
                self._add_call(function, proto, node.name, scope._replace(prefix=prefix))
                continue
            if node.kind == "Constant":
                self.declared[node.outputs[0]] = _constant(proto.attribute[0])
                continue
            if node.kind == "If":  # it takes the outputs of both branches as further inputs
                graphs, further = {one.name: one.g for one in proto.attribute}, list[str]()
                for side in ("then_branch", "else_branch"):
                    branch = scope._replace(prefix=f"{prefix}{side}/", conditional=True)
                    further += self.add_graph(graphs[side], branch)
            else:  # a subgraph may read tensors of the graph around it
                inside = list(_within(proto))
                self._add_nested(inside, scope, f"a subgraph of {node}")
                read = dict.fromkeys(name for inner in inside for name in inner.input)
                outer = (name for name in read if name in scope.names or name in self.declared)
                further = list(scope.resolved(outer))
            self.nodes.append(replace(node, inputs=(*node.inputs, *further)) if further else node)
            self.written[node.outputs] = proto, scope.opset

    def _add_nested(self, protos: Iterable[NodeProto], scope: _Scope, place: str) -> None:
        for proto in protos:
            if function := self.functions.get((proto.domain, proto.op_type, proto.overload)):
                body = [one for inner in function.node for one in (inner, *_within(inner))]
                self._add_nested(body, scope, place)
            else:
                self.nested.append((_node(proto, scope), place))

    def _add_call(self, function: FunctionProto, call: NodeProto, name: str, at: _Scope) -> None:
        names = {one: f"{at.prefix}{one}" for proto in function.node for one in proto.output if one}
        names |= dict.fromkeys(function.input, "")
        for own, given in ((function.input, call.input), (function.output, call.output)):
            pairs = zip(own, at.resolved(given), strict=False)
            names |= {inner: outer for inner, outer in pairs if outer}
        scope = at._replace(
            names=ChainMap(names),
            opset=_opset(function, default=at.opset),
            arguments={one.name: one for one in (*function.attribute_proto, *call.attribute)},
            title=f"{name}/",
        )
        self._add_nodes(function.node, scope)


def _with_arguments(proto: NodeProto, arguments: Mapping[str, AttributeProto]) -> NodeProto:
    """An attribute that refers to one of its function's takes that value, or else is left out."""
    if not any(attribute.ref_attr_name for attribute in proto.attribute):
        return proto
    filled = NodeProto()
    filled.CopyFrom(proto)
    del filled.attribute[:]
    for attribute in proto.attribute:
        given = arguments.get(attribute.ref_attr_name) if attribute.ref_attr_name else attribute
        if given is not None:
            filled.attribute.append(given)
            filled.attribute[-1].name = attribute.name
    return filled


def _within(proto: NodeProto) -> Iterator[NodeProto]:
    for attribute in proto.attribute:
        for graph in (attribute.g, *attribute.graphs):
            for inner in graph.node:
                yield inner
                yield from _within(inner)


def _count_nodes(model: ModelProto) -> int:
    """As many as there will be once functions are inlined, which a small file can make vast."""
    bodies = {(body.domain, body.name, body.overload): body.node for body in model.functions}

    @cache
    def expanded(key: tuple[str, str, str]) -> int:
        return 1 + count(bodies.get(key, ()))

    def count(protos: Iterable[NodeProto]) -> int:
        every = (inner for proto in protos for inner in (proto, *_within(proto)))
        return sum(expanded((proto.domain, proto.op_type, proto.overload)) for proto in every)

    return count(model.graph.node)


def _node(proto: NodeProto, scope: _Scope) -> Node:
    op, doubt = clean_name(proto.op_type), doubt_about(proto, scope.opset)
    if doubt and domain_of(proto.domain) != STANDARD:
        op = f"{clean_name(proto.domain)}.{op}"
    every = scope.resolved(proto.input)
    stated = {one.name: _attribute(one) for one in proto.attribute if not one.ref_attr_name}
    kind, inputs, attributes = (
        ("", every, {}) if doubt else translate(proto, scope.opset, every, stated)
    )
    name = clean_name(proto.name or "".join(map(clean_name, proto.output[:1])))
    return Node(
        kind,
        op,
        clean_name(scope.title + name),
        inputs,
        scope.resolved(proto.output),
        attributes,
        every,
        (lambda: None) if doubt else partial(_options, proto),
        doubt,
        scope.conditional,
    )


def _options(proto: NodeProto) -> dict[str, Any] | None:
    if any(one.g.output for one in proto.attribute):
        return None
    return {one.name: helper.get_attribute_value(one) for one in proto.attribute}


def _attribute(attribute: AttributeProto) -> Any:
    if attribute.type == AttributeProto.TENSOR:
        return _stored(attribute.t)
    value = helper.get_attribute_value(attribute)
    if isinstance(value, GraphProto):
        return None
    return clean_name(value) if isinstance(value, bytes) else value


def _declared(kind: onnx.TypeProto) -> Operand:
    tensor = kind.tensor_type
    shape = tuple(dim.dim_value if dim.dim_value > 0 else DYNAMIC for dim in tensor.shape.dim)
    return Operand(shape if tensor.HasField("shape") else None, dtype_name(tensor.elem_type))


def _stored(tensor: TensorProto) -> Operand:
    shape, dtype = tuple(tensor.dims), dtype_name(tensor.data_type)
    if tensor.data_location == TensorProto.EXTERNAL:
        return Operand(shape, dtype, withheld=OUTSIDE)
    return Operand(shape, dtype, Constant(partial(onnx.numpy_helper.to_array, tensor)))


def _sparse(tensor: onnx.SparseTensorProto) -> Operand:
    return Operand(tuple(tensor.dims), dtype_name(tensor.values.data_type), withheld="are sparse")


def _constant(attribute: AttributeProto) -> Operand:
    if attribute.type == AttributeProto.SPARSE_TENSOR:
        return _sparse(attribute.sparse_tensor)
    if isinstance(value := _attribute(attribute), Operand):
        return value
    array = np.array(value, np.float32 if "float" in clean_name(attribute.name) else None)
    return Operand(array.shape, array.dtype.name, Constant(lambda: array))


def _infer(proto: NodeProto, opset: int, operands: Sequence[Operand]) -> list[Operand]:
    """ONNX's own shape inference, for one node."""
    schema = schema_of(proto.op_type, opset) if domain_of(proto.domain) == STANDARD else None
    if not schema or proto.op_type == "QLinearMatMul":  # its operands are no longer in place
        return []
    types, small = {}, {}
    try:
        for name, operand in zip(proto.input, operands, strict=True):
            code = helper.np_dtype_to_tensor_dtype(np.dtype(operand.dtype or "float32"))
            types[name] = helper.make_tensor_type_proto(code, operand.shape)
            if operand.constant and prod(operand.shape or ()) <= _LONGEST_SHAPE_OPERAND:
                small[name] = onnx.numpy_helper.from_array(operand.constant.load())
        types.pop("", None)
        inferred = onnx.shape_inference.infer_node_outputs(schema, proto, types, small)
    except _LIBRARY_ERRORS:
        return []
    return [_declared(inferred.get(name, onnx.TypeProto())) for name in proto.output]
