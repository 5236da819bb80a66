"""The gallery's entries against the reports and recorded results that they come from."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.board.pictures import board_for
from engine.board.view import View
from engine.case import Case
from engine.core.execute import execute
from engine.diagnosis import diagnose
from engine.learn.gallery import bugs, search

DATA = Path(__file__).parents[2] / "data"
REPORTS = [json.loads(line) for line in (DATA / "reports.jsonl").read_text().splitlines()]
RECORDED = {
    "litert_wrong_row": ("litert", "litert-avg_pool-7x7-stride2-same"),
    "ort_negative_same": ("onnxruntime", "onnxruntime-avg-same-wide-stride"),
    "ethosn_negative_average": ("ethosn", "ethosn_i8_constant_negative"),
    "acl_even_dilated_kernel": ("acl_reference", "acl_conv_even_dilation2_shifted"),
}


@pytest.mark.parametrize("report", REPORTS, ids=lambda report: report["name"])
def test_every_report_is_an_entry(report):
    bug = bugs()[report["name"]]
    assert (bug.url, bug.fault) == (report["url"], report["cause"])
    assert (bug.measured_with is None) == (report["observed_by"] == "simulation")
    assert bug.reported
    np.testing.assert_array_equal(engine.run(bug.case).output, engine.run(report).output)
    np.testing.assert_array_equal(bug.case.observed.values, Case.parse(report).observed.values)


@pytest.mark.parametrize("name", RECORDED)
def test_a_measured_oddity_shows_what_was_recorded(name):
    file, vector = RECORDED[name]
    lines = map(json.loads, (DATA / f"vectors/{file}.jsonl").read_text().splitlines())
    (recorded,) = (line["expect"]["output"] for line in lines if line["name"] == vector)
    assert bugs()[name].case.observed.values.tolist() == recorded["values"]


@pytest.mark.parametrize("bug", bugs().values(), ids=bugs())
def test_the_fault_gives_the_wrong_output_and_a_diagnosis_finds_it(bug):
    assert bug.version or bug.reported
    drawn = execute(bug.wrong_plan).values.reshape(bug.wrong_plan.channels_last_shape)
    np.testing.assert_allclose(drawn, bug.wrong_output, rtol=1e-5)
    # A link holds only the case, so its `as_if` alone has to show the bug.
    linked = engine.run(json.loads(json.dumps(bug.wrong_case.to_json()))).output
    np.testing.assert_allclose(linked.ravel(), bug.case.observed.values.ravel(), rtol=1e-5)
    explanations = diagnose(bug.case).to_json()["explanations"]
    assert [bug.fault] in [list(explanation["causes"]) for explanation in explanations]


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"query": "Float16 GUARD"}, ["acl_old_float16_guard"]),
        ({"query": "dilat", "operators": ["Max pooling"]}, ["ort_cuda_dilated_max"]),
        ({"kinds": ["Off by one"], "runtimes": ["CMSIS-NN"]}, ["cmsis_negative_half"]),
        ({"query": "7x7 average"}, ["litert_wrong_row"]),
        ({"query": "(.*) zebra"}, []),
    ],
)
def test_search(arguments, found):
    assert [bug.name for bug in search(**arguments)] == found


@pytest.mark.parametrize(
    ("query", "belongs"),
    [
        ("onnxruntime", lambda bug: "ONNX Runtime" in bug.runtimes),
        ("armnn", lambda bug: "Arm NN" in bug.runtimes),
        ("cmsisnn", lambda bug: "CMSIS-NN" in bug.runtimes),
        ("tfjs", lambda bug: "TensorFlow.js" in bug.runtimes),
        ("tflite", lambda bug: re.search("LiteRT|TFLite", f"{bug.runtimes} {bug.symptom}")),
        ("ACL", lambda bug: "Compute Library" in bug.runtimes),
        ("avgpool", lambda bug: bug.case.op == "avg_pool"),
        ("AveragePool", lambda bug: bug.case.op == "avg_pool"),
        ("MaxPool2d", lambda bug: bug.case.op == "max_pool" and bug.case.rank == 2),
        ("ConvTranspose", lambda bug: bug.case.op == "conv_transpose"),
        ("deconv", lambda bug: bug.case.op == "conv_transpose"),
        ("quantization", lambda bug: bug.case.input.quantized),
        ("quantisation", lambda bug: bug.case.input.quantized),
        ("fp16", lambda bug: bug.case.input.dtype == "float16"),
    ],
)
def test_search_knows_other_spellings(query, belongs):
    found = {bug.name for bug in search(query)}
    wanted = {name for name, bug in bugs().items() if belongs(bug)}
    assert wanted and wanted <= found
    assert len(found) <= len(wanted) + 3  # A few others mention the word in passing.


@pytest.mark.parametrize("bug", bugs().values(), ids=bugs())
def test_the_case_for_compare_shows_the_bug_after_travelling_in_a_link(bug):
    case, against = bug.compared
    board = board_for(Case.parse(case.to_json()), View(against=against))
    (difference,) = (panel for panel in board.panels if panel.key == "difference")
    assert np.any(difference.flags)


def test_an_empty_search_finds_the_reports_and_five_oddities():
    assert len(search()) == len(REPORTS) + 5
