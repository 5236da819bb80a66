"""A pool's window, limits, divisor and rounding in each runtime, and its bounds checks."""

import streamlit as st

from engine import runtimes
from engine.case.case import POOLS
from engine.case.schema import Json
from pages.views.board import current_view
from pages.views.editor import edited_case
from pages.views.explore.details.common import show_notes, show_upstream
from pages.views.explore.details.pooling import (
    bounds_control,
    show_check_counts,
    show_every_runtime,
    show_lanes,
)
from pages.views.pictures import pinned_scene, show_plan
from pages.views.presets import presets_of
from pages.views.shell import bound, explained, header, update_address

PICTURES = {"Window": "pooling", "Bounds checks": "bounds"}


def shown() -> str:
    name = st.query_params.get("show", "")
    return name if name in PICTURES else "Window"


def controls(draft: Json) -> None:
    def show(name: str) -> None:
        update_address({"show": name})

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
    plan = runtimes.plan(case)
    show_plan(plan, PICTURES[shown()])

with explained():
    show_notes(plan)
    pinned = pinned_scene(plan, current_view())
    show_every_runtime(pinned)
    show_check_counts(plan)
    show_lanes(pinned)
    show_upstream(plan)
