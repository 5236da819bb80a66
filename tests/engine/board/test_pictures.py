"""A picture shows the computation: its numbers are the engine's, and its links are the taps."""

import json
import random
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import engine
from engine import runtimes
from engine.board.encoding import encode
from engine.board.model import Flag, Kind, Pin
from engine.board.pictures import PICTURES, Side, board_for, pair_board
from engine.board.view import View
from engine.case import Case
from engine.case.errors import Refused, Undefined
from engine.case.layouts import channels_last
from tests.engine.board.reading import assert_well_formed, caption, lit, panel, places

VECTORS = [
    vector
    for file in sorted(Path(__file__).parents[2].glob("data/vectors/*.jsonl"))
    for vector in map(json.loads, file.read_text().splitlines())
    if vector["op"] not in ("indirection", "access_window")
]


def conv(size=4, channels=1, kernel=3, **more):
    weights = {"shape": [channels, kernel, kernel, channels // more.get("groups", 1)], "seed": 2}
    tensor = {"shape": [1, size, size, channels], "seed": 1}
    return {"op": "conv", "runtime": "xnnpack", "input": tensor, "weights": weights} | more


def pool(size=4, **more):
    return {"op": "avg_pool", "input": {"shape": [1, size, size, 1]}, "kernel": 3} | more


def planned(case):
    return runtimes.plan(Case.parse(case))


def drawn(case, picture):
    return board_for(Case.parse(case), View(picture=picture))


def pictures_of(plan):
    names = ["window", "im2col", "convolution" if plan.case.weights else "pooling"]
    return names + ["indirection", "zero_pointer"] * bool(plan.buffer)


@pytest.mark.parametrize("runtime", runtimes.RUNTIMES)
def test_every_picture_of_recorded_cases_shows_the_engines_output(runtime):
    own = [vector for vector in VECTORS if runtime in (vector["runtime"], "generic")]
    chosen, boards = random.Random(0).sample(own, min(len(own), 60)), 0
    for vector in chosen:
        case = vector | {"runtime": runtime}
        try:
            plan = planned(case)
        except (Refused, Undefined):
            continue
        output = engine.run(case).output
        batch, height, width, channels = plan.channels_last_shape
        view = View(Pin("output", (height - 1, width - 1)), None, batch - 1, channels - 1)
        for picture in pictures_of(plan) if height * width else ():
            board = PICTURES[picture](plan, view)
            assert_well_formed(board)
            shown, boards = panel(board, "output"), boards + 1
            if output is not None:
                plane = channels_last(output, plan.case.layout)[-1, :, :, -1]
                expected = plane[np.ix_(*shown.coordinates)]
                np.testing.assert_allclose(shown.values, expected, rtol=1e-4, atol=1e-4)
    assert boards


@pytest.mark.parametrize(
    "case",
    [
        conv(padding=1),
        conv(5, padding=1, stride=2, old_step_height=True),
        conv(3, channels=2, padding=1, tile=4),
        conv(padding=2, dilation=2),
        conv(3, kernel=2, op="conv_transpose", buffer="deconv", stride=2),
        pool(5, runtime="xnnpack", padding=1),
    ],
    ids=["dwconv", "old step_height", "igemm", "dilated", "deconv", "compressed average"],
)
def test_changing_one_pointer_changes_exactly_the_outputs_drawn_as_reading_it(case):
    # Every pixel is different and no weight is 0, so no change can hide.
    case = case | {"input": {"shape": case["input"]["shape"]}}
    if "weights" in case:
        case["weights"] = {"shape": case["weights"]["shape"]}
    before, pointers = engine.run(case).output, planned(case).buffer.pointers
    board = drawn(case, "indirection")
    memory, output = panel(board, "memory"), panel(board, "output")
    in_view, checked = set(places(output)), 0
    first_slots = dict(zip(memory.coordinates[0], map(int, memory.labels[0]), strict=True))
    for row, column in places(memory):
        if (slot := first_slots[row] + column) < len(pointers):
            after = engine.run(case | {"redirects": [[slot, int(pointers[slot] == 0)]]}).output
            changed = {tuple(at) for at in np.argwhere((before != after).any(axis=(0, 3)))}
            assert changed & in_view == lit(board, "memory", (row, column), "output"), slot
            checked += bool(changed)
    assert checked > 20


def test_a_pixel_lights_every_slot_that_points_at_it():
    case = conv(3, channels=2, padding=1, tile=4)
    slots = np.flatnonzero(planned(case).buffer.pointers == 8)
    board = drawn(case, "indirection")
    assert lit(board, "input", (2, 2), "memory") == {divmod(int(slot), 36) for slot in slots}


def test_the_four_kinds_of_cell():
    ceil = panel(drawn(pool(6, stride=2, padding=1, ceil_mode=True), "pooling"), "input")
    assert ceil.coordinates[1] == list(range(-1, 8))
    assert ceil.kinds[3].tolist() == [Kind.PADDING, *[Kind.PIXEL] * 6, Kind.PADDING, Kind.OVERHANG]
    floor = panel(drawn(pool(6, stride=2), "pooling"), "input")
    assert floor.flags[0].tolist() == [Flag.NONE] * 5 + [Flag.UNREAD]


def test_a_separate_pad_is_drawn_as_padding_that_holds_its_value():
    shown = panel(drawn(pool(2, padding=1, pad_value=7), "pooling"), "input")
    assert shown.coordinates[0] == [-1, 0, 1, 2]
    assert shown.values[1].tolist() == [7, 1, 2, 7]
    assert shown.kinds[1].tolist() == [Kind.PADDING, Kind.PIXEL, Kind.PIXEL, Kind.PADDING]


def test_reflected_padding_lights_the_pixel_that_it_reads():
    board = drawn(conv(kernel=1, padding=1, runtime="pytorch", pad_mode="reflect"), "window")
    assert lit(board, "output", (0, 0), "input") == {(1, 1)}


def test_an_undefined_output_still_has_a_picture():
    case = pool(2, runtime="ethosn", kernel=1, padding=[1, 0, 0, 0])
    case["input"] = case["input"] | {"dtype": "uint8"}
    board = drawn(case, "pooling")
    assert panel(board, "output").kinds[:, 0].tolist() == [Kind.UNDEFINED, Kind.PIXEL, Kind.PIXEL]
    assert "undefined, as the window holds no pixel" in caption(board, "output", 0, 0)


@pytest.mark.parametrize(
    ("case", "line"),
    [
        (pool(padding=1), "1 + 2 + 5 + 6 = 14;   ÷ 4 = 3.5"),
        (pool(padding=1, op="max_pool"), "max(1, 2, 5, 6) = 6"),
        (pool(2, padding=1, op="max_pool", runtime="xnnpack"), "max(⟦1⟧, ⟦1⟧, ⟦2⟧, ⟦1⟧, 1, 2,"),
        (pool(kernel=[1, 2], op="l2_pool"), "1² + 2² = 5;   root = 2.23607"),
        (
            {"op": "conv", "input": {"shape": [1, 1, 1, 2]}, "weights": {"shape": [1, 1, 2, 2]}}
            | {"bias": {"shape": [1]}, "padding": [0, 1, 0, 0]},
            "⟦0×1⟧ + 1×3 + 8 from 1 other channel + bias 1 = 12",
        ),
    ],
)
def test_the_line_of_arithmetic(case, line):
    assert line in caption(drawn(case, "window"), "output", 0, 0)


@pytest.mark.parametrize(("op", "is_told"), [("max_pool", False), ("avg_pool", True)])
def test_a_changed_loops_last_step_is_told_only_if_it_changes_the_total(op, is_told):
    slip = {"loop": "direct", "lines": {"ix": "ox + kx"}}
    case = {"op": op, "input": {"shape": [1, 4, 4, 1]}, "kernel": 2, "stride": 2, "as_if": slip}
    board = board_for(Case.parse(case), View(picture="window"))
    assert ("store as" in caption(board, "output", 0, 1)) == is_told


def test_cramped_cells_may_round_small_values_but_no_error():
    values = np.float32([-0.0089, 0, 0.5, 0.014]).reshape(1, 2, 2, 1)
    plan = planned(pool(input=values, kernel=1))
    board = pair_board(Side("", plan), Side("", None, 2 * values), View())
    source, *_, gap = json.loads(encode(board))["panels"]
    assert source["briefText"] == ["−0.01", "0", "0.5", "0.01"]
    assert (gap["briefText"], gap["text"][0]) == (None, "−0.0089")


def test_a_wrapped_coordinate_is_spelled_out():
    line = caption(drawn(conv(padding=1), "zero_pointer"), "pointers", 0, 1)
    assert "y = 0×1 + 0 − 1 = −1; unsigned, 18446744073709551615 < 4 is false" in line
    assert "x = 0×1 + 1 − 1 = 0; unsigned, 0 < 4 is true" in line


@pytest.mark.parametrize("picture", ["convolution", "indirection", "zero_pointer"])
def test_what_is_sent_does_not_grow_with_the_tensor(picture):
    small, large = (
        len(encode(drawn(conv(size, channels=3, kernel=7, stride=2, padding=3), picture)))
        for size in (100, 320)
    )
    assert large < 1.05 * small


@pytest.mark.parametrize(
    "case",
    [
        pool(200, kernel=200),
        pool(300, kernel=2, stride=140, runtime="xnnpack"),
        conv(200, dilation=90, padding=90),
        conv(3, padding=500),
        conv(6, primary_tile=5000),
        conv(6, channels=2, tile=5000),
        conv(3, op="conv_transpose", stride=100),
    ],
    ids=["global", "stride", "dilation", "padding", "primary tile", "tile", "transposed"],
)
def test_extreme_geometry_stays_within_a_bounded_picture(case):
    plan = planned(case)
    for picture in pictures_of(plan):
        board = PICTURES[picture](plan, View())
        assert_well_formed(board)
        assert len(encode(board)) < 600_000


def test_a_pair_opens_on_its_first_mismatch_in_whichever_channel():
    plan = planned(pool(40, input={"shape": [1, 40, 40, 5]}, padding=1))
    seen = engine.run(plan.case).output.copy()
    seen[0, 30, 20, 3] += 2
    wrong = seen != engine.run(plan.case).output
    board = pair_board(Side("Expected", plan), Side("Seen", None, seen), View(), wrong)
    assert board.pin == Pin("difference", (30, 20))
    assert "difference 2" in caption(board, "difference", 30, 20)
    assert np.count_nonzero(panel(board, "difference").flags) == 1


def test_a_pair_of_different_sizes_marks_the_cells_that_one_lacks():
    floor, ceil = (planned(pool(6, stride=2, ceil_mode=flag)) for flag in (False, True))
    board = pair_board(Side("Floor", floor), Side("Ceil", ceil), View())
    assert_well_formed(board)
    assert panel(board, "difference").flags[0].tolist() == [Flag.NONE, Flag.NONE, Flag.WRONG]
    assert "Floor has no such output" in caption(board, "difference", 0, 2)
    assert lit(board, "difference", (2, 2), "other_input") == set(product((4, 5), (4, 5)))
