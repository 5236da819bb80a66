"""The controls that are rarely needed, and stay folded until one of them is set."""

from math import isfinite, isqrt
from typing import Any, get_args

import streamlit as st

from engine.case.case import PadMode
from engine.case.layouts import layouts_at
from engine.case.operators import OPERATORS
from engine.case.schema import Json
from engine.runtimes import RUNTIMES
from pages.views.document.draft import value_at, with_value
from pages.views.document.operator_draft import channels_last_sizes, rank_of
from pages.views.shell import (
    bound,
    choice,
    optional_number,
    two_columns,
)

from .controls import axis_columns, axis_controls, pool_switches, setter, size_control
from .folds import fold
from .quantization import quantization_section
from .slot import CASE

# Keys that have a control on one page at most, and that the case carries along.
_CARRIED: Json = {
    "buffer": None,
    "tile": 1,
    "primary_tile": None,
    "old_step_height": False,
    "zero_buffer": None,
    "redirects": [],
    "bounds": "hoisted",
    "observed": None,
    "tolerance": None,
    **dict.fromkeys(("name", "source", "url", "symptom", "cause", "observed_by")),
}
_HELP = {
    "layout": "The order of the axes in memory: batch (N), depth, height, width and channels.",
    "pad_mode": "What padding holds: a constant, or pixels that are mirrored, repeated or wrapped.",
    "pad_value": "A stored value, such as 0 or -inf, written by a separate pad operator. Those "
    "taps are then real pixels, which enter maxima and divisors.",
    "groups": "Each output channel reads only its group's input channels. With as many groups as "
    "channels, the convolution is depthwise.",
    "output_padding": "Rows and columns added at the end of a transposed convolution's output.",
    "activation": "A fused activation, in real values: 0 and 6 make ReLU6.",
    "rank": "A signal, an image or a volume. An axis that is dropped comes back as it was.",
}


def option_sections() -> None:
    quantization_section()
    if box := fold("More options", "tune", _any_is_set(CASE.draft)):
        with box, st.container(gap="xsmall"):
            _rank_control()
            _operator_options()
            if OPERATORS[CASE.draft["op"]].weighted:
                pool_switches()
            _carried_keys()


def _any_is_set(draft: Json) -> bool:
    """Whether the section holds something that changes the result."""
    is_convolution = OPERATORS[draft["op"]].weighted
    return bool(
        draft.keys() & {"pad_value", "activation"}
        or draft["pad_mode"] != "zeros"
        or draft["groups"] > 1
        or any(draft["output_padding"])
        or (is_convolution and draft["ceil_mode"])
    )


def _rank_control() -> None:
    rank = rank_of(CASE.draft)
    ranks = sorted({rank, *(one for name in CASE.scope.runtimes for one in RUNTIMES[name].ranks)})
    if len(ranks) > 1:
        options = {"options": ranks, "format_func": "{}-D".format, "help": _HELP["rank"]}
        options |= {"required": True, "width": "stretch", "size": "small"}
        bound(st.segmented_control, "Spatial axes", "rank", rank, setter("rank"), **options)


def _operator_options() -> None:
    draft = CASE.draft
    operator, layouts = OPERATORS[draft["op"]], layouts_at(rank_of(draft))
    with two_columns():
        size_control("Batch", "N")
        choice("Layout", layouts, draft["layout"], setter("layout"), help=_HELP["layout"])
        if "output_size" not in draft:
            _pad_content_controls()
        _activation_control("Clamp from", 0, help=_HELP["activation"])
        _activation_control("Clamp to", 1)
        if operator.weighted:
            _groups_control()
    if operator.transposed:
        with axis_columns():
            label = "Output pad {coordinate}"
            axis_controls("output_padding", label, _HELP["output_padding"], least=0)


def _pad_content_controls() -> None:
    draft = CASE.draft
    modes = get_args(PadMode)
    choice("Pad mode", modes, draft["pad_mode"], setter("pad_mode"), help=_HELP["pad_mode"])
    bound(
        st.text_input,  # a number input cannot hold -inf
        "Pad value",
        "Pad value",
        str(draft.get("pad_value", "")).removesuffix(".0"),
        lambda text: CASE.update(pad_value=text.strip().replace("−", "-") or None),
        placeholder="the runtime's",
        disabled=draft["pad_mode"] != "zeros",
        help=_HELP["pad_value"],
    )


def _groups_control() -> None:
    channels, groups = channels_last_sizes(CASE.draft)[-1], CASE.draft["groups"]
    small = [count for count in range(1, isqrt(min(channels, 2**26)) + 1) if channels % count == 0]
    divisors = sorted({*small, *(channels // count for count in small)})
    choice("Groups", divisors, groups, setter("groups"), help=_HELP["groups"])


def _activation_control(label: str, end: int, **options: Any) -> None:
    def write(limit: float | None) -> None:
        limits = with_value(CASE.draft.get("activation", [None, None]), (end,), limit)
        CASE.update(activation=None if limits == [None, None] else limits)

    limit = value_at(CASE.draft, ("activation", end), None)
    shown = float(limit) if limit is not None and isfinite(limit) else None
    options |= {"step": 1.0, "format": "%g", "placeholder": "no limit"}
    bound(optional_number, label, label, shown, write, **options)


def _carried_keys() -> None:
    carried = [key for key, default in _CARRIED.items() if CASE.draft.get(key, default) != default]
    if carried:
        bound(
            st.pills,
            "Also in this case; click to remove",
            "carried",
            None,
            lambda key: CASE.update(**{key: None}) if key else None,
            options=carried,
            size="small",
        )
