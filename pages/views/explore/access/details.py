"""Under the board: how the window shrank, how padding grew, and what the filter made of it."""

import json
from functools import partial

import streamlit as st

from engine.access.access_window import Adjustment, Configuration, Dimension, given_window
from engine.access.study import Study
from engine.api import run
from engine.board.pictures.access import words
from engine.board.pictures.access.board import MOST_TENSORS
from engine.case.tensor import npy_bytes
from engine.case.words import number
from pages.views.shell import download, show_table


def show_details(study: Study) -> None:
    count = len(study.case.accesses)
    if count == 1 and study.stages:
        st.caption("The case has one tensor, so the output is assumed, with room for every store.")
    if count > MOST_TENSORS:
        st.caption(f"The board draws the first two and the last of the case's {count} tensors.")
    if study.configured:
        _show_window(study, study.configured)
        _show_padding(study, study.configured)
    if study.filtered:
        _show_filter(study)
    _show_downloads(study)


def _show_window(study: Study, configured: Configuration) -> None:
    st.subheader("1. Locked tensors shrink the window", anchor=False)
    if not configured.adjustments:
        locked = any(not access.tensor.resizable for access in study.case.accesses)
        reason = "The locked tensors' strides leave room" if locked else "No tensor is locked"
        st.markdown(f"{reason}, so `update_window_if_needed` leaves the window as it is.")
        return
    given, names = given_window(study.case), words.tensor_names(len(study.case.accesses))
    changes = [
        f"{axis} from {_steps(before)} to **{_steps(after)}**"
        for axis, before, after in zip("yx", given, configured.window, strict=True)
        if before != after
    ]
    st.markdown(
        "`update_window_if_needed` moves the element that an access *requires* by whole steps, "
        f"until it is *available*. It takes {' and '.join(changes) or 'no step off the window'}."
    )
    show_table(
        ["Tensor", "Call (required, available, step)", "Arithmetic", "So"],
        (
            [
                names[call.access],
                f"`{words.adjustment_call(call)}`",
                _working(call),
                words.adjustment_effect(call),
            ]
            for call in configured.adjustments
        ),
    )


def _steps(dimension: Dimension) -> str:
    return f"[{', '.join(map(number, dimension))}]"


def _working(call: Adjustment) -> str:
    up = call.moved == "start"
    high, low = (call.available, call.required) if up else (call.required, call.available)
    distance = f"{number(high)} {'−' if low >= 0 else '+'} {abs(low)}"
    move = f"{'+' if up else '−'} {call.step} × ⌈({distance}) / {call.step}⌉"
    return f"{number(call.required)} {move} = {number(call.adjusted)}"


def _show_padding(study: Study, configured: Configuration) -> None:
    st.subheader("2. The others grow their padding", anchor=False)
    st.markdown(
        "`get_needed_padding` is what the given window asks for, as [top, left, bottom, right]. "
        "`update_padding_if_needed` grows each side to what the final window needs. "
        "`compute_valid_region` gives the elements of an output that can be trusted."
    )
    accesses = study.case.accesses
    show_table(
        ["Tensor", "Padding before", "Needed", "Padding after", "Valid region"],
        (
            [
                f"{name}, {'resizable' if given.tensor.resizable else 'locked'}",
                words.pads(given.tensor.padding),
                words.pads(final.needed_padding),
                words.pads(final.padding),
                "undefined"
                if final.valid_region.wraps
                else "{}×{} at {}".format(
                    *final.valid_region.size, words.point(*final.valid_region.anchor)
                ),
            ]
            for name, given, final in zip(
                words.tensor_names(len(accesses)), accesses, configured.accesses, strict=True
            )
        ),
    )


def _show_filter(study: Study) -> None:
    st.subheader("A kernel runs through the accesses", anchor=False)
    boxes = " and ".join("a {}×{} box".format(*source.box) for source in study.filtered[0].sources)
    st.markdown(
        f"Each *lane* (one element of a vector) sums {boxes} from what its iteration loaded, "
        "in real padded buffers. The output's elements come out as follows."
    )
    titles = ("Before", "After") if len(study.filtered) > 1 else ("Elements",)
    meanings = (
        "Right",
        "Met another element's memory",
        "Fed from undefined memory",
        "Left unprocessed",
    )
    counts = ([f"{count:,}" for count in filtered.counts] for filtered in study.filtered)
    show_table(["", *titles], zip(meanings, *counts, strict=True))


def _show_downloads(study: Study) -> None:
    def result() -> str:
        return json.dumps(run(study.case).to_json())

    with st.container(horizontal=True):
        download("Result as JSON", result, "result.json")
        if study.filtered:
            download("Output as .npy", partial(npy_bytes, study.filtered[-1].values), "output.npy")
