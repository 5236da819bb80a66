"""Which rule parts two runtimes, and how to write the call so that it no longer does."""

import streamlit as st

from engine.case import Case
from engine.case.words import counted
from engine.comparison import (
    Agreement,
    Contrast,
    Rewrite,
    RuntimeOutcome,
    find_rewrite,
    why_no_rewrite,
    why_not_searched,
)
from pages.views.document import Choose, Open, dispatch
from pages.views.editor import CASE
from pages.views.shell import button, plain, show_table

from .choice import per_case

_TRIED_ON = "on this input and on signed, shuffled values"


def show_rules(first: RuntimeOutcome, second: RuntimeOutcome, found: Contrast) -> None:
    st.subheader("Which rule differs", anchor=False)
    if found.all_unchecked:
        st.markdown("Padscope cannot tell: in every cell, a real library may do something else.")
        plans = (outcome.plan for outcome in (first, second) if outcome.plan)
        st.caption(plain(" ".join(caveat.reason for plan in plans for caveat in plan.caveats)))
        return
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
        rewrite = per_case(find_rewrite, case, own.runtime, other.runtime, every_output)
        heading = f"**In {own.title}, to get the result of {other.title}**"
        with column:
            st.markdown(f"{heading}\n\n{per_case(_advice, case, own, other, rewrite)}")
            if rewrite and rewrite.steps:
                _apply_button(rewrite)


def _apply_button(rewrite: Rewrite) -> None:
    def apply() -> None:
        changes = rewrite.changes
        change = CASE.edit(**changes) if changes else Open(rewrite.call.replace(expect=None))
        dispatch(change, Choose(against=rewrite.like))

    if rewrite.is_one_call:
        told = "Write the case this way. Every runtime then gets the new call, and Back undoes it."
        button("Apply", apply, key=f"apply/{rewrite.runtime}", icon=":material/check:", help=told)
    else:
        st.caption("This cannot be applied here, since a case has no step after its operator.")


def _advice(case: Case, own: RuntimeOutcome, other: RuntimeOutcome, rewrite: Rewrite | None) -> str:
    gap = "by at most 1" if case.input.quantized else "in the last digits"
    if rewrite is None:
        if why := why_not_searched(case, own.runtime):
            return f":gray-badge[Not worked out] {plain(why)}"
        why = why_no_rewrite(case, own.runtime, other.runtime)
        return f":red-badge[No such way] {plain(why)}"
    steps = "\n".join(f"1. {step}" for step in rewrite.steps)
    checked = f"Run by Padscope {_TRIED_ON}"
    doubts = [one.reason for one in rewrite.plan.caveats if not one.steps]
    if rewrite.exact and doubts:
        doubt = f"{checked}, it gives the same result. {plain(' '.join(doubts))}"
        return f"{steps}\n\n:orange-badge[Not certain] {doubt}"
    if rewrite.exact:
        return f"{steps}\n\n:green-badge[Verified] {checked}, it gives the same result."
    if steps:
        return f"{steps}\n\n:orange-badge[Up to rounding] {checked}, it still differs {gap}."
    return (
        ":orange-badge[No exact way] Rounding is part of the kernel, not an option of the call. "
        f"The results differ {gap}."
    )
