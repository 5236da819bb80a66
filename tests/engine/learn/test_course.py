"""The course that ships."""

import re
import tomllib

import pytest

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


def test_a_term_is_explained_where_it_first_appears():
    read = ""
    for lesson in course().values():
        for step in lesson.steps:
            text = " ".join(f"{step.text} {step.question.text} {step.question.explanation}".split())
            for term in re.findall(r"\*\*(.+?)\*\*", text):
                earlier, word = (read, term) if term.isupper() else (read.lower(), term.lower())
                assert not re.search(rf"\b{re.escape(word)}\b", earlier), (term, step.title)
            read += f" {text}"
