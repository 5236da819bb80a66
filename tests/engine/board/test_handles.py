"""What a board offers to take hold of is what an edit then changes."""

from itertools import product

import numpy as np
import pytest

from engine import runtimes
from engine.board.edits import edited
from engine.board.model import Pin
from engine.board.pictures import Side, board_for, pair_board
from engine.board.view import View
from engine.case import Case
from engine.diagnosis.faults.adaptive import FlooredEnds
from tests.engine.board.reading import panel


def pool(*size, **more):
    return Case.parse({"op": "avg_pool", "input": {"shape": [1, *size, 1], "seed": 1}} | more)


def convolution(op="conv", **more):
    tensors = {"input": [2, 4, 4, 4], "weights": [4, 2, 3, 4 // more.get("groups", 1)]}
    return Case.parse({"op": op} | {k: {"shape": v, "seed": 1} for k, v in tensors.items()} | more)


def boxes(board):
    """The first box of each handle that has one, as top, left, bottom and right."""
    edges = "top", "left", "bottom", "right"
    placed = (one for one in board.handles if one.boxes and one.boxes[0])
    return {one.label: tuple(map(one.boxes[0].get, edges)) for one in placed}


@pytest.mark.parametrize("separate", [{}, {"pad_value": 7}])
def test_handles_lie_on_the_border_the_window_and_the_pixels(separate):
    board = board_for(pool(4, 5, kernel=[2, 3], padding=[1, 2, 0, 1], **separate), View())
    border = {f"Pad {side}": (0, 0, 5, 8) for side in ("top", "left", "bottom", "right")}
    assert boxes(board) == border | {"Input size": (1, 2, 5, 7), "Kernel": (0, 0, 2, 3)}


def test_an_edge_that_is_out_of_view_or_has_no_meaning_has_no_handle():
    large = pool(99, 99, kernel=3, padding=1)
    assert set(boxes(board_for(large, View()))) == {"Kernel", "Pad top", "Pad left"}
    far = board_for(large, View(Pin("output", (98, 98))))
    assert set(boxes(far)) == {"Kernel", "Input size", "Pad bottom", "Pad right"}
    assert set(boxes(board_for(pool(5, output_size=3), View()))) == {"Input size"}


@pytest.mark.parametrize("key", ["input", "weights"])
@pytest.mark.parametrize(
    "case",
    [
        convolution(groups=2, padding=1),
        convolution(layout="NCHW", padding=1, pad_value=3),
        convolution("conv_transpose", stride=2),
        convolution("conv_transpose", stride=2, runtime="xnnpack"),
    ],
    ids=["groups", "separate pad", "transposed", "deconv"],
)
def test_a_typed_value_shows_in_its_own_cell(case, key):
    view = View(batch=1, channel=3, input_channel=1)
    before = panel(board_for(case, view), key)
    image, rows, columns, channel = before.typing.indices
    *_, (y, x) = (
        at for at in np.ndindex(before.values.shape) if None not in (rows[at[0]], columns[at[1]])
    )
    edit = before.typing.edit | {"index": [image, rows[y], columns[x], channel], "to": "99"}
    after = panel(board_for(edited(case, edit), view), key)
    assert np.argwhere(after.values == 99).tolist() == [[y, x]]


@pytest.mark.parametrize(
    "case",
    [convolution(padding=1, runtime="xnnpack"), pool(6, 4, kernel=3, padding=1, runtime="xnnpack")],
)
def test_a_redirected_arrow_ends_where_it_was_dropped(case):
    view = View(picture="zero_pointer")
    arrows = board_for(case, view).arrows
    output, pixel = 13, 15  # An average reads this output through the slots of an earlier row.
    slot, to = int(arrows.slots[output, 0]), pixel - int(arrows.shifts[output])
    after = board_for(edited(case, {"kind": "redirect", "slot": slot, "to": to}), view).arrows
    assert after.cells[output, 0] == arrows.targets.index(pixel) != arrows.cells[output, 0]
    assert after.strays[output].tolist() == [True] + [False] * (len(arrows.taps) - 1)


@pytest.mark.parametrize(
    ("case", "key"),
    [
        (convolution(padding=1, bias={"shape": [4], "seed": 5}), "output"),
        (convolution(groups=4, bias={"shape": [4], "seed": 5}), "output"),
        (convolution("conv_transpose", stride=2), "output"),
        (pool(3, 4, 4, kernel=2, padding=1), "total"),
        (pool(7, output_size=3), "total"),
        (pool(4, 4, op="l2_pool", kernel=3, padding=1), "total"),
        (pool(4, 4, op="max_pool", kernel=3, padding=1), "output"),
    ],
)
def test_the_running_total_ends_at_the_windows_own(case, key):
    board = board_for(case, View())
    ends = [float(totals[-1].replace("−", "-")) for totals in board.walks[0].totals]
    assert ends == panel(board, key).values.ravel().tolist()


def test_each_side_of_a_pair_steps_through_its_own_rows():
    case = pool(4, 4, kernel=3, padding=1, stride=2)
    board = board_for(case.replace(padding="same"), View(against="onnxruntime"))
    outputs = next(link.cells for link in board.links if link.panel == "difference")
    for walk, key in zip(board.walks, ("input", "other_input"), strict=True):
        read = next(link.cells for link in board.links if link.panel == key)
        for tap, output in product(range(9), range(4)):
            row = walk.first_row + 4 * tap + output
            assert outputs[row] == walk.cells[output]
            shown = panel(board, key).text[read[row]] if read[row] >= 0 else ""
            assert walk.terms[output][tap].strip("()") == shown


def test_a_window_that_a_fault_cuts_short_has_a_short_bar():
    plan = runtimes.plan(pool(5, output_size=3))
    board = pair_board(Side("", plan), Side("", plan.with_rule(FlooredEnds())), View())
    bars = (
        [(bar.first, bar.last) for bar in panel(board, key).brackets]
        for key in ("input", "other_input")
    )
    assert list(bars) == [[(0, 1), (1, 3), (3, 4)], [(0, 0), (1, 2), (3, 4)]]


def test_a_zoomed_overview_samples_its_own_region():
    case = Case.parse({"op": "max_pool", "input": {"shape": [1, 100, 100, 1]}, "kernel": 1})
    overview = board_for(case, View.from_moves({"zoom": "4,50,99"})).overview
    assert overview.region == (range(50, 75), range(75, 100))
    assert np.array_equal(overview.values, case.input.array[0, 50:75, 75:, 0])
