"""The edge cases for a kernel's author, there and back."""

import json
import shutil
import subprocess

import numpy as np
import pytest

import engine
from engine.commands import main
from engine.diagnosis import FAULTS
from engine.diagnosis.suite.cases import exposed_by, suite
from tests.engine.diagnosis.calls import causes_of
from tests.engine.diagnosis.faulty_kernel import Kernel
from tests.engine.diagnosis.firmware.programs import with_the_headers_loop
from tests.engine.diagnosis.test_injection import NEED_TWO_AXES, OPERATORS, RANKS, same

# A float32 average with a bug: it always divides by the whole kernel.
AVERAGE_IN_C = r"""
#include "avg_pool_suite.h"
int main(void) {
    static padscope_value out[PADSCOPE_LARGEST_OUTPUT];
    for (int i = 0; i < PADSCOPE_CASE_COUNT; i++) {
        const padscope_case *c = &padscope_cases[i];
        padscope_value *next = out;
        for (int n = 0; n < c->batch; n++) for (int r = 0; r < c->output_height; r++)
        for (int q = 0; q < c->output_width; q++) for (int k = 0; k < c->channels; k++) {
            float sum = 0;
            for (int a = 0; a < c->kernel_y; a++) for (int b = 0; b < c->kernel_x; b++) {
                int y = r * c->stride_y - c->pad_top + a * c->dilation_y;
                int x = q * c->stride_x - c->pad_left + b * c->dilation_x;
                if (y >= 0 && y < c->height && x >= 0 && x < c->width)
                    sum += c->input[((n * c->height + y) * c->width + x) * c->channels + k];
            }
            *next++ = sum / (c->kernel_y * c->kernel_x);
        }
        padscope_print(c, out, c->output_height, c->output_width);
    }
}
"""
# A 1-D adaptive maximum with a bug: the end of each window is rounded down.
ADAPTIVE_IN_C = r"""
static void your_kernel(const padscope_case *c, padscope_value *out) {
    for (int n = 0; n < c->batch; n++) for (int o = 0; o < c->output_width; o++)
    for (int k = 0; k < c->channels; k++) {
        float most = -INFINITY;
        for (int x = o * c->width / c->output_width; x < (o + 1) * c->width / c->output_width; x++)
            if (c->input[(n * c->width + x) * c->channels + k] > most)
                most = c->input[(n * c->width + x) * c->channels + k];
        *out++ = most;
    }
}
"""
# A right 3-D maximum, channels first, which reads every field of the depth.
VOLUME_IN_C = r"""
static void your_kernel(const padscope_case *c, padscope_value *out) {
    for (int n = 0; n < c->batch * c->channels; n++) for (int p = 0; p < c->output_depth; p++)
    for (int r = 0; r < c->output_height; r++) for (int q = 0; q < c->output_width; q++) {
        float most = -INFINITY;
        for (int d = 0; d < c->kernel_z; d++) for (int a = 0; a < c->kernel_y; a++)
        for (int b = 0; b < c->kernel_x; b++) {
            int z = p * c->stride_z - c->pad_front + d * c->dilation_z;
            int y = r * c->stride_y - c->pad_top + a * c->dilation_y;
            int x = q * c->stride_x - c->pad_left + b * c->dilation_x;
            if (z < 0 || z >= c->depth || y < 0 || y >= c->height || x < 0 || x >= c->width)
                continue;
            float value = c->input[((n * c->depth + z) * c->height + y) * c->width + x];
            if (value > most) most = value;
        }
        *out++ = most;
    }
}
"""
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("op", OPERATORS)
def test_between_them_the_cases_expose_every_fault_that_applies(op, rank):
    kinds = [("generic", "int8"), ("generic", "float16")]
    expected = applying(op, rank, "sliding")
    # The textbook skips padding taps, so that fault needs a runtime which multiplies them.
    if rank == 2 or op == "conv":
        kinds.append(("xnnpack" if rank == 2 else "pytorch", "float32"))
    else:  # of the transposed kernels only XNNPACK's does, and it is 2-D
        expected -= {"pad_taps_skipped"}
    expected -= {"avg_ties_away"}  # the textbook's cases hold no tie
    edges = [edge for runtime, dtype in kinds for edge in suite(op, runtime, dtype, "NHWC", rank)]
    assert {edge.case.rank for edge in edges} == {rank}
    assert exposed_by(edges) == expected


@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("op", ["max_pool", "avg_pool"])
def test_the_adaptive_cases_expose_every_fault_that_applies(op, rank):
    edges = suite(op, "generic", "int8", "NCHW", rank, adaptive=True)
    assert exposed_by(edges) == applying(op, rank, "adaptive") - {"avg_ties_away"}


def test_a_runtimes_own_suite_holds_the_ties_that_its_rule_settles():
    assert (
        "avg_ties_away" in engine.suite("avg_pool", dtype="int8", runtime="onnxruntime")["exposes"]
    )


