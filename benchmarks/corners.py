"""The smallest inputs that ask for the most work, against a small `run`. Each is a new process."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from onnx import TensorProto, helper

from .timing import print_table

TARGET = 10

_ROOT = Path(__file__).parents[1]
_RUN, _DIAGNOSE, _SCAN = (["-m", "engine", name] for name in ("run", "diagnose", "scan"))
_OPEN_LESSON = [
    "-c",
    "import sys, pathlib, engine.learn.lessons.lesson as lesson\n"
    "lesson.read_lesson(pathlib.Path(sys.argv[1]).read_bytes())",
]
_THREE_VALUES = {"values": [1, 2, 3], "partial": True}


def _case(op: str, shape: list[int], dtype: str = "float32", **options: object) -> bytes:
    tensor = {"shape": shape, "dtype": dtype, "seed": 1}
    return json.dumps({"op": op, "input": tensor, **options}).encode()


def deep_lesson() -> bytes:
    """As many steps as a lesson may have, each about the longest sum that it may have."""
    tensor = "{ shape = [1, 1, 1, 262144], seed = 1 }"
    case = f'[case]\nop = "conv"\nruntime = "acl"\ninput = {tensor}\nweights = {tensor}\n'
    steps = '[[step]]\ntitle = "Sum"\ntext = "{value}"\n' * 24
    return f'format = 1\ntitle = "Deep"\n{case}{steps}'.encode()


def wide_model() -> bytes:
    """A hundred pools over a million rows and a million columns."""
    pools = [
        helper.make_node("MaxPool", [f"t{n}"], [f"t{n + 1}"], kernel_shape=[3, 3], pads=[1] * 4)
        for n in range(100)
    ]
    first = helper.make_tensor_value_info("t0", TensorProto.FLOAT, [1, 1, 10**6, 10**6])
    last = helper.make_tensor_value_info("t100", TensorProto.FLOAT, None)
    return helper.make_model(helper.make_graph(pools, "wide", [first], [last])).SerializeToString()


def corners() -> dict[str, tuple[list[str], bytes]]:
    """Python's arguments, and the file that follows them."""
    deep, plane = [1, 1, 1, 2**22], [1, 5792, 5792, 1]
    pointers = _case("indirection", [1, 1900, 1900, 1], buffer="igemm", kernel=3, padding=1)
    heavy = _case(
        "conv",
        [1, 7, 7, 1024],
        "int8",
        weights={"shape": [1024, 3, 3, 1024], "dtype": "int8", "seed": 1},
        padding=1,
        output={"scale": 3000},
        observed=_THREE_VALUES,
    )
    return {
        "one sum of 4 million terms, in order": (
            _RUN,
            _case("conv", deep, runtime="acl", weights={"shape": deep, "seed": 1}),
        ),
        "32 million pointers": (_RUN, pointers),
        "32 million pointers, as JSON": ([*_RUN, "--json"], pointers),
        "3 values observed of 9 million weights": (_DIAGNOSE, heavy),
        "3 values observed of 33 million": (
            _DIAGNOSE,
            _case("max_pool", plane, kernel=1, observed={"shape": plane, **_THREE_VALUES}),
        ),
        "a lesson of 24 deep sums": (_OPEN_LESSON, deep_lesson()),
        "100 layers of a million pixels a side": (_SCAN, wide_model()),
    }


def timed(arguments: list[str], data: bytes) -> tuple[float, int]:
    """The processor time of the whole process, and its exit status."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        path.write_bytes(data)
        before = os.times()
        done = subprocess.run(
            [sys.executable, *arguments, path],
            cwd=_ROOT,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.DEVNULL,
            check=False,
        )
        after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system, done.returncode


def main() -> None:
    small = median(timed(_RUN, _case("max_pool", [1, 4, 4, 1], kernel=2))[0] for _ in range(3))
    rows = []
    for title, corner in corners().items():
        taken, status = timed(*corner)
        rows.append([title, status, f"{taken:.2f} s", f"{taken / small:.1f}", TARGET])
    header = ["corner", "exit status", "time", f"÷ a small `run` ({small:.2f} s)", "target"]
    print_table(header, rows)
