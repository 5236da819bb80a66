"""Bugs that are on no list get their cause, and what could be chance gets none."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import engine
from engine import runtimes
from engine.case import Case
from engine.diagnosis import diagnose
from engine.diagnosis.observation import Observation
from engine.diagnosis.pattern import is_scattered
from engine.diagnosis.standing import Standing
from engine.export.report import markdown, plain_lines
from tests.engine.diagnosis.calls import conv, diagnosis_of, pool
from tests.engine.diagnosis.mutants.trials import KERNELS, NOISES, noise_verdicts, outcomes, same

UNLISTED = {
    report["name"]: report
    for report in map(
        json.loads, (Path(__file__).parents[2] / "data/unlisted.jsonl").read_text().splitlines()
    )
}
TITLES = {
    "mnn_output_shape_crop": "SAME put its odd pixel on the wrong side",
    "mamba_causal_tail": "The end pads copy the leading ones",
    "tvm_keras_output_padding": "The output padding is left out",
    "ggml_transpose_batch": "The end of the loop over the images is wrong",
    "onnx2tf_average_both_pads": "The count of a window's rows is wrong",
    "gemmini_depthwise_taps": "Every tap reads the same pixel",
    "qonnx_lowering_bias": "The bias is dropped",
    "ipex_transpose_as_conv": "The transposed convolution is run as a plain one",
    "executorch_depthwise_tile": "Within a tile, windows step by the dilation, not the stride",
    "vllm_short_chunk_state": "A tile lacks the pixels before it",
    "ort_transpose_span": "The output's size is worked out wrongly",
    "hifi4_weight_pitch": "The kernel expects input channels padded to a multiple of 2",
    "torch7_average_sums": "The sum is never divided",
    "tf_max_skips_zeros": "The padding is left out of the maximum",
}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def output_as_if(case, *changes):
    return engine.run(case.replace(as_if=changes)).output


def slip(**lines):
    return {"loop": "direct", "lines": lines}


@pytest.mark.parametrize("name", TITLES)
def test_a_report_outside_the_catalogue(name):
    report = UNLISTED[name]
    first = engine.diagnose(report)["explanations"][0]
    assert first["title"] == TITLES[name]
    result = engine.run(report | {"as_if": json.loads(json.dumps(first["as_if"]))})
    assert same(result.output.ravel(), np.array(report["observed"]["values"])).all()


@pytest.mark.parametrize(
    ("stride", "words"), [(2, "leaves out the width's stride"), ([1, 2], "has the height's stride")]
)
def test_a_forgotten_stride_is_not_put_down_to_a_dilation_of_one(stride, words):
    case = {"op": "conv", "input": normal(1, 6, 7, 1), "weights": normal(1, 3, 3, 1, seed=1)}
    case |= {"stride": stride, "padding": 1}
    seen = engine.run(case | {"as_if": slip(ix="ox + kx - 1")}).output
    assert words in engine.diagnose(case | {"observed": seen})["explanations"][0]["details"]


def test_a_sample_of_mutants_is_mostly_explained_and_never_falsely():
    counts = Counter(outcome for name in KERNELS for _, outcome in outcomes(name, 1, seed=1))
    assert counts["false"] == 0
    assert counts["explained"] >= 2 / 3 * len(KERNELS)


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_never_explained(noise):
    assert noise_verdicts(noise, 1, np.random.default_rng(0)) == ["unexplained"]


def test_a_slip_is_told_in_the_cases_numbers():
    case = conv(input=normal(1, 6, 8, 1), stride=[2, 1])
    diagnosis = diagnosis_of(case, output_as_if(case, slip(ix="ox * 2 + kx - 1")))
    first = diagnosis.explanations[0]
    assert first.title == "The input column is wrong"
    assert "`ix = ox·2 + kx·1 − 1` in place of `ix = ox·1 + kx·1 − 1`" in first.details
    assert "the height's stride where the width's stride belongs" in first.details
    for text in (markdown(diagnosis), "\n".join(plain_lines(diagnosis))):
        assert "ix = ox·2 + kx·1 − 1   ◀ should be" in text


@pytest.mark.parametrize(
    ("call", "lines"),
    [
        ({"op": "l2_pool", "kernel": 3, "input": normal(1, 14, 2)}, {"kx_end": "2"}),
        ({"op": "avg_pool", "output_size": 5, "input": normal(1, 13, 3)}, {"kx_first": "1"}),
        (
            {"op": "max_pool", "kernel": 2, "layout": "NCHW", "input": normal(1, 2, 3, 4, 4)},
            {"iz": "oz + ky"},
        ),
    ],
    ids=["1-D", "adaptive", "3-D"],
)
def test_a_slip_at_another_rank_is_predicted_on_fresh_data(call, lines):
    seen = output_as_if(Case.parse(call), slip(**lines))
    found = engine.diagnose(call | {"observed": seen})["explanations"][0]["as_if"]
    fresh = Case.parse(call | {"input": normal(*call["input"].shape, seed=1)})
    assert same(output_as_if(fresh, *found), output_as_if(fresh, slip(**lines))).all()


@pytest.mark.parametrize(
    ("call", "as_if"),
    [
        (pool, {"loop": "clipped", "lines": {"end_x": "min(first_x + kernel_x, width)"}}),
        (conv, slip(iy="oy + (ky * 3 + kx) // 2 - 1")),
        (conv, slip(iy="(oy * 8 + ox) // 5 + ky - 1", ix="(oy * 8 + ox) % 5 + kx - 1")),
        (conv, slip(input_at="(iy * 10 + ix) * 2 + c")),
    ],
    ids=["an end from a clipped start", "a tap's index", "an output's index", "a padded pitch"],
)
def test_a_slip_from_another_way_to_write_the_loop(call, as_if):
    options = {"kernel": [2, 3], "stride": 1, "padding": [1, 1, 0, 1]}
    options |= {"weights": normal(2, 2, 3, 2, seed=2)} if call is conv else {}
    case, fresh = (call(input=normal(1, 5, 8, 2, seed=seed), **options) for seed in (0, 1))
    found = diagnosis_of(case, output_as_if(case, as_if)).explanations[0].hypothesis.as_if
    assert same(output_as_if(fresh, *found), output_as_if(fresh, as_if)).all()


def test_a_rare_overflow_is_found_though_its_errors_are_scattered():
    random = np.random.default_rng(0)
    shapes = (1, 40, 40, 3), (2, 3, 3, 3)
    tensor, weights = (random.integers(-80, 80, shape, np.int8) for shape in shapes)
    case = conv(input=tensor, weights=weights, output={"scale": 512})
    diagnosis = diagnosis_of(case, output_as_if(case, slip(total="wrap(acc, 16)")))
    assert is_scattered(diagnosis.standing)
    assert diagnosis.explanations[0].title == "The accumulator has only 16 bits"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (np.s_[0, [3, 9, 20], [7, 2, 11], [0, 1, 1]], True),
        (np.s_[0, 0, 0, :], False),
        (np.s_[0, -1, ::4, 0], False),
    ],
    ids=["apart", "one pixel", "along a row"],
)
def test_errors_are_scattered_unless_they_line_up(cells, expected):
    case = pool(input=normal(1, 24, 24, 2))
    output = engine.run(case).output.copy()
    output[cells] += 1
    asked = case.replace(observed=output)
    plan = runtimes.plan(asked)
    assert is_scattered(Standing.of(Observation.of(asked, asked.observed, plan), plan)) == expected


def in_bfloat16(values):
    fraction, exponent = np.frexp(values.astype(np.float64))
    return np.ldexp(np.rint(fraction * 256) / 256, exponent).astype(np.float32)


@pytest.mark.parametrize(
    ("changes", "causes"),
    [
        ((), ("precision:bfloat16",)),
        (({"fault": "kernel_flipped"},), ("kernel_flipped", "precision:bfloat16")),
        ((slip(kx_end="2"),), ("precision:bfloat16", "loop:kx_end")),
    ],
)
def test_lower_precision_is_a_cause_alone_or_with_another(changes, causes):
    tensors = {"input": normal(1, 6, 7, 2), "weights": normal(2, 3, 3, 2, seed=1)}
    narrow = conv(**{key: in_bfloat16(values) for key, values in tensors.items()})
    seen = in_bfloat16(output_as_if(narrow, *changes))
    assert diagnosis_of(conv(**tensors), seen).explanations[0].causes == causes


def test_forgotten_padding_is_one_cause_and_not_a_pair():
    case = pool("max_pool", (1, 6, 6, 1), stride=2, runtime="pytorch")
    (only,) = diagnosis_of(case, engine.run(case.replace(padding=0)).output).explanations
    assert only.title == "The padding is left out"


@pytest.mark.parametrize(
    ("value", "words"), [(np.nan, "is NaN"), (0, "wrote nothing"), (77, "wrote nothing")]
)
def test_an_output_of_one_value_has_no_cause(value, words):
    case = pool(input=-abs(normal(1, 6, 6, 1)), stride=2)  # so that a ReLU would give zeros too
    diagnosis = diagnosis_of(case, np.full((1, 3, 3, 1), value, np.float32))
    assert diagnosis.verdict == "unexplained"
    assert words in diagnosis.findings[0]


def test_one_cell_on_an_input_of_ones_gets_a_probe_and_no_cause():
    ones = {"shape": [1, 3, 3, 1], "fill": "ones"}
    diagnosis = diagnosis_of(conv(input=ones, weights=ones, padding=0), np.full((1, 1, 1, 1), 5.0))
    assert diagnosis.verdict == "unexplained"
    assert "could be chance" in diagnosis.doubt
    assert diagnosis.probe


def test_padding_is_not_blamed_for_a_maximum_that_is_too_low():
    observed = {"shape": [1, 6, 7, 1], "values": [-60, -70], "partial": True}
    assert "no padding can cause" in diagnosis_of(pool("max_pool"), observed).findings[-1]


def test_two_rows_from_each_side_of_four_are_no_border():
    case = pool(input=normal(1, 4, 9, 1))
    output = engine.run(case).output.copy()
    output[0, range(4), 4, 0] += normal(4)
    output[0, [0, 3], 3, 0] += normal(2, seed=1)
    assert diagnosis_of(case, output).findings[0].startswith("The errors reach inside")


def test_too_many_columns_are_not_missing():
    (only,) = diagnose(Case.parse(UNLISTED["mamba_causal_tail"])).explanations
    assert "surplus" in only.details
    assert "missing" not in only.details


def test_a_slip_in_a_large_plane_is_found_and_its_check_tells_how_far_it_is():
    plane = np.random.default_rng(0).standard_normal((1, 200, 200, 1), np.float32)
    observed = np.lib.stride_tricks.sliding_window_view(plane, (3, 3), (1, 2))[..., :2]
    case = {"op": "max_pool", "kernel": 3, "stride": 1}
    case["input"] = {"shape": plane.shape, "values": plane}
    values, told = observed.max(axis=(-2, -1)), []
    case["observed"] = {"shape": values.shape, "values": values}
    (only,) = diagnose(Case.parse(case), lambda share, work: told.append(work)).explanations
    assert only.causes == ("loop:kx_end",)
    assert len({work for work in told if work.startswith("Checking a slip")}) > 2
