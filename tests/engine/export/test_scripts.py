import ast
import json
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.case import Case
from engine.case.errors import Refused
from engine.case.layouts import RANKS
from engine.comparison import Agreement, outcome_of
from engine.core.steps import Finish, Step
from engine.export.scripts import SCRIPTS
from engine.runtimes import RUNTIMES
from tests.engine.random_cases import random_adaptive_cases, random_cases
from tests.engine.running import agreement_with_engine, output_of

MODULES = {"PyTorch": "torch", "ONNX Runtime": "onnxruntime", "NumPy": "numpy"}
POOL = {"op": "max_pool", "input": {"shape": [1, 6, 6, 2], "seed": 1}, "kernel": 3, "stride": 2}
ROW = {"shape": [1, 1, 8, 1]}


@pytest.fixture(params=SCRIPTS)
def write(request):
    pytest.importorskip(MODULES[request.param])
    return SCRIPTS[request.param]


def docstring(source):
    return " ".join(ast.get_docstring(ast.parse(source)).split())


def exact_scripts(write, cases):
    """Run each case's script, as some runtime that takes it, and count the exact ones."""
    draw, exact = random.Random(5), 0
    for case in cases:
        able = [name for name in RUNTIMES if outcome_of(case, name).sample]
        case = case.replace(runtime=draw.choice(able or ["generic"]))
        try:
            source = write(case)
        except Refused:
            continue
        approximate = "may differ" in docstring(source)
        allowed = Agreement.ROUNDING if approximate else Agreement.EQUAL
        assert agreement_with_engine(case, output_of(source)) <= allowed, source
        exact += not approximate
    return exact


@pytest.mark.parametrize("rank", RANKS)
def test_a_script_gives_the_result_of_the_cases_own_runtime(write, rank):
    dtypes = ("float32", "float32", "float16", "uint8", "int8")
    count = 200 if rank == 2 else 100
    assert exact_scripts(write, random_cases(5, count, dtypes=dtypes, rank=rank)) > 0.4 * count


@pytest.mark.parametrize("rank", RANKS)
def test_a_script_pools_adaptively(write, rank):
    cases = random_adaptive_cases(5, 50, ("float32", "float32", "float16", "int8"), rank)
    assert exact_scripts(write, cases) > 10


def test_a_correction_of_the_divisor_is_written_for_every_axis():
    pytest.importorskip("torch")
    case = {"op": "avg_pool", "input": {"shape": [1, 5, 6, 7, 1], "seed": 1}, "kernel": 4}
    case = Case.parse(case | {"padding": [3, 0, 1, 0, 3, 3]})
    source = SCRIPTS["PyTorch"](case)
    assert "planes = " in source
    assert agreement_with_engine(case, output_of(source)) == Agreement.EQUAL


def test_a_new_step_brings_its_own_line(monkeypatch):
    class Third(Step):
        words, numpy = "× {}", "y * np.float32({operand})"

        def apply(self, value, scales, divisors):
            return value * np.float32(1 / 3), np.float32(1 / 3)

    finish = Finish("takes a third", (Third(),))
    runtime = replace(RUNTIMES["generic"], adapt=lambda plan: plan.but(finish=finish))
    monkeypatch.setitem(RUNTIMES, "thirds", runtime)
    case = Case.parse(POOL | {"runtime": "thirds"})
    np.testing.assert_array_equal(output_of(SCRIPTS["NumPy"](case)), engine.run(case).output)


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8", "int8"])
@pytest.mark.parametrize(
    "fill", [{}, {"fill": "ones"}, {"fill": "impulse", "zero_point": 9}, {"seed": -7}]
)
def test_fills_are_rebuilt_in_a_few_lines(fill, dtype):
    tensor = {"shape": [1, 150, 150, 3], "dtype": dtype, **fill}
    case = Case.parse({"op": "max_pool", "input": tensor, "kernel": 1})
    source = SCRIPTS["NumPy"](case)
    assert len(source) < 1500
    np.testing.assert_array_equal(output_of(source), case.input.array)


def test_given_values_keep_every_bit():
    values = np.array([0.1, -1e-30, 3.4e38, np.nan, np.inf, -np.inf], "float32").reshape(1, 1, 6, 1)
    source = SCRIPTS["NumPy"](Case.parse({"op": "max_pool", "input": values, "kernel": 1}))
    np.testing.assert_array_equal(output_of(source), values)


def test_a_picture_is_packed_into_the_script():
    picture = np.random.default_rng(0).integers(0, 256, (1, 224, 224, 3)).astype("float32")
    case = Case.parse(POOL | {"input": picture})
    source = SCRIPTS["NumPy"](case)
    assert len(source) < 1.5 * picture.size
    np.testing.assert_array_equal(output_of(source), engine.run(case).output)


def test_more_values_than_that_are_read_from_the_case_file(tmp_path):
    values = np.random.default_rng(0).normal(size=(1, 100, 100, 16)).astype("float32")
    case = Case.parse(POOL | {"input": values})
    source = SCRIPTS["NumPy"](case)
    assert len(source) < 2000
    (tmp_path / "case.json").write_text(json.dumps(case.to_json()))
    (tmp_path / "run.py").write_text(f"{source}np.save('output.npy', output)\n", encoding="utf-8")
    alone = subprocess.run([sys.executable, "run.py"], cwd=tmp_path, capture_output=True, text=True)
    assert "usage" in alone.stderr
    subprocess.run([sys.executable, "run.py", "case.json"], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "output.npy"), engine.run(case).output)


def test_a_name_stays_a_comment(write):
    name = '"""\nraise SystemExit\r<b>**x**</b> \0 \u2028 coding: rot13 \\'
    named, bare = (write(Case.parse(POOL | extra)) for extra in ({"name": name}, {}))
    assert repr(name) in named
    assert ast.dump(ast.parse(named.encode())) == ast.dump(ast.parse(bare))


def test_a_rewritten_call_is_explained():
    case = Case.parse(POOL | {"runtime": "litert", "padding": "same_upper"})
    assert "needs the call rewritten" in docstring(SCRIPTS["PyTorch"](case))
    assert "rewritten" not in SCRIPTS["ONNX Runtime"](case)


def test_other_rounding_is_admitted():
    case = {"op": "avg_pool", "runtime": "ethosn", "kernel": [1, 2]}
    case = Case.parse(case | {"input": ROW | {"dtype": "int8", "values": [-5] * 8}})
    assert "may differ by 1" in docstring(SCRIPTS["ONNX Runtime"](case))
    assert set(output_of(SCRIPTS["NumPy"](case)).flat) == {-4}


def test_no_script_pretends_to_read_the_wrong_row(write):
    case = {"op": "avg_pool", "runtime": "litert", "input": {"shape": [1, 5, 5, 1]}}
    with pytest.raises(Refused):
        write(Case.parse(case | {"kernel": 7, "stride": 2, "padding": "same_upper"}))


def test_a_refused_call_has_no_script(write):
    with pytest.raises(Refused, match="XNNPACK has no result to reproduce: there is no ceil mode"):
        write(Case.parse(POOL | {"runtime": "xnnpack", "ceil_mode": True}))


def test_there_is_no_pytorch_script_for_integers():
    with pytest.raises(Refused, match="does not mirror PyTorch's 2-D max_pool of int8"):
        SCRIPTS["PyTorch"](Case.parse(POOL | {"input": {"shape": [1, 6, 6, 1], "dtype": "int8"}}))
