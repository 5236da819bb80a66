"""The controls that are always in view: operator, runtime, sizes and padding."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from engine.case import Case
from engine.case.case import OPERATOR_TITLES, POOLS
from engine.case.tensor import DTYPES
from engine.core.axis import axes_of, pads_of
from engine.runtimes import RUNTIMES
from pages.views.shell import Setter, bound, choice, two_columns, whole_number

from .draft import with_value
from .slot import CASE

_PADDINGS = {"explicit": "By side", "valid": "VALID", "same_upper": "SAME"}
_SIDES = {"top": 0, "bottom": 2, "left": 1, "right": 3}
_HELP = {
    "runtime": "The library whose rules apply. Textbook is the operator as usually defined.",
    "kernel": "The size of the window. Each position in it is a tap.",
    "stride": "How many pixels the window moves from one output to the next.",
    "dilation": "The distance between neighbouring taps: 2 skips every other pixel.",
    "padding": "VALID adds none. SAME adds what makes the output ⌈size ÷ stride⌉ long. It puts an "
    "odd pixel last, as TensorFlow does; SAME lower puts it first. Change a side to set your own.",
    "ceil_mode": "Round the output size up, so that the last window may hang past the padding.",
    "count_padding": "Divide an average by its padded taps too.",
}


def setter(key: str) -> Setter:
    return lambda value: CASE.update(**{key: value})


def operator_controls(operators: Sequence[str], runtimes: Sequence[str]) -> None:
    draft = CASE.draft
    if len(operators) > 1:
        choice("Operator", operators, draft["op"], setter("op"), format_func=OPERATOR_TITLES.get)
    if len(runtimes) > 1:
        titles = {name: runtime.title for name, runtime in RUNTIMES.items()}
        options = {"format_func": titles.get, "help": _HELP["runtime"]}
        choice("Runtime", runtimes, draft["runtime"], setter("runtime"), **options)


def geometry_controls() -> None:
    with two_columns():
        for label, axis in {"Height": "H", "Width": "W", "Channels": "C"}.items():
            size_control(label, axis)
        dtype = CASE.draft["input"]["dtype"]
        choice("Type", DTYPES[:4], dtype, lambda new: CASE.update(input={"dtype": new}))
        pair_control("kernel", "Kernel height", "Kernel width", help=_HELP["kernel"])
        pair_control("stride", "Stride y", "Stride x", help=_HELP["stride"])
        pair_control("dilation", "Dilation y", "Dilation x", help=_HELP["dilation"])
    _padding_controls()
    if CASE.draft["op"] in POOLS:
        pool_switches()


def pool_switches() -> None:
    CASE.widget(st.toggle, "Ceil mode", "ceil_mode", help=_HELP["ceil_mode"])
    if CASE.draft["op"] in ("avg_pool", "l2_pool") or CASE.draft["count_padding"]:
        CASE.widget(st.toggle, "Count padding", "count_padding", help=_HELP["count_padding"])


def size_control(label: str, axis: str) -> None:
    def write(size: int) -> None:
        place = (CASE.draft["layout"].index(axis),)
        CASE.update(input={"shape": with_value(CASE.draft["input"]["shape"], place, size)})

    whole_number(label, CASE.draft["input"]["shape"][CASE.draft["layout"].index(axis)], write)


def pair_control(key: str, y_label: str, x_label: str, help: str, least: int = 1) -> None:
    def write(axis: int, number: int) -> None:
        CASE.update(**{key: with_value(CASE.draft[key], (axis,), number)})

    whole_number(y_label, CASE.draft[key][0], partial(write, 0), least, help=help)
    whole_number(x_label, CASE.draft[key][1], partial(write, 1), least)


def _padding_controls() -> None:
    """The four sides always show numbers, so one sees what SAME comes to."""
    padding, pads = CASE.draft["padding"], _resolved_pads()
    titles = _PADDINGS | {"same_lower": "SAME lower"}

    def write_name(name: str) -> None:
        own = st.session_state.get("own_pads", {}).get(CASE.held.opening)
        if not isinstance(CASE.draft["padding"], str):
            st.session_state["own_pads"] = {CASE.held.opening: CASE.draft["padding"]}
        CASE.update(padding=(own or pads) if name == "explicit" else name)

    def write_side(side: int, pad: int) -> None:
        CASE.update(padding=with_value(_resolved_pads(), (side,), pad))

    name = padding if isinstance(padding, str) else "explicit"
    options = {"options": list(titles), "format_func": titles.get, "help": _HELP["padding"]}
    options |= {"required": True, "width": "stretch", "size": "small"}
    bound(st.segmented_control, "Padding", "Padding", name, write_name, **options)
    with two_columns():
        for side, index in _SIDES.items():
            whole_number(f"Pad {side}", pads[index], partial(write_side, index), least=0)


def _resolved_pads() -> list[int]:
    padding, case = CASE.draft["padding"], CASE.current()
    if not isinstance(padding, str):
        return list(padding)
    return list(pads_of(*axes_of(case))) if isinstance(case, Case) else [0, 0, 0, 0]
