"""`engine.run` on real layers: against other programs, other types and ten times the size."""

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
    """A layer with `kernel // 2` of padding on every side, or else an adaptive pool."""

    title: str
    op: str
    shape: tuple[int, ...]  # channels last
    kernel: int = 0
    stride: int = 1
    out_channels: int = 0
    groups: int = 1
    output_size: int = 0

    @property
    def rank(self) -> int:
        return len(self.shape) - 2

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return self.out_channels, *[self.kernel] * self.rank, self.shape[-1] // self.groups


LAYERS = (
    Layer("conv 224×224×3→64 k7 s2", "conv", (1, 224, 224, 3), 7, 2, 64),
    Layer("conv 56×56×64→64 k3", "conv", (1, 56, 56, 64), 3, 1, 64),
    Layer("depthwise 112×112×32 k3", "conv", (1, 112, 112, 32), 3, 1, 32, 32),
    Layer("max pool 112×112×64 k3 s2", "max_pool", (1, 112, 112, 64), 3, 2),
    Layer("average pool 35×35×192 k3", "avg_pool", (1, 35, 35, 192), 3),
)
# XNNPACK has none of these, so they run under Padscope's mirror of PyTorch.
OTHER_LAYERS = (
    Layer("1-D conv 16,000×64→64 k7", "conv", (1, 16_000, 64), 7, 1, 64),
    Layer("3-D conv 16×28×28×32→32 k3", "conv", (1, 16, 28, 28, 32), 3, 1, 32),
    Layer("adaptive average pool 50×50×256→7×7", "avg_pool", (1, 50, 50, 256), output_size=7),
    Layer("global average pool 56×56×256", "avg_pool", (1, 56, 56, 256), output_size=1),
    Layer("global 1-D max pool 16,000×64", "max_pool", (1, 16_000, 64), output_size=1),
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
    case: Json = {"op": layer.op, "runtime": runtime, "input": values}
    if layer.output_size:
        return case | {"output_size": layer.output_size}
    # A TFLite file has only SAME, which puts the odd pixel last.
    padding = "same_upper" if runtime.startswith("litert") else layer.kernel // 2
    case |= {"kernel": layer.kernel, "stride": layer.stride, "padding": padding}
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
    """It takes and gives channels-last arrays, which PyTorch uses without copying them."""
    channels_first = 0, layer.rank + 1, *range(1, layer.rank + 1)
    channels_last = 0, *range(2, layer.rank + 2), 1
    name = f"{'adaptive_' if layer.output_size else ''}{layer.op}{layer.rank}d"
    options: Json = {"stride": layer.stride, "padding": layer.kernel // 2}
    if layer.output_size:
        options = {"output_size": layer.output_size}
    elif layer.op == "conv":
        filters = torch.from_numpy(weights).permute(channels_first)
        options |= {"weight": filters, "groups": layer.groups}
    else:
        options["kernel_size"] = layer.kernel
        if layer.op == "avg_pool":
            options["count_include_pad"] = False
    call = partial(getattr(torch.nn.functional, name), **options)

    def run(values: Array) -> Array:
        output: torch.Tensor = call(torch.from_numpy(values).permute(channels_first))
        return output.permute(channels_last).numpy()

    return run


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
    """Each is first checked against Padscope's output. Only ONNX has to work channels first."""
    weights, values = random_values(layer.weight_shape), random_values(layer.shape)
    model = as_onnx(layer, weights.transpose(0, 3, 1, 2).copy())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, pytorch = (
        onnxruntime.InferenceSession(model.SerializeToString(), options),
        in_pytorch(layer, weights),
    )
    expected = engine.run(case_of(layer, "xnnpack", weights, values)).output
    (nchw,) = session.run(None, {"x": values.transpose(0, 3, 1, 2).copy()})
    for output in (pytorch(values), nchw.transpose(0, 2, 3, 1)):
        np.testing.assert_allclose(output, expected, atol=1e-3)
    fresh = partial(on_fresh_data, shape=_nchw(layer.shape), dtype="float32")
    contenders = {
        "Padscope": in_padscope(layer),
        "PyTorch": on_fresh_data(pytorch, layer.shape, "float32"),
        "ONNX Runtime": fresh(lambda values: session.run(None, {"x": values})),
    }
    times = seconds(contenders, rounds=31)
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


def against_pytorch(layer: Layer) -> list[str]:
    weights, values = random_values(layer.weight_shape), random_values(layer.shape)
    pytorch = in_pytorch(layer, weights)
    expected = engine.run(case_of(layer, "pytorch", weights, values)).output
    np.testing.assert_allclose(pytorch(values), expected, atol=1e-3)
    theirs = on_fresh_data(pytorch, layer.shape, "float32")
    ours, other = seconds({"Padscope": in_padscope(layer, "pytorch"), "PyTorch": theirs}).values()
    return [layer.title, f"{ours * 1e3:,.2f}", f"{other * 1e3:,.2f}", f"{ours / other:.3g}"]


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
    header = ["pytorch, float32", "Padscope, ms", "PyTorch, ms", "÷ PyTorch"]
    print_table(header, map(against_pytorch, OTHER_LAYERS))
    across_runtimes_and_types()
    print_table(["ten times the pixels", "× time", "× memory"], map(growth, LAYERS))
