"""Verdicts on public reports, on rare faults, and on outputs of which little is known."""

import json
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.case import Case
from engine.diagnosis import diagnose
from engine.export.report import markdown
from engine.readers.tensors import read_observed
from tests.engine.diagnosis.calls import causes_of, conv, diagnosis_of, pool
from tests.engine.diagnosis.faulty_kernel import LOWEST, Kernel

REPORTS = [
    json.loads(line)
    for line in (Path(__file__).parents[2] / "data/reports.jsonl").read_text().splitlines()
]


def pasted(case, text):
    return read_observed(text, "", case).tensor


def test_no_report_is_missing():
    assert len(REPORTS) == 35


@pytest.mark.parametrize("report", REPORTS, ids=lambda report: report["name"])
def test_a_public_report_gets_its_cause(report):
    told = diagnose(Case.parse(report)).to_json()
    found = [set(one["causes"]) for one in told["explanations"]]
    assert told["verdict"] == "explained"
    assert {report["cause"]} in found
    assert all(one["fix"] for one in told["explanations"])
    assert list(map(len, found)) == sorted(map(len, found))
    assert not any(first < second for first in found for second in found)


def test_skipped_padding_shows_under_an_infinite_weight():
    weights = {"shape": [1, 3, 3, 1], "values": ["inf", *range(8)]}
    case = conv(weights=weights)
    assert causes_of(case, Kernel(case).cells())[0] == ["pad_taps_skipped"]


def test_an_empty_window_has_another_lowest_value():
    case = pool("max_pool", kernel=1)
    output = np.maximum(engine.run(case).output, LOWEST)
    assert causes_of(case, output)[0] == ["empty_window_value"]


def test_the_old_float16_guard_drops_the_last_pixels():
    tensor = {"shape": [1, 6, 7, 1], "dtype": "float16"}
    case = pool("max_pool", input=tensor, kernel=5, padding=2, runtime="acl_neon")
    output = engine.run(case.replace(bounds="per_tap")).output
    assert causes_of(case, output) == [["old_float16_guard"]]


def test_another_runtimes_rules_are_a_cause():
    weights = {"shape": [1, 1, 1, 1]}
    case = conv((1, 8, 8, 1), weights=weights, stride=4, padding="same_upper", runtime="litert")
    output = engine.run(case.replace(runtime="onnxruntime")).output
    assert causes_of(case, output) == [["runtime:onnxruntime"]]


def test_a_zero_point_left_out_of_the_sum_hides_no_fault():
    tensor = {"shape": [1, 8, 7, 2], "dtype": "uint8", "seed": 1, "zero_point": 137}
    case = pool(input=tensor, runtime="ethosn", stride=2, padding=0, ceil_mode=True)
    output = Kernel(case, ["divisor_counts_overhang"]).output()
    assert causes_of(case, output)[0][0] == "divisor_counts_overhang"


def test_a_refused_call_starts_from_the_textbook():
    case = pool(runtime="litert", stride=2)
    diagnosis = diagnosis_of(case, Kernel(case, ["divisor_counts_padding"]).output())
    assert diagnosis.explanations[0].causes == ("divisor_counts_padding",)
    assert "starts from the textbook" in diagnosis.notes[0]


@pytest.mark.parametrize(
    ("runtime", "spelled"), [("onnxruntime", "pads=[1, 2, 0, 1]"), ("pytorch", "(2, 1, 1, 0)")]
)
def test_the_fix_is_in_the_runtimes_own_pad_order(runtime, spelled):
    case = conv(padding=[1, 2, 0, 1], runtime=runtime)
    (explanation,) = diagnosis_of(case, Kernel(case, ["pad_axes_swapped"]).output()).explanations
    assert spelled in explanation.fix


def test_a_shape_alone():
    case = pool("max_pool", (1, 6, 6, 1), stride=2, padding=0, ceil_mode=True)
    assert causes_of(case, {"shape": [1, 2, 2, 1]})[0] == ["ceil_mode_flipped"]
    right = diagnosis_of(case, {"shape": [1, 3, 3, 1]})
    assert right.verdict == "agrees"
    assert right.notes == ["Only the shape is known, so no value was checked."]


def test_a_print_with_gaps_and_four_decimals():
    case = pool(input=np.random.default_rng(0).normal(size=(1, 40, 40, 1)).astype("float32"))

    def printed(output):
        return np.array2string(output, precision=4, suppress_small=True)

    assert "..." in (right := printed(engine.run(case).output))
    assert diagnosis_of(case, pasted(case, right)).verdict == "agrees"
    wrong = printed(Kernel(case, ["divisor_counts_padding"]).output())
    assert causes_of(case, pasted(case, wrong)) == [["divisor_counts_padding"]]


def test_another_order_of_summing_agrees_unless_the_user_is_strict():
    random = np.random.default_rng(0)
    tensor, weights = (random.normal(0, 30, (n, 3, 3, 256)).astype("float32") for n in (1, 4))
    case = conv(input=tensor, weights=weights)
    in_order = engine.run(case.replace(runtime="acl")).output
    assert diagnosis_of(case, in_order).verdict == "agrees"
    assert diagnosis_of(case.replace(tolerance=0), in_order).verdict != "agrees"


def test_what_is_unexplained_still_says_where_and_what_it_implies():
    case = pool()
    output = engine.run(case).output.copy()
    output[0, -1, 1:-1] *= 6 / 7
    diagnosis = diagnosis_of(case, output)
    assert diagnosis.verdict == "unexplained"
    assert diagnosis.findings[0] == "The errors lie along the border: bottom (1 deep)."
    assert diagnosis.findings[1].startswith("Only windows that touch padding are wrong")
    assert "The wrong cells imply a divisor of 7 in place of 6." in diagnosis.findings


def test_one_wrong_cell_is_no_stray_constant():
    case = conv(weights={"shape": [1, 3, 3, 1]}, padding=[0, 0, 0, 1], shape=(1, 3, 4, 1))
    output = engine.run(case).output.copy()
    output[0, 0, -1] += 18
    assert diagnosis_of(case, output).verdict == "unexplained"


def test_an_input_of_ones_gets_a_probe_that_tells_the_causes_apart():
    case = conv(input={"shape": [1, 6, 8, 1], "fill": "ones"}, pad_mode="reflect")
    diagnosis = diagnosis_of(case, Kernel(case, ["pad_replicated"]).output())
    assert "same everywhere" in diagnosis.doubt
    probe = diagnosis.probe.case
    assert causes_of(probe, Kernel(probe, ["pad_replicated"]).output()) == [["pad_replicated"]]


def test_the_report_holds_a_case_that_gives_the_same_verdict():
    case = pool(name="``` <b>x</b> ```")
    text = markdown(diagnosis_of(case, Kernel(case, ["divisor_counts_padding"]).output()))
    assert text.startswith("## The divisor counts padding")
    assert "Case: ```` ``` <b>x</b> ``` ````" in text
    quoted = Case.parse(json.loads(text.split("```json\n")[1].split("```")[0]))
    assert quoted.name == case.name
    assert diagnose(quoted).explanations[0].causes == ("divisor_counts_padding",)
