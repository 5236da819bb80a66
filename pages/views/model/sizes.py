"""The sidebar's fields for the input's size, and for the whole shape of each input."""

from contextlib import suppress
from functools import partial

import streamlit as st

from engine.case.errors import CaseError
from engine.case.layouts import axis_names
from engine.case.words import size_text
from engine.models import wording
from engine.models.inputs import parse_shape, parse_size, typed_size
from engine.models.planes import Size
from engine.models.report import Report
from engine.readers.models.graph import DYNAMIC, clean_name
from pages.views.document import Action, Choose, current, dispatch
from pages.views.document.document import SEPARATOR
from pages.views.shell import bound, button, plain, two_columns, whole_number

from .opened import Opened, shape_texts

_MOST_INPUTS = 16


def show_sizes(opened: Opened, *kept: Action) -> None:
    """Every change also takes the actions `kept`, which hold on to what is on screen."""
    try:
        size, guessed = opened.sizing
    except CaseError:
        size, guessed = None, False
        if opened.size_text:  # it came from a link, and there may be no field in which to mend it
            button("Use the model's own size", partial(dispatch, Choose(size=None)))
    if size:
        _size_fields(opened, size, guessed, kept)
    report = opened.report_if_any
    lacking = report.open_inputs if report else []
    if len(opened.graph.inputs) > 1 or lacking or opened.shape_texts or guessed or not size:
        with st.expander("Shape of each input", bool(lacking or opened.shape_texts)):
            for name in opened.graph.inputs[:_MOST_INPUTS]:
                _shape_field(opened, name, kept)


def show_size_advice(opened: Opened, report: Report, *kept: Action) -> None:
    if not (report.input_size and report.findings):
        return
    with st.spinner("Trying other input sizes"):
        advice = wording.size_advice(report)
    st.caption(
        advice,
        help="A layer is even if its last window reaches as far past the input as its first "
        "starts before it. Otherwise one border meets more padding than the other.",
    )
    with st.container(horizontal=True, gap="xsmall"):
        for size, *_ in report.suggestions:
            button(f"Try {size_text(size)}", partial(_resize, opened, size, kept))


def _size_fields(opened: Opened, size: Size, guessed: bool, kept: tuple[Action, ...]) -> None:
    assert opened.picture
    st.subheader("Input size", anchor=False)
    if guessed:
        st.caption("The file leaves the size open, so this one is a guess. Set your own.")

    def set_extent(axis: int, extent: int) -> None:
        # Another field may have changed since this one was drawn.
        text = current().choice("size")
        latest = size if text in ("", opened.size_text) else parse_size(text)
        _resize(opened, (*latest[:axis], extent, *latest[axis + 1 :]), kept)

    axes = [axis for axis, dim in enumerate(opened.picture.dims) if dim is not None]
    names = [name.size.title() for name in axis_names(len(axes))] if len(axes) > 1 else ["Length"]
    with two_columns():
        for axis, name in zip(axes, names, strict=True):
            whole_number(name, size[axis], partial(set_extent, axis), max_value=10**9 - 1)


def _resize(opened: Opened, size: Size, kept: tuple[Action, ...]) -> None:
    """A shape that was typed for the same input follows, so that the two never disagree."""
    texts, picture = shape_texts(current(), opened.graph), opened.picture
    if picture and (text := texts.get(picture.name)):
        with suppress(CaseError):
            extents = dict(zip(picture.dims, size, strict=True))
            shape = parse_shape(text, text)
            texts[picture.name] = typed_size(tuple(map(extents.get, range(len(shape)), shape)))
    dispatch(Choose(size=typed_size(size), shapes=_items(opened, texts)), *kept)


def _shape_field(opened: Opened, name: str, kept: tuple[Action, ...]) -> None:
    def write(text: str) -> None:
        texts = shape_texts(current(), opened.graph) | {name: text.replace(SEPARATOR, "x").strip()}
        changes: dict[str, object] = {"shapes": _items(opened, texts)}
        try:
            sets_the_size = not opened.picture or opened.picture.name == name
        except CaseError:
            sets_the_size = True
        dispatch(Choose(**changes, **({"size": None} if sets_the_size else {})), *kept)

    declared = opened.graph.declared[name].shape
    sizes = ("?" if size == DYNAMIC else str(size) for size in declared or ())
    bound(
        st.text_input,
        plain(clean_name(opened.graph.titles.get(name, name))),
        f"shape of {name}",
        opened.shape_texts.get(name, ""),
        write,
        placeholder="x".join(sizes) or ("such as 1x3x64x96" if declared is None else "a scalar"),
        max_chars=80,
    )


def _items(opened: Opened, texts: dict[str, str]) -> list[str]:
    inputs = opened.graph.inputs
    return [f"{inputs.index(name)}={text}" for name, text in texts.items() if text]
