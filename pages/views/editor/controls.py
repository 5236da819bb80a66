"""The controls that are always in view: operator, runtime, sizes and padding."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.case import Case
from engine.case.errors import CaseError, Refused, Undefined
from engine.case.layouts import axis_names, side_names
from engine.case.operators import OPERATORS
from engine.case.tensor import DTYPES
from engine.core.axis import axes_of, pads_of
from engine.core.geometry import geometry_of
from engine.runtimes import RUNTIMES, place
from pages.views.document.draft import with_value
from pages.views.document.operator_draft import OperatorDraft, rank_of
from pages.views.shell import Setter, bound, choice, two_columns, whole_number

from .faulty import fault_notice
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
    fault_notice()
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
        with st.grid(1 + operator.weighted, min_column_width=50, gap="xsmall"):
            size_control("Channels", "C")
            if operator.weighted:
                _filters_control()
        dtype = draft["input"]["dtype"]
        choice("Type", DTYPES[:4], dtype, lambda new: CASE.update(input={"dtype": new}))
    with axis_columns():
        for axis in axis_names(rank_of(draft)):
            size_control(axis.size.capitalize(), axis.letter)
        if adaptive:
            axis_controls("output_size", "Output {size}")
        else:
            # A third of the sidebar has no room for this label and its help.
            axis_controls(
                "kernel", "Kernel {size}", _HELP["kernel"] if rank_of(draft) < 3 else None
            )
            axis_controls("stride", "Stride {coordinate}", _HELP["stride"])
            axis_controls("dilation", "Dilation {coordinate}", _HELP["dilation"])
    if not adaptive:
        _padding_controls()
        if not operator.weighted:
            pool_switches()
    if operator.adaptive:
        bound(st.toggle, "Adaptive", "adaptive", adaptive, _set_adaptive, help=_HELP["adaptive"])


def axis_columns() -> DeltaGenerator:
    """Each axis has a column. The numbers of a single axis fill two."""
    return st.grid(max(rank_of(CASE.draft), 2), min_column_width=60, gap="xsmall")


def _filters_control() -> None:
    def write(count: int) -> None:
        CASE.update(weights={"shape": [count, *CASE.draft["weights"]["shape"][1:]]})

    whole_number("Filters", CASE.draft["weights"]["shape"][0], write, step=CASE.draft["groups"])


def pool_switches() -> None:
    CASE.widget(st.toggle, "Ceil mode", "ceil_mode", help=_HELP["ceil_mode"])
    if OPERATORS[CASE.draft["op"]].sums_pixels or CASE.draft["count_padding"]:
        CASE.widget(st.toggle, "Count padding", "count_padding", help=_HELP["count_padding"])


def _set_adaptive(adaptive: bool) -> None:
    """A pool that becomes adaptive keeps the size of its output."""
    case = CASE.current()
    axes = axes_of(case) if isinstance(case, Case) else ()
    sizes = [max(axis.output_size, 1) for axis in axes] if axes else 1
    CASE.update(output_size=sizes if adaptive else None)


def size_control(label: str, axis: str) -> None:
    def write(size: int) -> None:
        index = CASE.draft["layout"].index(axis)
        CASE.update(input={"shape": with_value(CASE.draft["input"]["shape"], (index,), size)})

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
        CASE.update(padding=(own or _pads_to_edit()) if name == "explicit" else name)

    def write_side(side: int, pad: int) -> None:
        CASE.update(padding=with_value(_pads_to_edit(), (side,), max(pad, 0)))

    name = padding if isinstance(padding, str) else "explicit"
    options = {"options": list(titles), "format_func": titles.get, "help": _HELP["padding"]}
    options |= {"required": True, "width": "stretch", "size": "small"}
    bound(st.segmented_control, "Padding", "Padding", name, write_name, **options)
    with axis_columns():
        for side, side_name in enumerate(side_names(rank_of(CASE.draft))):
            whole_number(f"Pad {side_name}", pads[side], partial(write_side, side), least=0)


def _resolved_pads() -> list[int]:
    """For a padding with a name, these are the runtime's own numbers, which may be negative."""
    padding, case = CASE.draft["padding"], CASE.current()
    if not isinstance(padding, str):
        return list(padding)
    if not isinstance(case, Case) or case.rank != rank_of(CASE.draft):
        return [0] * (2 * rank_of(CASE.draft))
    if case.pad_value is None:  # A separate pad operator follows the general rule.
        with suppress(CaseError, Refused, Undefined):
            return list(place(geometry_of(case), case.runtime).pads)
    return list(pads_of(axes_of(case)))


def _pads_to_edit() -> list[int]:
    return [max(pad, 0) for pad in _resolved_pads()]
