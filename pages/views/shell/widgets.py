"""Widgets that show a value kept elsewhere, and report changes to it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.views.document.tab import this_tab

from .navigation import current_page

Widget = Callable[..., Any]
Setter = Callable[[Any], None]

_LARGEST_DEFAULT = 2**53 - 1  # Streamlit refuses a whole number that JavaScript would round


def when_typed(request: Callable[[], object]) -> None:
    """For a widget's callback. The request is carried out before the page is drawn."""
    this_tab().typed.append(request)


def button(label: str, press: Callable[[], object], **options: Any) -> None:
    """`press` runs after all fields have been taken in, so it should read the document itself."""
    st.button(label, on_click=lambda: this_tab().pressed.append(press), **options)


def bound(widget: Widget, label: str, name: str, value: Any, write: Setter, **options: Any) -> Any:
    """Draw `widget` holding `value`. `write` gets each new value before the page reruns."""
    key, drawn_after = _key_holding(f"{current_page()}/{name}", value), this_tab().visits

    def report() -> None:
        # After Back or Forward, a widget of the entry that was left must not edit this one.
        if key in st.session_state and this_tab().visits == drawn_after:
            when_typed(partial(write, st.session_state[key]))

    # Without `persist_state` the value is sent once, and a widget still loading misses it.
    widget(label, key=key, on_change=report, persist_state="page", **options)
    return value


def _key_holding(name: str, value: Any) -> str:
    """A value that the user did not enter gets a new widget.

    The browser reports the old one's value until our reply arrives, which would pass for a change.
    """
    generations = st.session_state.setdefault("widget_generations", Counter())
    key = f"{name}/{generations[name]}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state.pop(key, None)
        generations[name] += 1
        key = f"{name}/{generations[name]}"
        st.session_state[key] = value
    return key


def whole_number(label: str, value: int, write: Setter, least: int = 1, **options: Any) -> None:
    """It has no upper bound: the case's own limits answer with a message."""
    options = {"min_value": min(least, value), "step": 1} | options
    bound(required_number, label, label, value, write, **options)


def required_number(label: str, key: str, **options: Any) -> float | None:
    """A widget for `bound`. A new number input paints its default first, so that is the value."""
    held = st.session_state[key]
    default: Any = held if abs(held) <= _LARGEST_DEFAULT else "min"
    return st.number_input(label, key=key, value=default, **options)


def optional_number(label: str, **options: Any) -> float | None:
    """A widget for `bound`. Only a number input whose default is empty can be emptied again."""
    return st.number_input(label, value=None, **options)


def choice(label: str, choices: Sequence[Any], value: Any, write: Setter, **options: Any) -> None:
    """A value that is not among the choices joins them."""
    listed = list(dict.fromkeys([*choices, value]))
    bound(st.selectbox, label, label, value, write, options=listed, filter_mode=None, **options)


def named_box(
    label: str, names: Mapping[int, str], chosen: int, write: Callable[[int], None], width: int
) -> None:
    """A box keeps the text of its choice when the options change, so other names get a new box."""
    bound(
        st.selectbox,
        label,
        f"{label} {hash(tuple(names.items()))}",
        chosen,
        write,
        options=names,
        format_func=names.get,
        label_visibility="collapsed",
        width=width,
    )


def two_columns() -> DeltaGenerator:
    return st.grid(2, min_column_width=110, gap="xsmall")


def section(label: str, icon: str) -> DeltaGenerator | None:
    """An expander if it is open, so that a closed one costs nothing."""
    key = f"{current_page()}/{label}"
    expander = st.expander(label, icon=f":material/{icon}:", key=key, on_change="rerun")
    return expander if expander.open else None
