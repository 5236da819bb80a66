"""A case as an ONNX model of one node, run by ONNX Runtime."""

import numpy as np

from ...case import Case
from ...comparison.restating import as_plain_pool
from .framework import filters, framework_script
from .tensors import listed

IMPORTS = "import onnxruntime\nfrom onnx import helper, numpy_helper"
_OPERATORS = {
    "conv": "Conv",
    "conv_transpose": "ConvTranspose",
    "max_pool": "MaxPool",
    "avg_pool": "AveragePool",
    "l2_pool": "LpPool",
}

_SESSION = """\
kind = helper.np_dtype_to_tensor_dtype(x.dtype)
graph = helper.make_graph(
    [node],
    "case",
    [helper.make_tensor_value_info("x", kind, x.shape)],
    [helper.make_tensor_value_info("y", kind, None)],
    [numpy_helper.from_array(np.array(value), name) for name, value in constants.items()],
)
opsets = [helper.make_opsetid("", 22), helper.make_opsetid("com.microsoft", 1)]
model = helper.make_model(graph, opset_imports=opsets, ir_version=10)

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
{level}
session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
(y,) = session.run(None, {{"x": np.ascontiguousarray(x)}})"""
_WITHOUT_BLOCKED_KERNELS = """\
# The level above this one swaps in an average whose borders depend on the CPU.
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
"""


def onnxruntime_script(case: Case) -> str:
    return framework_script(case, "onnxruntime", IMPORTS, write_call)


def write_call(call: Case) -> str:
    if call.output_size:  # ONNX Runtime takes an adaptive pool only where a plain one can stand in
        call = as_plain_pool(call)
    operator, attributes = _OPERATORS[call.op], _attributes(call)
    if call.input.quantized and not call.operator.selects:
        operator = f"QLinear{operator}"
        if call.weights is None:
            attributes["domain"] = '"com.microsoft"'
    constants = "".join(f'\n    "{name}": {value},' for name, value in _constants(call).items())
    arguments = [f'"{operator}"', '["x", *constants]', '["y"]']
    arguments += [f"{name}={value}" for name, value in attributes.items()]
    node = "".join(f"    {argument},\n" for argument in arguments)
    closing = "\n}" if constants else "}"
    session = _SESSION.format(level=_WITHOUT_BLOCKED_KERNELS if call.operator.divides else "")
    return f"constants = {{{constants}{closing}\nnode = helper.make_node(\n{node})\n{session}"


def _attributes(call: Case) -> dict[str, object]:
    attributes: dict[str, object] = {
        "kernel_shape": list(call.kernel_size),
        "strides": list(call.stride),
    }
    if isinstance(call.padding, str):
        attributes["auto_pad"] = f'"{call.padding.upper()}"'
    else:
        attributes["pads"] = list(call.padding)
    optional = {
        "dilations": not call.is_plain("dilation") and list(call.dilation),
        "group": call.weights and call.groups > 1 and call.groups,
        "output_padding": any(call.output_padding) and list(call.output_padding),
        "ceil_mode": int(call.ceil_mode),
        "count_include_pad": int(call.operator.divides and call.count_padding),
    }
    return attributes | {name: value for name, value in optional.items() if value}


def _constants(call: Case) -> dict[str, str]:
    """The node's inputs after `x`, in the operator's order."""
    tensor, weights, constants = call.input, call.weights, {}
    if not tensor.quantized:
        if weights:
            constants["w"] = f"{filters(call)}.astype(x.dtype)"
    elif not call.operator.selects:
        constants |= _quantization("x", tensor.scale, tensor.zero_point, tensor.dtype)
        if weights:
            constants["w"] = filters(call)
            constants |= _quantization("w", weights.scale, weights.zero_point, weights.dtype)
        constants |= _quantization("y", *call.output_quantization, tensor.dtype)
    if call.bias:
        constants["bias"] = f"bias.astype({'np.int32' if tensor.quantized else 'x.dtype'})"
    return constants


def _quantization(
    name: str, scale: float | tuple[float, ...], zero_point: int, dtype: str
) -> dict[str, str]:
    scales = listed(np.array(scale, np.float32)) if isinstance(scale, tuple) else scale
    return {
        f"{name}_scale": f"np.float32({scales})",
        f"{name}_zero_point": f"np.{dtype}({zero_point})",
    }
