"""The model that the page opens on: a small residual network with the usual mistakes in it."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ..case import fills

_SIZE, _CHANNELS = 32, 8


def example_model() -> bytes:
    nodes, stored = [], []

    def node(op: str, name: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def constant(name: str, array: Any) -> str:
        stored.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def conv(
        name: str, source: str, kernel: int, inputs: int = _CHANNELS, **attributes: Any
    ) -> str:
        weights = fills.shuffled((_CHANNELS, inputs, kernel, kernel), "float32", len(nodes)) / 100
        return node("Conv", name, source, constant(f"{name}.weight", weights), **attributes)

    ring, halve = [1, 1, 1, 1], [2, 2]
    x = node("Relu", "stem.relu", conv("stem", "image", 3, 3, strides=halve, auto_pad="SAME_UPPER"))
    branch = node("Relu", "block1.relu", conv("block1.a", x, 3, pads=ring))
    x = node("Add", "block1.join", x, conv("block1.b", branch, 1))
    x = node("Pad", "pool.pad", x, constant("pool.pads", [0, 0, 1, 1, 0, 0, 1, 1]))
    x = node("MaxPool", "pool", x, kernel_shape=[3, 3], strides=halve)
    branch = node("Relu", "block2.relu", conv("block2.a", x, 3, pads=ring, strides=halve))
    branch = conv("block2.b", branch, 3, 1, pads=ring, group=_CHANNELS)
    x = node("Add", "block2.join", branch, conv("block2.shortcut", x, 1, strides=halve))
    x = node("AveragePool", "head", x, kernel_shape=[3, 3], strides=halve, ceil_mode=1)
    graph = helper.make_graph(
        nodes,
        "example",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, _SIZE, _SIZE])],
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, [1, _CHANNELS, None, None])],
        stored,
    )
    opsets = [helper.make_opsetid("", 22)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
