"""Which rule parts two runtimes, and how to write the call so that it no longer does."""

import streamlit as st

from engine.case import Case
from engine.case.words import counted
from engine.comparison import (
    Agreement,
    Contrast,
    RuntimeOutcome,
    find_rewrite,
    why_no_rewrite,
    why_not_searched,
)
from pages.views.shell import plain, show_table

from .choice import remembered

_TRIED_ON = "on this input and on signed, shuffled values"


def show_rules(first: RuntimeOutcome, second: RuntimeOutcome, found: Contrast) -> None:
    st.subheader("Which rule differs", anchor=False)
    if found.hidden:
        st.markdown("Both give the same result on this input, but only because it hides this:")
    elif found.agreement == Agreement.EQUAL:
        st.markdown(f"None. Both give the same result, {_TRIED_ON}.")
    if found.tolerance is not None:
        st.caption(_basis(found))
    if found.differences:
        rows = [(f"**{d.rule}**", plain(d.first), plain(d.second)) for d in found.differences]
        show_table(("Rule", first.title, second.title), rows)
    notes = [
        f"**{outcome.title}:** {plain(' '.join(outcome.plan.notes))}"
        for outcome in (first, second)
        if outcome.plan and outcome.plan.notes
    ]
    if notes:
        st.caption("  \n".join(notes))


def _basis(found: Contrast) -> str:
    within = f"count as equal within at most {found.tolerance:.2g}"
    text = f"Values {within if found.tolerance else 'must be identical'}."
    if found.unchecked:
        cells = counted(found.unchecked, "cell")
        text += f" Not compared: {cells} in which the real library may do something else."
    return text


def show_rewrites(
    case: Case, first: RuntimeOutcome, second: RuntimeOutcome, found: Contrast, every_output: bool
) -> None:
    ways = [(own, other) for own, other in ((first, second), (second, first)) if other.sample]
    if not ways or (found.agreement == Agreement.EQUAL and not found.hidden):
        return
    st.subheader("How to make them agree", anchor=False)
    for column, (own, other) in zip(st.columns(len(ways), border=True), ways, strict=True):
        heading = f"**In {own.title}, to get the result of {other.title}**"
        column.markdown(f"{heading}\n\n{remembered(_advice, case, own, other, every_output)}")


def _advice(case: Case, own: RuntimeOutcome, other: RuntimeOutcome, every_output: bool) -> str:
    rewrite = find_rewrite(case, own.runtime, other.runtime, every_output)
    gap = "by at most 1" if case.input.quantized else "in the last digits"
    if rewrite is None:
        if why := why_not_searched(case, own.runtime):
            return f":gray-badge[Not worked out] {plain(why)}"
        why = why_no_rewrite(case, own.runtime, other.runtime)
        return f":red-badge[No such way] {plain(why)}"
    steps = "\n".join(f"1. {step}" for step in rewrite.steps)
    checked = f"Run by Padscope {_TRIED_ON}"
    if rewrite.exact:
        return f"{steps}\n\n:green-badge[Verified] {checked}, it gives the same result."
    if steps:
        return f"{steps}\n\n:orange-badge[Up to rounding] {checked}, it still differs {gap}."
    return (
        ":orange-badge[No exact way] Rounding is part of the kernel, not an option of the call. "
        f"The results differ {gap}."
    )
