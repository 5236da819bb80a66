"""NumPy's scalars and special arrays, wherever a case from Python may hold them."""

import json

import numpy as np
import pytest

import engine
from engine.readers.cases import parse_case

ONES = np.ones((1, 2, 2, 1), np.float32)
POOL = {"op": "max_pool", "input": ONES, "kernel": 1}
CASES = [
    {
        "format": 1,
        "op": "conv",
        "runtime": "xnnpack",
        "input": {"shape": [1, 3, 3, 1], "dtype": "int8", "seed": 1, "scale": 0.5, "zero_point": 3},
        "weights": {"shape": [1, 1, 2, 1], "dtype": "int8", "values": [1, 2], "scale": [0.25]},
        "output": {"scale": 2.0, "zero_point": -1},
        "stride": 2,
        "padding": [1, 0, 1, 0],
        "ceil_mode": False,
        "activation": [-100.0, 100.0],
        "redirects": [[0, 1]],
        "source": {"run": 7, "losses": [0.5, True]},
    },
    {
        "op": "access_window",
        "window": {"x": [0, 16, 8], "y": [0, 4, 1]},
        "accesses": [{"tensor": {"size": [4, 13]}, "x": -1, "width": 10}],
    },
]


def with_leaves(value, convert):
    if isinstance(value, dict):
        return {key: with_leaves(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [with_leaves(item, convert) for item in value]
    return np.str_(value) if isinstance(value, str) else convert(value)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.ma.array,
        lambda leaf: np.array(leaf)[()],
        lambda leaf: {int: np.int8, float: np.float16}.get(type(leaf), type(leaf))(leaf),
        lambda leaf: np.longdouble(leaf) if isinstance(leaf, float) else leaf,
    ],
)
def test_a_numpy_scalar_is_its_number(case, convert):
    given = with_leaves(case, convert)
    assert json.dumps(parse_case(given).to_json()) == json.dumps(parse_case(case).to_json())
    assert json.dumps(engine.run(given).to_json()) == json.dumps(engine.run(case).to_json())


MASKED = np.ma.array(ONES, mask=[0, 1, 0, 0])


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("input", MASKED),
        ("input", {"shape": ONES.shape, "values": list(MASKED)}),
        ("input", {"shape": ONES.shape, "values": [1, np.ma.masked, 1, 1]}),
        ("observed", MASKED),
        ("observed", {"values": [[1, 1], MASKED.ravel()[:2]]}),
        ("stride", np.ma.array([1, 2], mask=[0, 1])),
        ("tolerance", np.ma.masked),
    ],
)
def test_a_masked_cell_is_refused(key, value):
    for entry in (engine.run, engine.diagnose):
        with pytest.raises(engine.CaseError, match=f"^{key}.*has masked cells"):
            entry(POOL | {"observed": ONES, key: value})


def test_a_mask_that_hides_nothing_is_dropped():
    case = POOL | {"input": np.ma.array(ONES, mask=False), "observed": np.ma.array(ONES)}
    assert type(engine.run(case).output) is np.ndarray
    assert engine.diagnose(case)["verdict"] == "agrees"
