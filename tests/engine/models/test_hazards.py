import numpy as np
import pytest
from onnx import TensorProto

from tests.engine.models.building import Lite, Onnx, scanned, signed, window

RING, HALVE = [1, 1, 1, 1], [2, 2]


def hazards(net):
    return {one.id: one for one in scanned(net).findings[-1].hazards}


def severities(net):
    return {id: hazard.severity for id, hazard in hazards(net).items()}


def one_layer(op, size, kernel, **attributes):
    net = Onnx(1, 1, size, size)
    if "Conv" in op:
        net.summing("x", kernel, kernel, op=op, **attributes)
    else:
        getattr(net, op)("x", kernel_shape=[kernel, kernel], **attributes)
    return net


@pytest.mark.parametrize(
    "net",
    [
        one_layer("Conv", 9, 3, pads=RING),
        one_layer("Conv", 9, 3, auto_pad="SAME_UPPER", strides=HALVE),
        one_layer("Conv", 9, 3, pads=[2, 2, 2, 2], dilations=HALVE),
        one_layer("Conv", 9, 3, pads=[2, 2, 0, 0]),
        one_layer("ConvTranspose", 4, 4, pads=RING, strides=HALVE),
        one_layer("MaxPool", 8, 2, strides=HALVE, ceil_mode=1),
        one_layer("MaxPool", 9, 3, strides=HALVE, pads=RING),
        one_layer("AveragePool", 9, 3, pads=RING, count_include_pad=1),
        one_layer("AveragePool", 7, 7),
    ],
)
def test_a_healthy_layer_stays_quiet(net):
    assert hazards(net) == {}


@pytest.mark.parametrize(
    ("net", "id", "severity", "words"),
    [
        (
            one_layer("Conv", 8, 3, auto_pad="SAME_UPPER", strides=HALVE),
            *("asymmetric_same", "warning", "pads 0 above but 1 below"),
        ),
        (
            one_layer("Conv", 8, 3, pads=[1, 1, 0, 0], strides=HALVE),
            *("asymmetric_same", "warning", "1 on the left but 0 on the right"),
        ),
        (
            one_layer("Conv", 8, 3, pads=RING, strides=HALVE),
            *("unread_padding", "warning", "1 row of the bottom padding"),
        ),
        (one_layer("MaxPool", 11, 3, strides=[3, 3]), "unread_pixels", "warning", "last 2 rows"),
        (one_layer("Conv", 8, 1, strides=HALVE), "skipped_pixels", "info", "4 of 8 rows"),
        (one_layer("Conv", 8, 1, pads=RING), "empty_windows", "warning", "2 rows and 2 columns"),
        (
            one_layer("MaxPool", 2, 2, pads=RING, dilations=[3, 3]),
            *("empty_windows", "error", "1 row and 1 column"),
        ),
        (
            one_layer("MaxPool", 8, 3, strides=HALVE, ceil_mode=1),
            *("ceil_overhang", "warning", "1 row at the bottom"),
        ),
        (
            one_layer("Conv", 8, 1, strides=[4, 4], auto_pad="SAME_UPPER"),
            *("runtimes_differ", "error", "ONNX Runtime"),
        ),
        (one_layer("LpPool", 8, 2, strides=HALVE), "runtimes_differ", "error", "LiteRT"),
        (
            one_layer("Conv", 9, 3, auto_pad="SAME_UPPER", dilations=HALVE),
            *("refused", "error", "SAME padding and dilation"),
        ),
    ],
)
def test_each_hazard_names_its_numbers(net, id, severity, words):
    assert hazards(net)[id].severity == severity
    assert words in hazards(net)[id].reason


@pytest.mark.parametrize(
    ("before", "value", "mode", "expected"),
    [
        ("Identity", 0, "constant", {"pad_before_max": "error"}),
        ("Relu", 0, "constant", {"pad_before_max": "info"}),
        ("Relu", 1, "constant", {"pad_before_max": "error"}),
        ("Identity", -np.inf, "constant", {}),
        ("Identity", 0, "edge", {}),
    ],
)
def test_a_pad_in_front_of_a_max_pool(before, value, mode, expected):
    net = Onnx(1, 1, 9, 9)
    x = net.Pad(getattr(net, before)("x"), [0, 0, 1, 1] * 2, np.float32(value), mode=mode)
    net.MaxPool(x, kernel_shape=[3, 3])
    assert severities(net) == expected


@pytest.mark.parametrize(
    ("zero_point", "same", "expected"),
    [(-7, True, {"zero_point_padding": "info"}), (0, True, {}), (-7, False, {})],
)
def test_a_zero_point_under_padding_is_information(zero_point, same, expected):
    net = Lite(1, 9, 9, 1, dtype="int8", scale=0.5, zero_point=zero_point)
    weights = net.constant((signed(1, 3, 3, 1) * 30).astype("int8"), scale=0.01)
    net.add("CONV_2D", [0, weights, -1], window("Conv2DOptions", 1, same), dtype="int8", scale=1)
    assert severities(net) == expected


def test_a_pad_of_the_byte_0_in_place_of_the_zero_point():
    net, step, zero = Onnx(1, 1, 6, 6, dtype=TensorProto.UINT8), np.float32(0.5), np.uint8(128)
    x, weights = net.Pad("x", [0, 0, 1, 1] * 2), np.ones((1, 1, 3, 3), np.uint8)
    net.QLinearConv(x, step, zero, weights, step, zero, np.float32(4), zero)
    assert "stands for -64" in hazards(net)["pad_not_zero_point"].reason


def test_the_most_serious_comes_first():
    net = Onnx(1, 1, 16, 16)
    x = net.summing(net.summing("x", 1, 1, strides=HALVE), 3, 3, strides=HALVE)
    net.MaxPool(net.Pad(x, [0, 0, 1, 1] * 2), kernel_shape=[3, 3])
    flagged = [(layer.number, hazard.severity) for layer, hazard in scanned(net).flagged]
    assert flagged == [(3, "error"), (2, "warning"), (1, "info")]
