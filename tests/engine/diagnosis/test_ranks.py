"""The words of a diagnosis in 1-D and 3-D, for adaptive pools, and for a guessed intent."""

import numpy as np
import pytest

import engine
from engine.diagnosis import FAULTS
from engine.diagnosis.probes import most_revealing
from engine.export.c_files import probe_header
from engine.export.report import call_text, headline, markdown
from tests.engine.diagnosis.calls import causes_of, diagnosis_of, pool
from tests.engine.diagnosis.faulty_kernel import Kernel

LINE, IMAGE, VOLUME = (1, 9, 1), (1, 6, 7, 1), (1, 5, 6, 7, 1)
INT8 = {"shape": [1, 6, 7, 2], "dtype": "int8", "seed": 3, "scale": 0.5, "zero_point": -7}


def adaptive(shape, output_size, op="avg_pool"):
    return pool(op, shape, kernel=None, padding=0, output_size=output_size)


@pytest.mark.parametrize(
    ("shape", "symptom", "pads"),
    [
        (LINE, "The last column is missing", "two"),
        (IMAGE, "The last row and column are missing", "four"),
        (VOLUME, "The last plane, row and column are missing", "six"),
    ],
)
def test_a_faults_words_name_the_cases_own_axes(shape, symptom, pads):
    case = pool(shape=shape)
    words = FAULTS["end_pad_copies_begin"].words.filled_for(case)
    assert words.symptom.startswith(symptom)
    assert f"all {pads} pads" in words.fix
    assert not any("{" in "".join(one.words.filled_for(case)) for one in FAULTS.values())


def test_a_3d_fix_is_in_the_runtimes_own_pad_order():
    case = pool(shape=VOLUME, padding=[0, 1, 2, 1, 0, 1], runtime="onnxruntime")
    output = Kernel(case, ["pad_order_interleaved"]).output()
    explanation = diagnosis_of(case, output).explanations[0]
    assert explanation.title == "The pads are read as front, back, top, bottom, left, right"
    assert "front 0, top 2, left 0, back 1, bottom 1, right 1" in explanation.details
    assert "`pads=[0, 1, 2, 1, 0, 1]`" in explanation.fix


@pytest.mark.parametrize(
    ("shape", "cells", "side", "divisors", "columns"),
    [
        (LINE, np.s_[0, -1], "right", (3, 2), "| image | column | channel |"),
        (VOLUME, np.s_[0, -1, 1:-1, 1:-1], "back", (19, 18), "| image | plane | row | column |"),
    ],
)
def test_findings_name_the_side_and_the_divisor(shape, cells, side, divisors, columns):
    case, (faulty, right) = pool(shape=shape), divisors
    output = engine.run(case).output.copy()
    output[cells] *= right / faulty
    diagnosis = diagnosis_of(case, output)
    assert diagnosis.findings[0] == f"The errors lie along the border: {side} (1 deep)."
    assert f"The wrong cells imply a divisor of {faulty} in place of {right}." in diagnosis.findings
    assert columns in markdown(diagnosis)


@pytest.mark.parametrize("op", ["avg_pool", "l2_pool", "max_pool"])
@pytest.mark.parametrize("shape", [LINE, IMAGE, VOLUME])
def test_a_separate_pad_with_another_value_is_found(shape, op):
    case = pool(op, shape, pad_value=2)
    diagnosis = diagnosis_of(case, engine.run(case.replace(pad_value=500)).output)
    assert diagnosis.explanations[0].causes == ("pad_stray_constant",)
    assert diagnosis.explanations[0].details.startswith("The padding holds 500.")


def test_a_wrong_depth_implies_a_padding():
    findings = diagnosis_of(pool(shape=VOLUME), {"shape": [1, 9, 6, 7, 1]}).findings
    assert findings == ("A depth of 9 takes a total padding of 6 there, not 2.",)


def test_an_adaptive_pools_findings_do_not_speak_of_padding():
    case = adaptive(IMAGE, [4, 3])
    output = engine.run(case).output.copy()
    output[0, 1, 1] += 0.37
    assert diagnosis_of(case, output).findings[0] == "The errors lie at (1, 1)."
    for observed in (output, {"shape": [1, 5, 3, 1]}):
        diagnosis = diagnosis_of(case, observed)
        assert diagnosis.verdict == "unexplained"
        assert "padding" not in " ".join(diagnosis.findings)


@pytest.mark.parametrize("kernel", [2, 3, 4])
def test_each_usual_fixed_kernel_in_place_of_adaptive_windows(kernel):
    plain = pool(shape=(1, 14, 1), kernel=kernel, stride=2, padding=0)
    output = engine.run(plain).output[:, :6]
    (explanation,) = diagnosis_of(adaptive((1, 14, 1), 6), output).explanations
    assert explanation.causes == ("adaptive_fixed_window",)
    assert explanation.details.startswith(f"The kernel is {kernel}, at stride 2.")


def test_a_call_is_told_without_its_defaults():
    assert call_text(adaptive(LINE, 4)) == "adaptive avg_pool to 4 on float32 1×9×1 NWC"
    assert call_text(pool(shape=LINE, dilation=2)).startswith(
        "avg_pool 3, stride 1, padding [1, 1], dilation [2] on"
    )
    assert "dilation" not in call_text(pool(shape=VOLUME))


def test_a_probe_says_how_its_arrays_lie():
    weights = {"shape": [1, 3, 1], "fill": "ones"}
    probe, _ = most_revealing(pool("conv", LINE, weights=weights, kernel=None))
    header = probe_header(probe)
    assert "[1, 9, 1], NWC" in header
    assert "[1, 3, 1], OWI" in header


@pytest.mark.parametrize("tolerance", [None, 0])
@pytest.mark.parametrize("rounding", ["avg_truncates", "avg_ties_away"])
def test_one_step_from_a_guessed_intent_is_blamed_on_nothing(rounding, tolerance):
    case = pool(input=INT8, runtime="pytorch", tolerance=tolerance)
    output = Kernel(case, [rounding]).output()
    diagnosis = diagnosis_of(case, output)
    assert (diagnosis.verdict, diagnosis.explanations) == ("incomplete", ())
    assert "one stored step" in diagnosis.findings[0]
    assert "only a guess" in diagnosis.notes[0]
    assert diagnosis_of(case.replace(tolerance=1), output).verdict == "agrees"
    assert [rounding] in causes_of(case.replace(runtime="generic"), output)


def test_a_match_with_a_guessed_intent_says_what_it_matches():
    case = pool(input=INT8, runtime="pytorch")
    diagnosis = diagnosis_of(case, Kernel(case).output())
    assert diagnosis.verdict == "agrees"
    assert headline(diagnosis).startswith("The output matches the textbook")


def test_a_larger_fault_is_still_named_under_a_guessed_intent():
    case = pool(input=INT8, runtime="pytorch")
    output = Kernel(case, ["divisor_counts_padding", "avg_truncates"]).output()
    assert causes_of(case, output) == [["divisor_counts_padding"]]
