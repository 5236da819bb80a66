"""`engine.diagnose(case, kernel=…)`: its `as_if` predicts the kernel, or it names no cause."""

import json

import numpy as np
import pytest

import engine
from engine.board.pictures import board_for
from engine.board.view import View
from engine.case import Case
from engine.diagnosis.as_if import plan_to_draw
from engine.diagnosis.calling.kernel import PythonKernel
from tests.engine.checking import right_kernels as right
from tests.engine.checking.calling import MUTANTS, recovery
from tests.engine.checking.slipped_kernels import SLIPPED
from tests.engine.diagnosis.mutants.trials import predicts, with_fresh_data

ROW = {"op": "avg_pool", "kernel": 2, "stride": 2, "input": {"shape": [1, 6, 1]}}


def layer(op, *shape, dtype="float32", **options):
    case = {"op": op, "input": {"shape": list(shape), "dtype": dtype}, "padding": 1} | options
    if op.startswith("conv"):
        channels = shape[1] if "layout" in options else shape[-1]
        case["weights"] = {"shape": [2, *[2] * (len(shape) - 2), channels], "dtype": dtype}
        case["bias"] = {"shape": [2], "dtype": dtype.replace("8", "32")}
    if dtype == "int8":
        case["input"] |= {"scale": 0.05, "zero_point": -9}
        case |= {"output": {"scale": 20, "zero_point": 3}} if "weights" in case else {}
    return with_fresh_data(case, np.random.default_rng(1))


def scrambled(case):
    """No formula describes it: some inputs, weights and outputs change places."""

    def shuffled(values):
        values = np.array(values).ravel()
        some = np.random.default_rng(2).permutation(values.size)[:8]
        values[some] = values[np.roll(some, 1)]
        return values

    tensors = {key: case[key] for key in ("input", "weights") if key in case}
    moved = {key: one | {"values": shuffled(one["values"])} for key, one in tensors.items()}
    output = engine.run(case | moved).output
    return shuffled(output).reshape(output.shape)


def test_a_sample_of_mutants_is_recovered(no_search):
    found = [recovery(mutant, np.random.default_rng(0)) for mutant in MUTANTS[3::390]]
    assert len(found := list(filter(None, found))) >= 3
    assert all(how in ("named", "read out") and calls <= 1000 for how, calls in found)


@pytest.mark.parametrize(
    "case",
    [
        layer("conv", 1, 2, 2, 3, 3, layout="NCDHW"),
        layer("conv", 2, 5, 2, dtype="int8"),
        layer("conv_transpose", 1, 3, 3, 2, stride=2),
        layer("max_pool", 1, 30, 30, 1, kernel=2, stride=2),
        layer("avg_pool", 1, 4, 5, 1, kernel=3, dtype="int8"),
        layer("l2_pool", 1, 9, 2, kernel=3),
    ],
    ids=lambda case: f"{case['op']} {case['input']['dtype']}",
)
def test_a_kernel_that_no_change_describes_is_read_out(case, no_search):
    shapes = set()

    def kernel(input, output_shape, case):
        shapes.add((input.shape, output_shape))
        return scrambled(case)

    told = json.loads(json.dumps(engine.diagnose(case, kernel=kernel)))
    (found,) = told["explanations"]
    assert (found["causes"], len(shapes)) == (["table"], 1)
    assert told["calls"] <= 1000
    assert predicts(found["as_if"], scrambled, case, np.random.default_rng(3))
    assert board_for(Case.parse(case | {"as_if": found["as_if"]}), View(against="generic"))


def test_the_real_taps_and_divisors_are_drawn(no_search):
    def kernel(input):
        return (input[:, [0, 2, 4]] + input[:, [1, 0, 5]]) / np.array([[2], [2], [5]])

    as_if = engine.diagnose(ROW, kernel=kernel)["read_out"]["as_if"]
    plan = plan_to_draw(Case.parse(ROW | {"as_if": as_if}))
    taps = plan.taps(np.arange(3))
    assert taps.pointers.T.tolist() == [[0, 1], [2, 0], [4, 5]]
    assert plan.divisor.of(taps).tolist() == [2, 2, 5]


