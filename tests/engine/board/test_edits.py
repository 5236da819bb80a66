"""Each kind of edit changes what it names, and nothing else."""

import numpy as np
import pytest

from engine.board.edits import edited
from engine.case import Case
from engine.case.errors import CaseError

POOL = Case.parse({"op": "avg_pool", "input": {"shape": [1, 4, 4, 1]}, "kernel": 3, "padding": 1})
CONVOLUTION = Case.parse(
    {
        "op": "conv",
        "runtime": "xnnpack",
        "input": {"shape": [1, 4, 4, 1], "dtype": "int8", "scale": 0.5, "zero_point": 3},
        "weights": {"shape": [1, 2, 2, 1], "dtype": "int8", "values": [1, 2, 3, 4]},
        "padding": 1,
    }
)


def cell(index, to, tensor="input"):
    return {"kind": "cell", "tensor": tensor, "index": index, "to": to}


def redirect(slot, to):
    return {"kind": "redirect", "slot": slot, "to": to}


def test_one_side_is_padded_and_same_becomes_the_numbers_that_were_drawn():
    edit = {"kind": "padding", "side": 1, "to": 2}
    assert edited(POOL, edit).to_json() == POOL.to_json() | {"padding": [1, 2, 1, 1]}
    assert edited(POOL.replace(padding="same", stride=2), edit).padding == (0, 2, 1, 1)


def test_the_weights_follow_the_kernel():
    wider = edited(CONVOLUTION, {"kind": "kernel", "to": [1, 3]})
    assert wider.weights.array.ravel().tolist() == [1, 2, 1]
    assert edited(POOL, {"kind": "kernel", "to": [2, 4]}).kernel == (2, 4)


def test_a_size_and_a_cell_mean_the_same_in_either_layout():
    values = np.arange(12.0).reshape(1, 2, 2, 3)
    first = POOL.replace(layout="NCHW", input=values)
    assert np.array_equal(
        edited(first, {"kind": "size", "to": [1, 2]}).input.array, values[:, :, :1, :2]
    )
    typed = edited(first, cell([0, 0, 2, 1], " −1.5")).input.array
    assert typed[typed != values].tolist() == [-1.5] == [typed[0, 1, 0, 2]]


def test_a_fill_stays_a_fill_and_a_typed_cell_keeps_the_quantization():
    assert edited(POOL, {"kind": "size", "to": [9, 5]}).input.to_json() == {"shape": [1, 9, 5, 1]}
    typed = edited(CONVOLUTION, cell([0, 0, 1, 0], "-7")).input
    assert (typed.array.ravel()[:3].tolist(), typed.scale, typed.zero_point) == ([1, -7, 3], 0.5, 3)


def test_a_redirect_ends_when_it_is_put_back_or_the_buffer_changes():
    moved = edited(edited(CONVOLUTION, redirect(0, 5)), redirect(0, 6))
    assert moved.redirects == ((0, 6),)
    assert edited(moved, redirect(0, -1)).redirects == ()
    assert edited(moved, {"kind": "size", "to": [2, 2]}).redirects == ()


def test_real_zero_restores_the_zero_buffer():
    filled = edited(CONVOLUTION, {"kind": "zero_buffer", "to": "0"})
    assert filled.zero_buffer == 0
    assert edited(filled, {"kind": "zero_buffer", "to": 3}).zero_buffer is None


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (None, "kind is one of"),
        ({"kind": ["size"]}, "kind is one of"),
        ({"kind": "padding", "side": 4, "to": 1}, "sides 0 to 3"),
        ({"kind": "padding", "side": 0, "to": -1}, "greater than or equal to 0"),
        ({"kind": "kernel", "to": [3]}, "2 numbers"),
        ({"kind": "kernel", "to": [10**5, 10**5]}, "past the limit"),
        ({"kind": "size", "to": [10**5, 10**5]}, "past the limit"),
        ({"kind": "size", "to": [0, 1]}, "greater than or equal to 1"),
        (cell([0, 0, 0, 0], "seven"), "not a number"),
        (cell([0, 0, 0, 0], "200"), "does not fit int8"),
        (cell([0, -1, 0, 0], 1), "no cell"),
        (cell([0, 0], 1, "weights"), "no cell"),
        (redirect(999, 0), "slot 999"),
        (redirect(0, 16), "pointer 16"),
    ],
)
def test_a_bad_edit_is_explained(edit, words):
    with pytest.raises(CaseError, match=words):
        edited(CONVOLUTION, edit)
