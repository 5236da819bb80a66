"""No command loses a file."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from engine.commands import main

POOL = {"op": "max_pool", "input": {"shape": [1, 5, 5, 1]}, "kernel": 3, "padding": 1}
SAVE = ["run", "case.json", "--output", "out.npy"]
# Each command, a change to it that changes what it writes, and one of its files.
WRITERS = [
    (SAVE, ["--input", "x.npy"], "out.npy"),
    (["diagnose", "case.json", "--probe", "p"], ["--input", "x.npy"], "p/probe.h"),
    (["suite", "max_pool", "--output", "s"], ["--layout", "NCHW"], "s/max_pool_suite.h"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("case.json").write_text(json.dumps(POOL))
    np.save("x.npy", np.arange(48, dtype=np.float32).reshape(1, 6, 8, 1))


def every_file():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def in_a_process(*words, **options):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-B", "-m", "engine", *words]
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


@pytest.mark.parametrize(("words", "change", "name"), WRITERS)
def test_its_own_files_are_replaced_and_edited_ones_kept(words, change, name, capsys):
    assert main(words) == main(words) == 0
    file = Path(name)
    first = file.read_bytes()
    assert main([*words, *change]) == 0
    assert file.read_bytes() != first

    times = file.stat()
    file.write_bytes(file.read_bytes()[:-1] + b"!")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))  # as some editors do
    before = every_file()
    assert main(words) == 2
    assert "Pass --force" in capsys.readouterr().err
    assert every_file() == before

    assert main([*words, "--force"]) == 0
    assert file.read_bytes() == first
    assert every_file().keys() == before.keys()


def test_a_file_from_elsewhere_is_kept():
    assert main(SAVE) == 0
    Path("out.npy").rename("golden.npy")
    before = every_file()
    assert main(["run", "case.json", "--output", "x.npy"]) == 2
    assert main(["run", "case.json", "--input", "x.npy", "--output", "golden.npy"]) == 2
    assert every_file() == before


def test_the_same_bytes_need_no_seal():
    assert main(SAVE) == 0
    os.utime("out.npy", (0, 0))
    assert main(SAVE) == 0


@pytest.mark.parametrize("name", ["case.json", "x.npy", "./d/../x.npy", "soft", "hard"])
def test_a_file_that_was_read_is_never_overwritten(name, capsys):
    Path("d").mkdir()
    Path("soft").symlink_to("x.npy")
    Path("hard").hardlink_to("case.json")
    before = every_file()
    assert main(["run", "case.json", "--input", "x.npy", "--output", name, "--force"]) == 2
    assert "a file that this command reads" in capsys.readouterr().err
    assert every_file() == before


def test_a_probe_does_not_replace_the_probe_that_was_read():
    assert main(["diagnose", "case.json", "--probe", "p"]) == 0
    before = every_file()
    assert main(["diagnose", "p/probe.json", "--probe", "p", "--force"]) == 2
    assert every_file() == before


def test_standard_input_counts_as_read():
    with Path("case.json").open() as case:
        done = in_a_process("run", "-", "--output", "case.json", "--force", stdin=case)
    assert (done.returncode, "this command reads" in done.stderr) == (2, True)
    assert json.loads(Path("case.json").read_text()) == POOL


def test_a_failed_write_leaves_the_file_from_before():
    resource = pytest.importorskip("resource")
    assert main(SAVE) == 0
    before = every_file()
    done = in_a_process(
        *SAVE,
        "--input=x.npy",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150)),
    )
    assert (done.returncode, "out.npy cannot be written" in done.stderr) == (2, True)
    assert every_file() == before


def test_a_link_and_the_permissions_stay():
    assert main(SAVE) == 0
    Path("out.npy").chmod(0o600)
    Path("link").symlink_to("out.npy")
    assert main(["run", "case.json", "--input", "x.npy", "--output", "link"]) == 0
    assert Path("link").is_symlink()
    assert np.load("out.npy").shape == (1, 6, 8, 1)
    assert Path("out.npy").stat().st_mode & 0o777 == 0o600


def test_an_empty_file_holds_nothing_to_lose():
    Path("out.npy").touch()
    assert main(SAVE) == 0
    assert np.load("out.npy").shape == (1, 5, 5, 1)