def test_a_named_cause_comes_with_the_table_even_where_the_data_hides_it():
    def from_zero(case):
        return engine.run(case).output.clip(0)

    case = {"op": "max_pool", "kernel": 2, "input": {"shape": [1, 4, 5, 1]}}
    told = engine.diagnose(case, kernel=from_zero)
    assert told["explanations"][0]["causes"] != ["table"]
    assert "also takes `0`" in told["read_out"]["details"]
    assert "own data hides" in told["findings"][0]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("summed_int8, int8", "only 8 bits"),
        ("summed_int8, undivided", "never divided"),
        ("folded_int8, no clamp", "not clamped"),
    ],
)
def test_an_integer_slip_is_found_together_with_the_kernels_rounding_and_wrapping(name, words):
    kernel, partial = SLIPPED[name]
    case = layer(partial["op"], 1, 4, 5, 2, dtype="int8", kernel=2)
    if "weights" in case:
        case["output"] = {"scale": 2.93, "zero_point": 3}
    found = engine.diagnose(case, kernel=kernel)["explanations"][0]
    assert words in found["title"]
    assert "truncates" not in found["title"]
    fresh = with_fresh_data(case, np.random.default_rng(3))
    seen = PythonKernel(kernel, fresh)(Case.parse(fresh), plan_to_draw(Case.parse(fresh)))
    assert np.array_equal(engine.run(fresh | {"as_if": found["as_if"]}).output, seen)


def test_a_cause_that_misses_only_ties_is_named_with_a_doubt():
    # One total in 58 is a tie, which this kernel settles in float64 and so by no rule.
    case = layer("conv", 1, 4, 5, 2, dtype="int8", kernel=2)
    case["output"] = {"scale": 2.9, "zero_point": 3}
    told = engine.diagnose(case, kernel=SLIPPED["folded_int8, no clamp"][0])
    assert "not clamped" in told["explanations"][0]["title"]
    assert "one step off" in told["doubt"]


def test_a_right_kernel_agrees():
    told = engine.diagnose(layer("conv", 1, 4, 5, 2), kernel=right.conv)
    assert (told["verdict"], told["explanations"]) == ("agrees", [])


@pytest.mark.parametrize("spoil", ["noise", "square", "only on large values"])
def test_what_no_table_predicts_is_not_explained(spoil, no_search):
    random = np.random.default_rng(0)

    def kernel(case):
        output = engine.run(case).output.copy()
        cell = output[0, 2, 0]
        spoilt = {"noise": cell + random.normal(), "square": cell * cell}
        output[0, 2, 0] = spoilt.get(spoil, 0 if cell > 20 else cell)
        return output

    assert engine.diagnose(layer("conv", 1, 5, 2), kernel=kernel)["verdict"] == "unexplained"


def test_a_kernel_that_raises_or_declines():
    def declining(input):
        raise NotImplementedError

    assert "ZeroDivisionError" in engine.diagnose(ROW, kernel=lambda input: 1 / 0)["summary"]
    with pytest.raises(engine.CaseError, match="declines"):
        engine.diagnose(ROW, kernel=declining)


@pytest.mark.parametrize(
    ("windows", "cells", "complaint"),
    [
        ([[]], [None], "has 1 cells, but the output 3"),
        ([], [[0, 0, 0, 0, 1]] * 3, "has window 0"),
        ([[[6, None, None, 1]]], [[0, 0, 0, 0, 1]] * 3, "past the end of this case's input"),
        ([[[0, 0, None, 1]]], [[0, 0, 0, 0, 1]] * 3, "case's weights"),
        ([[[-1, None, None, 1]]], [None] * 3, "greater than or equal to 0"),
        ([[[0, None, None, 1]] * 1100], [[0, 0, 0, 0, 1]] * 1100, "past the limit"),
    ],
)
def test_a_bad_table_is_refused(windows, cells, complaint):
    with pytest.raises(engine.CaseError, match=complaint):
        engine.run(ROW | {"as_if": {"table": {"windows": windows, "cells": cells}}})
