"""Everything in a case can be entered, and nothing that was entered turns into something else."""

import numpy as np
import pytest

from engine.case import Case
from pages.views.document.work import Work
from tests.pages.controls import change, control, open_section, press, rerun
from tests.pages.editor.test_editor import CONV, POOL, opened, shown
from tests.pages.firmware_layer import BIAS, LAYER, SCALES, WEIGHTS, listed

INT8 = Case.parse(LAYER | {"bias": None, "weights": {"values": WEIGHTS}}).to_json()
MORE = "More options"
# For each key: a case, the section to open, a control, its new value, and what the key becomes.
ENTERED = {
    "op": (POOL, None, "Operator", "avg_pool", "avg_pool"),
    "runtime": (POOL, None, "Runtime", "litert", "litert"),
    "input": (POOL, None, "Height", 5, {"shape": [1, 5, 4, 1], "seed": 1}),
    "kernel": (POOL, None, "Kernel width", 3, [2, 3]),
    "output_size": (POOL, None, "Adaptive", True, [3, 3]),
    "stride": (POOL, None, "Stride x", 2, [1, 2]),
    "dilation": (POOL, None, "Dilation y", 2, [2, 1]),
    "padding": (POOL, None, "Pad left", 1, [0, 1, 0, 0]),
    "ceil_mode": (POOL, None, "Ceil mode", True, True),
    "count_padding": (POOL | {"op": "avg_pool"}, None, "Count padding", True, True),
    "weights": (CONV, None, "Filters", 2, {"shape": [2, 3, 3, 1], "seed": 2}),
    "layout": (POOL, MORE, "Layout", "NCHW", "NCHW"),
    "pad_mode": (POOL, MORE, "Pad mode", "reflect", "reflect"),
    "pad_value": (POOL, MORE, "Pad value", "7", 7),
    "activation": (POOL, MORE, "Clamp to", 6.0, [None, 6]),
    "groups": (INT8, MORE, "Groups", 2, 2),
    "output_padding": (
        CONV | {"op": "conv_transpose", "stride": 2},
        MORE,
        "Output pad x",
        1,
        [0, 1],
    ),
    "bias": (CONV, "Bias", "Paste the bias", "2.5", {"shape": [1], "values": [2.5]}),
    "output": (INT8, "Quantization", "Output scale", "0.5", {"scale": 0.5, "zero_point": 5}),
}
# These have a control on one page, or none. Every page keeps them, and offers to remove them.
CARRIED = {
    **dict.fromkeys(("name", "source", "url", "symptom", "cause", "observed_by"), "a note"),
    "buffer": "igemm",
    "tile": 2,
    "primary_tile": 25,
    "old_step_height": True,
    "zero_buffer": 3,
    "redirects": [[0, 1]],
    "bounds": "per_tap",
    "observed": {"shape": [1, 3, 3, 1]},
    "tolerance": 0.5,
}
TESTED_BELOW = {"as_if", "weights_layout"}
# The format has one version, and a recorded result no longer holds after an edit.
NEVER_EDITED = {"format", "expect"}


def test_the_editor_knows_every_key_of_the_case_format():
    assert {*ENTERED, *CARRIED, *TESTED_BELOW, *NEVER_EDITED} == Case.model_fields.keys()


@pytest.mark.parametrize("key", ENTERED)
def test_a_key_has_a_control(key):
    case, section, label, value, expected = ENTERED[key]
    app = open_section(opened(case), section) if section else opened(case)
    assert shown(change(app, label, value)).to_json()[key] == expected


def test_the_other_keys_outlast_an_edit_and_can_be_removed():
    app = change(open_section(opened(CONV | CARRIED), MORE), "Clamp to", 6.0)
    for key, value in CARRIED.items():
        assert shown(app).to_json()[key] == value
    for key in sorted(CARRIED, key=lambda key: key != "redirects"):
        assert key not in shown(change(app, "Also in this case; click to remove", key)).to_json()


def test_a_faulty_kernel_is_named_kept_and_removable():
    fault = [{"fault": "pad_stray_constant", "value": 7}]
    app = change(opened(CONV | {"padding": 1, "as_if": fault}), "Height", 6)
    assert shown(app).to_json()["as_if"] == fault
    assert "faulty one" in app.sidebar.warning[0].value
    assert not shown(press(app, "Remove the fault")).as_if
    assert not app.sidebar.warning


def test_the_order_of_the_weights_is_asked_and_can_be_changed():
    app = open_section(opened(INT8), "Weights")
    change(app, "Paste the weights", listed(WEIGHTS.transpose(0, 3, 1, 2)))
    question = "In which order are the axes of the weights tensor?"
    assert not np.array_equal(shown(change(app, question, "HWIO")).weights.array, WEIGHTS)
    assert np.array_equal(shown(change(app, question, "OIHW")).weights.array, WEIGHTS)


@pytest.mark.parametrize(
    "text", [listed(SCALES), str(np.array(SCALES)), f"s[4] = {{{listed(SCALES)}}};"]
)
def test_a_list_of_scales_is_one_for_each_filter(text):
    app = change(open_section(opened(INT8), "Quantization"), "Weight scale", text)
    assert shown(app).weights.scale == tuple(SCALES)


@pytest.mark.parametrize(
    ("label", "text", "why"),
    [
        ("Weight scale", "0.1, 0.2, 0.3", "4 filters"),
        ("Weight scale", "0,5", "decimal mark"),
        ("Weight scale", "0", "positive"),
        ("Input scale", "0.1 0.2", "only weights"),
        ("Weight zero point", "1, 2, 1, 1", "differ"),
        ("Output zero point", "300", "does not fit"),
    ],
)
def test_numbers_that_do_not_fit_stay_in_their_field_and_change_nothing(label, text, why):
    app = change(open_section(opened(INT8), "Quantization"), label, text)
    assert why in app.sidebar.error[0].value
    assert (control(app, label).value, shown(app).to_json()) == (text, INT8)


def test_a_bias_can_be_pasted_before_the_filters_are_set():
    app = change(open_section(opened(CONV), "Bias"), "Paste the bias", listed(BIAS))
    assert "1 filter" in app.sidebar.error[0].value
    assert shown(change(app, "Filters", 4)).bias is None
    assert shown(press(app, "It fits now: use it")).bias.array.tolist() == BIAS.tolist()
    assert shown(press(app, "Remove the bias")).bias is None


def test_the_rank_has_a_control():
    app = change(open_section(opened(POOL | {"padding": [1, 0]}), MORE), "Spatial axes", 3)
    assert (shown(app).input_size, shown(app).padding) == ((4, 4, 4), (1, 1, 0, 1, 1, 0))


@pytest.mark.parametrize("rank", [1, 3])
@pytest.mark.parametrize("case", [LAYER | {"stride": [2, 1], "padding": [1, 0, 2, 1]}, POOL])
def test_another_rank_and_back_loses_nothing(case, rank):
    work = Work.of(case)
    other = work.edited({"rank": rank})
    assert (other.fault, other.case.rank) == ("", rank)
    assert other.edited({"rank": 2}).case.to_json() == work.edited({}).case.to_json()


def test_what_is_rarely_needed_is_folded_until_it_is_set():
    assert "Pad mode" not in [box.label for box in rerun(opened(POOL)).selectbox]
    assert control(opened(POOL | {"pad_mode": "reflect"}), "Pad mode").value == "reflect"
