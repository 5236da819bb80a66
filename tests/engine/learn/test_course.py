"""The course that ships."""

import re
import tomllib

import pytest

from engine.board.view import View
from engine.learn.lessons.boards import step_board
from engine.learn.lessons.facts.fact import Secret
from engine.learn.lessons.library import course

ANSWERS = {
    "windows": [13, 31, 4, 5, 1],
    "output-size": [(3, 4), 5, (6, 7), (4, 4)],
    "same": [4, 0, 6, 1],
    "indirection": [24, 10, 8, 192],
    "shared-columns": [3, 18, 21, 24],
    "tiles": [4, 32, 136],
    "zero-pointer": [3, -1, 68, -4],
    "quantization": [100, 135, -482, 2],
    "divisors": [4.5, 2, (3, 3), 4],
    "hoisting": [1, 48, 6],
    "access-windows": [2, 3, 8, (2, 8)],
    "slips": [3, 7, 5, 8],
}
# For each step, the facts that its answer is worked out from and that its board does not show.
NEEDED = {
    "windows": ["kernel_size", "", "stride_x", "kernel_size dilation_x", "kernel_size stride_x"],
    "output-size": [
        "kernel_size stride_x",
        "kernel_size pad_top",
        "kernel_size stride_x input_size pad_top pad_left pad_bottom pad_right",
        "kernel_size stride_x input_size pad_top",
    ],
    "same": [
        "kernel_size stride_x input_size",
        "kernel_size stride_x input_size",
        "kernel_size stride_x weight even.pad_left",
        "kernel_size stride_x input_size",
    ],
    "indirection": [
        "kernel_size output_size",
        "kernel_size stride_x input_width",
        "channels value_bytes pointer_bytes",
        "slot_count pointer_bytes",
    ],
    "shared-columns": [
        "kernel_size stride_x",
        "kernel_size stride_x output_width",
        "kernel_size stride_x output_width",
        "kernel_size step_width output_width",
    ],
    "tiles": ["tile", "tile output_count kernel_taps", "input_size pixel_bytes address"],
    "zero-pointer": [
        "kernel_size stride_x pad_top",
        "pad_top",
        "kernel_size weight padding_value",
        "kernel_size",
    ],
    "quantization": [
        "zero_point",
        "total multiplier output_zero_point",
        "total padding_taps weight zero_point",
        "kernel_size",
    ],
    "divisors": [
        "kernel_size",
        "kernel_size total",
        "kernel_size stride_x input_size pad_top",
        "kernel_size stride_x pad_top",
    ],
    "hoisting": ["tap_x", "output_count", "kernel_size input_width pad_left"],
    "access-windows": [
        "vector_step tensor_width",
        "last_step access_x access_width tensor_width",
        "allocated_right needed_right vector_step window_end",
        "filter_size tensor_size",
    ],
    "slips": [
        "",
        "kernel_size stride_x pad_left input_width",
        "kernel_size stride_x weight",
        "kernel_size stride_y stride_x input_size",
    ],
}
WRITTEN = [
    pytest.param(step, id=f"{name}-{number}")
    for name, lesson in course().items()
    for number, step in enumerate(tomllib.loads(lesson.source)["step"], 1)
]


def test_the_engine_gives_every_answer():
    answers = {name: [s.question.answer for s in lesson.steps] for name, lesson in course().items()}
    assert list(answers.items()) == list(ANSWERS.items())


@pytest.mark.parametrize("step", WRITTEN)
def test_no_number_is_typed_in_but_the_0_and_1_of_formulas(step):
    words = re.sub(
        r"\{.*?\}", "", " ".join(step[key] for key in ("text", "question", "explanation"))
    )
    assert set(re.findall(r"\b\d+\b", words)) <= {"0", "1"}


@pytest.mark.parametrize("step", WRITTEN)
def test_the_answer_appears_only_afterwards(step):
    assert "{" + step["answer"] + "}" not in step["text"] + step["question"]


@pytest.mark.parametrize("name", course())
def test_every_question_has_its_data_in_its_own_step(name):
    steps = tomllib.loads(course()[name].source)["step"]
    for step, needed in zip(steps, NEEDED[name], strict=True):
        stated = re.findall(r"\{([\w.]+)", step["text"] + step["question"])
        assert set(needed.split()) <= set(stated), step["title"]


@pytest.mark.parametrize("name", course())
def test_a_question_hides_all_that_would_tell_its_answer(name):
    for step in course()[name].steps:
        board = step_board(step, View(), answered=False)
        if step.question.secret != Secret.NOTHING:
            assert not (board.walks or board.arrows)
            results = [panel for panel in board.panels if panel.key.endswith("output")]
            assert {text for panel in results for text in panel.text} <= {"?", ""}


def test_each_slip_shows_in_the_outputs_on_its_board():
    wrong = []
    for step in course()["slips"].steps[1:]:
        panels = {panel.key: panel for panel in step_board(step, View(), answered=False).panels}
        wrong.append(panels["other_output"].values.tolist())
        assert wrong[-1] != panels["output"].values.tolist()
    assert wrong == [[2, 5, 7, 8], [13, 41, 24, 52, 95], [[4, 7, 8], [10, 13, 16]]]


def test_a_term_is_explained_where_it_first_appears():
    read = ""
    for lesson in course().values():
        for step in lesson.steps:
            text = " ".join(f"{step.text} {step.question.text} {step.question.explanation}".split())
            for term in re.findall(r"\*\*(.+?)\*\*", text):
                earlier, word = (read, term) if term.isupper() else (read.lower(), term.lower())
                assert not re.search(rf"\b{re.escape(word)}\b", earlier), (term, step.title)
            read += f" {text}"
