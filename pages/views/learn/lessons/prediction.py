"""The learner predicts, then sees the answer and why."""

import streamlit as st

from engine.learn.lessons.example import lines_at
from engine.learn.lessons.facts.fact import Size
from engine.learn.lessons.lesson import Question
from engine.learn.lessons.placeholders import written
from pages.views.board import forget_view
from pages.views.shell import prose

_PREDICTIONS = "predictions"


def ask(question: Question, key: str) -> bool:
    """Returns whether the answer is showing."""
    predictions: dict[str, list[float | None]] = st.session_state.setdefault(_PREDICTIONS, {})
    with st.container(border=True, gap="xsmall"):
        st.markdown(prose(question.text))
        if key in predictions:
            _verdict(question, predictions[key])
            st.markdown(prose(question.explanation))
            if st.button("Ask again", type="tertiary"):
                del predictions[key]
                st.rerun()
            return True
        labels = ["Your prediction"]
        if isinstance(question.answer, Size):
            labels = [f"{line.capitalize()}s" for line in lines_at(len(question.answer))]

        def reveal(predicted: bool) -> None:
            fields = labels if predicted else ()
            predictions[key] = [st.session_state.get(f"{key}/{label}") for label in fields]
            forget_view()  # the explanation is about the step's own pin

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
