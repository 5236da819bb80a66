"""The ways in which exporters write layers, held against ONNX Runtime."""

import numpy as np
import pytest
from onnx import TensorProto, ValueInfoProto, helper

import engine
from engine.models.inputs import NeedsSize
from tests.engine.models.building import Onnx, layers_of, scanned, signed

RING = [1, 1, 1, 1]


def reproduce(net, x, fed="x", result=None, size=None):
    """The last layer's case must turn the tensor `fed` into the tensor `result`."""
    result = result or net.nodes[-1].output[0]
    case = layers_of(net, size)[-1].case()
    expected, *values = net.run(x, result, *({fed} - {"x"}))
    values = (values or [x])[0].reshape(case.input.shape)
    output = engine.run(case.replace(input=case.input.replace(values=values))).output
    assert (output.squeeze().shape, output.dtype) == (expected.squeeze().shape, expected.dtype)
    np.testing.assert_allclose(output.squeeze(), expected.squeeze(), rtol=1e-4, atol=1e-4)
    return case


@pytest.mark.parametrize(
    ("op", "weights", "attributes"),
    [
        ("Conv", (6, 2, 3, 2), {"group": 2, "pads": [2, 0, 1, 1], "dilations": [2, 1]}),
        ("Conv", (3, 4, 2, 2), {"auto_pad": "SAME_LOWER", "strides": [2, 1]}),
        ("Conv", (3, 4, 1, 1), {"auto_pad": "SAME_UPPER", "strides": [4, 4]}),
        ("ConvTranspose", (4, 3, 3, 2), {"group": 2, "strides": [2, 3], "output_padding": [1, 2]}),
        ("ConvTranspose", (4, 1, 3, 3), {"strides": [2, 2], "auto_pad": "SAME_UPPER"}),
        ("ConvTranspose", (4, 1, 3, 3), {"strides": [2, 2], "output_shape": [14, 15]}),
        ("MaxPool", None, {"kernel_shape": [3, 3], "dilations": [2, 2], "auto_pad": "SAME_UPPER"}),
        ("MaxPool", None, {"kernel_shape": [8, 3], "strides": [2, 2]}),
        ("AveragePool", None, {"kernel_shape": [3, 3], "pads": RING, "count_include_pad": 1}),
        ("LpPool", None, {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
    ],
)
def test_options(op, weights, attributes):
    net = Onnx("batch", 4, 7, 8)
    getattr(net, op)("x", *([signed(*weights)] if weights else []), **attributes)
    reproduce(net, signed(1, 4, 7, 8))


@pytest.mark.parametrize(("op", "weights"), [("Conv", (3, 2, 4)), ("ConvTranspose", (2, 3, 4))])
def test_a_1d_layer_is_listed_with_height_1_and_opens_as_1d(op, weights):
    net = Onnx(1, 2, "time")
    getattr(net, op)("x", signed(*weights), signed(3), strides=[2], pads=[2, 1])
    case = reproduce(net, signed(1, 2, 11), size=(11, 11))
    assert (case.layout, case.input_size, case.padding) == ("NCW", (11,), (2, 1))
    (told,) = scanned(net, (11,)).to_json()["layers"]
    assert (told["input_size"], told["kernel"], told["padding"]) == ([1, 11], [1, 4], [0, 2, 0, 1])


def test_weights_that_are_not_initializers():
    net = Onnx(1, 2, 5, 5)
    halves = helper.make_tensor("w", TensorProto.FLOAT16, [3, 3, 2, 80], signed(1440))
    weights = net.Transpose(net.Cast(net.Constant(value=halves), to=1), perm=[3, 2, 0, 1])
    weights = net.Div(weights, net.ReduceL2(weights, [1, 2, 3]))
    x = net.Conv("x", net.Identity(weights), net.Constant(value_floats=[0.5] * 80))
    net.Clip(x, net.Constant(value_float=0.0), net.Constant(value_float=1.0))
    assert reproduce(net, signed(1, 2, 5, 5)).activation == (0, 1)


def test_a_clamp_is_not_fused_if_another_node_reads_the_layer():
    net = Onnx(1, 1, 5, 5)
    x = net.summing("x", 3, 3)
    net.Add(net.Relu(x), x)
    assert layers_of(net)[0].case().activation is None


def test_pads_computed_from_a_dynamic_size_behind_a_transpose():
    net = Onnx("n", "h", "w", 2)
    odd = net.Mod(net.Slice(net.Shape("x"), [1], [3]), [2])
    x = net.Pad("x", net.Concat([0], odd, [0, 0, 1, 1, 0], axis=0))
    bare = net.Transpose("x", perm=[0, 3, 1, 2])
    net.Conv(net.Transpose(x, perm=[0, 3, 1, 2]), signed(2, 2, 3, 3), strides=[2, 2])
    with pytest.raises(NeedsSize):
        scanned(net)
    assert reproduce(net, signed(1, 8, 9, 2), bare, size=(8, 9)).padding == (0, 1, 1, 1)
    (told,) = scanned(net, (8, 9)).to_json()["layers"]
    assert (told["input_size"], told["padding"]) == ([9, 11], [0, 0, 0, 0])
    assert told["separate_pad"]["padding"] == [0, 1, 1, 1]


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge"])
def test_a_pad_with_attributes_from_opset_10(mode):
    net = Onnx(1, 1, 5, 6, opset=10)
    net.summing(net.Pad("x", pads=[0, 0, 2, 1, 0, 0, 0, 1], mode=mode, value=1.5), 3, 3)
    reproduce(net, signed(1, 1, 5, 6))


def quantized(net, x, scale, zero_point):
    stored = net.QuantizeLinear(x, np.float32(scale), zero_point)
    return stored, net.DequantizeLinear(stored, np.float32(scale), zero_point)


def test_quantize_and_dequantize_nodes_around_a_convolution():
    net, scales = Onnx(1, 2, 6, 6), np.array([1 / 16, 1 / 32, 1 / 64], np.float32)
    stored, x = quantized(net, "x", 1 / 32, np.int8(-9))
    _, x = quantized(net, net.Pad(x, [0, 0, 0, 0, 0, 0, 1, 1]), 1 / 32, np.int8(-9))
    zeros = np.zeros(3, np.int8)
    weights = net.QuantizeLinear(signed(3, 2, 3, 3), scales, zeros, axis=0)
    bias = net.DequantizeLinear(np.array([900, -50, 7], np.int32), scales / 32, axis=0)
    x = net.Conv(x, net.DequantizeLinear(weights, scales, zeros, axis=0), bias, strides=[2, 2])
    result, _ = quantized(net, net.Relu(x), 1 / 8, np.int8(4))
    case = reproduce(net, signed(1, 2, 6, 6), stored, result)
    assert (case.input.dtype, case.pad_value, case.weights.scale) == ("int8", -9, tuple(scales))


def test_qlinear_operators():
    net, step, zero = Onnx(1, 2, 6, 6, dtype=TensorProto.UINT8), np.float32(0.25), np.uint8(120)
    weights, bias = (signed(3, 2, 3, 3) * 9).astype(np.int8), np.array([5, -90, 0], np.int32)
    x = net.QLinearConv("x", step, zero, weights, step, np.int8(0), np.float32(2), zero, bias)
    image = (signed(1, 2, 6, 6) * 30 + 128).astype(np.uint8)
    reproduce(net, image)
    x = net.QLinearAdd(x, step, zero, x, step, zero, np.float32(1), zero, domain="com.microsoft")
    pool = {"kernel_shape": [3, 3], "pads": RING, "domain": "com.microsoft"}
    net.QLinearAveragePool(x, step, zero, np.float32(0.3), np.uint8(100), **pool)
    assert reproduce(net, image, x).output_quantization[1] == 100


def test_an_outside_file_is_never_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").write_bytes(np.full(9, 0.125, np.float32).tobytes())
    net = Onnx(1, 1, 5, 5)
    net.MaxPool(net.Pad(net.summing("x", 3, 3), [0] * 8), kernel_shape=[2, 2])
    for tensor in net.stored:
        tensor.ClearField("raw_data")
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="weights.bin")
    report = scanned(net)
    layer = report.findings[0].layer
    assert layer.case().weights.values is None
    assert "outside file" in layer.notes[0]
    assert "'pads' of Pad 'Pad1' lie in an outside file" in report.skipped[0].reason


def subgraph(op, *inputs, takes=(), gives=(), **attributes):
    node = helper.make_node(op, inputs, ["inner"], "inner", **attributes)
    infos = [[ValueInfoProto(name=name) for name in names] for names in (takes, (*gives, "inner"))]
    return helper.make_graph([node], "body", *infos)


def test_both_branches_of_an_if_are_analysed():
    net, halve = Onnx(1, 1, 8, 8), {"kernel_shape": [2, 2], "strides": [2, 2]}
    x = net.If(
        net.Greater(net.ReduceMax("x"), np.float32(0)),
        then_branch=subgraph("MaxPool", "x", **halve),
        else_branch=subgraph("AveragePool", "x", **halve),
    )
    net.summing(x, 3, 3)
    told = [(layer.window.operator.name, layer.window.axes[0].size) for layer in layers_of(net)]
    assert told == [("max_pool", 8), ("avg_pool", 8), ("conv", 4)]


def test_a_function_is_inlined():
    net = Onnx(1, 1, 8, 8)
    net.Block("x", domain="mine")
    model, body = net.model(), subgraph("MaxPool", "a", kernel_shape=[3, 3]).node
    opsets = model.opset_import[:1]
    model.functions.append(helper.make_function("mine", "Block", ["a"], ["inner"], body, opsets))
    model.opset_import.append(helper.make_opsetid("mine", 1))
    assert layers_of(model.SerializeToString())[0].plane.size == (6, 6)


def test_onnx_infers_the_shape_of_an_operator_without_a_rule():
    net = Onnx(1, 1, 8, 8)
    net.summing(net.Einsum(net.summing("x", 3, 1), equation="nchw->ncwh"), 1, 1)
    last = layers_of(net)[-1]
    assert (last.plane.size, str(last.gap)) == ((8, 6), "Einsum 'Einsum1'")


def test_what_cannot_be_analysed_is_listed_with_its_reason():
    net = Onnx(1, 1, 4, 4)
    net.summing(net.Unsqueeze("x", [0, 1]), 1, 1, 2, 2)
    net.LpPool("x", kernel_shape=[2, 2], p=1)
    net.summing("x", 5, 5)
    net.summing(net.Mystery("x", domain="mine"), 1, 1)
    net.MaxUnpool("x", np.zeros((1, 1, 4, 4), np.int64), kernel_shape=[2, 2])
    net.GlobalMaxPool("x")
    body = subgraph("MaxPool", "a", takes=("i", "go", "a"), gives=["go"], kernel_shape=[1, 1])
    net.Loop(np.array(2), "", "x", body=body)
    report = scanned(net)
    causes = [
        "is 4-D",
        "L1 norm",
        "spans 5",
        *["mine.Mystery"] * 2,
        "its own",
        "global pool",
        "of Loop",
    ]
    for skipped, cause in zip(report.skipped, causes, strict=True):
        assert cause in skipped.reason
    assert (report.verdict("error"), report.verdict("error", ["cannot_run"])) == (
        "failed",
        "incomplete",
    )
