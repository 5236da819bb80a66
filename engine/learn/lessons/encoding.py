"""A step as the JSON that its script reads, in the app and in a static course alike."""

import json

from ...board.encoding import encode
from ...board.view import View
from ...case.schema import Json
from .boards import step_board
from .facts.fact import LineNumber
from .lesson import Lesson
from .prose import paragraphs
from .question import Question


def encode_step(lesson: Lesson, number: int, view: View, onward: str) -> str:
    """`number` counts from 1, and `onward` labels the button that leaves the step."""
    step = lesson.steps[number - 1]
    described = {
        "number": number,
        "title": step.title,
        "text": paragraphs(step.text),
        "board": encode(step_board(step, view, answered=True)),
        "concealed": step.question and encode(step_board(step, view, answered=False)),
        "question": step.question and _question(step.question),
        "loop": [
            {"depth": line.depth, "text": line.text, "shouldBe": line.should_be}
            for line in step.loop
        ],
        "onward": onward,
    }
    return json.dumps(described, ensure_ascii=False, separators=(",", ":"))


def onward_label(lesson: Lesson, number: int, another_follows: bool) -> str:
    if number < len(lesson.steps):
        return "Next"
    return "Next lesson" if another_follows else "Finish"


def _question(question: Question) -> Json:
    return {
        "text": paragraphs(question.text),
        "fields": question.fields,
        "picksLine": isinstance(question.answer, LineNumber),
        "answer": question.written_answer,
        "explanation": paragraphs(question.explanation),
    }
