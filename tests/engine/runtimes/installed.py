"""Each call as it stands, on the real library. `None` means that it has no way to say the call.

Nothing here goes through the exported scripts, so a fault of theirs cannot hide one of the engine.
"""

import numpy as np
import pytest

from engine.case.layouts import channels_last, in_layout, layouts_at, pad_pairs
from engine.core.axis import axes_of, pads_of

ONNX_NAMES = {
    "conv": "Conv",
    "conv_transpose": "ConvTranspose",
    "max_pool": "MaxPool",
    "avg_pool": "AveragePool",
    "l2_pool": "LpPool",
}


def channels_first(array, case):
    return np.ascontiguousarray(in_layout(array, layouts_at(case.rank)[1]))


def from_channels_first(array, case):
    return in_layout(channels_last(array, layouts_at(case.rank)[1]), case.layout)


def filters(case):
    weights = np.moveaxis(case.weights.array, -1, 1)
    if case.transposed:
        weights = np.concatenate([part.swapaxes(0, 1) for part in np.split(weights, case.groups)])
    return np.ascontiguousarray(weights, None if case.input.quantized else case.input.dtype)


def on_pytorch(case):
    torch = pytest.importorskip("torch")
    axes = axes_of(case)
    pairs = pad_pairs(pads_of(axes))
    uneven = any(before != after for before, after in pairs)
    if uneven and not (case.op == "conv" and all(a == a.padded_as("same_upper") for a in axes)):
        return None
    if case.pad_mode != "zeros" and case.op != "conv":
        return None
    x = torch.from_numpy(channels_first(case.channels_last_input, case))
    window = {"kernel_size": case.kernel_size, "stride": case.stride}
    padding, dilation = (
        {"padding": "same" if uneven else [pad for pad, _ in pairs]},
        {"dilation": case.dilation},
    )

    def module(name, *arguments, **options):
        return getattr(torch.nn, f"{name}{case.rank}d")(*arguments, **options)

    if case.output_size:
        layer = module(f"Adaptive{case.op[:3].title()}Pool", case.output_size)
    elif case.weights:
        options = window | padding | dilation | {"groups": case.groups, "bias": bool(case.bias)}
        options |= {"output_padding": case.output_padding} if case.transposed else {}
        sizes = case.channels, case.output_channels
        layer = module(ONNX_NAMES[case.op], *sizes, padding_mode=case.pad_mode, **options)
        layer.weight.data = torch.from_numpy(filters(case))
        if case.bias:
            layer.bias.data = torch.from_numpy(case.bias.array)
    elif case.op == "max_pool":
        layer = module("MaxPool", **window, **padding, **dilation, ceil_mode=case.ceil_mode)
    elif case.op == "avg_pool":
        options = {"ceil_mode": case.ceil_mode, "count_include_pad": case.count_padding}
        options |= {} if case.is_plain("dilation") else dilation  # which PyTorch rejects
        layer = module("AvgPool", **window, **padding, **options)
    else:
        kernel = case.kernel_size if case.rank > 1 else case.kernel_size[0]
        options = (padding if any(padding["padding"]) else {}) | (
            {} if case.is_plain("dilation") else dilation
        )
        layer = module("LPPool", 2, kernel, case.stride, case.ceil_mode, **options)
    return from_channels_first(layer(x).detach().numpy(), case)


def _node_inputs(case, quantized):
    """What follows `x`, in the operator's order."""

    def quantization(scale, zero_point, dtype):
        return [np.array(scale, np.float32), np.array(zero_point, dtype)]

    x, w = case.input, case.weights
    inputs = [filters(case)] if w else []
    if quantized:
        inputs = quantization(x.scale, x.zero_point, x.dtype) + inputs
        inputs += quantization(w.scale, w.zero_point, w.dtype) if w else []
        inputs += quantization(*case.output_quantization, x.dtype)
    if case.bias:
        inputs.append(case.bias.array.astype(np.int32 if quantized else x.dtype))
    return {f"input_{index}": value for index, value in enumerate(inputs)}


def on_onnxruntime(case):
    import onnxruntime
    from onnx import helper, numpy_helper

    if case.pad_mode != "zeros" or (case.transposed and case.input.quantized):
        return None
    quantized = case.input.quantized and case.op != "max_pool"
    x, constants = channels_first(case.channels_last_input, case), _node_inputs(case, quantized)
    given = {"kernel_shape": case.kernel_size, "strides": case.stride}
    given["dilations"] = None if case.is_plain("dilation") else case.dilation
    named = isinstance(case.padding, str)
    given |= {"auto_pad": case.padding.upper()} if named else {"pads": case.padding}
    if case.weights:
        given["group"] = case.groups
        given["output_padding"] = case.output_padding if case.transposed else None
    else:
        given["ceil_mode"] = int(case.ceil_mode)
        given["count_include_pad"] = 1 if case.count_padding else None
        given["domain"] = "com.microsoft" if quantized else None
    node = helper.make_node(
        "QLinear" * quantized + ONNX_NAMES[case.op], ["x", *constants], ["y"], **given
    )
    kind = helper.np_dtype_to_tensor_dtype(x.dtype)
    ends = [helper.make_tensor_value_info(n, kind, s) for n, s in (("x", x.shape), ("y", None))]
    initializers = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph([node], "case", ends[:1], ends[1:], initializers)
    opsets = [helper.make_opsetid("", 22), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return from_channels_first(session.run(None, {"x": x})[0], case)


def on_litert(case):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    from tests.engine.runtimes.tflite_file import tflite_file

    if case.padding not in ("valid", "same_upper") or case.pad_mode != "zeros":
        return None
    if case.op != "conv" and case.dilation != (1, 1):
        return None
    if any(np.greater_equal(case.output_padding, case.stride)):
        return None  # the file has no output_padding, only an output shape
    sizes = [
        axis.size * axis.stride if case.transposed and case.padding != "valid" else axis.output_size
        for axis in axes_of(case)
    ]
    # Only a transposed convolution believes this shape; the others work out their own.
    shape = [case.batch, *np.maximum(sizes, 1 - case.transposed), case.output_channels]
    kernels = OpResolverType.AUTO if case.runtime == "litert" else OpResolverType.BUILTIN_REF
    interpreter = Interpreter(
        model_content=tflite_file(case, shape), experimental_op_resolver_type=kernels, num_threads=1
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], case.channels_last_input)
    interpreter.invoke()
    (details,) = interpreter.get_output_details()
    if details["shape"].min() <= 0:
        return in_layout(np.empty(details["shape"].clip(0), case.input.dtype), case.layout)
    return in_layout(interpreter.get_tensor(details["index"]), case.layout)
