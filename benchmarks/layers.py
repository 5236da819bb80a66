"""`engine.run` on five real layers: against other programs, other types and ten times the size."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import engine
from engine import runtimes
from engine.case import Case
from engine.case.schema import Array, Json

from .timing import Work, peak_bytes, print_table, seconds

_RANDOM = np.random.default_rng(0)
_FRESH_INPUTS = 4
_ONNX_OPERATORS = {"conv": "Conv", "max_pool": "MaxPool", "avg_pool": "AveragePool"}


class Layer(NamedTuple):
    """A layer with `kernel // 2` of padding on every side."""

    title: str
    op: str
    shape: tuple[int, int, int, int]  # NHWC
    kernel: int
    stride: int = 1
    out_channels: int = 0
    groups: int = 1

    @property
    def weight_shape(self) -> tuple[int, int, int, int]:
        return self.out_channels, self.kernel, self.kernel, self.shape[3] // self.groups


LAYERS = (
    Layer("conv 224×224×3→64 k7 s2", "conv", (1, 224, 224, 3), 7, 2, 64),
    Layer("conv 56×56×64→64 k3", "conv", (1, 56, 56, 64), 3, 1, 64),
    Layer("depthwise 112×112×32 k3", "conv", (1, 112, 112, 32), 3, 1, 32, 32),
    Layer("max pool 112×112×64 k3 s2", "max_pool", (1, 112, 112, 64), 3, 2),
    Layer("average pool 35×35×192 k3", "avg_pool", (1, 35, 35, 192), 3),
)


def random_values(shape: tuple[int, ...], dtype: str = "float32") -> Array:
    if dtype == "float32":
        return _RANDOM.standard_normal(shape, np.float32)
    return _RANDOM.integers(0, 256, shape, np.uint8).view(dtype)


def on_fresh_data(call: Callable[[Array], object], shape: tuple[int, ...], dtype: str) -> Work:
    """No call sees the values that the one before it saw."""
    inputs = cycle([random_values(shape, dtype) for _ in range(_FRESH_INPUTS)])
    return lambda: call(next(inputs))


def case_of(layer: Layer, runtime: str, weights: Array, values: Array) -> Json:
    case: Json = {"op": layer.op, "runtime": runtime, "input": values, "kernel": layer.kernel}
    # A TFLite file has only SAME, which puts the odd pixel last.
    padding = "same_upper" if runtime.startswith("litert") else layer.kernel // 2
    case |= {"stride": layer.stride, "padding": padding}
    if layer.out_channels:
        case |= {"weights": weights, "groups": layer.groups}
    if values.dtype.kind != "f":
        middle = 128 if values.dtype == np.uint8 else 0
        case["input"] = {"values": values, "scale": 0.05, "zero_point": middle + 3}
        if layer.out_channels:
            case["weights"] = {"values": weights, "scale": 0.01, "zero_point": middle}
            case["output"] = {"scale": 0.5}
    return case


def in_padscope(layer: Layer, runtime: str = "xnnpack", dtype: str = "float32") -> Work:
    case = partial(case_of, layer, runtime, random_values(layer.weight_shape, dtype))
    return on_fresh_data(lambda values: engine.run(case(values)), layer.shape, dtype)


def in_pytorch(layer: Layer, weights: Array) -> Callable[[Array], Array]:
    functional, window = torch.nn.functional, {"stride": layer.stride, "padding": layer.kernel // 2}
    call = {
        "conv": partial(functional.conv2d, weight=torch.from_numpy(weights), groups=layer.groups),
        "max_pool": partial(functional.max_pool2d, kernel_size=layer.kernel),
        "avg_pool": partial(
            functional.avg_pool2d, kernel_size=layer.kernel, count_include_pad=False
        ),
    }[layer.op]
    return lambda values: call(torch.from_numpy(values), **window).numpy()


def as_onnx(layer: Layer, weights: Array) -> onnx.ModelProto:
    convolves = layer.op == "conv"
    node = helper.make_node(
        _ONNX_OPERATORS[layer.op],
        ["x", "w"] if convolves else ["x"],
        ["y"],
        kernel_shape=[layer.kernel] * 2,
        strides=[layer.stride] * 2,
        pads=[layer.kernel // 2] * 4,
        group=layer.groups if convolves else None,
    )
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, _nchw(layer.shape))
    y = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
    constants = [numpy_helper.from_array(weights, "w")] if convolves else []
    graph = helper.make_graph([node], "layer", [x], [y], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)


def _nchw(shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape[0], shape[3], shape[1], shape[2]


def times_of_each_program(layer: Layer) -> dict[str, float]:
    """Each works in its own default layout, and is first checked against Padscope's output."""
    weights = random_values(layer.weight_shape)
    nchw_weights = weights.transpose(0, 3, 1, 2).copy()
    model, options = as_onnx(layer, nchw_weights), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    rivals: dict[str, Callable[[Array], Array]] = {
        "PyTorch": in_pytorch(layer, nchw_weights),
        "ONNX Runtime": lambda values: session.run(None, {"x": values})[0],
    }
    values = random_values(layer.shape)
    expected = engine.run(case_of(layer, "xnnpack", weights, values)).output
    for rival in rivals.values():
        output = rival(values.transpose(0, 3, 1, 2).copy()).transpose(0, 2, 3, 1)
        np.testing.assert_allclose(output, expected, atol=1e-3)
    fresh = partial(on_fresh_data, shape=_nchw(layer.shape), dtype="float32")
    contenders = {name: fresh(rival) for name, rival in rivals.items()}
    times = seconds({"Padscope": in_padscope(layer), **contenders}, rounds=31)
    evaluator = ReferenceEvaluator(model)
    slow = fresh(lambda values: evaluator.run(None, {"x": values}))
    return times | seconds({"ONNX reference": slow}, rounds=1)


