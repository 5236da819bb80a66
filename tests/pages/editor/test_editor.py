import io
import json
from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from engine import run, runtimes
from engine.case import Case, limits
from engine.core.indirection import UNWRITTEN
from tests.pages.controls import (
    case_in_address,
    change,
    control,
    document,
    link,
    open_section,
    picture,
    rerun,
)

VECTORS = Path(__file__).parents[2] / "data/vectors"
POOL = {"op": "max_pool", "input": {"shape": [1, 4, 4, 1], "seed": 1}, "kernel": [2, 2]}
CONV = {
    "op": "conv",
    "input": {"shape": [1, 5, 5, 1], "seed": 1},
    "weights": {"shape": [1, 3, 3, 1], "seed": 2},
}


def page(default, options):
    import streamlit as st

    from pages.views.editor import Preset, edited_case
    from pages.views.shell.history import follow_history

    follow_history("pooling", {})
    st.session_state["shown"] = None
    presets = [Preset("Strided", "It skips.", default | {"stride": 2})]
    with edited_case(default, presets=presets, **options) as case:
        st.session_state["shown"] = case


def opened(case=None, default=CONV, parameters=(), **options):
    app = AppTest.from_function(page, args=(default, options), default_timeout=60)
    app.query_params.update(parameters)
    if case is not None:
        app.query_params["case"] = case if isinstance(case, str) else json.dumps(case)
    return rerun(app)


def shown(app):
    return app.session_state["shown"]


def vectors(name, step):
    return [json.loads(line) for line in (VECTORS / name).read_text().splitlines()[::step]]


def upload(app, label, name, data):
    control(app, label).upload(name, data)
    return rerun(app)


def test_the_address_follows_each_control_and_keeps_the_view():
    app = change(opened(parameters={"pin": "output,1,1"}), "Stride x", 2)
    change(app, "Pad bottom", 3)
    assert (case_in_address(app).stride, case_in_address(app).padding) == ((1, 2), (0, 0, 3, 0))
    assert shown(opened(link(app)["case"])).to_json() == shown(app).to_json()
    assert link(app)["pin"] == "output,1,1"


def test_a_preset_drops_the_view_and_is_marked_until_it_is_changed():
    app = change(opened(parameters={"pin": "output,1,1"}), "Examples", "Strided")
    assert shown(app).stride == (2, 2)
    assert "pin" not in link(app)
    assert "It skips." in opened(link(app)["case"]).markdown[0].value
    assert control(change(app, "Height", 9), "Examples").value is None


def test_same_shows_its_numbers_and_leaves_the_users_own():
    app = change(change(opened(POOL), "Pad left", 5), "Padding", "same_upper")
    sides = [f"Pad {side}" for side in ("top", "left", "bottom", "right")]
    assert [control(app, side).value for side in sides] == [0, 0, 1, 1]
    assert shown(change(app, "Padding", "explicit")).padding == (0, 5, 0, 0)
    change(app, "Padding", "same_lower")
    assert shown(change(app, "Pad right", 2)).padding == (1, 1, 0, 2)


def test_a_number_too_large_for_the_browser_gets_the_limits_message():
    app = open_section(opened(), "More options")
    for label, value in [("Channels", 2), ("Groups", 2), ("Filters", 4), ("Channels", 2**53 - 1)]:
        change(app, label, value)
    assert control(app, "Filters").value > 2**53
    assert "limit" in app.error[0].value


EXTREMES = [
    POOL | {"kernel": 0, "stride": limits.EXTENT.most, "pad_value": "nan"},
    POOL | {"input": {"shape": [1, 1, 2**25, 1], "seed": 10**30}, "activation": ["-inf", "inf"]},
    POOL | {"input": {"shape": [1, 1, 1, 1], "dtype": "int32", "zero_point": -(2**31)}},
    POOL | {"input": {"shape": [1, 2, 2, 1], "dtype": "int8", "scale": 3e38}, "groups": 7},
    CONV | {"input": {"shape": [1, 3, 3, 1], "zero_point": 10**20}, "count_padding": True},
]


@pytest.mark.parametrize(
    "case", EXTREMES + vectors("litert.jsonl", 37) + vectors("onnxruntime.jsonl", 41)
)
def test_a_linked_case_opens_unchanged(case):
    app = opened(case)
    for expander in app.sidebar.expander:
        if expander.label != "Download":
            open_section(app, expander.label)
    assert shown(app).to_json() == Case.parse(case).to_json()


