"""Small ONNX and TFLite models, written in a few lines each."""

from pathlib import Path

import flatbuffers
import numpy as np
import onnxruntime
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

from engine.models.scan import scan
from engine.readers.models import read_model

MODELS = Path(__file__).parents[2] / "data" / "models"
# Other people's models are not part of the project; they are tried where they lie beside it.
PUBLIC_MODELS = Path(__file__).parents[4] / "shared" / "models" / "public"


def public_model(name):
    """A test's parameter, which skips with a reason where the file is absent."""
    path = PUBLIC_MODELS / name
    absent = pytest.mark.skipif(not path.exists(), reason=f"needs a published model at {path}")
    return pytest.param(path, marks=[absent, pytest.mark.may_skip])


def scanned(model, size=None):
    return scan(read_model(model if isinstance(model, bytes) else model.file()), size)


def layers_of(model, size=None):
    return [finding.layer for finding in scanned(model, size).findings]


def signed(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


class Onnx:
    """`net.Relu("x")` adds a node and gives its output. Lists and arrays become initializers."""

    def __init__(self, *shape, opset=21, dtype=TensorProto.FLOAT):
        self.inputs = [helper.make_tensor_value_info("x", dtype, shape)]
        self.nodes, self.stored, self.opset = [], [], opset

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            name = attributes.pop("name", f"{op}{len(self.nodes)}")
            made = [name, *(f"{name}:{index}" for index in range(1, outputs))]
            names = [one if isinstance(one, str) else self.constant(one) for one in inputs]
            self.nodes.append(helper.make_node(op, names, made, name, **attributes))
            return made if outputs > 1 else name

        return add

    def constant(self, values):
        self.stored.append(numpy_helper.from_array(np.asarray(values), f"c{len(self.stored)}"))
        return self.stored[-1].name

    def summing(self, source, *kernel, op="Conv", **attributes):
        """A convolution of one channel, with every weight 1."""
        return getattr(self, op)(source, np.ones((1, 1, *kernel), np.float32), **attributes)

    def model(self, *outputs):
        wanted = [ValueInfoProto(name=name) for name in outputs or self.nodes[-1].output[:1]]
        graph = helper.make_graph(self.nodes, "test", self.inputs, wanted, self.stored)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def file(self, *outputs):
        return self.model(*outputs).SerializeToString()

    def session(self, *outputs):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        return onnxruntime.InferenceSession(self.file(*outputs), options)

    def run(self, x, *outputs):
        return self.session(*outputs).run(None, {"x": x})


class Lite:
    """Tensor 0 is the input. LiteRT works out the other shapes, so they are left as 1s."""

    def __init__(self, *shape, dtype="float32", **quantization):
        self.tensors, self.buffers, self.codes, self.operators = [], [schema.BufferT()], [], []
        self.tensor([max(size, 1) for size in shape], dtype, **quantization)
        self.tensors[0].shapeSignature = list(shape)

    def tensor(self, shape, dtype, scale=None, zero_point=0, axis=0):
        kind, name = getattr(schema.TensorType, dtype.upper()), f"t{len(self.tensors)}"
        self.tensors.append(schema.TensorT(shape=list(shape), type=kind, name=name))
        if scale is not None:
            scales = np.array(scale, np.float32, ndmin=1)
            self.tensors[-1].quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[zero_point] * len(scales), quantizedDimension=axis
            )
        return len(self.tensors) - 1

    def constant(self, values, **quantization):
        array = values if isinstance(values, np.ndarray) else np.array(values, np.int32)
        index = self.tensor(array.shape, array.dtype.name, **quantization)
        self.tensors[index].buffer = len(self.buffers)
        self.buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        return index

    def add(self, op, inputs, options=None, shape=(1, 1, 1, 1), dtype="float32", **quantization):
        """`options` is the name of a table and its fields."""
        code = getattr(schema.BuiltinOperator, op)
        self.codes.append(schema.OperatorCodeT(min(code, 127), builtinCode=code))
        operator = schema.OperatorT(
            opcodeIndex=len(self.codes) - 1,
            inputs=[one if isinstance(one, int) else self.constant(one) for one in inputs],
            outputs=[self.tensor(shape, dtype, **quantization)],
        )
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options[0])
            operator.builtinOptions = getattr(schema, f"{options[0]}T")(**options[1])
        self.operators.append(operator)
        return operator.outputs[0]

    def file(self):
        graph = schema.SubGraphT(self.tensors, [0], self.operators[-1].outputs, self.operators)
        model = schema.ModelT(3, self.codes, [graph], buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def window(table, stride=1, same=True, activation="NONE", **fields):
    return table, {
        "strideH": stride,
        "strideW": stride,
        "padding": schema.Padding.SAME if same else schema.Padding.VALID,
        "fusedActivationFunction": getattr(schema.ActivationFunctionType, activation),
        **fields,
    }


def litert_interpreter(data, shape=None):
    """It has LiteRT's reference kernels, and keeps every tensor."""
    interpreter = Interpreter(
        model_content=data,
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    (given,) = interpreter.get_input_details()
    interpreter.resize_tensor_input(given["index"], shape or given["shape"])
    interpreter.allocate_tensors()
    return interpreter


def litert_tensors(data, shape=None):
    """Run LiteRT on noise. The result gives any tensor by its name here."""
    interpreter = litert_interpreter(data, shape)
    (given,) = interpreter.get_input_details()
    noise = signed(*given["shape"]) * (1 if given["dtype"] == np.float32 else 40)
    interpreter.set_tensor(given["index"], noise.clip(-128, 127).astype(given["dtype"]))
    interpreter.invoke()
    return lambda name: interpreter.get_tensor(int(name))
