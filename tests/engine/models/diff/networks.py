"""Seeded networks, each of which can be written for ONNX or LiteRT in many ways, or spoiled."""

from copy import deepcopy
from io import BytesIO
from math import prod
from types import SimpleNamespace

import numpy as np
import onnx
from onnxruntime import quantization

from engine.case.tensor import npy_bytes
from tests.engine.models.building import Lite, Onnx, signed, window

ACTIVATIONS = {"NONE": None, "RELU": (0, np.inf), "RELU6": (0, 6)}


def same_pads(size, kernel, stride, dilation):
    totals = [
        max((-(-n // stride) - 1) * stride + (k - 1) * dilation + 1 - n, 0)
        for n, k in zip(size, kernel, strict=True)
    ]
    return [total // 2 for total in totals] + [total - total // 2 for total in totals]


def network(seed, rank):
    """Steps with the channels first. Every window is SAME, so that either format can state it."""
    random = np.random.default_rng(seed)
    size = [
        int(side) for side in random.integers(*{1: (20, 40), 2: (9, 15), 3: (5, 8)}[rank], rank)
    ]
    steps = [SimpleNamespace(op="input", name="x", size=size, channels=3)]

    def add(op, source, **fields):
        fields = {"size": source.size, "channels": source.channels, "activation": "NONE"} | fields
        steps.append(
            SimpleNamespace(op=op, name=f"{op}{len(steps)}", reads=[source.name], **fields)
        )
        return steps[-1]

    def sliding(op, source, stride, side, dilation=1, **fields):
        kernel, after = [side] * rank, [-(-n // stride) for n in source.size]
        pads = same_pads(source.size, kernel, stride, dilation)
        geometry = {"kernel": kernel, "stride": stride, "dilation": dilation, "pads": pads}
        return add(op, source, size=after, same=True, fill=None, **geometry, **fields)

    def conv(source, channels=None, stride=1, side=3):
        depthwise = channels is None and rank < 3 and random.random() < 0.4
        channels, inputs = channels or source.channels, 1 if depthwise else source.channels
        weights = random.normal(size=(channels, inputs, *[side] * rank))
        gain, shift = random.uniform(0.5, 2, channels), random.normal(0, 0.2, channels)
        return sliding(
            "conv",
            source,
            stride,
            side,
            1 + (stride == 1 and random.random() < 0.2),
            channels=channels,
            depthwise=depthwise,
            activation=str(random.choice([*ACTIVATIONS])),
            weights=np.float32(weights / weights[0].size ** 0.5),
            bias=np.float32(random.normal(0, 0.2, channels)),
            gain=np.float32(gain),
            shift=np.float32(shift),
        )

    x = conv(steps[0], 4, stride=2)
    for block in random.permutation(["residual", "branches", "max", "average", "resize"])[:4]:
        if block == "residual":
            other = conv(conv(x))
            x = add("add", x, activation=str(random.choice([*ACTIVATIONS])))
            x.reads.append(other.name)
        elif block == "branches":
            first, second = conv(x, 3, side=1), conv(x, 3)
            x = add("concat", first, channels=6)
            x.reads.append(second.name)
            x = conv(x, 4)
        elif block == "resize" and rank == 2:
            x = conv(add("resize", x, size=[2 * n for n in x.size], corners=False), stride=2)
        elif block != "resize":
            x = sliding(str(block), conv(x), 1 + (min(x.size) > 4), 3)
    weights = random.normal(size=(5, x.channels * prod(x.size)))
    add(
        "dense",
        x,
        size=[],
        channels=5,
        weights=np.float32(weights / weights[0].size ** 0.5),
        bias=signed(5),
    )
    return steps


def _shifted(step):
    rank = len(step.kernel)
    step.pads[rank - 1] += 1
    step.pads[-1] -= 1
    step.same = False


def _setting(**changes):
    return lambda step: vars(step).update({key: change(step) for key, change in changes.items()})


def _is_wide(step):
    return step.op == "conv" and step.kernel[0] > 1


# For each way to spoil a step: which steps it suits, the change, and a word of the explanation.
SPOILS = {
    "shifted": (_is_wide, _shifted, "shifted"),
    "pad value": (_is_wide, _setting(fill=lambda _: 1.0), "the value"),
    "flipped": (_is_wide, _setting(weights=lambda s: s.weights[..., ::-1].copy()), "flipped"),
    "transposed": (
        lambda step: _is_wide(step) and len(step.kernel) > 1,
        _setting(weights=lambda step: step.weights.swapaxes(-1, -2).copy()),
        "transposed",
    ),
    "bias": (lambda s: hasattr(s, "bias"), _setting(bias=lambda step: step.bias + 0.5), "bias"),
    "divisor": (lambda step: step.op == "average", _setting(fill=lambda _: 0.0), "divisor"),
    "activation": (
        lambda step: step.op in ("conv", "add") and step.activation != "NONE",
        _setting(activation=lambda _: "NONE"),
        "ReLU",
    ),
    "order": (lambda s: s.op == "concat", _setting(reads=lambda step: step.reads[::-1]), "order"),
    "corners": (
        lambda step: step.op == "resize",
        _setting(corners=lambda _: True),
        "align_corners",
    ),
    "head": (
        lambda s: s.op == "dense",
        _setting(weights=lambda s: s.weights[:, ::-1].copy()),
        "weights",
    ),
}


def spoiled(steps, seed):
    """A copy with one step changed, that step's name, and a word that should explain it."""
    random, steps = np.random.default_rng(seed), deepcopy(steps)
    suited = {kind: list(filter(SPOILS[kind][0], steps[1:])) for kind in SPOILS}
    kinds = [kind for kind in SPOILS if suited[kind]]
    kind = kinds[seed % len(kinds)]
    step = suited[kind][random.integers(len(suited[kind]))]
    SPOILS[kind][1](step)
    return steps, step.name, SPOILS[kind][2]


def folded(step):
    gain = step.gain.reshape(-1, *[1] * (step.weights.ndim - 1))
    return step.weights * gain, step.bias * step.gain + step.shift


def for_onnx(steps, seed=None, prefix=""):
    """With a seed, each harmless rewrite is made or not at random. Nodes are named for steps."""
    random, rank, (given, *rest) = np.random.default_rng(seed), len(steps[0].size), steps

    def maybe():
        return seed is not None and random.random() < 0.5

    to_first, to_last = [0, rank + 1, *range(1, rank + 1)], [0, *range(2, rank + 2), 1]
    takes_last = maybe()
    net = Onnx(1, *given.size, 3) if takes_last else Onnx(1, 3, *given.size)
    net.takes_last = takes_last
    made = {"x": net.Transpose("x", perm=to_first) if takes_last else "x"}
    for step in rest:
        sources, name = [made[one] for one in step.reads], prefix + step.name
        if step.op == "dense":
            weights, x = step.weights, sources[0]
            if maybe():
                x, weights = net.Transpose(x, perm=to_last), _for_channels_last(step, steps)
            if maybe():
                x = net.Add(net.MatMul(net.Flatten(x), weights.T.copy(), name=name), step.bias)
            else:
                x = net.Gemm(net.Flatten(x), weights, step.bias, transB=1, name=name)
        elif step.op in ("add", "concat") and maybe():
            sources = [net.Transpose(one, perm=to_last) for one in sources]
            x = (
                net.Add(*sources[::-1], name=name)
                if step.op == "add"
                else net.Concat(*sources, axis=-1, name=name)
            )
            x = net.Transpose(x, perm=to_first)
        elif step.op in ("add", "concat"):
            x = (
                net.Add(*sources, name=name)
                if step.op == "add"
                else net.Concat(*sources, axis=1, name=name)
            )
        elif step.op == "resize":
            placing = "align_corners" if step.corners else "half_pixel"
            x = net.Resize(
                sources[0],
                "",
                np.float32([1, 1, 2, 2]),
                mode="linear",
                coordinate_transformation_mode=placing,
                name=name,
            )
        else:
            x = _onnx_window(net, step, sources[0], name, maybe)
        if step.activation != "NONE":
            x = (
                net.Relu(x)
                if step.activation == "RELU"
                else net.Clip(x, np.float32(0), np.float32(6))
            )
        made[step.name] = x
    net.made = made
    return net


def _for_channels_last(dense, steps):
    (source,) = (step for step in steps if step.name == dense.reads[0])
    weights = dense.weights.reshape(-1, source.channels, *source.size)
    return np.moveaxis(weights, 1, -1).reshape(len(weights), -1)


def _onnx_window(net, step, x, name, maybe):
    rank, fill = len(step.kernel), step.fill
    options = {"name": name, "strides": [step.stride] * rank, "kernel_shape": step.kernel}
    if fill is None and step.op == "conv" and maybe():
        fill = 0
    if fill is not None:
        x = net.Pad(x, [0, 0, *step.pads[:rank], 0, 0, *step.pads[rank:]], np.float32(fill))
    elif step.same and step.dilation == 1 and maybe():
        options["auto_pad"] = "SAME_UPPER"
    else:
        options["pads"] = step.pads
    if step.op != "conv":
        return (net.MaxPool if step.op == "max" else net.AveragePool)(x, **options)
    options |= {
        "dilations": [step.dilation] * rank,
        "group": step.channels if step.depthwise else 1,
    }
    if maybe():
        return net.Conv(x, *folded(step), **options)
    mean, variance = signed(step.channels), signed(step.channels, seed=1) ** 2 + 0.5
    scale, bias = step.gain * np.sqrt(variance + 1e-3), step.shift + mean * step.gain
    x = net.Conv(x, step.weights, step.bias, **options)
    return net.BatchNormalization(x, scale, bias, mean, variance, epsilon=1e-3)


def for_litert(steps, scale=None):
    """A signal has a height of 1. With a scale, it is an int8 model with weights per channel."""
    given, *rest = steps
    height = [1] * (len(given.size) == 1)
    held = {"dtype": "int8", "scale": scale, "zero_point": -3} if scale else {}
    net, made = Lite(1, *height, *given.size, 3, **held), {"x": 0}

    def parameters(weights, bias, axis=0):
        if not scale:
            return np.ascontiguousarray(weights), bias
        others = tuple(dim for dim in range(weights.ndim) if dim != axis)
        steps = np.abs(weights).max(others, keepdims=True) / 127
        stored = np.ascontiguousarray(np.rint(weights / steps), np.int8)
        steps = steps.ravel()
        bias = net.constant(np.rint(bias / steps / scale).astype(np.int32), scale=steps * scale)
        return net.constant(stored, scale=steps, axis=axis), bias

    for step in rest:
        sources = [made[one] for one in step.reads]
        fused = {
            "fusedActivationFunction": window("", activation=step.activation)[1][
                "fusedActivationFunction"
            ]
        }
        if step.op == "dense":
            inputs = [sources[0], *parameters(_for_channels_last(step, steps), step.bias)]
            x = net.add("FULLY_CONNECTED", inputs, ("FullyConnectedOptions", {}), (1, 5), **held)
        elif step.op == "add":
            x = net.add("ADD", sources, ("AddOptions", fused), **held)
        elif step.op == "concat":
            x = net.add("CONCATENATION", sources, ("ConcatenationOptions", {"axis": 3}), **held)
        elif step.op == "resize":
            placing = {"alignCorners": step.corners, "halfPixelCenters": not step.corners}
            x = net.add(
                "RESIZE_BILINEAR",
                [sources[0], step.size],
                ("ResizeBilinearOptions", placing),
                **held,
            )
        else:
            x = _litert_window(net, step, sources[0], held, parameters)
        net.tensors[x].name, made[step.name] = f"lite/{step.name}", x
    net.made = made
    return net


def _litert_window(net, step, x, held, parameters):
    rank, same = len(step.kernel), step.same and step.fill is None
    if not same:
        pairs = [[0, 0]] * (3 - rank) + [
            *map(list, zip(step.pads[:rank], step.pads[rank:], strict=True)),
            [0, 0],
        ]
        value = np.float32([step.fill or 0])
        if held:
            value = net.constant(
                np.int8(np.rint(value / held["scale"]) - 3), scale=held["scale"], zero_point=-3
            )
        x = net.add("PADV2", [x, pairs, value], **held)
    kernel = [1, *step.kernel][-2:]
    if step.op != "conv":
        options = window(
            "Pool2DOptions", step.stride, same, filterHeight=kernel[0], filterWidth=kernel[1]
        )
        return net.add(f"{step.op.upper()}_POOL_2D", [x], options, **held)
    weights, bias = folded(step)
    weights = np.moveaxis(weights, 1, -1).reshape(step.channels, *kernel, -1)
    fields = {"dilationHFactor": step.dilation, "dilationWFactor": step.dilation}
    if step.depthwise:
        options = window(
            "DepthwiseConv2DOptions",
            step.stride,
            same,
            step.activation,
            depthMultiplier=1,
            **fields,
        )
        return net.add(
            "DEPTHWISE_CONV_2D", [x, *parameters(weights.swapaxes(0, 3), bias, 3)], options, **held
        )
    options = window("Conv2DOptions", step.stride, same, step.activation, **fields)
    return net.add("CONV_2D", [x, *parameters(weights, bias)], options, **held)


def input_of(net, seed=0):
    return signed(*(dim.dim_value for dim in net.inputs[0].type.tensor_type.shape.dim), seed=seed)


def quantized_by_onnxruntime(model, inputs, folder, **options):
    """`model` is a file's bytes, and its input is called x."""

    class Calibration(quantization.CalibrationDataReader):
        feeds = iter(inputs)

        def get_next(self):
            return next(({"x": x} for x in self.feeds), None)

    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(BytesIO(model))), folder / "float.onnx")
    quantization.quantize_static(
        folder / "float.onnx", folder / "int.onnx", Calibration(), **options
    )
    return (folder / "int.onnx").read_bytes()


def dumps_of(port, model):
    """What the ONNX `port` computes behind each step, under the names that `model` has for it."""
    x, names = input_of(port), [name for name in port.made if name != "x"]
    arrays = port.run(x, *(port.made[name] for name in names))
    files = {
        f"{model.made[name]}.npy": npy_bytes(array)
        for name, array in zip(names, arrays, strict=True)
    }
    return files | {"x.npy": npy_bytes(x)}
