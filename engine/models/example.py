"""The models that the page opens on, for a visitor who has no files at hand."""

from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from ..case import fills
from ..case.tensor import npy_bytes

_CHANNELS = 8
_RING, _HALVE = [1, 1, 1, 1], [2, 2]


class _Sketch:
    """A graph in the making. Each node's output takes the node's name."""

    def __init__(self, size: int, prefix: str = "") -> None:
        self.shape, self.prefix = (1, 3, size, size), prefix
        self.nodes: list[Any] = []
        self.stored: list[TensorProto] = []
        self._convolutions = 0

    def node(self, op: str, name: str, *inputs: str, **attributes: Any) -> str:
        name = self.prefix + name
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def constant(self, name: str, array: Any) -> str:
        self.stored.append(numpy_helper.from_array(np.asarray(array), self.prefix + name))
        return self.prefix + name

    def conv(
        self, name: str, source: str, kernel: int, inputs: int = _CHANNELS, **attributes: Any
    ) -> str:
        self._convolutions += 1
        shape = _CHANNELS, inputs, kernel, kernel
        weights = fills.shuffled(shape, "float32", self._convolutions) / 128
        weights_name = self.constant(f"{name}.weight", weights)
        return self.node("Conv", name, source, weights_name, **attributes)

    def model(self) -> ModelProto:
        output = self.nodes[-1].name
        graph = helper.make_graph(
            self.nodes,
            "example",
            [helper.make_tensor_value_info("image", TensorProto.FLOAT, self.shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, _CHANNELS, None, None])],
            self.stored,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)


def example_model() -> bytes:
    """A small residual network with the usual mistakes in it."""
    return _residual(ported=False).model().SerializeToString()


def example_port() -> bytes:
    """That network under other names, with one harmless rewrite and one that is not."""
    return _residual(ported=True).model().SerializeToString()


def example_dumps() -> dict[str, bytes]:
    """The tensors that this port writes, numbered as firmware does."""
    from onnx.reference import ReferenceEvaluator

    port = _residual(ported=True)
    image = (fills.shuffled(port.shape, "float32", 1) / 128).astype(np.float32)
    made = ReferenceEvaluator(port.model()).run(None, {"image": image}, intermediate=True)
    assert isinstance(made, dict)
    dumps = {f"layer_{number:02}.npy": made[node.name] for number, node in enumerate(port.nodes, 1)}
    return {name: npy_bytes(array) for name, array in {"input.npy": image, **dumps}.items()}


def example_unet() -> bytes:
    """A network whose halo is well short of its input, so that tiling it makes sense."""
    net = _Sketch(64)
    fine = net.conv("down.a", "image", 3, 3, pads=_RING)
    x = net.node("MaxPool", "down.pool", fine, kernel_shape=_HALVE, strides=_HALVE)
    x = net.node("Relu", "middle.relu", net.conv("middle.a", x, 3, pads=_RING))
    x = net.conv("middle.b", x, 3, pads=_RING)
    scales = net.constant("up.scales", np.array([1, 1, 2, 2], np.float32))
    x = net.node("Resize", "up.resize", x, "", scales)
    net.conv("up.a", net.node("Add", "up.join", x, fine), 3, pads=_RING)
    return net.model().SerializeToString()


def _residual(ported: bool) -> _Sketch:
    net = _Sketch(32, "port/" * ported)
    same: dict[str, Any] = {"pads": [0, 0, 1, 1]} if ported else {"auto_pad": "SAME_UPPER"}
    x = net.node("Relu", "stem.relu", net.conv("stem", "image", 3, 3, strides=_HALVE, **same))
    branch = net.node("Relu", "block1.relu", net.conv("block1.a", x, 3, pads=_RING))
    x = net.node("Add", "block1.join", x, net.conv("block1.b", branch, 1))
    x = net.node("Pad", "pool.pad", x, net.constant("pool.pads", [0, 0, 1, 1, 0, 0, 1, 1]))
    x = net.node("MaxPool", "pool", x, kernel_shape=[3, 3], strides=_HALVE)
    # The port takes padding of 1 at a stride of 2 for SAME, which pads only below and on the right.
    padding: dict[str, Any] = {"auto_pad": "SAME_UPPER"} if ported else {"pads": _RING}
    branch = net.node("Relu", "block2.relu", net.conv("block2.a", x, 3, strides=_HALVE, **padding))
    branch = net.conv("block2.b", branch, 3, 1, pads=_RING, group=_CHANNELS)
    x = net.node("Add", "block2.join", branch, net.conv("block2.shortcut", x, 1, strides=_HALVE))
    net.node("AveragePool", "head", x, kernel_shape=[3, 3], strides=_HALVE, ceil_mode=1)
    return net
