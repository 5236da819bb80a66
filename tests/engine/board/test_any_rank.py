"""Boards of strips, volumes and adaptive pools show the engine's numbers and the true windows."""

from itertools import product

import numpy as np
import pytest

import engine
from engine import runtimes
from engine.board.encoding import encode
from engine.board.model import Bracket, Flag, Kind, Pin
from engine.board.pictures import Side, board_for, pair_board
from engine.board.view import View
from engine.case import Case
from engine.case.layouts import channels_last
from tests.engine.board.reading import assert_well_formed, caption, lit, panel, places
from tests.engine.random_cases import random_adaptive_cases, random_cases


def pool(*size, op="avg_pool", **more):
    return Case.parse({"op": op, "input": {"shape": [1, *size, 1]}} | more)


def conv(size, kernel, **more):
    tensors = {"input": {"shape": [1, *size, 1]}, "weights": {"shape": [1, *kernel, 1]}}
    return Case.parse({"op": "conv"} | tensors | more)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("cases", [random_cases, random_adaptive_cases])
def test_every_picture_shows_the_engines_output(cases, rank):
    boards = 0
    for case in cases(rank, 25, rank=rank):
        output = engine.run(case).output
        if output is None or not output.size:
            continue
        last = channels_last(output, case.layout)[-1, ..., -1]
        pin = Pin("output", tuple(size - 1 for size in last.shape))
        for picture in (None, "window", "im2col"):
            board = board_for(case, View(pin, batch=99, channel=99, picture=picture))
            assert_well_formed(board)
            shown, boards = panel(board, "output"), boards + 1
            assert pin.position in places(shown)
            expected = last[np.ix_(*shown.coordinates)]
            np.testing.assert_allclose(shown.values, expected, rtol=1e-4, atol=1e-4)
        pair = board_for(case, View(against="generic"))
        assert_well_formed(pair)
        assert not panel(pair, "difference").flags.any()
    assert boards > 30


@pytest.mark.parametrize(
    "case",
    [
        conv([9], [3], padding=[4, 0], dilation=2),
        conv([4], [3], op="conv_transpose", stride=2),
        conv([5], [3], padding=2, pad_mode="reflect", runtime="pytorch"),
        conv([3, 3, 4], [2, 3, 2], padding=1, stride=[2, 1, 2]),
        conv([2, 2, 2], [3, 2, 2], op="conv_transpose", stride=2),
        pool(3, 3, 3, kernel=2, padding=1, pad_value=5),
        pool(7, output_size=5),
        pool(3, 5, output_size=[5, 3]),
        pool(5, 3, 4, output_size=[3, 2, 3]),
    ],
    ids=lambda case: f"{case.op} {case.input_size}",
)
def test_an_output_lights_exactly_the_pixels_that_can_change_it(case):
    pixels, before = case.channels_last_input, engine.run(case).output[0, ..., 0]
    changing = {position: set() for position in np.ndindex(before.shape)}
    for pixel in np.ndindex(case.input_size):
        values = pixels.copy()
        values[0, *pixel, 0] += 100
        tensor = {"shape": values.shape, "values": values.ravel().tolist()}
        after = engine.run(case.to_json() | {"input": tensor}).output[0, ..., 0]
        for position in np.argwhere(after != before):
            changing[tuple(position)].add(pixel)
    pitch = case.stride if case.transposed else (1,) * case.rank
    for position, expected in changing.items():
        board = board_for(case, View(Pin("output", position), picture="window"))
        source = panel(board, "input")
        kinds = dict(zip(places(source), source.kinds.flat, strict=True))
        read = [at for at in lit(board, "output", position, "input") if kinds[at] == Kind.PIXEL]
        assert {tuple(np.floor_divide(at, pitch)) for at in read} == expected


def test_a_causal_output_stands_under_the_last_pixel_that_it_reads():
    board = board_for(conv([6], [3], padding=[2, 0]), View())
    assert [shown.key for shown in board.panels] == ["weights", "input", "output"]
    assert (panel(board, "output").fan_from, panel(board, "output").indent) == ("input", 2)
    assert "Output 1:  ⟦0×1⟧ + 1×2 + 2×3 = 8" in caption(board, "output", 1)


def test_a_volume_shows_only_the_slices_that_the_window_spans():
    case = conv([9, 3, 3], [3, 1, 1], padding=[2, 0, 0, 2, 0, 0], dilation=2)
    board = board_for(case, View(Pin("output", (1, 0, 0))))
    source = panel(board, "input")
    assert (board.depth, board.overview) == (9, None)
    assert source.labels[0] == ["z = −1, padding", "z = 1", "z = 3"]
    assert (source.kinds[0] == Kind.PADDING).all() and (source.kinds[1:] == Kind.PIXEL).all()
    assert panel(board, "weights").values.shape == (3, 1, 1)


def test_each_adaptive_window_has_its_own_length():
    board = board_for(pool(5, output_size=3), View())
    bars = Bracket(1, 0, 1, "2"), Bracket(1, 1, 3, "3"), Bracket(1, 3, 4, "2")
    assert panel(board, "input").brackets == bars
    assert "4 + 5 = 9;   ÷ 2 = 4.5\n2 taps: 2 on pixels. " in caption(board, "output", 2)
    assert "2 + 3 + 4 = 9;   ÷ 3 = 3\n3 taps: 3 on pixels. " in caption(board, "output", 1)
    assert "Read by 1 tap." in caption(board, "input", 4)
    matrix = panel(board_for(pool(5, output_size=3), View(picture="im2col")), "matrix")
    assert matrix.kinds[:, 2].tolist() == [Kind.ABSENT, Kind.PIXEL, Kind.ABSENT]


@pytest.mark.parametrize("size", [(300,), (20, 20, 20)])
def test_a_pair_opens_on_its_first_mismatch(size):
    case, position = pool(*size, kernel=3, padding=1), tuple(n - 3 for n in size)
    seen = engine.run(case).output.copy()
    seen[0, *position, 0] *= 2
    board = pair_board(Side("Expected", runtimes.plan(case)), Side("Seen", None, seen), View())
    gap = panel(board, "difference")
    assert board.pin == Pin("difference", position)
    assert [places(gap)[cell] for cell in np.flatnonzero(gap.flags == Flag.WRONG)] == [position]
    window = product(*(range(at - 1, at + 2) for at in position))
    assert lit(board, "difference", position, "input") == set(window)


@pytest.mark.parametrize(
    "case",
    [
        pool(200_000, kernel=3),
        pool(40_000, kernel=39_900),
        pool(50_000, output_size=7),
        pool(3, output_size=5000),
        pool(60, 60, 60, kernel=3, padding=1),
        pool(40, 40, 40, output_size=1),
        conv([3, 3, 3], [3, 3, 3], padding=30),
        conv([2, 2, 2], [3, 3, 3], op="conv_transpose", stride=40),
    ],
    ids=lambda case: f"{case.input_size} by {case.kernel_size}",
)
def test_a_board_stays_small_whatever_the_tensor(case):
    for view in (View(), View(picture="im2col"), View(against="generic")):
        board = board_for(case, view)
        assert_well_formed(board)
        assert len(encode(board)) < 300_000


def test_a_huge_window_still_lights_every_cell_in_view():
    board = board_for(pool(30, 30, 30, output_size=1), View())
    assert lit(board, "output", (0, 0, 0), "input") == set(places(panel(board, "input")))
