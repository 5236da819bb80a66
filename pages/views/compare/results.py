"""Every runtime's result at a glance, and the chosen two on the board."""

import streamlit as st

from engine.board.pictures import Side
from engine.case.errors import Refused
from engine.case.words import size_text
from engine.comparison import Agreement, Comparison, Contrast, Group, RuntimeOutcome
from pages.views.board import show_pair, show_plan
from pages.views.shell import plain, show_problem

_MEANINGS = {
    "Refused": "it rejects the call, or has no such option.",
    "Undefined": "it accepts the call, then divides by zero or reads outside the tensor.",
    "Not mirrored": "the library may run it, but Padscope has no rule for that.",
}


def show_groups(comparison: Comparison, first: RuntimeOutcome, second: RuntimeOutcome) -> None:
    def card(heading: str, members: list[RuntimeOutcome]) -> None:
        badges = (
            f":{'blue' if member in (first, second) else 'gray'}-badge[{member.title}]"
            for member in members
        )
        st.markdown(f":small[{heading}]  \n{' '.join(badges)}", width="content")

    with st.container(horizontal=True, border=True, gap="medium", key="groups"):
        for index, group in enumerate(comparison.groups):
            card(_heading(index, group, comparison.groups[0]), group.members)
        if left_out := [one for one in comparison.outcomes.values() if one.is_left_out]:
            card("**Not compared** · no cell is certain", left_out)
        for heading, members in _without_result(comparison).items():
            card(f"**{heading}**", members)
    if comparison.sampled:
        st.caption(
            "Grouped by {:,} of the {:,} output pixels: corners, edges and inside, "
            "in every channel.".format(*comparison.sampled)
        )


def _heading(index: int, group: Group, first: Group) -> str:
    size = group.sample.plan.output_size
    if group is first or size != first.sample.plan.output_size:
        remark = size_text(size) if len(size) > 1 else f"length {size[0]}"
    else:
        remark = "other rounding" if group.against_first == Agreement.ROUNDING else "other values"
    return f"**Result {index + 1}** · {remark}"


def _without_result(comparison: Comparison) -> dict[str, list[RuntimeOutcome]]:
    missing = comparison.without_result
    kinds = {
        "Undefined": [outcome for outcome in missing if outcome.undefined],
        "Refused": [outcome for outcome in missing if outcome.refused and outcome.mirrored],
        "Not mirrored": [outcome for outcome in missing if not outcome.mirrored],
    }
    return {kind: outcomes for kind, outcomes in kinds.items() if outcomes}


def show_both(first: RuntimeOutcome, second: RuntimeOutcome, found: Contrast) -> None:
    """A runtime that refuses has no picture, so the other's stands alone."""
    drawn = [outcome for outcome in (first, second) if outcome.plan]
    for outcome in (first, second):
        if outcome not in drawn:
            lack = "has no output" if outcome.mirrored else "is not compared"
            why = f"**{outcome.title}** {lack}: {plain(outcome.reason)}"
            if drawn:
                st.markdown(f":material/block: {why} The board shows **{drawn[0].title}**.")
            else:
                st.warning(why, icon=":material/block:")
    try:
        if len(drawn) == 2:
            show_pair(Side(first.title, first.plan), Side(second.title, second.plan), found.unequal)
        elif plan := first.plan or second.plan:
            show_plan(plan, "window")
    except Refused as nothing_to_draw:
        show_problem(nothing_to_draw)


def show_without_result(comparison: Comparison) -> None:
    kinds = _without_result(comparison)
    rows = [
        f"- **{outcome.title}**, {kind.lower()}: {plain(outcome.reason)}"
        for kind, outcomes in kinds.items()
        for outcome in outcomes
    ]
    if rows:
        st.subheader("Runtimes without a result", anchor=False)
        st.caption(" ".join(f"*{kind}*: {_MEANINGS[kind]}" for kind in kinds))
        st.markdown("\n".join(rows))