@pytest.mark.parametrize("case", vectors("xnnpack_indirection.jsonl", 9))
def test_a_bare_buffer_opens_as_the_operator_that_reads_it(case):
    buffer = runtimes.plan(shown(opened(case))).buffer
    pointers = buffer.pointers[buffer.pointers != UNWRITTEN]
    assert pointers.tolist() == run(case).to_json()["pointers"]


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("{", "not valid JSON"),
        (POOL | {"strid": 2}, "did you mean 'stride'"),
        (POOL | {"runtime": "torch"}, "did you mean 'pytorch'"),
        (" " * 40_000, "characters in a link"),
    ],
)
def test_a_broken_link_is_explained_and_kept(link, cause):
    app = opened(link)
    assert cause in rerun(app).error[0].value
    assert shown(app) is None
    assert not app.session_state["tab"].steps
    assert shown(change(app, "Height", 6)).input_size == (6, 5)


def test_a_malformed_case_keeps_its_controls_and_its_last_link():
    app = change(open_section(change(opened(), "Height", 6), "More options"), "Pad value", "six")
    assert "pad\\_value" in app.error[0].value
    assert control(app, "Pad value").value == "six"
    assert case_in_address(app).input_size == (6, 5)
    assert shown(change(app, "Pad value", "−inf")).pad_value == -np.inf


def test_a_case_is_adapted_to_the_page_and_says_so():
    halves = CONV | {"runtime": "pytorch", "input": CONV["input"] | {"dtype": "float16"}}
    app = opened(halves, POOL, operators=["avg_pool", "max_pool"], runtimes=["xnnpack"])
    assert app.text[0].value == (
        "Your case, adapted to this page: max pool in place of convolution, "
        "XNNPACK in place of PyTorch, float32 in place of float16."
    )
    assert (shown(app).op, shown(app).kernel) == ("max_pool", (3, 3))
    assert document(app).cases["case"].case.to_json() == Case.parse(halves).to_json()


def test_a_picture_survives_every_other_control():
    pixels, png = picture()
    app = open_section(open_section(opened(), "Input values"), "More options")
    upload(app, "Or a PNG, JPEG, .npy, CSV or raw file", "photo.png", png)
    first = shown(app).channels_last_input
    assert np.corrcoef(first.ravel(), pixels.ravel())[0, 1] > 0.99999
    assert json.loads(link(app)["case"])["input"]["values"]["file"] == "photo.png"
    changes = {"Kernel height": 7, "Type": "int8", "Operator": "avg_pool", "Layout": "NCHW"}
    for label, value in (*changes.items(), ("Height", 3), ("Type", "float32"), ("Height", 224)):
        change(app, label, value)
    assert np.array_equal(shown(app).channels_last_input, first)
    assert shown(change(app, "Operator", "conv")).weights.shape == (1, 7, 3, 3)


def test_a_paste_that_cannot_be_read_changes_nothing():
    app = change(open_section(opened(), "Input values"), "Paste the input", "[[1, 2], [3, 4]]")
    assert shown(app).channels_last_input[0, :, :, 0].tolist() == [[1, 2], [3, 4]]
    change(app, "Paste the input", "no numbers")
    assert app.sidebar.error
    assert shown(app).input_size == (2, 2)


def test_an_ambiguous_file_is_asked_about():
    file = io.BytesIO()
    np.savez(file, first=np.ones((1, 4, 4, 1)), second=np.full((1, 6, 6, 1), 2.0))
    app = open_section(opened(), "Input values")
    upload(app, "Or a PNG, JPEG, .npy, CSV or raw file", "both.npz", file.getvalue())
    assert shown(app).input_size == (5, 5)
    (question,) = (box for box in app.selectbox if "Which" in box.label)
    assert shown(change(app, question.label, "second")).input_size == (6, 6)


def test_what_was_assumed_can_be_changed_and_changed_back():
    app = change(open_section(opened(), "Input values"), "Paste the input", "1 2 3\n4 5 6")
    assert shown(app).input_size == (2, 3)
    assert shown(change(app, "Shape", "1x3x2x1")).input_size == (3, 2)
    assert change(app, "Shape", "1x9x9x1").sidebar.error
    assert shown(change(app, "Shape", "1x2x3x1")).input_size == (2, 3)
    assert shown(change(app, "Element type", "float16")).input.dtype == "float16"


def test_a_file_of_cases_opens_each_and_explains_a_bad_line():
    lines = "\n".join(map(json.dumps, [POOL, {"op": "conv"}, CONV | {"stride": 3}]))
    app = open_section(opened(), "Open a case file")
    upload(app, "A case in JSON, or one a line", "cases.jsonl", lines.encode())
    assert shown(app).op == "max_pool"
    assert "Line 2" in change(app, "Case", 1).sidebar.error[0].value
    assert shown(change(app, "Case", 2)).stride == (3, 3)


def test_a_key_without_a_control_can_be_removed():
    app = open_section(opened(CONV | {"zero_buffer": 3}), "More options")
    change(app, "Also in this case; click to remove", "zero_buffer")
    assert shown(app).zero_buffer is None
