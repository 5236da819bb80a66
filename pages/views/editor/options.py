"""The controls that wait in closed sections: an operator's options, and quantization."""

from functools import partial
from math import isfinite, isqrt
from typing import Any, get_args

import streamlit as st

from engine.case.case import PadMode
from engine.case.layouts import layouts_at
from engine.case.operators import OPERATORS
from engine.case.schema import Json
from engine.case.tensor import is_quantized
from pages.views.document.conversion import SCALE_RANGE
from pages.views.document.draft import value_at, with_value
from pages.views.document.operator_draft import channels_last_sizes, rank_of
from pages.views.shell import (
    Setter,
    bound,
    choice,
    optional_number,
    required_number,
    section,
    two_columns,
    whole_number,
)

from .controls import axis_controls, pool_switches, setter, size_control
from .slot import CASE

# Keys that have a control on one page at most, and that the case carries along.
_CARRIED: Json = {
    "bias": None,
    "buffer": None,
    "tile": 1,
    "primary_tile": None,
    "old_step_height": False,
    "zero_buffer": None,
    "redirects": [],
    "bounds": "hoisted",
    "observed": None,
    "name": None,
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
    "scale": "A stored value q stands for scale × (q − zero point).",
}


def option_sections() -> None:
    if is_quantized(CASE.draft["input"]["dtype"]) and (box := section("Quantization", "stairs")):
        with box, two_columns():
            _quantization_controls()
    if box := section("More options", "tune"):
        with box, st.container(gap="xsmall"):
            with two_columns():
                _operator_options()
            if OPERATORS[CASE.draft["op"]].weighted:
                pool_switches()
            _carried_keys()


def _operator_options() -> None:
    draft = CASE.draft
    operator, layouts = OPERATORS[draft["op"]], layouts_at(rank_of(draft))
    size_control("Batch", "N")
    choice("Layout", layouts, draft["layout"], setter("layout"), help=_HELP["layout"])
    if operator.weighted:
        _channel_controls()
    if operator.transposed:
        axis_controls("output_padding", "Output pad {coordinate}", _HELP["output_padding"], least=0)
    if "output_size" not in draft:
        _pad_content_controls()
    _activation_control("Clamp from", 0, help=_HELP["activation"])
    _activation_control("Clamp to", 1)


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


def _channel_controls() -> None:
    def write_outputs(count: int) -> None:
        CASE.update(weights={"shape": [count, *CASE.draft["weights"]["shape"][1:]]})

    channels, groups = channels_last_sizes(CASE.draft)[-1], CASE.draft["groups"]
    whole_number("Filters", CASE.draft["weights"]["shape"][0], write_outputs, step=groups)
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


def _quantization_controls() -> None:
    def write(name: str, key: str, value: float) -> None:
        kept = CASE.draft.get("output", {}) if name == "output" else {}
        CASE.update(**{name: kept | {key: value}})

    draft = CASE.draft
    parts = {"input": draft["input"], "weights": draft.get("weights")}
    parts["output"] = draft["input"] | draft.get("output", {})
    for name, part in parts.items():
        if part:
            label = name.removesuffix("s").capitalize()
            _scale_control(f"{label} scale", part["scale"], partial(write, name, "scale"))
            write_zero = partial(write, name, "zero_point")
            whole_number(f"{label} zero point", part["zero_point"], write_zero, least=-(2**31))


def _scale_control(label: str, scale: float | list[float], write: Setter) -> None:
    if isinstance(scale, list):
        st.text_input(label, "per channel", disabled=True)
    else:
        least, most = SCALE_RANGE
        options = {"min_value": least, "max_value": most, "format": "%g", "help": _HELP["scale"]}
        bound(required_number, label, label, float(scale), write, **options)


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
