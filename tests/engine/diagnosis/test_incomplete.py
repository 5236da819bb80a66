"""Where something was not checked, the verdict says so."""

import numpy as np
import pytest

import engine
from engine.case import Case
from engine.comparison import Agreement, contrast, outcome_of
from engine.diagnosis import evidence
from engine.export.report import headline, markdown, plain_lines
from tests.engine.diagnosis.calls import causes_of, conv, diagnosis_of, pool
from tests.engine.diagnosis.faulty_kernel import Kernel

INT8 = {"shape": [1, 5, 4, 2], "dtype": "int8", "seed": 3, "scale": 0.123456, "zero_point": -7}


def flat(output):
    return output.ravel().tolist()


def test_too_few_values_are_incomplete_until_they_are_declared():
    case = pool(shape=(1, 9, 11, 1), padding=[0, 0, 1, 1])
    first = flat(engine.run(case).output)[:7]
    undeclared = diagnosis_of(case, {"values": first})
    assert undeclared.verdict == "incomplete"
    assert "`partial`" in undeclared.findings[0]
    declared = diagnosis_of(case, {"values": first, "partial": True})
    assert declared.verdict == "agrees"
    assert headline(declared) == "7 of the 80 cells are checked, and right"
    assert "7 cells checked, of 80" in declared.summary
    assert "The divisor counts padding" in declared.doubt
    assert declared.to_json()["cells"] == {"all": 80, "checked": 7, "wrong": 0}


def test_too_few_values_are_first_tried_as_another_shape():
    case = pool("max_pool", (1, 10, 9, 1), stride=2, padding=0, ceil_mode=True)
    short = flat(engine.run(case.replace(ceil_mode=False)).output)
    assert short == flat(engine.run(case).output)[:16]
    assert causes_of(case, {"values": short})[0] == ["ceil_mode_flipped"]


def test_a_wrong_value_among_too_few_is_a_finding():
    case = pool()
    first = flat(Kernel(case, ["divisor_counts_padding"]).output())[:17]
    diagnosis = diagnosis_of(case, {"values": first})
    assert diagnosis.explanations[0].causes == ("divisor_counts_padding",)
    assert "taken to be the first" in diagnosis.notes[0]


@pytest.mark.parametrize("observed", [{"values": []}, {"values": [], "partial": True}])
def test_no_values_are_no_agreement(observed):
    assert diagnosis_of(pool(), observed).verdict == "incomplete"


def test_cells_that_are_all_undefined():
    case = pool(kernel=2, padding=2, runtime="xnnpack")
    assert diagnosis_of(case, {"values": [5, 6, 7], "partial": True}).verdict == "incomplete"


@pytest.mark.parametrize(("size", "verdict"), [(1e-4, "incomplete"), (0.1, "agrees")])
def test_a_print_so_coarse_that_zeros_would_pass(size, verdict):
    case = pool(input=(np.random.default_rng(0).random((1, 4, 4, 1)) * size).astype("float32"))
    seen = {"values": engine.run(case).output.astype(float).round(3), "decimals": 3}
    assert diagnosis_of(case, seen).verdict == verdict


def test_an_output_that_is_rightly_all_zeros_agrees():
    case = pool(input=np.zeros((1, 4, 4, 1), "float32"))
    assert diagnosis_of(case, engine.run(case).output).verdict == "agrees"


@pytest.mark.parametrize(
    ("tolerance", "verdict"), [(0.1, "unexplained"), (0.3, "agrees"), (1000, "incomplete")]
)
def test_a_tolerance_replaces_all_else_unless_zeros_would_pass(tolerance, verdict):
    case = pool(tolerance=tolerance)
    diagnosis = diagnosis_of(case, engine.run(case).output + 0.25)
    assert (diagnosis.verdict, diagnosis.to_json()["tolerance"]) == (
        verdict,
        pytest.approx(tolerance),
    )


def test_a_shape_alone_says_that_it_is_only_that():
    diagnosis = diagnosis_of(pool(), {"shape": [1, 6, 7, 1]})
    assert "only the shape" in headline(diagnosis)
    assert diagnosis.summary.startswith("Only the shape")


