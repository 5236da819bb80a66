"""Layers taken from TFLite files, held against LiteRT's own intermediate tensors."""

import numpy as np
import pytest

import engine
from tests.engine.models.building import (
    MODELS,
    Lite,
    layers_of,
    litert_tensors,
    public_model,
    scanned,
    signed,
    window,
)

# LiteRT cannot load the third public model, person_detect.
FILES = [
    *sorted(MODELS.glob("*.tflite")),
    public_model("kws_ref_model.tflite"),
    public_model("pretrainedResnet_quant.tflite"),
]


def reproduce(data, shape=None):
    """Run each layer's case on what LiteRT fed that layer. Gives the cases and their outputs."""
    tensor, done = litert_tensors(data, shape), []
    for layer in layers_of(data, shape and shape[1:3]):
        case, node = layer.case(), layer.window.call.node
        fed = tensor(node.inputs[0])
        if layer.pad:  # the case holds the pad as its padding
            top, left = layer.window.separate_pads[:2]
            fed = fed[:, top:, left:][:, : case.input_size[0], : case.input_size[1]]
        runtime = case.runtime.replace("litert", "litert_reference")
        output = engine.run(
            case.replace(input=case.input.replace(values=fed), runtime=runtime)
        ).output
        expected = tensor(node.outputs[0])
        assert (output.shape, output.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(output, expected, rtol=1e-4, atol=1e-4)
        done.append((case, output))
    assert done
    return done


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_real_files(path):
    reproduce(path.read_bytes())


def test_another_input_size():
    reproduce((MODELS / "same_stride_2_int8.tflite").read_bytes(), (1, 75, 80, 3))


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_relu6_that_really_clamps(dtype):
    weights, bias, options = (
        signed(4, 3, 3, 2),
        signed(4),
        window("Conv2DOptions", 2, True, "RELU6"),
    )
    if dtype == "float32":
        net, bounds = Lite(1, 8, 9, 2), (0, 6)
        net.add("CONV_2D", [0, weights, bias], options)
    else:
        net, bounds = Lite(1, 8, 9, 2, dtype=dtype, scale=0.05, zero_point=5), (-20, 40)
        scales = np.array([0.02, 0.03, 0.04, 0.05])
        stored = net.constant((weights * 30).astype(dtype), scale=scales)
        offsets = net.constant((bias * 500).astype("int32"), scale=scales * 0.05)
        net.add("CONV_2D", [0, stored, offsets], options, dtype=dtype, scale=0.1, zero_point=-20)
    ((case, output),) = reproduce(net.file())
    assert case.activation == (0, 6)
    assert (output.min(), output.max()) == bounds
    assert engine.run(case.replace(activation=None)).output.max() > bounds[1]


def test_float16_weights_depth_multiplier_groups_and_pads():
    net = Lite(1, -1, -1, 2)
    halves = net.constant(signed(1, 3, 2, 6).astype("float16"))
    weights = net.add("DEQUANTIZE", [halves], shape=(1, 3, 2, 6))
    x = net.add("PAD", [0, [[0, 0], [0, 1], [2, 1], [0, 0]]])
    options = window("DepthwiseConv2DOptions", 2, False, depthMultiplier=3)
    x = net.add("DEPTHWISE_CONV_2D", [x, weights, signed(6)], options)
    x = net.add(
        "MIRROR_PAD", [x, [[0, 0], [1, 1], [1, 1], [0, 0]]], ("MirrorPadOptions", {"mode": 1})
    )
    x = net.add("CONV_2D", [x, signed(4, 3, 3, 3), signed(4)], window("Conv2DOptions", 1, False))
    x = net.add("PADV2", [x, [[0, 0], [1, 0], [1, 0], [0, 0]], np.array([2], "float32")])
    net.add("L2_POOL_2D", [x], window("Pool2DOptions", 2, False, filterHeight=2, filterWidth=2))
    (depthwise, _), (grouped, _), (pool, _) = reproduce(net.file(), (1, 12, 9, 2))
    assert (depthwise.groups, depthwise.padding, depthwise.pad_value) == (2, (0, 2, 1, 1), 0)
    assert (grouped.groups, grouped.pad_mode, pool.pad_value) == (2, "symmetric", 2)


@pytest.mark.parametrize(
    ("kernel", "stride", "same", "size"),
    [(3, 2, True, 8), (3, 2, True, 7), (4, 2, True, 8), (1, 2, True, 8), (3, 2, False, 10)],
)
def test_transposed_convolution(kernel, stride, same, size):
    net = Lite(1, 4, 4, 2)
    inputs = [[1, size, size, 3], signed(3, kernel, kernel, 2), 0, signed(3)]
    net.add("TRANSPOSE_CONV", inputs, window("TransposeConvOptions", stride, same))
    reproduce(net.file())
    assert "made for another input size" in scanned(net, (6, 6)).skipped[0].reason


def test_sizes_that_the_graph_computes():
    net, whole = Lite(1, -1, -1, 2), {"dtype": "int32", "shape": ()}
    shape = net.add("SHAPE", [0], ("ShapeOptions", {"outType": 2}), (4,), "int32")
    picked = ("StridedSliceOptions", {"shrinkAxisMask": 1})
    sizes = [net.add("STRIDED_SLICE", [shape, [i], [i + 1], [1]], picked, **whole) for i in (1, 2)]
    twice = [net.add("MUL", [size, np.array(2, "int32")], **whole) for size in sizes]
    target = net.add("PACK", twice, ("PackOptions", {"valuesCount": 2}), (2,), "int32")
    x = net.add("RESIZE_BILINEAR", [0, target], ("ResizeBilinearOptions", {}))
    gate = net.add("MEAN", [x, [1, 2]], ("ReducerOptions", {}), (1, 2))
    gate = net.add(
        "FULLY_CONNECTED", [gate, signed(2, 2), -1], ("FullyConnectedOptions", {}), (1, 2)
    )
    x = net.add("MUL", [x, net.add("RESHAPE", [gate, [-1, 1, 1, 2]])])
    net.add("MAX_POOL_2D", [x], window("Pool2DOptions", 2, filterHeight=3, filterWidth=3))
    ((case, _),) = reproduce(net.file(), (1, 5, 7, 2))
    assert case.input_size == (10, 14)
    assert layers_of(net, (5, 7))[0].plane.origin.size == (5, 7)


def test_a_1d_layer_behind_expand_dims():
    net = Lite(1, -1, 2)
    x = net.add("EXPAND_DIMS", [0, [-3]])
    net.add("CONV_2D", [x, signed(3, 1, 5, 2), signed(3)], window("Conv2DOptions", 2))
    (told,) = scanned(net, (20, 20)).to_json()["layers"]
    assert (told["input_size"], told["padding"]) == ([1, 20], [0, 1, 0, 2])


def test_8_bit_weights_on_a_float_input_open_dequantized():
    net, stored = Lite(1, 4, 4, 1), np.arange(8, dtype="int8").reshape(2, 2, 2, 1)
    net.add("CONV_2D", [0, net.constant(stored, scale=[0.5, 2]), -1], window("Conv2DOptions"))
    (layer,) = layers_of(net)
    assert layer.case().weights.array.ravel().tolist() == [0, 0.5, 1, 1.5, 8, 10, 12, 14]
    assert layer.notes == ["Its int8 weights open dequantized."]


def test_an_operator_without_a_rule_keeps_its_stored_shape_only_at_the_stored_size():
    net = Lite(1, 8, 8, 1)
    x = net.add("CONV_2D", [0, signed(1, 1, 1, 1), -1], window("Conv2DOptions"), (1, 8, 8, 1))
    x = net.add("SPACE_TO_BATCH_ND", [x, [2, 2], [[0, 0], [0, 0]]], shape=(4, 4, 4, 1))
    net.add("CONV_2D", [x, signed(1, 3, 3, 1), -1], window("Conv2DOptions"))
    assert layers_of(net)[1].window.y.size == 4
    assert "SPACE_TO_BATCH_ND" in scanned(net, (10, 10)).skipped[0].reason
