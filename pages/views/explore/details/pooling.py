"""One window in every runtime, the count of bounds checks, and channels on vector lanes."""

import numpy as np
import streamlit as st

from engine import runtimes
from engine.board.scenes.pooling import in_every_runtime, lanes_of
from engine.board.scenes.scene import Scene
from engine.case import Case
from engine.case.errors import CaseError, Refused, Undefined
from engine.case.layouts import axis_names
from engine.case.schema import Json
from engine.case.words import counted, number
from engine.core.bounds import HoistedBounds, count_checks
from engine.core.plan import Plan
from engine.runtimes.acl_neon import ACL_NEON
from pages.views.editor import CASE
from pages.views.shell import plain, show_table

from .common import pinned_heading

_MOST_WINDOWS = 12


def bounds_control(draft: Json) -> None:
    per_tap = "The NEON kernel as it was before its bounds checks were hoisted out of the loop."
    titles = {"hoisted": "Hoisted", "per_tap": "Per tap (old)"}
    if draft["bounds"] != "hoisted" or _hoists_bounds():  # a refusal must not hide the way back
        options = {"options": list(titles), "format_func": titles.get, "required": True}
        CASE.widget(
            st.segmented_control, "NEON bounds", "bounds", "hoisted", help=per_tap, **options
        )


def _hoists_bounds() -> bool:
    case = CASE.current()
    try:
        return isinstance(case, Case) and HoistedBounds() in runtimes.plan(case).tap_rules
    except (CaseError, Refused, Undefined):
        return False


def neon_can_place(plan: Plan) -> bool:
    """Whether the NEON kernel, which the bounds and the lanes are about, has such windows."""
    return plan.rank in ACL_NEON.ranks and not plan.adaptive


def show_every_runtime(scene: Scene) -> None:
    pinned_heading(scene, "Every runtime at")
    rows, without = [], []
    for title, other in in_every_runtime(scene).items():
        if isinstance(other, str):
            without.append(f"- **{title}.** {plain(other)}")
            continue
        divisor = f"{number(other.divisors.item())}: {other.plan.divisor.words}"
        total, result = other.steps[0].value.item(), other.output.item()
        told = divisor if other.divides else "none", other.plan.finish.words
        rows.append([title, f"**{number(result)}**", number(total), *told])
    operator = scene.plan.operator
    total_name = operator.combine.__name__.capitalize() if operator.selects else "Sum"
    show_table(["Runtime", "Result", total_name, "Divisor", "Then it"], rows)
    st.caption("\n".join(without))


def show_adaptive_windows(plan: Plan) -> None:
    st.subheader("Adaptive windows", anchor=False)
    st.markdown(
        "Along an axis with `n` pixels and `m` outputs, output `o` covers the pixels from "
        "`⌊o·n / m⌋` up to, but not including, `⌈(o + 1)·n / m⌉`. None of them is padding."
    )
    rows = []
    for name, axis in zip(axis_names(plan.rank), plan.axes, strict=True):
        listed = np.arange(min(axis.output_size, _MOST_WINDOWS))
        limits = zip(*axis.accumulation_limits(axis.coordinates(listed), padded=False), strict=True)
        windows = [f"`[{first}, {past})`" for first, past in limits]
        more = ["…"] * (axis.output_size > _MOST_WINDOWS)
        rows.append([name.size.capitalize(), axis.size, axis.output_size, " ".join(windows + more)])
    show_table(["Axis", "Pixels", "Outputs", "Windows"], rows)


def show_check_counts(plan: Plan) -> None:
    checks = count_checks(plan.axes)
    st.subheader("Bounds checks", anchor=False)
    st.markdown(
        f"For one image and one vector of channels, testing each tap takes **{checks.per_tap:,}** "
        f"comparisons. Hoisted out of the loop, as `pool_start` and `pool_end` on each axis, "
        f"the bounds take **{checks.hoisted:,}**."
    )


def show_lanes(scene: Scene) -> None:
    pinned_heading(scene, "Vector lanes at")
    lanes, case = lanes_of(scene), scene.plan.case
    st.markdown(
        f"A NEON kernel pools {lanes.width} neighbouring {case.input.dtype} channels at once, one "
        f"to a *lane*. Here that is {counted(lanes.vectors, 'vector')} for "
        f"{counted(case.channels, 'channel')}, with {counted(lanes.spare, 'lane')} to spare."
    )
    rows = (
        [
            f"channel {first}",
            *(number(value, 4) for value in values),
            *[":gray[spare]"] * (lanes.width - len(values)),
        ]
        for first, values in lanes.shown.items()
    )
    show_table(["From", *(f"+{lane}" for lane in range(lanes.width))], rows)
