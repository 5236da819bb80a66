"""`show` without a browser: what it draws, what it refuses, and the figure."""

import json
import re
from html import escape
from typing import get_args

import numpy as np
import pytest

import engine
from engine.api import Picture
from engine.board.pictures import PICTURES

POOL = {"op": "avg_pool", "input": {"shape": [1, 4, 4, 2]}, "kernel": 3, "padding": 1}
CONV = {"op": "conv", "input": {"shape": [1, 4, 4, 1]}, "weights": {"shape": [1, 3, 3, 1]}}
WRONG = POOL | {"observed": engine.run(POOL | {"count_padding": True}).output}
CEIL = {"op": "avg_pool", "input": {"shape": [1, 5, 5, 1]}, "kernel": 2, "stride": 2}
CEIL |= {"padding": 1, "ceil_mode": True, "count_padding": True, "runtime": "pytorch"}


def heatmaps(board):
    return {trace.name: np.array(trace.z) for trace in board.figure().data}


def test_the_signature_names_every_picture():
    assert set(get_args(Picture)) == {*PICTURES, "diagnosis"}


@pytest.mark.parametrize("picture", PICTURES)
def test_every_picture_has_tables_and_a_figure(picture):
    case = POOL if picture in ("pooling", "bounds") else CONV | {"runtime": "xnnpack", "padding": 1}
    board = engine.show(case, picture)
    assert board._repr_html_().count("<table") == len(board.figure().data) > 1


@pytest.mark.parametrize("shape", [[1, 5, 1], [1, 3, 4, 1], [1, 2, 3, 4, 1]])
def test_the_figure_holds_the_real_values_at_any_rank(shape):
    case = {"op": "max_pool", "input": {"shape": shape}, "kernel": 2}
    (drawn,) = (z for name, z in heatmaps(engine.show(case)).items() if name.startswith("Output"))
    assert drawn.ravel().tolist() == engine.run(case).output.ravel().tolist()


@pytest.mark.parametrize(
    ("pin", "against"),
    [
        ((88, 88), None),
        (np.array([88, 88]), None),
        (("count", 88, 88), None),
        (("output", 88, 88), "litert"),
    ],
)
def test_a_pin_and_a_channel_choose_the_part_of_a_large_tensor(pin, against):
    case = {"op": "max_pool", "input": {"shape": [1, 90, 90, 3]}, "kernel": 2}
    board = engine.show(case, against=against, pin=pin, channel=np.int64(2))
    drawn = heatmaps(board)["Textbook" if against else "Output"]
    assert drawn[-1, -1] == engine.run(case).output[0, 88, 88, 2]


def test_a_diagnosis_opens_on_the_input_channel_that_was_asked_for():
    case = CONV | {"input": {"shape": [1, 4, 4, 2]}, "weights": {"shape": [1, 3, 3, 2]}}
    board = engine.show(case | {"observed": -engine.run(case).output}, input_channel=1)
    assert board.figure().data[0].z[0].tolist() == [2, 4, 6, 8]


def test_a_saved_diagnosis_keeps_its_fix(tmp_path):
    engine.show(WRONG).save(tmp_path / "board.html")
    (data,) = re.findall('id="exported">({.*?)</script>', (tmp_path / "board.html").read_text())
    assert f"Fix: {engine.diagnose(WRONG)['explanations'][0]['fix']}" in json.loads(data)["remarks"]


@pytest.mark.parametrize("given", [WRONG, engine.diagnose(WRONG)])
def test_a_diagnosis_is_drawn_under_its_cause(given):
    board = engine.show(given)
    assert repr(board).startswith(engine.diagnose(WRONG)["explanations"][0]["title"])
    assert heatmaps(board)["Observed"].tolist() == WRONG["observed"][0, :, :, 0].tolist()


def test_a_comparison_is_drawn_against_the_runtime_that_differs():
    found = engine.compare(CEIL)
    assert {"PyTorch", "Compute Library reference"} <= heatmaps(engine.show(found)).keys()
    assert "Output size: PyTorch gives 3×3" in repr(engine.show(found))
    assert not heatmaps(engine.show(found, against="onnxruntime"))["Difference"].any()
    assert "XNNPACK refuses it" in repr(engine.show(found, against="xnnpack"))


def test_a_name_stays_text(tmp_path):
    name = "</script><b onclick='x'>$y$"
    board = engine.show(POOL | {"name": name})
    assert escape(name) in board._repr_html_() and name not in board._repr_html_()
    assert not set("<$") & set(board.figure().layout.title.text)
    board.save(tmp_path / "board.HTML")
    (data,) = re.findall('id="exported">({.*?)</script>', (tmp_path / "board.HTML").read_text())
    assert json.loads(json.loads(data)["source"])["title"] == name


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (POOL, {"channel": 2}, "channel: this board has 2"),
        (POOL, {"batch": -1}, "batch: this board has 1"),
        (POOL, {"channel": 0.5}, "not a whole number"),
        (POOL, {"pin": (4, 0)}, r"shows no cell \(4, 0\)"),
        (POOL, {"pin": ("inputs", 0, 0)}, "the panels are input, total, divisor and output"),
        (POOL, {"picture": "convolution"}, "this case has pooling"),
        (POOL, {"against": "torch"}, "did you mean 'pytorch'"),
        (POOL, {"picture": "window", "against": "pytorch"}, "either picture or against"),
        (POOL | {"runtime": "ethosn"}, {}, "nothing to draw. Ethos-N"),
        (WRONG, {"explanation": 9}, "explanation: this diagnosis has"),
        (dict(engine.compare(CEIL)), {}, "not a copy"),
        (np.ones(3), {}, 'goes under "input"'),
    ],
)
def test_what_cannot_be_shown_is_named(given, options, message):
    with pytest.raises(engine.CaseError, match=message):
        engine.show(given, **options)


def test_save_writes_only_html(tmp_path):
    with pytest.raises(engine.CaseError, match=r"must end in \.html"):
        engine.show(POOL).save(tmp_path / "board.png")
    assert not list(tmp_path.iterdir())
