"""A tensor that the user pastes or uploads, with what was assumed and what must be asked."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from engine.case import limits
from engine.case.errors import CaseError, Refused, Undefined
from engine.readers.tensors import Ambiguous, Choices, Reading, Setting
from engine.readers.tensors.header import PARTS
from pages.views.document import Action, File, Given, current, dispatch, remembered
from pages.views.shell import bound, button, file_input, plain, show_problem

from .slot import CASE
from .unread import Take, unread

Reader = Callable[[bytes | str, str, Choices], Reading]  # data, file name, answers
Outcome = Reading | CaseError | Refused | Undefined
Answerer = Callable[[Mapping[str, str]], None]

_SETTING_LABELS = {
    **PARTS,
    "array": "Array",
    "column": "Column or row",
    "layout": "Order of axes",
    "shape": "Shape",
    "dtype": "Element type",
    "extent": "It shows",
    "labels": "First row or column",
    "totals": "Totals",
    "keys": "Outer keys",
    "decimal": "Decimal mark",
    "base": "Base",
}
_SETTING_WIDTH = 165  # pixels, so that two fit side by side next to a verdict
_PLACEHOLDER = "A NumPy or PyTorch print, a C array, rows of numbers…"


class Attempt(NamedTuple):
    """What came of reading a file with the answers given so far."""

    outcome: Outcome
    questions: list[Ambiguous]  # in the order asked; only the last can be open
    settings: Mapping[str, Setting]  # they outlast an error, so that a change can be undone

    @property
    def reading(self) -> Reading | None:
        return self.outcome if isinstance(self.outcome, Reading) else None


def attempt(given: Given, read: Reader) -> Attempt:
    def outcome_of(answers: Choices) -> Outcome:
        try:
            return read(given.file.data, given.file.name, answers)
        except (CaseError, Refused, Undefined) as problem:
            return problem.with_traceback(None)

    # The answers are given one by one, to learn which questions they belong to.
    questions: list[Ambiguous] = []
    asked: dict[str, str] = {}
    while isinstance(bare := outcome_of(asked), Ambiguous) and bare.key not in asked:
        questions.append(bare)
        if bare.key not in given.answers:
            break
        asked[bare.key] = given.answers[bare.key]
    outcome = bare if asked == given.answers else outcome_of(given.answers)
    if isinstance(outcome, Ambiguous):
        questions = [
            *(one for one in questions if one.key in asked.keys() - {outcome.key}),
            outcome,
        ]
    else:
        questions = [one for one in questions if one.key in asked]
    readings = [one for one in (outcome, bare) if isinstance(one, Reading)]
    return Attempt(outcome, questions, readings[0].settings if readings else {})


def attempted(name: str, given: Given, read: Reader, read_for: object) -> Attempt:
    """It is made again only for another file, other answers or another `read_for`."""
    key = given.file.part, given.answers, read_for
    return remembered(f"given/{name}", key, lambda: attempt(given, read))


def tensor_input(
    label: str,
    name: str,
    read: Reader,
    edits: Callable[[Reading | None], Sequence[Action]],
    file_label: str = "Or a file: .npy, .npz, safetensors, CSV, text or raw .bin",
    read_for: object = None,
    placeholder: str = _PLACEHOLDER,
    in_view: Collection[str] = (),
) -> Reading | None:
    """The paste or file that the document holds under that name, as it is read.

    `edits` says what else a new paste, file or answer does, in the same history entry. The reading
    is made again whenever `read_for` changes. The settings named by `in_view` are never folded.
    """

    def give(given: Given | None) -> None:
        reading = attempted(name, given, read, read_for).reading if given else None
        dispatch(Take(name, given, reading is not None), *edits(reading))

    def take_text(text: str) -> None:
        give(Given(File("", text)) if text.strip() else None)

    def take_file(files: list[File]) -> None:
        give(Given(files[0]) if files else None)

    given = current().given.get(name)
    text = given.file.data if given and isinstance(given.file.data, str) else ""
    bound(st.text_area, label, f"paste/{name}", text, take_text, placeholder=placeholder)
    file_input(file_label, name, take_file, limits.TENSOR_BYTES.most)
    if given is None:
        return None

    def answer(changes: Mapping[str, str]) -> None:
        if latest := current().given.get(name):
            answers = {**latest.answers, **changes}
            give(latest.but(answers={key: text for key, text in answers.items() if text}))

    # What did not fit is tried on each new case, since the user may be setting its sizes.
    is_unread = name in unread(current())
    tried = attempted(name, given, read, CASE.shown if is_unread else read_for)
    _questions(name, given, tried.questions, answer)
    if not isinstance(tried.outcome, Reading | Ambiguous):
        show_problem(tried.outcome)
    elif tried.reading and tried.reading.assumed:
        st.caption("  \n".join(map(plain, tried.reading.assumed)))
    if is_unread and tried.reading:
        button("It fits now: use it", partial(answer, {}), key=f"use/{name}", type="primary")
    _settings(name, given, tried, answer, in_view)
    return tried.reading


def _questions(name: str, given: Given, questions: list[Ambiguous], answer: Answerer) -> None:
    def write(index: int, chosen: str) -> None:
        # All other answers followed from the old one.
        later = given.answers.keys() - {question.key for question in questions[:index]}
        answer(dict.fromkeys(later, "") | {questions[index].key: chosen})

    for index, question in enumerate(questions):
        chosen = given.answers.get(question.key)
        bound(
            st.selectbox,
            plain(question.question),
            f"{name}/question/{question.key}",
            chosen if chosen in question.options else None,
            partial(write, index),
            options=list(question.options),
            index=None,
            format_func=question.options.get,
            placeholder="Choose one to go on",
            required=True,
        )


def _settings(
    name: str, given: Given, tried: Attempt, answer: Answerer, in_view: Collection[str]
) -> None:
    """A control for each assumption."""

    def write(key: str, text: str) -> None:
        answer({key: text.strip()})

    def control(key: str, width: int | str) -> None:
        chosen, options = tried.settings[key]
        answered = given.answers.get(key, chosen)
        if not tried.reading and (answered in options or not options):
            chosen = answered
        widget = (
            partial(st.selectbox, options=list(options), format_func=options.get)
            if options
            else partial(st.text_input, placeholder="Such as 1x8x8x3")
        )
        label, change = _SETTING_LABELS[key], partial(write, key)
        bound(widget, label, f"{name}/setting/{key}", chosen, change, width=width)

    asked = {question.key for question in tried.questions}
    keys = [key for key in _SETTING_LABELS if key in tried.settings and key not in asked]
    for key in (key for key in keys if key in in_view):
        control(key, "stretch")
    if folded := [key for key in keys if key not in in_view]:
        box = st.expander("Change how it is read", key=f"{name}/settings")
        with box, st.container(horizontal=True):
            for key in folded:
                control(key, _SETTING_WIDTH)
