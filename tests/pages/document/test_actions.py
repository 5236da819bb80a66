"""`reduce`, without a browser or a session."""

import numpy as np
import pytest

from engine.access.study import Study
from engine.case.errors import Undefined
from pages.views.document import Choose, Document, Edit, Fail, File, Give, Given, Look, Open, reduce
from pages.views.document.board_edit import EditOnBoard
from pages.views.document.mending import mend
from pages.views.document.work import PageScope, Work
from pages.views.presets import presets_of

PIXELS = np.arange(1200, dtype=np.float32).reshape(1, 20, 20, 3)
POOL = {"op": "max_pool", "runtime": "xnnpack", "input": PIXELS, "kernel": 2}
CONV = POOL | {"op": "conv", "weights": {"shape": [1, 2, 2, 3], "seed": 1}}
ANY = PageScope(POOL, ["max_pool", "conv"], ["xnnpack", "pytorch"])
ACCESS = PageScope(presets_of("access_windows")[0].case)


def after(*actions):
    document = Document()
    for action in actions:
        document = reduce(document, action)
    return document


def on_board(kind, to, **which):
    return EditOnBoard(ANY, {"kind": kind, "to": to, **which})


def test_an_action_leaves_the_earlier_document_as_it_was():
    first = after(Open(POOL), Edit(ANY, {"stride": 2}))
    reduce(first, Edit(ANY, {"stride": 3, "input": {"dtype": "int8"}}))
    again = reduce(first, Edit(ANY, {"padding": 1})).cases["case"].case
    assert (again.stride, again.input.dtype) == ((2, 2), "float32")


def test_a_refusal_takes_none_of_the_actions_and_lasts_until_the_next():
    refused = reduce(Document(), Choose(layer=3), Fail("No."))
    assert refused == Document(problem="No.")
    assert reduce(refused, Look({"pin": "output,1,1", "batch": 0})) == Document(
        view={"pin": "output,1,1"}
    )


def test_another_case_drops_only_what_was_about_the_last():
    paste = Given(File("", "1 2"))
    start = Give("observed", paste), Give("model", paste), Choose(cause=1, search="edge")
    document = after(*start, Look({"channel": 1}), Open(POOL))
    assert ([*document.given], document.choices, document.view) == (
        ["model"],
        {"search": "edge"},
        {},
    )


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_a_crop_and_an_edited_cell_keep_the_rest(layout):
    document = after(
        Open(POOL),
        Edit(ANY, {"layout": layout}),
        on_board("size", [4, 4]),
        on_board("cell", "−7", tensor="input", index=[0, 1, 2, 1]),
        on_board("size", [20, 20]),
    )
    expected = PIXELS.copy()
    expected[0, 1, 2, 1] = -7
    assert np.array_equal(document.cases["case"].case.channels_last_input, expected)


def test_a_redirect_in_a_refused_call_is_refused():
    refused = after(Open(CONV | {"ceil_mode": True}), on_board("redirect", 0, slot=1))
    assert "ceil" in refused.problem.lower()


def test_the_board_edits_a_kernel_its_weights_and_a_side():
    edits = on_board("cell", 5, tensor="weights", index=[0, 1, 1, 2]), on_board("kernel", [1, 1])
    document = after(Open(CONV), *edits, on_board("kernel", [2, 2]), on_board("padding", 2, side=1))
    case = document.cases["case"].case
    assert (case.weights.array[0, 1, 1, 2], case.padding) == (5, (0, 2, 0, 0))


@pytest.mark.parametrize("edit", [on_board("redirect", 0, slot=99999), on_board("size", [3])])
def test_an_edit_that_does_not_fit_changes_nothing(edit):
    before = after(Open(CONV))
    refused = reduce(before, edit)
    assert refused.problem and refused.cases == before.cases


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"ceil_mode": True, "activation": [0, 6]}, "Turn ceil mode off"),
        (
            {"ceil_mode": True, "redirects": [[99999, 0]]},
            "Turn ceil mode off and restore the pointers",
        ),
        ({"activation": [0, 6]}, None),
        (
            {
                "ceil_mode": True,
                "runtime": "litert",
                "input": {"shape": [1, 5, 3]},
                "weights": {"shape": [1, 2, 3]},
                "kernel": 2,
            },
            None,
        ),
    ],
)
def test_a_mend_is_offered_only_if_it_is_needed_and_works(options, words):
    found = mend(Work.of(CONV | options))
    assert (found and found[0]) == words


def test_tensors_that_were_dropped_come_back_as_they_were():
    accesses = after(Edit(ACCESS, {"tensors": 3})).cases["access"].draft.case["accesses"]
    own = [access | {"x": number} for number, access in enumerate(accesses)]
    counts = [Edit(ACCESS, {"tensors": count}) for count in (2, 1, 2, 3)]
    document = after(Edit(ACCESS, {"accesses": own}), *counts)
    assert document.cases["access"].draft.case["accesses"] == own


THIRTEEN = {
    "op": "access_window",
    "window": {"x": [0, 16, 8], "y": [0, 4, 1]},
    "border": 1,
    "accesses": [
        {
            "tensor": {"size": [4, 13], "resizable": False},
            "x": -1,
            "y": -1,
            "width": 10,
            "height": 3,
        },
        {"tensor": {"size": [4, 13]}, "width": 8},
    ],
}


def test_an_emptied_window_is_still_worked_out():
    study = Study.of(Work.of(THIRTEEN).case)
    assert [type(problem) for problem in study.problems] == [Undefined]
    assert study.configured.emptied and study.filtered[-1].counts == [0, 0, 0, 52]
