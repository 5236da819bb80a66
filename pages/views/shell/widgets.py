"""Widgets that show a value kept elsewhere, and report changes to it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from .navigation import current_page

Widget = Callable[..., Any]
Setter = Callable[[Any], None]

_LARGEST_DEFAULT = 2**53 - 1  # Streamlit refuses a whole number that JavaScript would round


def bound(widget: Widget, label: str, name: str, value: Any, write: Setter, **options: Any) -> Any:
    """Draw `widget` holding `value`. `write` gets each new value before the page reruns."""
    key = _key_holding(f"{current_page()}/{name}", value)

    def report() -> None:
        if key in st.session_state:
            write(st.session_state[key])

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


def two_columns() -> DeltaGenerator:
    return st.grid(2, min_column_width=110, gap="xsmall")


def section(label: str, icon: str) -> DeltaGenerator | None:
    """An expander if it is open, so that a closed one costs nothing."""
    key = f"{current_page()}/{label}"
    expander = st.expander(label, icon=f":material/{icon}:", key=key, on_change="rerun")
    return expander if expander.open else None


def download(label: str, make: Callable[[], str | bytes], name: str, **options: Any) -> None:
    """The file is made only when it is asked for, and the page does not rerun."""
    st.download_button(label, make, name, on_click="ignore", icon=":material/download:", **options)
