"""A pool's window, limits, divisor and rounding in each runtime, and its bounds checks."""

import streamlit as st

from engine import runtimes
from engine.board.pictures import pinned_scene
from engine.case.operators import POOLS
from engine.case.schema import Json
from pages.views.board import current_view
from pages.views.document import Choose, current, dispatch
from pages.views.editor import edited_case
from pages.views.explore.details.common import show_notes, show_upstream
from pages.views.explore.details.pooling import (
    bounds_control,
    neon_can_place,
    show_adaptive_windows,
    show_check_counts,
    show_every_runtime,
    show_lanes,
)
from pages.views.explore.kernel import show_kernel
from pages.views.presets import presets_of
from pages.views.shell import bound, explained, header

PICTURES = {"Window": "pooling", "Bounds checks": "bounds"}


def shown() -> str:
    name = current().choice("show")
    return name if name in PICTURES else "Window"


def controls(draft: Json) -> None:
    def show(name: str) -> None:
        dispatch(Choose(show=name))

    bound(st.segmented_control, "Show", "show", shown(), show, options=PICTURES, required=True)
    bounds_control(draft)


header(
    "Pooling",
    "A pool reduces each window to its maximum or average. At the border, runtimes differ on "
    "what to count and how to round.",
    ("pooling_layer", "calculate_avg_scale", "GetAccumulationLimits"),
)
presets = presets_of("pooling")
with edited_case(presets[0].case, operators=POOLS, presets=presets, extra=controls) as case:
    picture = PICTURES[shown()]
    if picture == "bounds" and not neon_can_place(runtimes.plan(case)):
        st.info(
            "Bounds checks are those of a NEON kernel, which only slides a window of one size over "
            "a 2-D image. These are your case's windows; an example above shows the checks.",
            icon=":material/info:",
        )
        picture = "pooling"
    plan = show_kernel(case, picture, offer_loop=True)

with explained():
    show_notes(plan)
    pinned = pinned_scene(plan, current_view())
    show_every_runtime(pinned)
    if plan.adaptive:
        show_adaptive_windows(plan)
    else:
        show_check_counts(plan)
    if neon_can_place(plan):
        show_lanes(pinned)
    show_upstream(plan)
