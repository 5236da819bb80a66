"""`scan` as a gate: it passes only what it checked."""

import json

import numpy as np
import pytest
from onnx import TensorProto, helper

import engine
from engine.commands import main
from tests.engine.models.building import MODELS, Lite, Onnx, signed, window

RESNET, UNET = str(MODELS / "resnet18_small.onnx"), str(MODELS / "unet.onnx")


@pytest.fixture
def saved(tmp_path):
    def save(net):
        (tmp_path / "model").write_bytes(net.file())
        return str(tmp_path / "model")

    return save


def ids(part):
    return [hazard["id"] for hazard in part["hazards"]]


def speech():
    """As a synthesizer does, it takes the length of its output from the data."""
    net = Onnx("batch", "phonemes", dtype=TensorProto.INT64)
    net.inputs.append(helper.make_tensor_value_info("gain", TensorProto.FLOAT, ["batch"]))
    x = net.Mul(net.Transpose(net.Gather(signed(9, 2), "x"), perm=[0, 2, 1]), "gain")
    x = net.Conv(x, signed(2, 2, 3), pads=[1, 1])
    length = net.Cast(net.ReduceSum(x, keepdims=0), to=TensorProto.INT64)
    x = net.Gather(x, net.Range(np.array(0), length, np.array(1)), axis=2)
    x = net.ConvTranspose(x, signed(2, 4, 4), strides=[2], pads=[1, 1])
    x = net.Conv(x, signed(1, 4, 3), strides=[2], auto_pad="SAME_UPPER")
    net.MaxPool(net.Pad(x, [0, 0, 1] * 2), kernel_shape=[3])
    return net


def test_layers_behind_a_length_from_the_data_keep_their_geometry():
    told = engine.scan(speech().file(), shapes={"x": (1, 20), "gain": [1]})
    sized, up, strided, pool = told["layers"]
    assert (sized["input_size"], sized["halo"], ids(sized)) == ([1, 20], [0, 1, 0, 1], [])
    assert (up["input_size"], up["output_size"], up["touched_by_padding"]) == (None, None, None)
    assert (up["kernel"], up["padding"], up["channels"]) == ([1, 4], [0, 1, 0, 1], [2, 4])
    assert (strided["padding"], ids(strided)) == (None, ["unknown_size"])
    assert ids(pool) == ["pad_before_max", "unknown_size"]
    assert (told["not_analysed"], told["halo"]) == ([], None)


def test_a_speech_model_passes_only_when_told_to(saved, capsys):
    scan = ["scan", saved(speech()), "--fail-on", "error", "--ignore", "pad_before_max"]
    assert main([*scan, "--input-size", "20"]) == 3
    assert "Give a --shape for gain." in capsys.readouterr().out
    shapes = ["--shape", "x=1x20", "--shape", "gain=1"]
    assert main([*scan, *shapes]) == 3
    assert main([*scan, *shapes, "--ignore", "unknown_size"]) == 0
    assert main([*scan[:4], *shapes]) == 1
    assert main([*scan[:4], *shapes[2:], "--input-size", "20"]) == 1


def test_a_layer_too_large_to_compare_is_not_passed(saved):
    net = Onnx(1, 1, 10**4, 10**4)
    net.MaxPool("x", kernel_shape=[3, 3])
    assert main(["scan", saved(net)]) == 0
    for severity in ("error", "info"):
        assert main(["scan", saved(net), "--fail-on", severity]) == 3


def test_a_concat_that_cannot_join_is_an_error(capsys):
    assert main(["scan", UNET, "--fail-on", "error", "--input-size", "128"]) == 0
    capsys.readouterr()
    assert main(["scan", UNET, "--fail-on", "error", "--input-size", "130", "--json"]) == 1
    told = json.loads(capsys.readouterr().out)
    assert [(one["id"], one["node"]) for one in told["hazards"]] == [("cannot_run", "Concat")]
    assert told == engine.scan(UNET, 130, fail_on="error")


def test_a_join_behind_the_last_layer_counts_too():
    net = Onnx(1, 1, 9, 9)
    net.Add("x", net.summing("x", 3, 3))
    assert engine.scan(net.file(), fail_on="error")["verdict"] == "failed"


