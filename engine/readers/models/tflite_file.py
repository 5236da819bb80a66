"""TFLite files. A flatbuffer is read in place, so a damaged one fails only where it is touched."""

import struct
from functools import partial
from inspect import isfunction
from math import prod
from typing import Any

import numpy as np
import tflite
from flatbuffers.number_types import Int32Flags

from ...case import limits
from ...case.errors import CaseError
from ...case.schema import Array
from .graph import (
    DYNAMIC,
    MOST_DIMENSIONS,
    OUTSIDE,
    Constant,
    Graph,
    Node,
    Operand,
    Quantized,
    clean_name,
    damaged,
)
from .tflite_dilation import with_dilation_restored
from .tflite_operators import doubt_about, translate

_DTYPES = {code: name.lower() for name, code in vars(tflite.TensorType).items() if name.isupper()}
_OPTION_TABLES = {code: name for name, code in vars(tflite.BuiltinOptions).items()}
_READABLE = {"bool", "float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8"}
_DAMAGE = (struct.error, AttributeError, LookupError, OverflowError, TypeError, ValueError)
_MOST_OPERANDS = 1024
# Where two fields lie in their tables. The tflite package hides the first, and lacks the second.
_BUILTIN_CODE, _EXTERNAL_BUFFER = 10, 24


def read_tflite(data: bytes) -> Graph:
    try:
        return _graph(tflite.Model.GetRootAs(data), data)
    except CaseError:
        raise
    except _DAMAGE:
        raise damaged("TFLite") from None


def _graph(model: tflite.Model, data: bytes) -> Graph:
    _check_count(model.SubgraphsLength(), data)
    main, *others = subgraphs = [model.Subgraphs(index) for index in range(model.SubgraphsLength())]
    _check_count(sum(subgraph.OperatorsLength() for subgraph in subgraphs), data)
    nodes = _nodes(model, main)
    names = {name for node in nodes for name in (*node.inputs, *node.outputs) if name}
    declared = {name: _declared(model, _tensor(main, name), data) for name in names}
    outputs = _names(main.OutputsAsNumpy())
    return Graph(
        "TFLite",
        "litert",
        "NHWC",
        with_dilation_restored(nodes, declared, outputs),
        inputs=[name for name in _names(main.InputsAsNumpy()) if name in names],
        outputs=outputs,
        declared=declared,
        nested=[
            (node, f"the subgraph '{clean_name(subgraph.Name()) or number}'")
            for number, subgraph in enumerate(others, 1)
            for node in _nodes(model, subgraph)
        ],
        titles={
            name: (_tensor(main, name).Name() or b"").decode(errors="replace") for name in names
        },
    )


def _check_count(count: int, data: bytes) -> None:
    if count > len(data):
        raise ValueError("a vector is longer than the file")
    limits.MODEL_NODES.check(count, "The graph")


def _vector(read: Array | int, most: int) -> list[int]:
    """The schema's accessors give 0 for a vector that is left out."""
    if isinstance(read, int):
        return []
    if len(read) > most:
        raise ValueError("no converter writes so long a vector")
    return read.tolist()


def _names(indices: Array | int) -> tuple[str, ...]:
    """Tensors go by their indices, since their names need not differ."""
    return tuple(str(index) if index >= 0 else "" for index in _vector(indices, _MOST_OPERANDS))


def _tensor(subgraph: tflite.SubGraph, name: str) -> tflite.Tensor:
    return subgraph.Tensors(range(subgraph.TensorsLength())[int(name)])


def _field(table: Any, place: int) -> int:
    return int(table._tab.GetSlot(place, 0, Int32Flags))


