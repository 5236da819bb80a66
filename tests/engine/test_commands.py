"""`run` and `diagnose` from the command line: what they print, and how they exit."""

import json
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from engine import CaseError
from engine.commands import main

POOL = {"op": "avg_pool", "input": {"shape": [1, 2, 2, 1]}, "kernel": 2, "padding": [1, 1, 0, 0]}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Saves the cases one a line, and returns the exit status and both streams."""
    monkeypatch.chdir(tmp_path)

    def command(name, cases, *options):
        lines = (case if isinstance(case, str) else json.dumps(case) for case in cases)
        (tmp_path / "cases.jsonl").write_text("\n".join(lines))
        return main([name, "cases.jsonl", *options]), *capsys.readouterr()

    return command


def test_a_malformed_line_does_not_stop_the_others(command):
    cases = [POOL, '{"op": ', POOL | {"runtime": "ethosn"}]
    status, out, err = command("run", cases, "--json")
    good, malformed, refused = map(json.loads, out.splitlines())
    assert good["output"]["values"] == [1, 1.5, 2, 2.5]
    assert (status, list(malformed), list(refused)) == (2, ["error"], ["refused"])
    assert err.startswith("error: Line 2: This is not valid JSON")


def test_tensors_come_from_files_and_go_to_one(command):
    np.save("in.npy", np.full((1, 3, 3, 1), 7, np.float32))
    assert command("run", [POOL], "--input", "in.npy", "--output", "out.npy")[0] == 0
    assert np.array_equal(np.load("out.npy"), np.load("in.npy"))


def test_an_ambiguous_tensor_names_the_flag_that_settles_it(command, tmp_path):
    (tmp_path / "in.txt").write_text("1 2 3 4 5 6")
    status, _, err = command("run", [POOL], "--input", "in.txt")
    assert status == 2
    assert "Answer with --input-shape 1x2x3x1 or" in err
    status, out, _ = command("run", [POOL], "--input", "in.txt", "--input-shape", "1x2x3x1")
    assert (status, "Output [1, 2, 3, 1]" in out) == (0, True)


def test_a_name_cannot_steer_the_terminal(command):
    assert "\x1b" not in command("run", [POOL | {"name": "\x1b[2J"}])[1]


def test_a_missing_file_is_named(capsys):
    assert main(["run", "no such file.json"]) == 2
    assert "no such file.json cannot be read" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("values", "status", "verdict"),
    [
        ([1, 1.5, 2, 2.5], 0, "agrees"),
        ([0.25, 0.75, 1, 2.5], 1, "explained"),
        ([9, 5, 1, 7], 1, "unexplained"),
    ],
)
def test_diagnose_exits_1_unless_all_agree(command, values, status, verdict):
    case = POOL | {"observed": {"shape": [1, 2, 2, 1], "values": values}}
    exited, out, _ = command("diagnose", [case], "--json")
    assert (exited, json.loads(out)["verdict"]) == (status, verdict)


def test_diagnose_needs_an_observed_output(command):
    status, _, err = command("diagnose", [POOL])
    assert (status, "no observed output" in err) == (2, True)


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        (["agrees", "incomplete"], 3),
        (["incomplete", "explained"], 1),
        (["unexplained", "incomplete"], 1),
        (["incomplete", CaseError("unusable"), "explained"], 2),
    ],
)
def test_the_gravest_status_wins(command, monkeypatch, verdicts, status):
    found = [
        SimpleNamespace(verdict=one, explanations=[]) if isinstance(one, str) else one
        for one in verdicts
    ]
    monkeypatch.setattr("engine.commands.diagnose.diagnose", Mock(side_effect=found))
    monkeypatch.setattr("engine.commands.diagnose._told", Mock(return_value=""))
    exited, out, _ = command("diagnose", [POOL] * len(verdicts))
    assert (exited, "1 could not be checked in full" in out) == (status, True)
