"""A board is a function of a case and a view, and of nothing else."""

import subprocess
import sys
from pathlib import Path

import pytest

import engine
from engine.board.encoding import encode
from engine.board.model import Pin
from engine.board.pictures import board_for
from engine.board.view import View
from engine.case import Case
from engine.case.access_case import AccessCase
from engine.case.errors import CaseError
from engine.core import geometry
from engine.core.indirection import IndirectionBuffer
from tests.engine.board.reading import caption, panel

POOL = {"op": "avg_pool", "input": {"shape": [1, 50, 50, 2]}, "kernel": 3, "padding": 1}

WITHOUT_STREAMLIT = f"""
import sys
from engine.board.assets import standalone_page
from engine.board.encoding import encode
from engine.board.pictures import board_for
from engine.board.view import View
from engine.case import Case

board = encode(board_for(Case.parse({POOL}), View(origin=(20, 30), channel=1)))
assert "<html" in standalone_page()
assert not {{"streamlit", "pages"}} & set(sys.modules)
sys.stdout.buffer.write(board.encode())
"""


def test_a_process_without_streamlit_builds_the_same_board():
    command, root = [sys.executable, "-c", WITHOUT_STREAMLIT], Path(__file__).parents[3]
    built = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout.decode()
    board = board_for(Case.parse(POOL), View(origin=(20, 30), channel=1))
    assert built == encode(board)
    assert [shown[0] for shown in panel(board, "output").coordinates] == [20, 30]


@pytest.mark.parametrize(
    ("texts", "view"),
    [
        ({"pin": "output,5"}, View(Pin("output", (5,)))),
        ({"pin": "input,-1,0,2", "origin": "3,0,0"}, View(Pin("input", (-1, 0, 2)), (3, 0, 0))),
        ({"batch": "2", "channel": "-4", "input_channel": "1"}, View(batch=2, input_channel=1)),
        ({"pin": "output", "origin": "1,2,3,4", "channel": "1,2", "batch": "two"}, View()),
    ],
)
def test_a_links_texts_become_a_view(texts, view):
    assert View.from_moves(texts) == view


def test_an_access_window_scrolls_through_the_same_entry_point():
    access = {"tensor": {"size": [1, 4000]}, "width": 8}
    window = {"op": "access_window", "window": {"x": [0, 4000, 8]}, "accesses": [access] * 2}
    board = board_for(AccessCase.parse(window), View(origin=(0, 100)))
    assert panel(board, board.lead).coordinates[1][0] == 100


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_diagnosis_draws_what_the_faulty_kernel_did(rank):
    call = POOL | {"input": {"shape": [1, *[4] * rank, 1]}}
    seen = engine.run(call | {"count_padding": True}).to_json()["output"]
    case = Case.parse(call | {"observed": {"shape": seen["shape"], "values": seen["values"]}})
    line = caption(board_for(case, View(picture="diagnosis")), "difference", *[0] * rank)
    _, intended, observed = line.split("\n")
    assert f"÷ {2**rank} = " in intended and f"÷ {3**rank} = " in observed


def test_a_position_of_another_rank_is_ignored():
    case, stale = Case.parse(POOL), View(Pin("output", (40,)), (9, 9, 9))
    assert encode(board_for(case, stale)) == encode(board_for(case, View()))


@pytest.mark.parametrize("picture", ["convolution", "indirection", "portrait"])
def test_a_picture_that_does_not_suit_the_case_is_refused_by_name(picture):
    with pytest.raises(CaseError, match=f"has pooling, .* but no '{picture}'"):
        board_for(Case.parse(POOL), View(picture=picture))


def test_a_bare_pointer_buffer_is_told_what_it_lacks():
    with pytest.raises(CaseError, match="has no output"):
        board_for(Case.parse(POOL | {"op": "indirection", "buffer": "igemm"}), View())


@pytest.mark.parametrize("picture", ["indirection", "zero_pointer"])
def test_one_draw_builds_one_pointer_buffer_even_if_no_cache_can_keep_it(picture, monkeypatch):
    built = []

    def build(layout, axes):
        built.append(IndirectionBuffer(layout, *axes))
        return built[-1]

    monkeypatch.setattr(geometry, "build_buffer", build)
    board_for(Case.parse(POOL | {"runtime": "xnnpack"}), View(picture=picture))
    assert sum("pointers" in vars(buffer) for buffer in built) == 1