def test_a_layer_whose_weights_do_not_fit_its_input_is_an_error():
    told = engine.scan(UNET, shapes={"x": (1, 5, 64, 64)}, fail_on="error")
    assert told["verdict"] == "failed" and "5 channels" in told["hazards"][0]["reason"]


def test_open_channels_are_not_taken_for_a_size():
    told = engine.scan(MODELS / "open_channels.onnx", fail_on="error")
    assert (told["input_size"], told["verdict"]) == ([33, 28], "incomplete")
    net = Onnx(1, "c", 33, 28)
    net.Conv("x", signed(2, 3, 3, 3))
    told = engine.scan(net.file(), fail_on="error")
    assert (told["layers"][0]["output_size"], told["verdict"]) == ([31, 26], "passed")


@pytest.mark.parametrize(
    ("ignored", "status"), [("unread_padding", 0), ("Unread-Padding", 0), ("skipped_pixels", 1)]
)
def test_ignore(ignored, status):
    assert main(["scan", RESNET, "--fail-on", "warning", "--ignore", ignored]) == status


@pytest.mark.parametrize("shape", ["x=1x3x64x96", "x=1,3,64,96", "x=[1, 3, 64, 96]", "1×3×64×96"])
def test_shape(shape, capsys):
    assert main(["scan", UNET, "--json", "--shape", shape]) == 0
    assert json.loads(capsys.readouterr().out)["input_size"] == [64, 96]


def test_a_tflite_input_goes_by_its_name():
    net = Lite(1, 8, 8, 1)
    net.add("MAX_POOL_2D", [0], window("Pool2DOptions", 2, filterHeight=2, filterWidth=2))
    assert engine.scan(net.file(), shapes={"t0": "1x6x4x1"})["layers"][0]["output_size"] == [3, 2]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--shape", "y=1x3x8x8"], "Its inputs: x."),
        (["--shape", "x=8x8"], "1x3x?x?"),
        (["--shape", "x=1x3x0x8"], "at least 1"),
        (["--shape", "x=big"], "NAME=SIZES"),
        (["--shape", "x=1x3x8x8", "--shape", "x=1x3x4x4"], "two different"),
        (["--shape", "x=1x3x8x8", "--input-size", "16"], "disagree"),
        (["--input-size", "8", "--ignore", "unread_pading"], "'unread_padding'?"),
        (["--input-size", "8", "--target", "lightrt"], "'litert'?"),
    ],
)
def test_an_unusable_option(options, words, capsys):
    assert main(["scan", UNET, *options]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments", [{"model": 3}, {"input_size": (8, 0.5)}, {"input_size": 8, "fail_on": "all"}]
)
def test_unusable_arguments_in_python(arguments):
    with pytest.raises(engine.CaseError):
        engine.scan(**{"model": UNET} | arguments)


def test_a_target_that_cannot_express_a_layer_gives_its_rewrite():
    path = MODELS / "counted_padding.onnx"
    assert engine.scan(path, target="pytorch", fail_on="info")["verdict"] == "passed"
    told = engine.scan(path, target="litert", fail_on="warning")
    (hazard,) = told["layers"][0]["hazards"]
    assert (told["verdict"], hazard["id"]) == ("failed", "target_refuses")
    assert "tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])" in hazard["rewrite"][0]


def test_a_target_that_computes_otherwise_is_an_error():
    net = Onnx(1, 1, 5, 5)
    net.MaxPool("x", kernel_shape=[2, 2], strides=[2, 2], pads=[1] * 4, ceil_mode=1)
    (layer,) = engine.scan(net.file(), target="acl")["layers"]
    (hazard,) = (one for one in layer["hazards"] if one["id"] == "target_differs")
    assert hazard["severity"] == "error" and hazard["rewrite"]


def test_long_work_tells_its_progress(monkeypatch, capsys):
    monkeypatch.setattr("engine.commands.terminal._PATIENCE_SECONDS", -1)
    assert main(["scan", RESNET, "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["layers"]
    assert "Checking layer 21 of 21" in printed.err and "Trying other input sizes" in printed.err
