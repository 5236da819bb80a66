import json

import pytest

from engine.case import limits
from engine.commands import main
from tests.engine.models.building import MODELS, Onnx

RESNET = str(MODELS / "resnet18_small.onnx")


@pytest.fixture
def dynamic(tmp_path):
    net = Onnx(1, 1, "h", "w")
    net.summing("x", 3, 3, name="red \x1b[31m\nname")
    (tmp_path / "model.bin").write_bytes(net.file())
    return str(tmp_path / "model.bin")


def test_the_table(capsys):
    assert main(["scan", RESNET]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("ONNX, 21 layers at 224×224: 5 warnings, 3 notes.")
    assert "224×224×3 112×112×4 7×7 stride 2 3,3,3,3 float32" in " ".join(printed.split())
    assert "Padding never read (layers 1, 2, 7, 12, 17)" in printed
    assert "225×225" in printed


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--fail-on", "error"], 0),
        (["--fail-on", "Warning", "--json"], 1),
        (["--fail-on", "warning", "--input-size", "225"], 0),
        (["--fail-on", "info", "--input-size", "225"], 1),
    ],
)
def test_fail_on(options, status):
    assert main(["scan", RESNET, *options]) == status


@pytest.mark.parametrize("size", ["9x12", "9X12", "9×12", "9,12", " 9 x 12 ", "9 12"])
def test_input_size(dynamic, size, capsys):
    assert main(["scan", dynamic, "--json", "--input-size", size]) == 0
    assert json.loads(capsys.readouterr().out)["layers"][0]["output_size"] == [7, 10]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--input-size 224x224"),
        (["--input-size", "big"], "HEIGHTxWIDTH"),
        (["--input-size", "0x4"], "at least 1"),
        (["--input-size", "99999999"], "past the limit"),
    ],
)
def test_an_unusable_size(dynamic, options, words, capsys):
    assert main(["scan", dynamic, *options]) == 2
    assert words in capsys.readouterr().err


def test_a_name_cannot_steer_the_terminal(dynamic, capsys):
    main(["scan", dynamic, "--input-size", "9"])
    assert "red  [31m name" in capsys.readouterr().out


def test_a_file_past_the_limit_is_refused_unread(tmp_path, capsys):
    with (tmp_path / "vast.onnx").open("wb") as file:
        file.truncate(2**36)  # sparse, and more than memory holds
    assert main(["scan", file.name]) == 2
    assert f"{limits.MODEL_BYTES.most:,} bytes in a model file" in capsys.readouterr().err
