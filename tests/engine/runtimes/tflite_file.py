"""A case as a TFLite file of one operator, built with the schema that LiteRT ships."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

_ACTIVATIONS = {
    None: schema.ActivationFunctionType.NONE,
    (0, None): schema.ActivationFunctionType.RELU,
    (0, 6): schema.ActivationFunctionType.RELU6,
    (-1, 1): schema.ActivationFunctionType.RELU_N1_TO_1,
}
_POOLS = {"max_pool": "MAX_POOL_2D", "avg_pool": "AVERAGE_POOL_2D", "l2_pool": "L2_POOL_2D"}


class _Graph:
    def __init__(self):
        self.tensors, self.buffers = [], [schema.BufferT()]

    def add(self, shape, dtype, values=None, scale=None, zero_point=0, axis=0):
        kind = getattr(schema.TensorType, dtype.upper())
        tensor = schema.TensorT(shape=list(shape), type=kind, name=f"t{len(self.tensors)}")
        if values is not None:
            tensor.buffer = len(self.buffers)
            data = np.frombuffer(np.asarray(values, dtype).tobytes(), np.uint8)
            self.buffers.append(schema.BufferT(data=data))
        if scale is not None and dtype != "float32":
            scales = np.array(scale, np.float32, ndmin=1)
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[zero_point] * len(scales), quantizedDimension=axis
            )
        self.tensors.append(tensor)
        return len(self.tensors) - 1


def tflite_file(case, output_shape):
    """The case's padding must be "valid" or "same_upper"; `output_shape` is NHWC."""
    graph, tensor = _Graph(), case.input
    source = graph.add(
        case.channels_last_input.shape, tensor.dtype, None, tensor.scale, tensor.zero_point
    )
    result = graph.add(output_shape, tensor.dtype, None, *case.output_quantization)
    if case.weights is None:
        name, kind, inputs = _POOLS[case.op], "Pool2DOptions", [source]
    elif case.transposed:
        name, kind = "TRANSPOSE_CONV", "TransposeConvOptions"
        weights, bias = _parameters(graph, case, depthwise=False)
        inputs = [graph.add([4], "int32", output_shape), weights, source, bias]
    else:
        depthwise = case.groups == case.channels > 1
        name = "DEPTHWISE_CONV_2D" if depthwise else "CONV_2D"
        kind = "DepthwiseConv2DOptions" if depthwise else "Conv2DOptions"
        inputs = [source, *_parameters(graph, case, depthwise)]
    operator = schema.OperatorT(
        inputs=inputs,
        outputs=[result],
        builtinOptionsType=getattr(schema.BuiltinOptions, kind),
        builtinOptions=_options(case, getattr(schema, f"{kind}T")()),
    )
    code = getattr(schema.BuiltinOperator, name)
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[schema.SubGraphT(graph.tensors, [source], [result], [operator])],
        buffers=graph.buffers,
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _parameters(graph, case, depthwise):
    weights, channels = case.weights, case.output_channels
    values = weights.array.transpose(3, 1, 2, 0) if depthwise else weights.array
    scale = np.array(weights.scale, np.float32)
    bias = case.bias.array if case.bias else np.zeros(channels)
    bias_type = "int32" if weights.quantized else "float32"
    return (
        graph.add(values.shape, weights.dtype, values, scale, weights.zero_point, 3 * depthwise),
        graph.add([channels], bias_type, bias, scale * np.float32(case.input.scale)),
    )


def _options(case, options):
    """Each kind of options packs the fields that it has, and ignores the rest."""
    options.padding = schema.Padding.VALID if case.padding == "valid" else schema.Padding.SAME
    options.strideH, options.strideW = case.stride
    options.dilationHFactor, options.dilationWFactor = case.dilation
    options.filterHeight, options.filterWidth = case.kernel_size
    options.depthMultiplier = case.output_channels // case.channels
    options.fusedActivationFunction = _ACTIVATIONS[case.activation]
    return options
