"""ONNX files. Tensors that lie in outside files keep their shape, and the path is never opened."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from math import prod
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto, helper

from ...case import limits
from ...case.errors import CaseError
from .graph import DYNAMIC, Constant, Graph, Node, Operand, clean_name, damaged

_STANDARD_DOMAINS = ("", "ai.onnx")
_KNOWN_DOMAINS = (*_STANDARD_DOMAINS, "com.microsoft")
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

# Operators that are another with its operands elsewhere: the kind, and which inputs it takes.
_SPELLINGS = {
    "FusedConv": ("Conv", slice(3)),
    "QLinearAdd": ("Add", slice(0, 4, 3)),
    "QLinearMul": ("Mul", slice(0, 4, 3)),
    "QLinearConcat": ("Concat", slice(2, None, 3)),
    "QLinearMatMul": ("MatMul", slice(0, 4, 3)),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", slice(1)),
    "NhwcMaxPool": ("MaxPool", slice(1)),
}


def read_onnx(data: bytes) -> Graph:
    try:
        model = onnx.load_model_from_string(data)
        # The operator sets follow the graph, so a file that ends between fields lacks them.
        if not model.HasField("graph") or (model.ir_version >= 3 and not model.opset_import):
            raise DecodeError
        limits.MODEL_NODES.check(_count_nodes(model), "The graph")
        return _graph(onnx.inliner.inline_local_functions(model) if model.functions else model)
    except CaseError:
        raise
    except (DecodeError, *_LIBRARY_ERRORS):
        raise damaged("ONNX") from None


def _graph(model: ModelProto) -> Graph:
    graph = model.graph
    declared: dict[str, Operand] = {}
    protos = dict(_flattened(graph, ChainMap(), "", declared))
    stored = {tensor.name for tensor in graph.initializer}
    return Graph(
        "ONNX",
        "onnxruntime",
        "NCHW",
        nodes=list(protos),
        inputs=[str(info.name) for info in graph.input if info.name not in stored],
        outputs=[str(info.name) for info in graph.output],
        declared=declared,
        nested=[
            (_node(inner), f"a subgraph of {node}")
            for node, proto in protos.items()
            for inner in (_within(proto) if node.kind != "If" else ())
        ],
        infer=lambda node, operands: _infer(model, protos[node], operands),
        opset=max(
            (one.version for one in model.opset_import if one.domain in _STANDARD_DOMAINS),
            default=0,
        ),
    )


def _flattened(
    graph: GraphProto, outer: ChainMap[str, str], scope: str, declared: dict[str, Operand]
) -> Iterator[tuple[Node, NodeProto]]:
    """Both branches of an If join the graph, and it takes their outputs as further inputs."""
    infos = (*graph.value_info, *graph.output, *graph.input)
    local = {info.name: _declared(info.type) for info in infos}
    local |= {tensor.name: _stored(tensor) for tensor in graph.initializer}
    local |= {sparse.values.name: _sparse(sparse) for sparse in graph.sparse_initializer}
    made = (name for proto in graph.node for name in proto.output)
    names = {name: f"{scope}{name}" for name in (*local, *made) if name}
    declared |= {f"{scope}{name}": operand for name, operand in local.items()}
    visible = outer.new_child(names)
    for index, proto in enumerate(graph.node):
        node = _node(proto)
        inputs, outputs = (
            [visible.get(name, name) for name in part] for part in (node.inputs, node.outputs)
        )
        if node.kind == "Constant":
            declared[outputs[0]] = _constant(proto.attribute[0])
            continue
        for side in ("then_branch", "else_branch") if node.kind == "If" else ():
            (branch,) = (attribute.g for attribute in proto.attribute if attribute.name == side)
            inner = f"{scope}{index}/{side}/"
            yield from _flattened(branch, visible, inner, declared)
            inputs += [f"{inner}{info.name}" for info in branch.output]
        yield replace(node, inputs=tuple(inputs), outputs=tuple(outputs)), proto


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


def _node(proto: NodeProto) -> Node:
    op = clean_name(proto.op_type)
    kind, taken = _SPELLINGS.get(op, (op, slice(None)))
    if proto.domain not in _KNOWN_DOMAINS:
        kind = op = f"{clean_name(proto.domain)}.{op}"
    attributes = {attribute.name: _attribute(attribute) for attribute in proto.attribute}
    if op == "NhwcMaxPool":
        attributes["channels_last"] = 1
    if op == "Cast":
        attributes["to"] = _dtype(attributes.get("to", 0))
    if op == "QuantizeLinear":
        attributes["to"] = _dtype(attributes.get("output_dtype") or TensorProto.UINT8)
    if op == "FusedConv":
        clamps = {"Relu": (0, np.inf), "Clip": attributes.get("activation_params")}
        attributes["activation"] = clamps.get(attributes.get("activation", ""))
    name = clean_name(proto.name or "".join(map(clean_name, proto.output[:1])))
    inputs, options = tuple(proto.input), partial(_options, proto)
    return Node(kind, op, name, inputs[taken], tuple(proto.output), attributes, inputs, options)


def _options(proto: NodeProto) -> dict[str, Any] | None:
    if proto.domain not in _KNOWN_DOMAINS or any(one.g.output for one in proto.attribute):
        return None
    return {one.name: helper.get_attribute_value(one) for one in proto.attribute}


def _attribute(attribute: AttributeProto) -> Any:
    if attribute.type == AttributeProto.TENSOR:
        return _stored(attribute.t)
    value = helper.get_attribute_value(attribute)
    if isinstance(value, GraphProto):
        return None
    return clean_name(value) if isinstance(value, bytes) else value


def _dtype(code: int) -> str:
    known = code in helper.get_all_tensor_dtypes()
    return helper.tensor_dtype_to_np_dtype(code).name if known else ""


def _declared(kind: onnx.TypeProto) -> Operand:
    tensor = kind.tensor_type
    shape = tuple(dim.dim_value if dim.dim_value > 0 else DYNAMIC for dim in tensor.shape.dim)
    return Operand(shape if tensor.HasField("shape") else None, _dtype(tensor.elem_type))


def _stored(tensor: TensorProto) -> Operand:
    shape, dtype = tuple(tensor.dims), _dtype(tensor.data_type)
    if tensor.data_location == TensorProto.EXTERNAL:
        return Operand(shape, dtype, withheld="lie in an outside file, which is never opened")
    return Operand(shape, dtype, Constant(partial(onnx.numpy_helper.to_array, tensor)))


def _sparse(tensor: onnx.SparseTensorProto) -> Operand:
    return Operand(tuple(tensor.dims), _dtype(tensor.values.data_type), withheld="are sparse")


def _constant(attribute: AttributeProto) -> Operand:
    if attribute.type == AttributeProto.SPARSE_TENSOR:
        return _sparse(attribute.sparse_tensor)
    if isinstance(value := _attribute(attribute), Operand):
        return value
    array = np.array(value, np.float32 if "float" in clean_name(attribute.name) else None)
    return Operand(array.shape, array.dtype.name, Constant(lambda: array))


def _infer(model: ModelProto, proto: NodeProto, operands: Sequence[Operand]) -> list[Operand]:
    """ONNX's own shape inference, for one node."""
    versions = [opset.version for opset in model.opset_import if opset.domain in _STANDARD_DOMAINS]
    if proto.domain not in _STANDARD_DOMAINS or proto.op_type in _SPELLINGS or not versions:
        return []
    types, small = {}, {}
    try:
        for name, operand in zip(proto.input, operands, strict=True):
            code = helper.np_dtype_to_tensor_dtype(np.dtype(operand.dtype or "float32"))
            types[name] = helper.make_tensor_type_proto(code, operand.shape)
            if operand.constant and prod(operand.shape or ()) <= _LONGEST_SHAPE_OPERAND:
                small[name] = onnx.numpy_helper.from_array(operand.constant.load())
        types.pop("", None)
        schema = onnx.defs.get_schema(proto.op_type, versions[0])
        inferred = onnx.shape_inference.infer_node_outputs(schema, proto, types, small)
    except _LIBRARY_ERRORS:
        return []
    return [_declared(inferred.get(name, onnx.TypeProto())) for name in proto.output]
