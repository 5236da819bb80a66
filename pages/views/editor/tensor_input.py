"""A tensor that the user pastes or uploads, with what was assumed and what must be asked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from engine.case import limits
from engine.case.errors import CaseError, Refused, Undefined
from engine.readers.tensors import Ambiguous, Choices, Reading, Setting
from pages.views.shell import plain, show_problem

from .slot import CASE

Reader = Callable[[bytes | str, str, Choices], Reading]  # data, file name, answers

_SETTING_LABELS = {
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


@dataclass
class _Given:
    opening: int  # of the case that it was meant for
    data: bytes | str = ""
    name: str = ""
    questions: list[Ambiguous] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    settings: Mapping[str, Setting] = field(default_factory=dict)  # of the last good reading
    outcome: Reading | CaseError | Refused | Undefined | None = None
    read_for: object = None  # the version of the case


def tensor_input(
    label: str,
    key: str,
    read: Reader,
    on_read: Callable[[Reading], None] | None = None,
    file_label: str = "Or a file: .npy, .npz, safetensors, CSV, text or raw .bin",
) -> Reading | None:
    """The latest paste or file, as read for the present case. Opening another case clears it.

    `on_read` moves a new reading into the case, once, and the page then reruns.
    """
    state = st.session_state
    opening = CASE.held.opening if CASE.is_open else -1
    if key not in state or state[key].opening != opening:
        state[key] = _Given(opening)
    text_key, file_key = f"{key}/text/{opening}", f"{key}/file/{opening}"

    def take_text() -> None:
        state[key] = _Given(opening, state[text_key] if state[text_key].strip() else "")

    def take_file() -> None:
        file = state[file_key]
        state[key] = _Given(opening, file.getvalue(), file.name) if file else _Given(opening)

    st.text_area(
        label, key=text_key, on_change=take_text, placeholder=_PLACEHOLDER, persist_state="session"
    )
    st.file_uploader(
        file_label,
        key=file_key,
        on_change=take_file,
        max_upload_size=limits.TENSOR_BYTES.most // 2**20,
    )
    given: _Given = state[key]
    if not (given.data or given.name):
        return None
    version = CASE.held.version if CASE.is_open else key
    taken = on_read is not None and isinstance(given.outcome, Reading)
    if given.outcome is None or (given.read_for is not version and not taken):
        _read(given, read)
        given.read_for = version
        if on_read and isinstance(given.outcome, Reading):
            on_read(given.outcome)
            st.rerun()
    _report(given, key)
    return given.outcome if isinstance(given.outcome, Reading) else None


def _read(given: _Given, read: Reader) -> None:
    try:
        given.outcome = read(given.data, given.name, given.answers)
        given.settings = given.outcome.settings
    except (CaseError, Refused, Undefined) as problem:
        given.outcome = problem.with_traceback(None)
        if isinstance(problem, Ambiguous):
            others = [one for one in given.questions if one.key != problem.key]
            given.questions = [*others, problem]


def _report(given: _Given, key: str) -> None:
    def answer(index: int, widget: str) -> None:
        del given.questions[index + 1 :]  # later questions followed from the old answer
        kept = [question.key for question in given.questions[:index]]
        given.answers = {name: text for name, text in given.answers.items() if name in kept}
        given.answers[given.questions[index].key] = st.session_state[widget]
        given.outcome = None

    for index, question in enumerate(given.questions):
        options, chosen = list(question.options), given.answers.get(question.key)
        widget = f"{key}/{question.key}/{id(question)}"
        st.selectbox(
            plain(question.question),
            options,
            options.index(chosen) if chosen in options else None,
            question.options.__getitem__,
            key=widget,
            on_change=partial(answer, index, widget),
            placeholder="Choose one to go on",
            required=True,
        )
    if isinstance(given.outcome, Reading):
        if given.outcome.assumed:
            st.caption(" ".join(map(plain, given.outcome.assumed)))
    elif given.outcome and not isinstance(given.outcome, Ambiguous):
        show_problem(given.outcome)
    _settings(given, key)


def _settings(given: _Given, key: str) -> None:
    """A control for each assumption. They outlast an error, so that a change can be undone."""

    def change(name: str, widget: str) -> None:
        answers = given.answers | {name: st.session_state[widget].strip()}
        given.answers = {name: answer for name, answer in answers.items() if answer}
        given.outcome = None

    asked = {question.key for question in given.questions}
    names = [name for name in _SETTING_LABELS if name in given.settings and name not in asked]
    if not names:
        return
    box = st.expander("Change how it is read", key=f"{key}/settings")
    with box, st.container(horizontal=True):
        for name in names:
            chosen, options = given.settings[name]
            chosen = (
                chosen if isinstance(given.outcome, Reading) else given.answers.get(name, chosen)
            )
            label, widget = _SETTING_LABELS[name], f"{key}/setting/{name}"
            on_change = partial(change, name, widget)
            st.session_state[widget] = chosen
            if options:
                st.selectbox(
                    label,
                    list(options),
                    format_func=options.__getitem__,
                    key=widget,
                    on_change=on_change,
                    width=_SETTING_WIDTH,
                )
            else:
                st.text_input(
                    label,
                    key=widget,
                    on_change=on_change,
                    placeholder="Such as 1x8x8x3",
                    width=_SETTING_WIDTH,
                )