def against_other_programs() -> None:
    times = [times_of_each_program(layer) for layer in LAYERS]
    times.append({name: geometric_mean(row[name] for row in times) for name in times[0]})
    rivals = list(times[0])[1:]
    print_table(
        ["xnnpack, float32", *(f"{name}, ms" for name in times[0]), *(f"÷ {r}" for r in rivals)],
        (
            [
                title,
                *(f"{taken * 1e3:,.2f}" for taken in row.values()),
                *(f"{row['Padscope'] / row[rival]:.3g}" for rival in rivals),
            ]
            for title, row in zip([*_titles(), "geometric mean"], times, strict=True)
        ),
    )


def ratio_to_float32(layer: Layer, runtime: str, dtype: str) -> str:
    weights, values = random_values(layer.weight_shape, dtype), random_values(layer.shape, dtype)
    case = Case.parse(case_of(layer, runtime, weights, values))
    if engine.run(case).refused:
        return "refused"
    in_order = runtimes.plan(case).accumulator
    contenders = {"base": in_padscope(layer), "this": in_padscope(layer, runtime, dtype)}
    times = seconds(contenders, rounds=3 if in_order else 7)
    return f"{times['this'] / times['base']:.1f}{' †' if in_order else ''}"


def across_runtimes_and_types() -> None:
    print_table(
        ["÷ xnnpack in float32", *_titles()],
        (
            [f"{name}, {dtype}", *(ratio_to_float32(layer, name, dtype) for layer in LAYERS)]
            for name, runtime in runtimes.RUNTIMES.items()
            for dtype in ("float32", "uint8", "int8")
            if dtype in runtime.dtypes and (name, dtype) != ("xnnpack", "float32")
        ),
    )
    print("† The sum is rounded at every tap, in the runtime's order.\n")


def growth(layer: Layer) -> list[str]:
    batch, height, width, channels = layer.shape
    larger = layer._replace(shape=(batch, 2 * height, 5 * width, channels))
    small, large = in_padscope(layer), in_padscope(larger)
    times = seconds({"small": small, "large": large})
    ratios = times["large"] / times["small"], peak_bytes(large) / peak_bytes(small)
    return [layer.title, *(f"{ratio:.1f}" for ratio in ratios)]


def _titles() -> list[str]:
    return [layer.title for layer in LAYERS]


def main() -> None:
    torch.set_num_threads(1)
    against_other_programs()
    across_runtimes_and_types()
    print_table(["ten times the pixels", "× time", "× memory"], map(growth, LAYERS))
