import json

import numpy as np
import pytest

import engine
from engine.commands import main
from engine.core.progress import stoppable
from engine.models.diff import diff_models
from tests.engine.models.building import MODELS, Onnx, signed

X = signed(1, 1, 6, 6)


def net(**options):
    made = Onnx(1, 1, 6, 6)
    made.summing("x", 3, 3, name="stem/\x1b[31mconv", strides=[2, 2], **options)
    return made


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unknown = net(pads=[1] * 4)
    unknown.LRN(unknown.nodes[0].name, size=1)
    models = {"a": net(pads=[1] * 4), "b": net(auto_pad="SAME_UPPER"), "c": unknown}
    for name, model in models.items():
        (tmp_path / f"{name}.onnx").write_bytes(model.file())
    (tmp_path / "dumps" / "stem").mkdir(parents=True)
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "plan.txt").write_text("Port the stem.")
    np.save("dumps/x.npy", X)
    np.save("dumps/stem/_31mconv.npy", models["b"].run(X)[0])


@pytest.mark.parametrize(
    ("words", "status", "verdict"),
    [
        ("a.onnx a.onnx", 0, "same"),
        ("a.onnx b.onnx", 1, "differs"),
        ("a.onnx c.onnx", 3, "incomplete"),
        ("b.onnx --dumps dumps", 0, "same"),
        ("a.onnx --dumps dumps", 1, "differs"),
    ],
)
def test_statuses(capsys, words, status, verdict):
    assert main(["diff", *words.split()]) == status
    printed = capsys.readouterr().out
    assert printed.startswith(f"{verdict}: ")
    assert "\x1b" not in printed
    assert main(["diff", *words.split(), "--json"]) == status
    a, b, *dumps = words.split()
    expected = engine.diff(a, dumps=dumps[0]) if dumps else engine.diff(a, b)
    assert json.loads(capsys.readouterr().out) == expected


def test_the_report_has_the_fix_and_the_matching(capsys):
    main(["diff", "a.onnx", "b.onnx"])
    assert "Fix: Put a pad node of top 1, left 1, bottom 0, right 0" in capsys.readouterr().out
    main(["diff", "a.onnx", "--dumps", "dumps"])
    assert "x (by name)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.onnx absent.onnx", "Model B: absent.onnx cannot be read"),
        ("dumps/x.npy a.onnx", "Model A: This is not an ONNX or TFLite model"),
        ("a.onnx --dumps b.onnx", "is not a folder"),
        ("a.onnx --dumps empty", "no dumps"),
        ("a.onnx --dumps notes", "No file could be matched"),
    ],
)
def test_input_that_cannot_be_used(capsys, words, message):
    assert main(["diff", *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_python_takes_a_second_model_or_dumps():
    for given in ({}, {"b": "b.onnx", "dumps": "dumps"}):
        with pytest.raises(engine.CaseError, match="either"):
            engine.diff("a.onnx", **given)


def test_it_shows_progress_and_can_be_stopped():
    model, shares, stops = MODELS / "mixed_padding.onnx", [], []
    with stoppable(lambda: stops.append(len(shares))):
        diff_models(model, model, progress=lambda share, work: shares.append(share))
    assert shares == sorted(shares)
    assert shares[-1] > 0.8
    assert max(stops) >= len(shares) - 1


@pytest.mark.parametrize("name", ["mixed_padding.onnx", "same_stride_2_int8.tflite"])
def test_a_damaged_model_gives_a_verdict_or_a_clear_error(name):
    data, random, verdicts = (MODELS / name).read_bytes(), np.random.default_rng(0), set()
    for _ in range(25):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(8, len(data), 3)] = random.integers(0, 256, 3)
        try:
            verdicts.add(engine.diff(data, damaged.tobytes())["verdict"])
        except engine.CaseError:
            verdicts.add("refused")
    assert "differs" in verdicts
