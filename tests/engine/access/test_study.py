"""Iterations and the box filter, against a loop that loads and stores one element at a time."""

from itertools import product

import numpy as np
import pytest

from engine.access.box_filter import Outcome
from engine.access.study import Study
from engine.case.access_case import AccessCase
from engine.case.errors import CaseError, Undefined


def study_of(load, store=None, window=None, **more):
    accesses = [{"tensor": {"size": [4, 10]}, "x": -1, "y": -1, "width": 6, "height": 3} | load]
    if store is not None:
        accesses.append({"tensor": {"size": [4, 10]}, "width": 4} | store)
    window = window or {"x": [0, 12, 4], "y": [0, 4, 1]}
    case = {"op": "access_window", "window": window, "accesses": accesses, "border": 1}
    return Study.of(AccessCase.parse(case | more))


def random_study(seed, resizable, scales):
    random = np.random.default_rng(seed)

    def between(low, high, count=None):
        return np.array(random.integers(low, high + 1, count)).tolist()

    def access():
        tensor = {"size": between(2, 9, 2), "padding": between(0, 3, 4), "resizable": resizable}
        place = dict(zip(("x", "y"), between(-3, 2, 2), strict=True))
        extent = {"width": between(1, 6), "height": between(1, 3)}
        scale = dict(zip(("scale_x", "scale_y"), random.choice(scales, 2).tolist(), strict=True))
        return {"tensor": tensor, **place, **extent, **scale}

    def dimension():
        start, step = between(-2, 3), between(1, 4)
        return [start, start + step * between(1, 4), step]

    load = access()
    more = {"border": between(0, 2, 4), "border_undefined": seed % 3 == 0}
    more |= {"kernel": between(1, 2, 2), "input": {"shape": load["tensor"]["size"]}}
    return study_of(load, access(), {"x": dimension(), "y": dimension()}, **more)


def test_grown_padding_covers_every_access_and_no_more():
    studies = [random_study(seed, True, [0.3, 0.5, 1, 1.5, 2, 3]) for seed in range(400)]
    studies = [study for study in studies if study.configured]
    assert len(studies) > 100
    for study in studies:
        after = study.stages[-1]
        assert not after.overrunning(*map(np.arange, after.grid)).any()
        for tensor in after.tensors:
            y, x = tensor.y, tensor.x
            reached = -y.first.min(), -x.first.min(), y.past.max() - y.size, x.past.max() - x.size
            assert tensor.padding == tuple(map(max, reached, tensor.access.tensor.padding))


def looped(case, stage):
    """The output's pixels: NaN where undefined, and infinite where never written."""
    (load, store), (source, target) = case.accesses, stage.tensors
    (height, width), border = load.tensor.size, case.border

    def address(tensor, y, x):
        top, left, _, right = tensor.padding
        return (top + y) * (left + tensor.x.size + right) + left + x

    memory, stored = {}, {}
    for y, x in product(source.y.allocated, source.x.allocated):
        in_border = -border[0] <= y < height + border[2] and -border[1] <= x < width + border[3]
        if 0 <= y < height and 0 <= x < width:
            memory[address(source, y, x)] = case.input.array[y, x]
        elif in_border and not case.border_undefined:
            memory[address(source, y, x)] = 0
    for y, x in product(range(*stage.window.y), range(*stage.window.x)):
        top, left = int(y * load.scale_y + load.y), int(x * load.scale_x + load.x)
        loaded = {
            (i, j): memory.get(address(source, top + i, left + j), np.nan)
            for i, j in np.ndindex(load.height, load.width)
        }
        for i, j in np.ndindex(store.height, store.width):
            first = int(i * load.scale_y / store.scale_y), int(j * load.scale_x / store.scale_x)
            box = [(first[0] + down, first[1] + across) for down, across in np.ndindex(case.kernel)]
            place = int(y * store.scale_y + store.y) + i, int(x * store.scale_x + store.x) + j
            stored[address(target, *place)] = sum(loaded.get(tap, np.nan) for tap in box)
    pixels = [
        stored.get(address(target, *pixel), np.inf) for pixel in np.ndindex(store.tensor.size)
    ]
    return np.reshape(pixels, store.tensor.size)


@pytest.mark.parametrize("resizable", [True, False])
def test_the_filter_does_what_a_scalar_loop_does(resizable):
    seen = set()
    for seed in range(150):
        study = random_study(seed, resizable, [1, 1, 2])
        for stage, filtered in zip(study.stages, study.filtered, strict=True):
            unwritten = filtered.outcomes == Outcome.UNWRITTEN
            got = np.where(unwritten, np.inf, filtered.values)
            np.testing.assert_array_equal(got, looped(study.case, stage))
            seen.update(filtered.outcomes.ravel().tolist())
    assert seen == set(Outcome)


def test_the_valid_region_is_what_the_filter_gets_right():
    study = study_of({}, {}, border_undefined=True)
    (top, left), (height, width) = study.stages[-1].tensors[-1].valid_region
    right = np.argwhere(study.filtered[-1].outcomes == Outcome.RIGHT).tolist()
    assert right == [[y, x] for y in range(top, top + height) for x in range(left, left + width)]
    assert len(right) == 16


def test_a_shrunk_window_leaves_elements_unprocessed():
    study = study_of({"tensor": {"size": [4, 10], "padding": 1, "resizable": False}}, {})
    before, after = study.stages
    assert (before.iteration_count, after.iteration_count) == (12, 8)
    assert before.tensors[0].overruns(np.array([0]), np.array([2])).tolist() == [[[0, 0, 0, 2]]]
    unwritten = np.argwhere(study.filtered[-1].outcomes == Outcome.UNWRITTEN)
    assert set(unwritten[:, 1]) == {8, 9}


def test_an_overrun_lands_in_the_next_row_or_outside():
    tensor = study_of({}, {}).stages[0].tensors[0]
    assert (tensor.element_at(0, 11), tensor.element_at(3, 10)) == ((1, 1), None)


def test_a_lone_tensor_gets_an_output_with_room():
    (*_, after) = study_of({}).filtered
    np.testing.assert_array_equal(after.values, study_of({}, {}).filtered[-1].values)


def test_pixels_outside_the_inputs_valid_region_are_undefined():
    region = {"anchor": [0, 0], "size": [4, 9]}
    outcomes = study_of({}, {}, input_valid_region=region).filtered[-1].outcomes
    assert set(np.argwhere(outcomes == Outcome.UNDEFINED)[:, 1]) == {8, 9}


@pytest.mark.parametrize(
    ("load", "x", "problem", "stages"),
    [
        ({"tensor": {"size": [4, 10], "resizable": False}}, [0, 9, 4], Undefined, 1),
        ({"scale_x": 0}, [0, 12, 4], Undefined, 0),
        ({}, [0, 12, 0], CaseError, 0),
        ({}, [0, 2**20, 1], CaseError, 0),
        ({"tensor": {"size": [5000, 5000]}}, [0, 12, 4], CaseError, 2),
    ],
)
def test_what_cannot_be_worked_out_has_one_reason(load, x, problem, stages):
    study = study_of(load, {}, {"x": x, "y": [0, 4, 1]})
    assert ([type(each) for each in study.problems], len(study.stages)) == ([problem], stages)
