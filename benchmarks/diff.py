"""A diff of two models, against a scan of the first."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import engine

from .scan import forget, resnet50
from .timing import print_table, seconds

TARGET = 3


def rounded_otherwise(model: onnx.ModelProto) -> bytes:
    """Every weight moves by its last bit, as a converter's arithmetic moves it."""
    for tensor in model.graph.initializer:
        moved = np.nextafter(numpy_helper.to_array(tensor), np.float32(0))
        tensor.CopyFrom(numpy_helper.from_array(moved, tensor.name))
    return model.SerializeToString()


def row(title: str, a: bytes, b: bytes) -> list[object]:
    def scan() -> None:
        forget()
        engine.scan(a)

    def diff() -> None:
        forget()
        assert engine.diff(a, b)["verdict"] == "same"

    taken = seconds({"diff": diff, "scan": scan}, rounds=3)
    times = (f"{time * 1e3:.0f} ms" for time in taken.values())
    return [title, *times, f"{taken['diff'] / taken['scan']:.2f}", TARGET]


def main() -> None:
    models = Path(__file__).parents[1] / "tests" / "data" / "models"
    small = [models / "mobilenet_v2_small.onnx", models / "same_stride_2_int8.tflite"]
    rows = [row(f"`{path.name}`", path.read_bytes(), path.read_bytes()) for path in small]
    large = resnet50().SerializeToString()
    rows.append(row("ResNet-50", large, large))
    rows.append(row("ResNet-50, no weight equal", large, rounded_otherwise(resnet50())))
    print_table(["models", "diff", "scan", "ratio", "target"], rows)