@pytest.mark.parametrize(
    ("stated", "verdict"),
    [
        ({"scale": 0.123456, "zero_point": -7, "dtype": "int8"}, "agrees"),
        ({"scale": 0.1235}, "agrees"),
        ({"scale": 0.125}, "unexplained"),
        ({"zero_point": 0}, "unexplained"),
        ({"dtype": "float32"}, "incomplete"),
        ({"dtype": "int32"}, "incomplete"),
    ],
)
def test_what_an_observed_tensor_states_counts(stated, verdict):
    case = pool(input=INT8)
    assert diagnosis_of(case, {"values": engine.run(case).output, **stated}).verdict == verdict


def test_floats_are_not_rounded_to_fit_a_quantized_layer():
    case = pool(input=INT8)
    assert diagnosis_of(case, engine.run(case).output + 0.2).verdict == "unexplained"


def with_nan(size):
    pixels = np.arange(size * size, dtype="float32").reshape(1, size, size, 1)
    pixels[0, -1, 0] = np.nan
    return pool("max_pool", input=pixels, stride=3, padding=0, runtime="onnxruntime")


def test_no_verdict_rests_on_a_cell_that_is_left_out():
    case = with_nan(6)
    output = np.nan_to_num(engine.run(case).output, nan=32)
    diagnosis = diagnosis_of(case, output)
    assert (diagnosis.verdict, diagnosis.checked) == ("agrees", 3)
    assert any("NaN" in note for note in diagnosis.notes)
    output[0, 0, 0] += 0.5
    assert diagnosis_of(case, output).wrong == 1


@pytest.mark.parametrize(("value", "told"), [("nan", "matches"), (8, "differs")])
def test_only_cells_that_are_left_out(value, told):
    diagnosis = diagnosis_of(with_nan(3), {"values": [value]})
    assert diagnosis.verdict == "incomplete"
    assert any(told in note for note in diagnosis.notes)


def test_compare_rests_on_no_cell_that_is_left_out():
    case = with_nan(6)
    found = contrast(case, *(outcome_of(case, name) for name in ("onnxruntime", "acl")))
    assert (found.agreement, found.unchecked) == (Agreement.EQUAL, 1)


def test_every_form_of_a_verdict_gives_the_size_of_the_tolerance():
    case = conv()
    diagnosis = diagnosis_of(case, engine.run(case).output)
    size = diagnosis.to_json()["tolerance"]
    assert 0 < size < 1
    assert f"{size:.2g}" in markdown(diagnosis)
    assert f"{size:.2g}" in "".join(plain_lines(diagnosis))


def test_control_characters_stay_out_of_the_report():
    case = pool(name="a\x1b]0;b\x07\x9b\u202ec\x7f")
    assert markdown(diagnosis_of(case, engine.run(case).output)).replace("\n", "").isprintable()


@pytest.mark.parametrize("fault", ["kernel_flipped", "channel_tail_dropped"])
def test_only_the_observed_channels_of_a_heavy_layer_are_computed(fault, monkeypatch):
    case = conv((1, 4, 4, 128), weights={"shape": [67, 3, 3, 128], "seed": 2})
    output = engine.run(case.replace(weights=case.weights.array[:, ::-1, ::-1])).output
    if fault == "channel_tail_dropped":
        output = engine.run(case).output * (np.arange(67) < 64)
    seen = {"values": output[..., [0, 1, 2, 64, 65, 66]], "gaps": [None, None, None, 3]}
    widths, execute = set(), evidence.execute

    def watched(plan, outputs):
        widths.add(len(plan.weights))
        return execute(plan, outputs)

    monkeypatch.setattr(evidence, "execute", watched)
    assert causes_of(case, seen)[0] == [fault]
    assert widths == {6}


def test_the_first_rows_of_a_large_image_show_its_row_pitch():
    case = Case.parse(
        {"op": "max_pool", "kernel": 2, "input": {"shape": [1, 300, 300, 1], "seed": 4}}
    )
    misread = np.resize(case.input.array, (300, 304))[:, :300].reshape(1, 300, 300, 1)
    first = flat(engine.run(case.replace(input=misread)).output)[:700]
    assert causes_of(case, {"values": first, "partial": True})[0] == ["row_pitch_ignored"]


def test_the_first_rows_of_a_large_image_need_only_their_pointers():
    case = pool("max_pool", (1, 300, 300, 1), runtime="xnnpack")
    first = flat(engine.run(case).output)[:900]
    standing = diagnosis_of(case, {"values": first, "partial": True}).standing
    assert (standing.checked.sum(), standing.check.wrong.sum()) == (900, 0)
    assert standing.evidence.narrowed(standing.plan).output_size == (4, 300)
