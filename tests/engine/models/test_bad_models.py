"""Files that are no usable model. PADSCOPE_FUZZ=20 damages twenty times as many."""

import contextlib
import json
import random
import tracemalloc

import numpy as np
import pytest
from onnx import helper

from engine import CaseError
from engine.case import limits
from engine.models import wording
from engine.models.example import example_model
from engine.models.fields import receptive_fields
from engine.models.paths import path_counts
from tests.engine.models.building import MODELS, Lite, Onnx, scanned
from tests.engine.random_cases import LENGTH


def shape_arithmetic():
    """Nearly every byte of this one is structure."""
    net, step, zero = Onnx(1, 2, 8, 8), np.float32(0.5), np.int8(3)
    odd = net.Mod(net.Slice(net.Shape("x"), [2], [4]), [3])
    x = net.Pad(net.Clip("x", step), net.Concat([0, 0], odd, [0, 0, 1, 1], axis=0))
    x = net.DequantizeLinear(net.QuantizeLinear(x, step, zero), step, zero)
    x = net.Conv(x, net.DequantizeLinear(np.ones((4, 2, 1, 2), np.int8), step), strides=[2, 2])
    x = net.DequantizeLinear(net.QuantizeLinear(x, step, zero), step, zero)
    x = net.Resize(net.DepthToSpace(x, blocksize=2), "", np.array([1, 1, 2, 2], np.float32))
    x = net.Einsum(net.Gather(net.Unsqueeze(x, [0]), np.array(0)), equation="nchw->ncwh")
    x = net.summing(net.TopK(x, [4], outputs=2)[0], 2, 2, op="ConvTranspose", strides=[2, 2])
    net.MaxPool(net.Split(x, [3, 5], axis=3, outputs=2)[1], kernel_shape=[2, 2], ceil_mode=1)
    return net.file()


def volumes():
    net = Onnx(1, 1, 4, 5, 6)
    x = net.summing(net.Pad("x", [0, 0, 1, 0, 1] * 2), 2, 1, 2, strides=[2, 1, 2], pads=[1] * 6)
    x = net.summing(x, 1, 2, 1, op="ConvTranspose", strides=[1, 2, 1], output_shape=[4, 14, 5])
    net.AveragePool(x, kernel_shape=[2, 2, 2], dilations=[1, 2, 1], auto_pad="VALID")
    return net.file()


SAMPLES = {
    "volumes": volumes(),
    "shapes": shape_arithmetic(),
    **{
        name: (MODELS / name).read_bytes()
        for name in (
            "mixed_padding.onnx",
            "same_stride_2_int8.tflite",
            "readings/02_function_default.onnx",
            "readings/13_space_to_batch_dilated.tflite",
        )
    },
}


def use(data):
    """All that the page and the command line do with a model."""
    report = scanned(data)
    json.dumps(report.to_json(), allow_nan=False)
    assert wording.summary(report) and wording.size_advice(report)
    for layer, _, _ in report.findings:
        assert wording.columns(layer)
        with contextlib.suppress(CaseError):
            layer.case()
    for layer, _, _ in report.findings[-1:]:
        corner = [range(1)] * layer.plane.rank
        assert receptive_fields(layer.plane, *corner).padding_share.shape == (1,) * len(corner)
        assert path_counts(layer.plane).shape == layer.plane.origin.size


@pytest.mark.parametrize("name", SAMPLES)
def test_a_corrupted_file_ends_in_a_result_or_a_message(name):
    results = 0
    for seed in range(60 * LENGTH):
        draw, data = random.Random(seed), bytearray(SAMPLES[name])
        for _ in range(draw.choice([1, 1, 2, 6])):
            at = draw.randrange(len(data))
            data[at] = draw.choice([0, 1, 2, 3, 127, 255, data[at] ^ 1 << draw.randrange(8)])
        print("seed", seed)  # shown if the test fails
        with contextlib.suppress(CaseError):
            use(bytes(data))
            results += 1
    assert results  # or the damage never got past the parser


@pytest.mark.parametrize("name", SAMPLES)
def test_a_truncated_file_says_so(name):
    data = SAMPLES[name]
    for length in range(8, len(data) - 32, 37):
        with pytest.raises(CaseError, match="cut short"):
            scanned(data[:length])


def test_an_onnx_file_cut_between_two_fields():
    with pytest.raises(CaseError, match="cut short"):
        scanned(example_model()[:-6])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n", "not an ONNX or TFLite model"),
        (b'{"op": "conv"}', "not an ONNX or TFLite model"),
        (b"PK\x03\x04....", "zip archive"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
)
def test_another_kind_of_file(data, words):
    with pytest.raises(CaseError, match=words):
        scanned(data)


def test_a_model_with_no_such_layer():
    onnx, lite = Onnx(1, 3, "h", "w"), Lite(1, 4)
    onnx.GlobalAveragePool(onnx.Relu("x"))
    lite.add("TANH", [0])
    for net, seen in ((onnx, "Relu"), (lite, "TANH")):
        with pytest.raises(CaseError, match=f"has no convolution.*{seen}"):
            scanned(net)


def test_functions_that_expand_past_the_limit():
    net = Onnx(1, 1, 4, 4)
    net.F40("x", domain="mine")
    model = net.model()
    for level in range(1, 41):
        body = [helper.make_node(f"F{level - 1}", [a], [b], domain="mine") for a, b in ("ab", "bc")]
        model.functions.append(helper.make_function("mine", f"F{level}", ["a"], ["c"], body, []))
    with pytest.raises(CaseError, match="nodes in a model"):
        scanned(model.SerializeToString())


def test_small_files_that_describe_vast_tensors_spend_no_memory():
    net = Onnx(1, 1, 4, 4)
    net.summing(net.Pad("x", [0, 0, 10**9, 10**9] * 2), 3, 3)
    net.summing(net.Pad("x", net.ConstantOfShape([2**24])), 3, 3)
    net.Conv("x", net.ConstantOfShape([2**30, 1, 3, 3]))
    tracemalloc.start()
    report = scanned(net)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24
    assert f"limit of {limits.EXTENT.most:,}" in report.skipped[0].reason
    with pytest.raises(CaseError, match="past the limit"):
        report.findings[0].layer.case()
