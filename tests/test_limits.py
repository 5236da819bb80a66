"""Small inputs that would expand are refused at every entry, in a process with little memory."""

import io
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.case import limits
from pages.views.shell.navigation import PAGES
from tests.pages.controls import change, control, rerun

CAP = 2**29  # bytes of data; each refused input would take several times that
POOL = {"op": "max_pool", "input": {"shape": [1, 4, 4, 1]}, "kernel": 3}
MILLION = 10**6
CASES = {
    "elements": POOL | {"input": {"shape": [1, MILLION, MILLION, 1]}},
    "padding": POOL | {"padding": MILLION},
    "separate padding": POOL | {"padding": MILLION, "pad_value": 0},
    "padding past any number": POOL | {"padding": 10**30},
    "kernel": POOL | {"kernel": 5000, "padding": 2500},
    "taps": POOL | {"input": {"shape": [1, 4000, 4000, 1]}, "kernel": 99},
    "work": {
        "op": "conv",
        "input": {"shape": [1, 128, 128, 2048]},
        "weights": {"shape": [1024, 3, 3, 2048]},
    },
    "transposed stride": {
        "op": "conv_transpose",
        "input": {"shape": [1, 4, 4, 1]},
        "weights": {"shape": [1, 3, 3, 1]},
        "stride": MILLION,
    },
    "pointer tile": POOL
    | {"op": "indirection", "buffer": "igemm", "kernel": 200, "padding": 99, "tile": MILLION},
    "observed shape": POOL | {"observed": {"shape": [1, MILLION, MILLION, 1]}},
    "access": {
        "op": "access_window",
        "window": {"x": [0, 8, 8]},
        "accesses": [{"tensor": {"size": [MILLION, MILLION]}}],
    },
    "nesting": POOL | {"source": json.loads("[" * 99 + "]" * 99)},
}


def npy_header():
    file = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": (1, 2**15, 2**15, 1)}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


def npz():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", npy_header() + bytes(2**20))
    return file.getvalue()


def png(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = header, b"IDAT" + zlib.compress(bytes(2**16)), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


TENSORS = {
    "header.npy": npy_header(),
    "packed.npz": npz(),
    "large.png": png(13_000),
    "huge.png": png(60_000),
    "shape.txt": b"1x30000x30000x1",
    "declared.h": b"float x[30000][30000] = {0};",
    "nested.txt": b"[" * 10_000 + b"1" + b"]" * 10_000,
}


def capped(*arguments):
    resource = pytest.importorskip("resource")
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )


def assert_refused(process):
    assert (process.returncode, "past the limit of" in process.stderr) == (2, True), process.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_the_cap_bites():
    assert "MemoryError" in capped("-c", f"bytearray({CAP})").stderr


def test_a_real_layer_runs_under_the_cap():
    layer = {"op": "conv", "runtime": "xnnpack", "input": {"shape": [1, 512, 512, 64], "seed": 1}}
    layer |= {"weights": {"shape": [64, 3, 3, 64], "seed": 2}, "padding": 1}
    printed = capped("-c", f"import engine; print(engine.run({layer}).output.shape)")
    assert printed.stdout == "(1, 512, 512, 64)\n", printed.stderr


def test_the_command_line_refuses_each_case(tmp_path):
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, CASES.values())))
    process = capped("-m", "engine", "run", tmp_path / "cases.jsonl", "--json")
    refused = ["past the limit of" in line for line in process.stdout.splitlines()]
    assert dict(zip(CASES, refused, strict=True)) == dict.fromkeys(CASES, True)


@pytest.mark.parametrize("name", TENSORS)
def test_the_command_line_refuses_a_tensor(tmp_path, name):
    (tmp_path / "case.json").write_text(json.dumps(POOL))
    (tmp_path / name).write_bytes(TENSORS[name])
    assert_refused(
        capped("-m", "engine", "run", tmp_path / "case.json", "--input", tmp_path / name)
    )


@pytest.mark.parametrize("command", ["run", "diagnose", "scan"])
def test_a_huge_file_is_not_read(tmp_path, command):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(4 * CAP)
    assert_refused(capped("-m", "engine", command, tmp_path / "huge"))


@pytest.mark.parametrize("name", CASES)
def test_python_refuses_a_case(name):
    with pytest.raises(engine.CaseError, match="past the limit of"):
        engine.run(CASES[name])


def errors(app):
    assert not app.exception
    return " ".join(error.value for error in app.error)


@pytest.mark.parametrize("path", sorted(PAGES.keys() - {"model", "lessons", "gallery"}))
def test_a_page_refuses_a_link(open_page, path):
    costly = {"access-windows": "access", "pooling": "taps"}.get(path, "work")
    for name in ("elements", costly):
        assert "past the limit of" in errors(open_page(path, CASES[name])), name
    too_long = " " * limits.LINK_LENGTH.most + json.dumps(POOL)
    assert "characters in a link" in errors(open_page(path, too_long))


@pytest.mark.parametrize("name", TENSORS)
def test_a_page_refuses_an_upload_and_a_paste(open_page, name):
    app = open_page("diagnose", POOL)
    if name.endswith((".txt", ".h")):
        change(app, "Paste your own output", TENSORS[name].decode())
    else:
        control(app, "Or its file").upload(name, TENSORS[name])
    assert "past the limit of" in errors(rerun(app))


def test_python_and_the_pages_refuse_under_the_cap():
    process = capped("-m", "pytest", "-q", __file__, "-k", "python_refuses or a_page_refuses")
    assert process.returncode == 0, process.stdout
