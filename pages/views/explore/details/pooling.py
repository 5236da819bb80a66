"""One window in every runtime, the count of bounds checks, and channels on vector lanes."""

import streamlit as st

from engine.board.scenes.pooling import in_every_runtime, lanes_of
from engine.board.scenes.scene import Scene
from engine.case.schema import Json
from engine.case.words import counted, number
from engine.core.bounds import count_checks
from engine.core.plan import Plan
from pages.views.editor import CASE
from pages.views.shell import plain, show_table

from .common import pinned_heading


def bounds_control(draft: Json) -> None:
    per_tap = "The NEON kernel as it was before its bounds checks were hoisted out of the loop."
    titles = {"hoisted": "Hoisted", "per_tap": "Per tap (old)"}
    if draft["runtime"] == "acl_neon":
        options = {"options": list(titles), "format_func": titles.get, "required": True}
        CASE.widget(
            st.segmented_control, "NEON bounds", "bounds", "hoisted", help=per_tap, **options
        )


def show_every_runtime(scene: Scene) -> None:
    pinned_heading(scene, "Every runtime at")
    rows, without = [], []
    for title, other in in_every_runtime(scene).items():
        if isinstance(other, str):
            without.append(f"- **{title}.** {plain(other)}")
            continue
        divisor = f"{number(other.divisors.item())}: {other.plan.divisor.counts}"
        total, result = other.steps[0].value.item(), other.output.item()
        told = divisor if other.divides else "none", other.plan.finish.summary
        rows.append([title, f"**{number(result)}**", number(total), *told])
    total_name = "Maximum" if scene.plan.case.op == "max_pool" else "Sum"
    show_table(["Runtime", "Result", total_name, "Divisor", "Then it"], rows)
    st.caption("\n".join(without))


def show_check_counts(plan: Plan) -> None:
    checks = count_checks(plan.y, plan.x)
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
