"""Each call as it stands, on the real library. `None` means that it has no way to say the call."""

import numpy as np

from engine.case.case import from_nhwc
from engine.core.axis import axes_of, pads_of
from engine.export.scripts import frame, in_onnxruntime, in_pytorch
from tests.engine.running import output_of


def _through_script(case, writer):
    body = [writer.write_call(case)]
    return output_of(frame.script(case, "", writer.IMPORTS, "NCHW", body, []))


def on_onnxruntime(case):
    if case.pad_mode != "zeros" or (case.op == "conv_transpose" and case.input.quantized):
        return None
    return _through_script(case, in_onnxruntime)


def on_pytorch(case):
    y, x = axes_of(case)
    uneven = pads_of(y, x)[:2] != pads_of(y, x)[2:]
    is_same = case.op == "conv" and all(axis == axis.padded_as("same_upper") for axis in (y, x))
    if (uneven and not is_same) or (case.pad_mode != "zeros" and case.op != "conv"):
        return None
    if uneven and case.pad_mode != "zeros" and case.stride != (1, 1):
        return None  # nn.Conv2d rejects it, though the F.pad inside would not
    return _through_script(case, in_pytorch)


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
    shape = [case.nhwc_shape[0], *np.maximum(sizes, 1 - case.transposed), case.output_channels]
    kernels = OpResolverType.AUTO if case.runtime == "litert" else OpResolverType.BUILTIN_REF
    interpreter = Interpreter(
        model_content=tflite_file(case, shape), experimental_op_resolver_type=kernels, num_threads=1
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], case.nhwc_input)
    interpreter.invoke()
    (details,) = interpreter.get_output_details()
    if details["shape"].min() <= 0:
        return from_nhwc(np.empty(details["shape"].clip(0), case.input.dtype), case.layout)
    return from_nhwc(interpreter.get_tensor(details["index"]), case.layout)
