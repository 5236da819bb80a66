"""The public functions as a Python user meets them: what they print, and how they complain."""

import json
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import engine
from engine.commands import main

ROOT = Path(__file__).parents[2]
MODELS = ROOT / "tests/data/models"
MIXED, COUNTED = (str(MODELS / f"{name}_padding.onnx") for name in ("mixed", "counted"))
POOL = {"op": "avg_pool", "input": {"shape": [1, 2, 2, 1]}, "kernel": 2, "padding": [1, 1, 0, 0]}
WRONG = POOL | {"observed": {"shape": [1, 2, 2, 1], "values": [0.25, 0.75, 1, 2.5]}}
CEIL = {"op": "max_pool", "input": {"shape": [1, 5, 5, 1]}, "kernel": 2, "stride": 2}
CEIL |= {"padding": 1, "ceil_mode": True, "runtime": "pytorch"}


@pytest.fixture
def printed(tmp_path, capsys):
    def printed(command, *words):
        if isinstance(words[0], dict):
            (tmp_path / "case.json").write_text(json.dumps(words[0]))
            words = str(tmp_path / "case.json"), *words[1:]
        main([command, *words])
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize(
    ("name", "given"),
    [("compare", [CEIL]), ("diagnose", [WRONG]), ("scan", [MIXED]), ("diff", [MIXED, COUNTED])],
)
def test_a_result_is_the_commands_json_and_prints_as_its_text(name, given, printed):
    result = getattr(engine, name)(*given)
    assert result == json.loads(printed(name, *given, "--json")) == json.loads(json.dumps(result))
    assert len(repr(result).splitlines()) > 1
    assert str(result).replace("dict(result)", "--json") in printed(name, *given)
    assert type(again := pickle.loads(pickle.dumps(result))) is dict and again == result


def test_a_run_prints_as_its_command_does_but_names_no_flag(printed):
    assert f"{engine.run(POOL)}\n" == printed("run", POOL)
    large = repr(engine.run(POOL | {"input": {"shape": [1, 40, 40, 1]}}))
    assert large.endswith("Only a part is shown; .output has every value.")


@pytest.mark.parametrize("call", [engine.run, engine.compare, engine.diagnose])
@pytest.mark.parametrize(
    ("given", "advice"),
    [
        (SimpleNamespace(forward=None), r"case_of\(module, input\)"),
        (Path("case.json"), r"json.load\(open"),
        (json.dumps(POOL), "json.loads"),
        (np.ones((1, 2, 2, 1)), 'goes under "input"'),
        ([POOL], "one at a time"),
        (None, "A case is a dict, not NoneType"),
        (POOL | {"input": "x.npy"}, "input: must be .* an array, not str"),
    ],
)
def test_what_is_no_case_is_told_what_to_do(call, given, advice):
    with pytest.raises(engine.CaseError, match=advice):
        call(given)


def test_importing_loads_nothing_heavy():
    script = "import sys, engine; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    heavy = {"streamlit", "plotly", "onnx", "torch", "IPython", "engine.board", "engine.models"}
    assert heavy.isdisjoint(loaded)


def verdicts(case, **options):
    found = engine.compare(case, **options)
    return {name: entry["verdict"] for name, entry in found["runtimes"].items()}


def test_compare_names_the_rule_and_the_way_across():
    found = engine.compare(CEIL | {"op": "avg_pool", "count_padding": True})
    assert found["reference"] == "pytorch"
    assert found["runtimes"]["onnxruntime"]["verdict"] == "same"
    assert found["runtimes"]["ethosn"]["verdict"] == "refused"
    acl = found["runtimes"]["acl"]
    assert (acl["verdict"], acl["output_shape"]) == ("differs", [1, 4, 4, 1])
    assert acl["differences"][0]["rule"] == "Output size"
    assert "FLOOR" in acl["rewrite"]["steps"][0]
    assert found["not_checked"] == []


@pytest.mark.parametrize(("value", "verdict"), [(0, "same_on_this_input"), (-5, "rounding")])
def test_compare_does_not_trust_an_input_that_hides_a_difference(value, verdict):
    pixels = np.full((1, 2, 2, 1), value, np.int8)
    assert verdicts({"op": "avg_pool", "input": pixels, "kernel": 2})["ethosn"] == verdict


def test_compare_says_what_it_did_not_check():
    nans = {"op": "max_pool", "input": np.full((1, 2, 2, 1), np.nan, np.float32), "kernel": 2}
    assert verdicts(nans)["xnnpack"] == "not_checked"
    assert "Not checked:\n  XNNPACK: 1 cell" in repr(engine.compare(nans))
    assert "`observed` takes no part" in engine.compare(WRONG)["not_checked"][0]
    large = {"op": "max_pool", "input": {"shape": [1, 64, 64, 64]}, "kernel": 3}
    assert "of the 3,844 output pixels" in engine.compare(large)["not_checked"][0]
    assert engine.compare(large, every_output=True)["not_checked"] == []


def test_compare_goes_on_after_a_case_that_it_cannot_use(tmp_path, capsys):
    (tmp_path / "cases.json").write_text(json.dumps([POOL | {"runtime": "torch"}, POOL]))
    assert main(["compare", str(tmp_path / "cases.json"), "--json"]) == 2
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert "did you mean 'pytorch'" in first["error"]
    assert second["reference"] == "generic"
