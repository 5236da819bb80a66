"""One layer of a rewritten network is spoiled and must be found. Unspoiled, it is the same."""

import numpy as np
import pytest

import engine
from tests.engine.models.building import litert_tensors
from tests.engine.models.diff.networks import (
    dumps_of,
    for_litert,
    for_onnx,
    network,
    spoiled,
)

SCALE = 0.08


def written(steps, way, seed):
    """A file, and what its names for the steps begin with."""
    if way == 0 or len(steps[0].size) == 3:
        return for_onnx(steps, seed, f"n{seed}/").file(), f"n{seed}/"
    return for_litert(steps, SCALE if way == 2 else None).file(), "lite/"


@pytest.mark.parametrize("seed", range(27))
def test_from_a_pair(seed):
    steps = network(seed, rank=1 + seed % 3)
    ways = seed // 3 % 3, seed // 9 % 3
    a, ours = written(steps, ways[0], seed)
    b, theirs = written(steps, ways[1], seed + 1000)
    found = engine.diff(a, b)
    assert (found["verdict"], found["first"], found["not_checked"]) == ("same", None, [])
    assert all(
        row["a"].removeprefix(ours) == row["b"].removeprefix(theirs) for row in found["layers"]
    )

    wrong, name, word = spoiled(steps, seed // 3 + seed)
    found = engine.diff(a, written(wrong, ways[1], seed + 1000)[0])
    assert found["verdict"] == "differs"
    assert (found["first"]["a"], found["first"]["b"]) == (ours + name, theirs + name)
    assert word in found["first"]["why"]
    assert len(found["differences"]) == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_rewrites_are_harmless_in_the_real_runtimes(seed):
    steps = network(seed, rank=2)
    plain, rewritten, lite = for_onnx(steps), for_onnx(steps, seed), for_litert(steps)
    tensor = litert_tensors(lite.file())
    x = np.moveaxis(tensor(0), -1, 1)
    (expected,) = plain.run(x)
    assert rewritten.run(tensor(0) if rewritten.takes_last else x)[0] == pytest.approx(
        expected, abs=1e-4
    )
    assert tensor(lite.made[steps[-1].name]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_from_dumps(seed):
    steps = network(seed, rank=1 + seed % 3)
    model = for_onnx(steps)
    found = engine.diff(model.file(), dumps=dumps_of(for_onnx(steps, seed), model))
    assert (found["verdict"], found["not_checked"]) == ("same", [])

    wrong, name, _ = spoiled(steps, seed)
    found = engine.diff(model.file(), dumps=dumps_of(for_onnx(wrong, seed), model))
    assert found["verdict"] == "differs"
    assert "b" not in found["first"]
    assert [one["a"] for one in found["differences"]] == [name]


@pytest.mark.parametrize(("seed", "scale"), [(0, None), (1, SCALE)])
def test_from_numbered_raw_dumps_of_litert(seed, scale):
    """The float model is ONNX, so its dumps are in the other layout, with its batch norms fused."""
    steps = network(seed, rank=2)
    model = for_litert(steps, scale) if scale else for_onnx(steps)

    def dumps(steps):
        port = for_litert(steps, scale)
        tensor = litert_tensors(port.file())
        return {
            f"layer_{n:02}.bin": tensor(index).tobytes()
            for n, index in enumerate(port.made.values())
        }

    found = engine.diff(model.file(), dumps=dumps(steps))
    assert (found["verdict"], found["not_checked"]) == ("same", [])
    assert [row["file"] for row in found["dumps"]] == list(dumps(steps))
    assert {row["how"] for row in found["dumps"]} == {"by order"}

    wrong, name, _ = spoiled(steps, seed)
    found = engine.diff(model.file(), dumps=dumps(wrong))
    assert [one["a"].removeprefix("lite/") for one in found["differences"]] == [name]
