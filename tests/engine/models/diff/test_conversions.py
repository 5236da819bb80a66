"""Models from real tools: PyTorch's exporter, and ONNX Runtime's optimizer and quantizer."""

import warnings
from io import BytesIO

import numpy as np
import onnxruntime
import pytest
from onnxruntime.quantization import QuantFormat, QuantType, quantize_dynamic

import engine
from engine.case.tensor import npy_bytes
from tests.engine.models.building import MODELS, Lite, Onnx, litert_tensors, signed, window
from tests.engine.models.diff.networks import (
    for_litert,
    for_onnx,
    input_of,
    network,
    quantized_by_onnxruntime,
    spoiled,
)

torch = pytest.importorskip("torch")
nn = torch.nn


def exported(module, shape, **options):
    file = BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(), (torch.zeros(shape),), file, input_names=["x"], dynamo=False, **options
        )
    return file.getvalue()


def with_statistics(module):
    for norm in module.modules():
        if isinstance(norm, nn.BatchNorm2d):
            for tensor in (norm.weight.data, norm.bias.data, norm.running_mean, norm.running_var):
                tensor.uniform_(0.5, 1.5)
            norm.bias.data -= 0.5
    return module.eval()


class Mobile(nn.Module):
    """A little of each thing that a real network has between its layers."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.Hardswish())
        self.body = nn.Sequential(
            nn.Conv2d(8, 8, 3, 1, 1, groups=8, padding_mode="reflect"), nn.SiLU()
        )
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Hardsigmoid())
        self.down = nn.Sequential(nn.Conv2d(4, 4, 3, 1, 1), nn.LeakyReLU(0.1), nn.MaxPool2d(2))
        self.up = nn.Sequential(nn.ConvTranspose2d(4, 16, 3, 1, 1), nn.PixelShuffle(2), nn.PReLU(4))
        self.head = nn.Sequential(
            nn.BatchNorm2d(8), nn.AvgPool2d(3, 2, 1), nn.Flatten(), nn.Linear(128, 5)
        )

    def forward(self, x):
        x = self.stem(x)
        y = self.body(x)
        first, second = (x + y * self.gate(y)).chunk(2, 1)
        return self.head(torch.cat([first, self.up(self.down(second))], 1)).softmax(-1)


@pytest.fixture(scope="module")
def mobile():
    torch.manual_seed(0)
    return with_statistics(Mobile())


def optimized(model, folder):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(folder / "optimized.onnx")
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    onnxruntime.InferenceSession(model, options)
    return (folder / "optimized.onnx").read_bytes()


def assert_same(a, b):
    for pair in ((a, b), (b, a)):
        found = engine.diff(*pair)
        assert found["verdict"] == "same", str(found["differences"] + found["not_checked"])


def test_exports_at_two_opsets_and_the_optimizers_output(mobile, tmp_path):
    plain = exported(mobile, (1, 3, 16, 16), opset_version=11, do_constant_folding=False)
    folded = exported(mobile, (1, 3, 16, 16), opset_version=17)
    assert_same(plain, folded)
    assert_same(plain, optimized(folded, tmp_path))


QUANTIZERS = {
    "QDQ": {},
    "QDQ per channel": {"per_channel": True, "activation_type": QuantType.QUInt8},
    "integer": {
        "quant_format": QuantFormat.QOperator,
        "activation_type": QuantType.QUInt8,
        "per_channel": True,
    },
}


@pytest.mark.parametrize("options", QUANTIZERS.values(), ids=QUANTIZERS)
def test_a_quantized_export(mobile, tmp_path, options):
    model = exported(mobile, (1, 3, 16, 16), opset_version=17)
    inputs = [signed(1, 3, 16, 16, seed=seed) for seed in range(3)]
    quantized = quantized_by_onnxruntime(model, inputs, tmp_path, **options)
    assert_same(model, quantized)
    assert_same(model, optimized(quantized, tmp_path))


@pytest.mark.parametrize(("seed", "options"), list(enumerate(QUANTIZERS.values())), ids=QUANTIZERS)
def test_a_quantized_network_against_litert(tmp_path, seed, options):
    steps = network(seed, rank=2)
    wrong, name, _ = spoiled(steps, seed)
    inputs = [input_of(for_onnx(steps), seed) for seed in range(3)]
    good, bad = (
        quantized_by_onnxruntime(for_onnx(one).file(), inputs, tmp_path, **options)
        for one in (steps, wrong)
    )
    for scale in (None, 0.02):
        assert_same(for_litert(steps, scale).file(), good)
        assert engine.diff(for_litert(steps, scale).file(), bad)["first"]["a"] == f"lite/{name}"


def test_dynamic_quantization(mobile, tmp_path):
    (tmp_path / "float.onnx").write_bytes(exported(mobile, (1, 3, 16, 16), opset_version=17))
    quantize_dynamic(tmp_path / "float.onnx", tmp_path / "int.onnx", weight_type=QuantType.QUInt8)
    assert_same(tmp_path / "float.onnx", tmp_path / "int.onnx")


def test_a_mobilenet_and_its_optimized_form(tmp_path):
    model = (MODELS / "mobilenet_v2_small.onnx").read_bytes()
    assert_same(model, optimized(model, tmp_path))


@pytest.fixture(scope="module")
def small():
    torch.manual_seed(1)
    layers = (
        nn.Conv2d(3, 4, 3, 2, 1),
        nn.BatchNorm2d(4),
        nn.ReLU6(),
        nn.Conv2d(4, 4, 3, 1, 1),
        nn.ReLU(),
    )
    return with_statistics(
        nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3))
    )


def built_for_litert(module, pad_node):
    first, second = nn.utils.fuse_conv_bn_eval(module[0], module[1]), module[3]

    def parameters(layer):
        return np.ascontiguousarray(
            np.moveaxis(layer.weight.detach().numpy(), 1, -1)
        ), layer.bias.detach().numpy()

    net = Lite(1, 8, 8, 3)
    x = net.add("PAD", [0, [[0, 0], [1, 1], [1, 1], [0, 0]]]) if pad_node else 0
    x = net.add(
        "CONV_2D", [x, *parameters(first)], window("Conv2DOptions", 2, not pad_node, "RELU6")
    )
    x = net.add("CONV_2D", [x, *parameters(second)], window("Conv2DOptions", 1, True, "RELU"))
    x = net.add("MEAN", [x, [1, 2]], ("ReducerOptions", {}), (1, 4))
    net.add("FULLY_CONNECTED", [x, *parameters(module[-1])], ("FullyConnectedOptions", {}), (1, 3))
    return net


@pytest.mark.parametrize("pad_node", [True, False])
def test_from_pytorch_to_litert(small, pad_node):
    """SAME at a stride of 2 pads only at the end, where PyTorch pads both sides."""
    model, port = exported(small, (1, 3, 8, 8)), built_for_litert(small, pad_node)
    tensor = litert_tensors(port.file())
    expected = small(torch.tensor(np.moveaxis(tensor(0), -1, 1))).detach().numpy()
    assert np.allclose(tensor(port.operators[-1].outputs[0]), expected, atol=1e-5) == pad_node

    made = [0, *(operator.outputs[0] for operator in port.operators)]
    dumps = {
        f"{number}.npy": npy_bytes(tensor(index))
        for number, index in enumerate(made)
        if number != pad_node or not number
    }
    dumps = {f"layer{number}.npy": data for number, data in enumerate(dumps.values())}
    for found in (engine.diff(model, port.file()), engine.diff(model, dumps=dumps)):
        assert found["verdict"] == ("same" if pad_node else "differs")
        assert [one["a"] for one in found["differences"]] == ["/0/Conv"] * (not pad_node)


def test_quantizing_changes_the_divisor_of_a_pool_in_ceil_mode(tmp_path):
    net, x = Onnx(1, 1, 6, 6), np.ones((1, 1, 6, 6), np.float32)
    options = {"strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1, "count_include_pad": 1}
    net.AveragePool(net.summing("x", 1, 1), kernel_shape=[3, 3], **options)
    quantized = quantized_by_onnxruntime(net.file(), [x], tmp_path)
    (theirs,) = onnxruntime.InferenceSession(quantized).run(None, {"x": x})
    assert [net.run(x)[0].flat[-1], theirs.flat[-1]] == pytest.approx([1 / 4, 1 / 9], abs=0.01)
    first = engine.diff(net.file(), quantized)["first"]
    assert "A divides by 4, B divides by 9" in first["why"]
    assert "overhang" in first["fix"]