def _nodes(model: tflite.Model, subgraph: tflite.SubGraph) -> list[Node]:
    nodes = []
    for index in range(subgraph.OperatorsLength()):
        operator = subgraph.Operators(index)
        code = model.OperatorCodes(range(model.OperatorCodesLength())[operator.OpcodeIndex()])
        number = max(code.DeprecatedBuiltinCode(), _field(code, _BUILTIN_CODE))  # as LiteRT does
        builtin = tflite.BUILTIN_OPCODE2NAME.get(number, f"#{number}")
        op = clean_name(code.CustomCode()) if builtin == "CUSTOM" else builtin
        every, outputs = _names(operator.InputsAsNumpy()), _names(operator.OutputsAsNumpy())
        doubt = doubt_about(builtin, operator)
        kind, inputs, attributes = ("", every, {}) if doubt else translate(op, every, operator)
        # The converter joins the names of all the operators that it fused with semicolons.
        name = clean_name(_tensor(subgraph, outputs[0]).Name()).split(";")[0] if outputs else ""
        options = (lambda: None) if doubt else partial(_options, operator)
        nodes.append(
            Node(kind, op, name or f"#{index}", inputs, outputs, attributes, every, options, doubt)
        )
    return nodes


def _options(operator: tflite.Operator) -> dict[str, Any] | None:
    """Every field of the operator's table, as the schema's accessors give it."""
    try:
        if operator.BuiltinOptions2Type():
            return None
        if not (operator.BuiltinOptionsType() and (table := operator.BuiltinOptions())):
            return {}
        options = getattr(tflite, _OPTION_TABLES[operator.BuiltinOptionsType()])()
        options.Init(table.Bytes, table.Pos)
        members = vars(type(options)).items()
        names = [name for name, one in members if isfunction(one) and one.__code__.co_argcount == 1]
        if any("Subgraph" in name for name in names):
            return None
        return {name: np.asarray(getattr(options, name)()).tolist() for name in names}
    except _DAMAGE:
        return None


def _declared(model: tflite.Model, tensor: tflite.Tensor, data: bytes) -> Operand:
    shape = tuple(_vector(tensor.ShapeAsNumpy(), MOST_DIMENSIONS))
    dtype, quantization = _DTYPES.get(tensor.Type(), ""), _quantization(tensor)
    stored = _buffer(model.Buffers(range(model.BuffersLength())[tensor.Buffer()]), data)
    if _field(tensor, _EXTERNAL_BUFFER):
        return Operand(shape, dtype, quantization=quantization, withheld=OUTSIDE)
    if not stored.size and shape != (0,):
        # A dynamic dimension is stored as 1, and marked in the signature.
        signature = _vector(tensor.ShapeSignatureAsNumpy(), MOST_DIMENSIONS) or shape
        sizes = zip(shape, signature, strict=True)
        shape = tuple(DYNAMIC if size <= 1 and mark < 1 else size for size, mark in sizes)
        return Operand(shape, dtype, quantization=quantization)
    if tensor.Sparsity() or dtype not in _READABLE:
        form = "sparse" if tensor.Sparsity() else f"packed as {dtype}"
        return Operand(shape, dtype, quantization=quantization, withheld=f"are {form}")
    array = np.frombuffer(stored, dtype, prod(shape)).reshape(shape)
    return Operand(array.shape, dtype, Constant(lambda: array), quantization)


def _buffer(buffer: tflite.Buffer, data: bytes) -> Array:
    if buffer.Offset() > 1:  # large models keep their weights behind the flatbuffer
        return np.frombuffer(data, np.uint8, buffer.Size(), buffer.Offset())
    return buffer.DataAsNumpy() if buffer.DataLength() else np.empty(0, np.uint8)


def _quantization(tensor: tflite.Tensor) -> Quantized | None:
    given = tensor.Quantization()
    if not given or not given.ScaleLength() or "int" not in _DTYPES.get(tensor.Type(), ""):
        return None
    scale = given.ScaleAsNumpy()
    zero_point = np.broadcast_to(given.ZeroPointAsNumpy(), scale.shape)
    return Quantized(scale, zero_point, given.QuantizedDimension())
