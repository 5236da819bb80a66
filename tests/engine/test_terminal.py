"""Commands whose streams are narrow, closed or full, and options that would do nothing."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from engine import run
from engine.commands import main

ROOT = Path(__file__).parents[2]
POOL = {"op": "avg_pool", "input": {"shape": [1, 2, 2, 1]}, "kernel": 2}


@pytest.fixture
def case_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def case_file(case=POOL):
        Path("case.json").write_text(json.dumps(case))
        return str(tmp_path / "case.json")

    return case_file


def status_of(words):
    try:
        return main(words)
    except SystemExit as leaving:
        return leaving.code


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("ascii", r"-5 x \u6f22"), ("cp1252", r"-5 × \u6f22"), ("utf-8", "−5 × 漢")],
)
def test_any_encoding_keeps_the_signs(case_file, monkeypatch, encoding, name):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), encoding))
    assert main(["run", case_file(POOL | {"name": "−5 × 漢"})]) == 0
    assert written.getvalue().decode(encoding).startswith(name)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ('run "$1" >/dev/full', 2, "Standard output cannot be written: No space left"),
        ("run --help >/dev/full", 2, "Standard output cannot be written: No space left"),
        ("serve >/dev/full", 2, "Standard output cannot be written: No space left"),
        ('run "$1" >&-', 2, "Standard output cannot be written"),
        ("run - <&-", 2, "- cannot be read"),
        ("run missing.json 2>/dev/full", 2, ""),
        ("run missing.json 2>&-", 2, ""),
    ],
)
def test_a_stream_that_fails_gives_one_line(case_file, line, status, message):
    command = ["sh", "-c", f'exec "$0" -m engine {line}', sys.executable, case_file()]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert done.stderr.count("\n") == bool(message)


@pytest.mark.parametrize("word", ["--\x1b[2J\nforged", "\x9b2J\nforged", "\u202e\nforged"])
def test_a_usage_error_cannot_steer_the_terminal(word, capsys):
    assert status_of(["run", "case.json", word]) == 2
    message = capsys.readouterr().err
    assert message.replace("\n", "").isprintable()
    assert "\nforged" not in message


def test_no_report_can_steer_the_terminal(case_file, capsys):
    case = POOL | {"name": "\x1b[2J\x07\x9b", "observed": {"values": [2.5]}}
    assert main(["diagnose", case_file(case), "--markdown"]) == 0
    assert capsys.readouterr().out.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--force"], "--force has no effect"),
        (["run", "--output", ""], "--output: is empty"),
        (["run", "--output", "a.npy", "--output", "b.npy"], "--output: is given twice"),
        (["run", "--input", "a.npy", "--input", "b.npy"], "--input: is given twice"),
        (["diagnose", "--force"], "--force has no effect"),
        (["diagnose", "--probe", "p", "--tolerance", "0"], "--tolerance has no effect"),
        (["diagnose", "--probe", "p", "--markdown"], "--markdown has no effect"),
        (["diagnose", "--probe", "p", "--json"], "--json has no effect"),
    ],
)
def test_an_option_without_effect_is_an_error(case_file, capsys, words, message):
    assert status_of([*words, case_file()]) == 2
    assert message in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("case.json")]


@pytest.mark.parametrize(
    "options",
    [{"op": "indirection", "buffer": "dwconv", "old_step_height": True, "stride": 2}, {}],
)
def test_a_long_result_is_printed_whole(case_file, capsys, options):
    case = POOL | {"input": {"shape": [1, 150, 150, 1], "seed": 1}, "kernel": 3} | options
    assert main(["run", case_file(case), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == run(case).to_json()
