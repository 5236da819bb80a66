"""The edge cases for a kernel's author, there and back."""

import json
import shutil
import subprocess

import numpy as np
import pytest

import engine
from engine.commands import main
from engine.diagnosis import FAULTS
from engine.diagnosis.suite import suite
from tests.engine.diagnosis.calls import causes_of
from tests.engine.diagnosis.faulty_kernel import Kernel
from tests.engine.diagnosis.test_injection import OPERATORS, same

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


@pytest.mark.parametrize("op", OPERATORS)
def test_between_them_the_cases_expose_every_fault_that_applies(op):
    kinds = [("generic", "int8"), ("generic", "float16"), ("xnnpack", "float32")]
    edges = [edge for runtime, dtype in kinds for edge in suite(op, runtime, dtype, "NHWC")]
    exposed = {fault.id for edge in edges for fault in edge.exposes}
    assert exposed == {fault.id for fault in FAULTS.values() if op in fault.operators}


@pytest.mark.parametrize("fault", ["same_side_swapped", "max_pad_zero", "channel_tail_dropped"])
def test_a_faulty_kernel_fails_a_case_and_gets_its_cause(fault):
    cases = (edge.probe.case for edge in suite("max_pool", "generic", "float32", "NHWC"))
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


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_c_kernel_prints_lines_that_name_its_bug(tmp_path, capsys):
    main(["suite", "avg_pool", "--output", str(tmp_path)])
    (tmp_path / "kernel.c").write_text(AVERAGE_IN_C)
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "kernel.c"], cwd=tmp_path, check=True)
    (tmp_path / "out.jsonl").write_bytes(subprocess.check_output(tmp_path / "a.out"))
    capsys.readouterr()
    assert main(["diagnose", str(tmp_path / "out.jsonl"), "--json"]) == 1
    told = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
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
