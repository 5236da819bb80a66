"""What holds at every rank. The real libraries are called in test_differential.py."""

import numpy as np
import pytest

import engine
from engine import runtimes
from engine.case.operators import OPERATORS
from engine.core.geometry import geometry_of
from tests.engine.random_cases import random_cases


@pytest.mark.parametrize("op", OPERATORS)
def test_an_axis_of_size_one_changes_nothing(op):
    """This covers what the libraries lack: 8 bits, pad values, pad modes and activations."""
    for case in random_cases(5, 40, [op], rank=2):
        deeper = {key: (1, *getattr(case, key)) for key in ("kernel", "stride", "dilation")}
        deeper["output_padding"] = (0, *case.output_padding)
        if not isinstance(case.padding, str):
            deeper["padding"] = (0, *case.padding[:2], 0, *case.padding[2:])
        for key in ("input", "weights")[: 1 + bool(case.weights)]:
            first_axis = 2 if key == "input" and case.layout == "NCHW" else 1
            values = np.expand_dims(getattr(case, key).array, first_axis)
            deeper[key] = getattr(case, key).replace(shape=values.shape, values=values)
        flat, deep = engine.run(case).output, engine.run(case.replace(**deeper)).output
        assert (flat is None) == (deep is None)
        if flat is not None:
            np.testing.assert_allclose(deep.squeeze(case.layout.index("H")), flat, 1e-5, 1e-5)


@pytest.mark.parametrize("runtime", sorted(runtimes.RUNTIMES.keys() - {"generic", "pytorch"}))
def test_a_runtime_says_what_it_lacks(runtime):
    case = {"op": "avg_pool", "runtime": runtime}
    uneven = engine.run(case | {"input": {"shape": [1, 5, 5, 1]}, "output_size": 3})
    assert "no adaptive pooling" in uneven.refused
    for rank in (1, 3):
        result = engine.run(case | {"input": {"shape": [1, *[4] * rank, 1]}, "kernel": 2})
        assert (f"no {rank}-D avg_pool" in (result.refused or "")) == (runtime != "onnxruntime")


@pytest.mark.parametrize("runtime", runtimes.RUNTIMES)
def test_geometry_is_placed_without_tensors_and_rules_are_plain_data(runtime):
    planned = 0
    for case in random_cases(8, 120, dtypes=runtimes.RUNTIMES[runtime].dtypes[:2], pad_value=None):
        if engine.run(case.replace(runtime=runtime)).output is None:
            continue
        plan, again = runtimes.plan(case, runtime), runtimes.plan(case, runtime)
        assert runtimes.place(geometry_of(case), runtime).axes == plan.axes
        for rule in ("axes", "tap_rules", "traps", "caveats", "summand", "divisor", "finish"):
            assert getattr(plan, rule) == getattr(again, rule)
        assert " at 0x" not in repr(plan)
        planned += 1
    assert planned >= 8
