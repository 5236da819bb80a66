import numpy as np
import pytest

from engine import runtimes
from engine.board.loop_panel import loop_panel
from engine.board.pictures import board_for
from engine.board.view import View
from engine.case.errors import Refused
from engine.diagnosis.as_if import loop_to_show
from tests.engine.random_cases import random_cases


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_tap_reaches_the_sum_just_where_the_kernel_reads_a_pixel(rank):
    checked = 0
    for case in random_cases(rank, 25, rank=rank, pad_value=None, pad_mode=None):
        try:
            plan = runtimes.plan(case)
        except Refused:
            continue
        panel = loop_panel(loop_to_show(case), board_for(case, View()), View())
        for place, turns in list(panel["turns"].items())[:4]:
            output = np.ravel_multi_index(list(map(int, place.split(","))), plan.output_size)
            reads = plan.taps(np.array([output])).pointers[:, 0] >= 0
            assert [turn["line"] == "acc" for turn in turns] == reads.tolist(), case.to_json()
            checked += 1
    assert checked > 30
