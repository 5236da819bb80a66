"""Right kernels that share no code with Padscope, at any rank."""

import numpy as np


def windows(input, kernel, stride, dilation, padding, output_shape, fill=0):
    """Each tap's position in the kernel, and what it reads for every output."""
    rank = len(kernel)
    pads = [(padding[a], padding[rank + a] + stride[a]) for a in range(rank)]
    padded = np.pad(input, [(0, 0), *pads, (0, 0)], constant_values=fill)
    for tap in np.ndindex(*kernel):
        steps = zip(tap, dilation, stride, output_shape[1:-1], strict=True)
        yield tap, padded[:, *(slice(k * d, k * d + (n - 1) * s + 1, s) for k, d, s, n in steps)]


def conv(input, weights, bias, stride, dilation, padding, groups, output_shape):
    """Term by term in the input's own type, which in float16 is as rough as an honest sum gets."""
    total, inputs = np.zeros(output_shape, input.dtype), weights.shape[-1]
    first = np.arange(len(weights)) // (len(weights) // groups) * inputs
    for tap, read in windows(input, weights.shape[1:-1], stride, dilation, padding, output_shape):
        for channel in range(inputs):
            total += read[..., first + channel] * weights[:, *tap, channel]
    return total + bias


def avg_pool(input, kernel, stride, dilation, padding, ceil_mode, output_shape):
    total, count = (
        sum(read for _, read in windows(one, kernel, stride, dilation, padding, output_shape))
        for one in (input, np.ones_like(input))
    )
    return total / count


def quantized_conv(requantize):
    def kernel(input, weights, bias, stride, dilation, padding, groups, output_shape, case):
        if case["pad_mode"] != "zeros":
            raise NotImplementedError
        own, filters = case["input"], case["weights"]
        output = {"scale": own["scale"], "zero_point": own["zero_point"]} | case.get("output", {})
        centred = input.astype(int) - own["zero_point"], weights.astype(int) - filters["zero_point"]
        total = conv(*centred, bias, stride, dilation, padding, groups, output_shape)
        scales = np.broadcast_to(filters["scale"], len(weights))
        steps = requantize(total, own["scale"] * scales / output["scale"])
        low, high = case.get("activation", (None, None))
        for bound, clamp in ((low, np.maximum), (high, np.minimum)):
            steps = steps if bound is None else clamp(steps, round(bound / output["scale"]))
        info = np.iinfo(input.dtype)
        return (steps + output["zero_point"]).clip(info.min, info.max).astype(input.dtype)

    return kernel


def in_float(total, multiplier):
    return np.floor(total.astype(np.float32) * multiplier.astype(np.float32) + 0.5)


def as_litert(total, multiplier):
    fraction, shift = np.frexp(multiplier)
    high = ((total << shift.clip(0)) * np.rint(fraction * 2**31).astype(int) + 2**30) >> 31
    return np.sign(high) * np.floor(np.abs(high) / 2.0 ** (-shift).clip(0) + 0.5)


def onnxruntime_kernel(operator):
    """For channels first, and weights in OIHW order."""
    import onnxruntime
    from onnx import TensorProto, helper

    def run(feeds, **options):
        inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in feeds]
        output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
        node = helper.make_node(operator, list(feeds), ["y"], **options)
        graph = helper.make_graph([node], "kernel", inputs, [output])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 4
        return onnxruntime.InferenceSession(model.SerializeToString(), settings).run(None, feeds)[0]

    def weighted(input, weights, bias, stride, dilation, padding, groups):
        feeds = {"x": input, "w": weights, "b": bias}
        return run(feeds, strides=stride, dilations=dilation, pads=padding, group=groups)

    def pool(input, kernel, stride, padding):
        return run({"x": input}, kernel_shape=kernel, strides=stride, pads=padding)

    return weighted if operator == "Conv" else pool
