"""Diagnosing a 1080p plane, against the process that only runs it."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import engine
from engine.case.schema import Json

from .corners import timed
from .timing import print_table

TARGET = 5

_INPUT = {"shape": [1, 1080, 1920, 1], "seed": 1}
_LAYERS: dict[str, Json] = {
    "max pool": {"op": "max_pool", "kernel": 3},
    "convolution": {"op": "conv", "weights": {"shape": [1, 3, 3, 1], "seed": 2}},
}
_KERNELS: dict[str, Json] = {
    "a fault": {"fault": "row_wraparound"},
    "a slip": {"loop": "direct", "lines": {"kx_end": "2"}},
}


def main() -> None:
    rows = []
    with TemporaryDirectory() as folder:
        for layer, call in _LAYERS.items():
            case = call | {"input": _INPUT, "padding": 1}
            outputs = {
                name: engine.run(case | {"as_if": one}).output for name, one in _KERNELS.items()
            }
            right = np.asarray(engine.run(case).output)
            outputs["noise"] = right + np.random.default_rng(0).random(right.shape, np.float32)
            text = json.dumps(case).encode()
            run = min(timed(["-m", "engine", "run"], text)[0] for _ in range(2))
            three = {"shape": _INPUT["shape"], "values": [1, 2, 3], "partial": True}
            asked = {"3 wrong values": ([], json.dumps(case | {"observed": three}).encode())}
            for name, output in outputs.items():
                np.save(path := Path(folder) / f"{name}.npy", np.asarray(output))
                asked[name] = ["--observed", str(path)], text
            for name, (flags, data) in asked.items():
                taken, _ = timed(["-m", "engine", "diagnose", *flags], data)
                rows.append([layer, name, f"{run:.2f} s", f"{taken:.2f} s", f"{taken / run:.1f}"])
    print_table(["1080×1920", "observed", "run", "diagnose", f"ratio (target {TARGET})"], rows)
