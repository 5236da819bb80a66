"""Models whose layers were measured in ONNX Runtime and LiteRT."""

import json

import pytest

from tests.engine.models.building import MODELS, public_model, scanned

FILES = [
    *sorted(one for one in MODELS.glob("*.onnx") if one.with_suffix(".layers.json").exists()),
    *sorted(MODELS.glob("*.tflite")),
    public_model("kws_ref_model.tflite"),
    public_model("person_detect.tflite"),
    public_model("pretrainedResnet_quant.tflite"),
]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_gives_exactly_the_measured_layers(path):
    measured = json.loads(path.with_suffix(".layers.json").read_text())
    told = scanned(path.read_bytes()).to_json()
    assert [{key: layer[key] for key in measured[0]} for layer in told["layers"]] == measured
    assert not any(skipped["unchecked"] for skipped in told["not_analysed"])


@pytest.mark.parametrize("name", ["resnet18_small.onnx", "mobilenet_v2_small.onnx"])
def test_225_is_suggested_at_224_and_leaves_no_warning(name):
    data = (MODELS / name).read_bytes()
    assert scanned(data).suggestions == [((225, 225), 0), ((193, 193), 0)]
    report = scanned(data, (225, 225))
    assert (report.uneven, report.suggestions, report.verdict("warning")) == (0, [], "passed")


def test_the_unstrided_layers_of_a_resnet_stay_quiet():
    for layer, hazards, _ in scanned((MODELS / "resnet18_small.onnx").read_bytes()).findings:
        assert bool(hazards) == (layer.window.axes[0].stride > 1)
