"""The controls that are always in view: operator, runtime, sizes and padding."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import streamlit as st

from engine.case import Case
from engine.case.layouts import axis_names, side_names
from engine.case.operators import OPERATORS
from engine.case.tensor import DTYPES
from engine.core.axis import Axes, axes_of, pads_of
from engine.runtimes import RUNTIMES
from pages.views.document.draft import with_value
from pages.views.document.operator_draft import OperatorDraft, rank_of
from pages.views.shell import Setter, bound, choice, two_columns, whole_number

from .slot import CASE

_PADDINGS = {"explicit": "By side", "valid": "VALID", "same_upper": "SAME"}
_HELP = {
    "runtime": "The library whose rules apply. Textbook is the operator as usually defined.",
    "kernel": "The size of the window. Each position in it is a tap.",
    "stride": "How many pixels the window moves from one output to the next.",
    "dilation": "The distance between neighbouring taps: 2 skips every other pixel.",
    "padding": "VALID adds none. SAME adds what makes the output ⌈size ÷ stride⌉ long. It puts an "
    "odd pixel last, as TensorFlow does; SAME lower puts it first. Change a side to set your own.",
    "adaptive": "Give the output's size in place of a kernel. The windows are then spread over "
    "the input, and may overlap or differ in length.",
    "ceil_mode": "Round the output size up, so that the last window may hang past the padding.",
    "count_padding": "Divide an average by its padded taps too.",
}


def setter(key: str) -> Setter:
    return lambda value: CASE.update(**{key: value})


def operator_controls(operators: Sequence[str], runtimes: Sequence[str]) -> None:
    draft = CASE.draft
    if len(operators) > 1:
        titles = {name: operator.title for name, operator in OPERATORS.items()}
        choice("Operator", operators, draft["op"], setter("op"), format_func=titles.get)
    if len(runtimes) > 1:
        titles = {name: runtime.title for name, runtime in RUNTIMES.items()}
        options = {"format_func": titles.get, "help": _HELP["runtime"]}
        choice("Runtime", runtimes, draft["runtime"], setter("runtime"), **options)


def geometry_controls() -> None:
    draft = CASE.draft
    operator, adaptive = OPERATORS[draft["op"]], "output_size" in draft
    with two_columns():
        for axis in axis_names(rank_of(draft)):
            size_control(axis.size.capitalize(), axis.letter)
        size_control("Channels", "C")
        dtype = draft["input"]["dtype"]
        choice("Type", DTYPES[:4], dtype, lambda new: CASE.update(input={"dtype": new}))
        if adaptive:
            axis_controls("output_size", "Output {size}")
        else:
            axis_controls("kernel", "Kernel {size}", _HELP["kernel"])
            axis_controls("stride", "Stride {coordinate}", _HELP["stride"])
            axis_controls("dilation", "Dilation {coordinate}", _HELP["dilation"])
    if not adaptive:
        _padding_controls()
        if not operator.weighted:
            pool_switches()
    if operator.adaptive:
        bound(st.toggle, "Adaptive", "adaptive", adaptive, _set_adaptive, help=_HELP["adaptive"])


def pool_switches() -> None:
    CASE.widget(st.toggle, "Ceil mode", "ceil_mode", help=_HELP["ceil_mode"])
    if OPERATORS[CASE.draft["op"]].sums_pixels or CASE.draft["count_padding"]:
        CASE.widget(st.toggle, "Count padding", "count_padding", help=_HELP["count_padding"])


def _set_adaptive(adaptive: bool) -> None:
    """A pool that becomes adaptive keeps the size of its output."""
    axes = _axes()
    sizes = [max(axis.output_size, 1) for axis in axes] if axes else 1
    CASE.update(output_size=sizes if adaptive else None)


def size_control(label: str, axis: str) -> None:
    def write(size: int) -> None:
        place = (CASE.draft["layout"].index(axis),)
        CASE.update(input={"shape": with_value(CASE.draft["input"]["shape"], place, size)})

    whole_number(label, CASE.draft["input"]["shape"][CASE.draft["layout"].index(axis)], write)


def axis_controls(key: str, label: str, help: str | None = None, least: int = 1) -> None:
    """A number for each spatial axis. The label may hold any field of an `AxisName`."""

    def write(index: int, number: int) -> None:
        CASE.update(**{key: with_value(CASE.draft[key], (index,), number)})

    for index, axis in enumerate(axis_names(rank_of(CASE.draft))):
        title, value = label.format_map(axis._asdict()), CASE.draft[key][index]
        whole_number(title, value, partial(write, index), least, help=None if index else help)


def _padding_controls() -> None:
    """The sides always show numbers, so that one sees what SAME comes to."""
    padding, pads = CASE.draft["padding"], _resolved_pads()
    titles = _PADDINGS | {"same_lower": "SAME lower"}

    def write_name(name: str) -> None:
        own = cast(OperatorDraft, CASE.shown.draft).own_pads
        CASE.update(padding=(own or _resolved_pads()) if name == "explicit" else name)

    def write_side(side: int, pad: int) -> None:
        CASE.update(padding=with_value(_resolved_pads(), (side,), pad))

    name = padding if isinstance(padding, str) else "explicit"
    options = {"options": list(titles), "format_func": titles.get, "help": _HELP["padding"]}
    options |= {"required": True, "width": "stretch", "size": "small"}
    bound(st.segmented_control, "Padding", "Padding", name, write_name, **options)
    with two_columns():
        rank = rank_of(CASE.draft)
        for axis in range(rank):
            for side in (axis, axis + rank):
                label = f"Pad {side_names(rank)[side]}"
                whole_number(label, pads[side], partial(write_side, side), least=0)


def _resolved_pads() -> list[int]:
    padding = CASE.draft["padding"]
    if not isinstance(padding, str):
        return list(padding)
    return list(pads_of(_axes())) or [0] * (2 * rank_of(CASE.draft))


def _axes() -> Axes:
    """There are none while the draft is malformed."""
    case = CASE.current()
    return axes_of(case) if isinstance(case, Case) else ()
