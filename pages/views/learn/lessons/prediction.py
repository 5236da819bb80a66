"""The learner predicts, then sees the answer and why."""

from math import isfinite

import streamlit as st

from engine.learn.lessons.example import lines_at
from engine.learn.lessons.facts.fact import Size
from engine.learn.lessons.lesson import Question
from engine.learn.lessons.placeholders import written
from pages.views.document import Choose, Look, current, dispatch
from pages.views.shell import button, prose, when_typed

_NO_PREDICTION = "none"


def ask(question: Question, key: str) -> bool:
    """Returns whether the answer is showing."""
    with st.container(border=True, gap="xsmall"):
        st.markdown(prose(question.text))
        if fields := current().listed("prediction"):
            _verdict(question, [_number(field) for field in fields])
            st.markdown(prose(question.explanation))
            button("Ask again", lambda: dispatch(Choose(prediction=None)), type="tertiary")
            return True
        labels = ["Your prediction"]
        if isinstance(question.answer, Size):
            labels = [f"{line.capitalize()}s" for line in lines_at(len(question.answer))]

        def reveal(predicted: bool) -> None:
            fields = [st.session_state.get(f"{key}/{label}") for label in labels]
            # The explanation is about the step's own pin.
            chosen = Choose(prediction=fields if predicted else _NO_PREDICTION)
            when_typed(lambda: dispatch(chosen, Look()))

        form = st.form(key, border=False)
        with form, st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            for label in labels:
                width = 150 // len(labels) + 20
                st.number_input(
                    label, value=None, step=1.0, format="%g", key=f"{key}/{label}", width=width
                )
            st.form_submit_button("Check", on_click=reveal, args=(True,), type="primary")
            st.form_submit_button("Show me", on_click=reveal, args=(False,))
    return False


def _number(text: str) -> float | None:
    try:
        return float(text) if isfinite(float(text)) else None
    except ValueError:
        return None


def _verdict(question: Question, fields: list[float | None]) -> None:
    prediction = [number for number in fields if number is not None]
    answer = f"**{written(question.answer)}**"
    if not prediction or len(prediction) < len(fields):
        st.markdown(f":blue[:material/lightbulb: The answer is {answer}.]")
    elif question.accepts(prediction):
        st.markdown(f":green[:material/check_circle: Right: {answer}.]")
    else:
        said = "×".join(map(written, prediction))
        st.markdown(f":orange[:material/cancel: You said {said}. The answer is {answer}.]")
