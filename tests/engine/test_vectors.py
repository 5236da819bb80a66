"""Results recorded from the real runtimes."""

import json
from pathlib import Path

import numpy as np
import pytest

import engine

VECTORS = {
    file.stem: [json.loads(line) for line in file.read_text().splitlines()]
    for file in sorted(Path(__file__).parents[1].glob("data/vectors/*.jsonl"))
}
TOLERANCE = {"float32": 1e-5, "float16": 1e-2}


def restricted(got, want):
    """A result may carry more keys than were recorded."""
    if isinstance(want, dict):
        return {key: restricted(got[key], value) for key, value in want.items()}
    if isinstance(want, list):
        return [restricted(*pair) for pair in zip(got, want, strict=True)]
    return got


def test_no_vector_is_missing():
    assert sum(map(len, VECTORS.values())) == 1856


@pytest.mark.parametrize("source", VECTORS)
def test_agrees_with_the_real_runtime(source):
    wrong = {}
    for vector in VECTORS[source]:
        try:
            assert_reproduced(vector)
        except AssertionError as error:
            wrong[vector["name"]] = str(error)
    assert wrong == {}


def assert_reproduced(vector):
    got, want = engine.run(vector).to_json(), vector["expect"]
    assert want.keys() <= got.keys(), got
    if "output" in want:
        got, want = got["output"], want["output"]
        dtype = want.get("dtype", "float32")
        assert (got["shape"], got["dtype"]) == (want["shape"], dtype)
        tolerance = TOLERANCE.get(dtype, 0)
        values = (np.array(tensor["values"], float) for tensor in (got, want))
        np.testing.assert_allclose(*values, rtol=tolerance, atol=tolerance)
    elif not want.keys() & {"refused", "undefined"}:
        assert restricted(got, want) == want