def applying(op, rank, windows):
    faults = (one for one in FAULTS.values() if one.windows in (windows, "any"))
    meaningless = {1: NEED_TWO_AXES, 2: set(), 3: {"old_float16_guard"}}[rank]
    return {fault.id for fault in faults if op in fault.operators} - meaningless


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["conv", "--adaptive"], "no adaptive conv"),
        (["conv", "--layout", "NCW"], "needs --rank 1"),
        (["max_pool", "--rank", "3", "--runtime", "xnnpack"], "no 3-D max_pool"),
    ],
)
def test_a_suite_that_cannot_be_made_says_why(options, message, tmp_path, capsys):
    assert main(["suite", *options, "--output", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["same_side_swapped", "max_pad_zero", "channel_tail_dropped"])
def test_a_faulty_kernel_fails_a_case_and_gets_its_cause(fault):
    cases = (edge.case for edge in suite("max_pool", "generic", "float32", "NHWC"))
    outputs = ((case, Kernel(case, [fault]).output()) for case in cases)
    assert any(
        [fault] in causes_of(case, output)
        for case, output in outputs
        if output is not None and not same(output, engine.run(case).output)
    )


def test_the_filled_in_file_goes_back_to_diagnose(tmp_path, capsys):
    assert main(["suite", "conv", "--dtype", "int8", "--output", str(tmp_path)]) == 0
    path = tmp_path / "conv_suite.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    filled = "\n".join(json.dumps(one | {"observed": one["expect"]["output"]}) for one in lines)
    path.write_text(filled)
    assert main(["diagnose", str(path)]) == 0
    assert main(["suite", "conv", "--dtype", "int8", "--output", str(tmp_path)]) == 2
    assert "Pass --force" in capsys.readouterr().err
    assert path.read_text() == filled


def diagnosed_log(source, tmp_path, capsys):
    """Compile and run a program. Returns the exit status of `diagnose`, and what it told."""
    (tmp_path / "kernel.c").write_text(source)
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "kernel.c"], cwd=tmp_path, check=True)
    (tmp_path / "log.txt").write_bytes(subprocess.check_output(tmp_path / "a.out"))
    capsys.readouterr()
    status = main(["diagnose", str(tmp_path / "log.txt"), "--json"])
    return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]


@needs_cc
def test_a_1d_adaptive_kernel_in_c_gets_its_cause(tmp_path, capsys):
    main(["suite", "max_pool", "--rank", "1", "--adaptive", "--output", str(tmp_path)])
    source = with_the_headers_loop(ADAPTIVE_IN_C, tmp_path / "max_pool_suite.h")
    status, told = diagnosed_log(source, tmp_path, capsys)
    assert (status, {one["verdict"] for one in told}) == (1, {"agrees", "explained"})
    for one in filter(lambda one: one["explanations"], told):
        assert ["adaptive_end_floored"] in [found["causes"] for found in one["explanations"]]


@needs_cc
def test_a_right_3d_kernel_in_c_agrees(tmp_path, capsys):
    options = ["--rank", "3", "--layout", "NCDHW", "--runtime", "pytorch"]
    main(["suite", "max_pool", *options, "--output", str(tmp_path)])
    source = with_the_headers_loop(VOLUME_IN_C, tmp_path / "max_pool_suite.h")
    status, told = diagnosed_log(source, tmp_path, capsys)
    assert (status, {one["verdict"] for one in told}) == (0, {"agrees"})


@needs_cc
def test_a_c_kernel_prints_lines_that_name_its_bug(tmp_path, capsys):
    main(["suite", "avg_pool", "--output", str(tmp_path)])
    status, told = diagnosed_log(AVERAGE_IN_C, tmp_path, capsys)
    assert status == 1
    assert {one["verdict"] for one in told} == {"agrees", "explained"}
    assert told[1]["explanations"][0]["causes"] == ["divisor_counts_padding"]


def test_a_probe_needs_no_observed_output(tmp_path):
    case = {"op": "max_pool", "input": {"shape": [1, 5, 5, 1]}, "kernel": 3, "padding": 1}
    (tmp_path / "case.json").write_text(json.dumps(case))
    assert main(["diagnose", str(tmp_path / "case.json"), "--probe", str(tmp_path)]) == 0
    probe, expected = (np.load(tmp_path / f"probe_{name}.npy") for name in ("input", "expected"))
    assert probe.min() < 0
    assert np.array_equal(engine.run(case | {"input": probe}).output, expected)
    assert "probe_expected[" in (tmp_path / "probe.h").read_text()


def test_python_gives_the_probe_that_the_command_writes(tmp_path):
    case = {"op": "max_pool", "input": {"shape": [1, 5, 5, 1]}, "kernel": 3, "padding": 1}
    (tmp_path / "case.json").write_text(json.dumps(case))
    main(["diagnose", str(tmp_path / "case.json"), "--probe", str(tmp_path)])
    probe = engine.probe(case)
    assert probe["header"] == (tmp_path / "probe.h").read_text()
    assert np.array_equal(engine.run(probe["case"]).output, probe["expected"])
    assert "max_pad_zero" in probe["exposes"]


@pytest.mark.parametrize(
    "options",
    [{"op": "relu"}, {"dtype": "int4"}, {"runtime": None}, {"rank": 4}, {"layout": "NCW"}],
)
def test_python_names_the_option_that_is_wrong(options):
    with pytest.raises(engine.CaseError, match=f"^{next(iter(options))}: should be"):
        engine.suite(**{"op": "conv"} | options)
