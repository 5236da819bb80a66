"""1-D, 3-D and adaptive cases on the pages: opened whole, edited at their rank, never destroyed."""

import json

import pytest

from engine.case import Case
from engine.case.operators import OPERATORS
from pages.views.presets import presets_of
from tests.pages.controls import (
    boards,
    case_in_address,
    change,
    control,
    document,
    open_section,
    rerun,
)

STRIP = {
    "op": "conv",
    "runtime": "onnxruntime",
    "layout": "NCW",
    "input": {"shape": [1, 2, 9], "seed": 1},
    "weights": {"shape": [3, 2, 2], "seed": 2},
    "kernel": [2],
    "dilation": [2],
    "padding": [2, 0],
}
VOLUME = {
    "op": "max_pool",
    "runtime": "onnxruntime",
    "input": {"shape": [1, 3, 4, 5, 2], "seed": 1},
    "kernel": [2, 3, 2],
    "stride": [1, 2, 1],
    "padding": [1, 0, 1, 0, 1, 0],
}
ADAPTIVE = {"op": "avg_pool", "input": {"shape": [1, 5, 7, 1], "seed": 1}, "output_size": [3, 4]}
CASES = pytest.mark.parametrize("case", [STRIP, VOLUME, ADAPTIVE], ids=["1-D", "3-D", "adaptive"])


def own_page(case):
    return "convolution" if "weights" in case else "pooling"


def held(app):
    return document(app).cases["case"].case.to_json()


def words(app):
    return " ".join(one.value for one in (*app.markdown, *app.info, *app.caption))


@CASES
@pytest.mark.parametrize("path", [None, "", "compare", "diagnose"])
def test_a_link_opens_whole_and_the_visit_changes_nothing(open_page, case, path):
    app = rerun(open_page(own_page(case) if path is None else path, case))
    assert boards(app)
    assert not app.error
    assert held(app) == case_in_address(app).to_json() == Case.parse(case).to_json()


@CASES
def test_a_case_file_opens_whole_and_gets_a_link(open_page, case):
    app = open_section(open_page(own_page(case)), "Open a case file")
    control(app, "A case in JSON, or one a line").upload("case.json", json.dumps(case).encode())
    assert case_in_address(rerun(app)).to_json() == Case.parse(case).to_json()


@CASES
def test_every_section_of_the_sidebar_opens(open_page, case):
    app = open_page(own_page(case), case)
    for label in ("Input values", "More options", "Download"):
        open_section(app, label)
    change(app, "Edit cells", True)
    assert not app.error
    assert held(app) == Case.parse(case).to_json()


@CASES
@pytest.mark.parametrize("path", ["indirection", "zero-pointer", "access-windows"])
def test_a_page_for_images_says_so_and_keeps_the_case(open_page, case, path):
    app = rerun(open_page(path, case))
    assert ("adaptive pool" if case is ADAPTIVE else f"is {Case.parse(case).rank}-D") in words(app)
    assert own_page(case).capitalize() in app.get("page_link")[0].proto.label
    assert held(app) == Case.parse(case).to_json()


@pytest.mark.parametrize("case", [VOLUME, ADAPTIVE])
def test_bounds_checks_give_way_to_the_windows(open_page, case):
    app = rerun(open_page("pooling", case, show="Bounds checks"))
    assert "over a 2-D image" in words(app)
    assert boards(app)


@pytest.mark.parametrize(
    ("case", "label", "value", "changed"),
    [
        (STRIP, "Pad right", 1, {"padding": [2, 1]}),
        (STRIP, "Width", 7, {"input": {"shape": [1, 2, 7], "seed": 1}}),
        (VOLUME, "Kernel depth", 3, {"kernel": [3, 3, 2]}),
        (VOLUME, "Stride z", 2, {"stride": [2, 2, 1]}),
        (VOLUME, "Pad back", 1, {"padding": [1, 0, 1, 1, 1, 0]}),
        (ADAPTIVE, "Output width", 2, {"output_size": [3, 2]}),
        (ADAPTIVE, "Adaptive", False, {"output_size": None, "kernel": [3, 3]}),
    ],
)
def test_a_control_changes_its_own_key_alone(open_page, case, label, value, changed):
    app = change(open_page(own_page(case), case), label, value)
    assert case_in_address(app).to_json() == Case.parse(case | changed).to_json()


def test_a_pool_that_was_adaptive_for_a_while_gets_its_window_back(open_page):
    app = change(open_page("pooling", VOLUME), "Adaptive", True)
    assert case_in_address(app).output_size == (3, 2, 5)
    assert held(change(app, "Adaptive", False)) == Case.parse(VOLUME).to_json()


def test_adaptive_windows_are_listed(open_page):
    assert "| Height | 5 | 3 | `[0, 2)` `[1, 4)` `[3, 5)` |" in words(
        open_page("pooling", ADAPTIVE)
    )


@pytest.mark.parametrize("path", ["convolution", "pooling"])
def test_each_example_is_drawn_and_marked(open_page, path):
    app = open_page(path)
    for preset in presets_of(path)[1:]:
        change(app, "Examples", preset.title)
        assert boards(app)
        assert preset.notice in words(app)


def test_a_new_operator_appears_in_the_editor(open_page, monkeypatch):
    new = OPERATORS["max_pool"].but(name="peak_pool", title="Peak pool")
    monkeypatch.setitem(OPERATORS, new.name, new)
    app = change(open_page("", VOLUME), "Operator", new.name)
    assert case_in_address(app).to_json() == Case.parse(VOLUME | {"op": new.name}).to_json()
