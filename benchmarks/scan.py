"""Scans of a full-size ResNet-50 and of graphs with many nodes, each against a plain yardstick."""

import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from engine.case import limits
from engine.models import placing, porting
from engine.models.scan import scan
from engine.readers.files import read_file
from engine.readers.models import read_model

from .timing import print_table, seconds

TARGET = 3
NINE_LAYERS = Path(__file__).parents[1] / "tests/data/models/mixed_padding.onnx"
INCEPTION = Path(onnx.__file__).parent / "backend/test/data/light/light_inception_v2.onnx"


def resnet50() -> onnx.ModelProto:
    """As PyTorch exports it, with batch normalization folded in and random weights."""
    nodes, stored, generator = [], [], np.random.default_rng(0)

    def node(op: str, *inputs: str, **attributes: object) -> str:
        name = f"{op}_{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def weights(*shape: int) -> str:
        values = generator.standard_normal(shape, np.float32)
        stored.append(numpy_helper.from_array(values, f"weights_{len(stored)}"))
        return stored[-1].name

    def conv(x: str, inputs: int, outputs: int, kernel: int, stride: int = 1) -> str:
        parameters = weights(outputs, inputs, kernel, kernel), weights(outputs)
        return node("Conv", x, *parameters, strides=[stride] * 2, pads=[kernel // 2] * 4)

    x, channels = node("Relu", conv("image", 3, 64, 7, 2)), 64
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            branch = node("Relu", conv(x, channels, width, 1))
            branch = node("Relu", conv(branch, width, width, 3, stride))
            branch = conv(branch, width, 4 * width, 1)
            shortcut = x if block else conv(x, channels, 4 * width, 1, stride)
            x, channels = node("Relu", node("Add", branch, shortcut)), 4 * width
    x = node("Flatten", node("GlobalAveragePool", x))
    x = node("Gemm", x, weights(1000, channels), weights(1000), transB=1)
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 224, 224])
    scores = helper.make_tensor_value_info(x, TensorProto.FLOAT, [1, 1000])
    return helper.make_model(helper.make_graph(nodes, "resnet50", [image], [scores], stored))


def forget() -> None:
    """So that the next scan is as slow as a process's first."""
    porting._disagreement.cache_clear()
    porting._refusal.cache_clear()
    placing._placed.cache_clear()


def long_chain() -> onnx.ModelProto:
    """Five hundred activations, then pools that make the search for even sizes go far."""
    pool = {"kernel_shape": [3, 3], "strides": [2, 2]}
    steps: list[tuple[str, dict[str, Any]]] = [("Relu", {})] * 500 + [("MaxPool", pool)] * 7
    nodes = [
        helper.make_node(op, [f"t{at}"], [f"t{at + 1}"], **options)
        for at, (op, options) in enumerate(steps)
    ]
    image = helper.make_tensor_value_info("t0", TensorProto.FLOAT, [1, 3, 640, 640])
    last = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    return helper.make_model(helper.make_graph(nodes, "chain", [image], [last]))


def process_seconds(model: Path) -> float:
    """The processor time of the whole command, from start to exit."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "engine", "scan", str(model), "--json"]
    subprocess.run(command, capture_output=True, check=True, cwd=Path(__file__).parents[1])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def whole_processes() -> None:
    with TemporaryDirectory() as folder:
        onnx.save(long_chain(), chain := Path(folder) / "chain.onnx")
        models = {"nine layers": NINE_LAYERS, "Inception v2": INCEPTION, "507 nodes": chain}
        rounds = [list(map(process_seconds, models.values())) for _ in range(3)]
    taken = list(map(median, zip(*rounds, strict=True)))
    print_table(
        ["model", "`padscope scan`", "÷ nine layers", "target"],
        [
            [title, f"{time:.2f} s", f"{time / taken[0]:.2f}", TARGET]
            for title, time in zip(models, taken, strict=True)
        ],
    )


def main() -> None:
    whole_processes()
    with TemporaryDirectory() as folder:
        path = Path(folder) / "resnet50.onnx"
        onnx.save(resnet50(), path)

        def first_scan() -> None:
            forget()
            scan(read_model(read_file(path, limits.MODEL_BYTES))).to_json()

        taken = seconds(
            {
                "scan": first_scan,
                "onnx": lambda: onnx.shape_inference.infer_shapes(onnx.load(path)),
            },
            rounds=5,
        )
        title = f"ResNet-50, {path.stat().st_size / 1e6:.0f} MB"
    ratio = taken["scan"] / taken["onnx"]
    print_table(
        ["model", "scan", "`onnx.load` and shape inference", "ratio", "target"],
        [[title, *(f"{time * 1e3:.0f} ms" for time in taken.values()), f"{ratio:.2f}", TARGET]],
    )
