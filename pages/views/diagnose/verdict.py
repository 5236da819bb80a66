"""The verdict, its fix, and the board that bears it out."""

from functools import partial

import streamlit as st

from engine.diagnosis import Diagnosis, Explanation
from engine.diagnosis.loop.listing import loop_text
from engine.export.report import headline, markdown
from pages.views.document import Choose, current, dispatch, go_to
from pages.views.editor import CASE
from pages.views.shell import button, choice, download, plain, prose

_BADGES = {
    "agrees": ":green-badge[:material/check: Agrees]",
    "explained": ":orange-badge[:material/troubleshoot: Cause found]",
    "unexplained": ":red-badge[:material/help: Unexplained]",
    "incomplete": ":gray-badge[:material/pending: Incomplete]",
}


def show_verdict(diagnosis: Diagnosis) -> Explanation | None:
    """Returns the explanation that the user has chosen to look at."""
    explanations = diagnosis.explanations
    chosen = min(current().number("cause"), len(explanations) - 1)
    explanation = explanations[chosen] if explanations else None
    st.markdown(f"{_BADGES[diagnosis.verdict]} {plain(diagnosis.summary)}")
    if len(explanations) > 1:
        _show_side_by_side(explanations, chosen)
    elif explanation:
        st.subheader(plain(explanation.title), anchor=False)
        show_details(explanation)
    else:
        st.subheader(plain(headline(diagnosis)), anchor=False)
    if diagnosis.findings:
        st.markdown("\n".join(f"- {prose(finding)}" for finding in diagnosis.findings))
    st.caption(" ".join(map(plain, diagnosis.notes)))
    _show_buttons(diagnosis, explanation)
    return explanation


def _show_buttons(diagnosis: Diagnosis, explanation: Explanation | None) -> None:
    with st.container(horizontal=True):
        if explanation:
            button(
                "Open in Compare",
                lambda: go_to("compare", CASE.edit(as_if=explanation.hypothesis.as_if)),
                icon=":material/compare:",
                help="The right kernel beside one with this fault, on any input.",
                type="tertiary",
            )
        download(
            "Report",
            partial(markdown, diagnosis),
            "diagnosis.md",
            mime="text/markdown",
            help="Markdown, to paste into a bug tracker.",
            type="tertiary",
        )


def show_details(explanation: Explanation) -> None:
    fix = explanation.fix and f"**Fix.** {prose(explanation.fix)}"
    st.markdown(f"{prose(explanation.details)}\n\n{fix}")


def show_loop(explanation: Explanation) -> None:
    """The kernel's loop with its faulty lines marked, if the cause is a slip in it."""
    if explanation.loop:
        st.subheader("The loop with this fault", anchor=False)
        st.code(loop_text(explanation.loop), "python", wrap_lines=True)


def _show_side_by_side(explanations: tuple[Explanation, ...], chosen: int) -> None:
    """The chosen cause is on the board. Beside it stands the simplest of the others."""
    titles = [f"{number}. {one.title}" for number, one in enumerate(explanations, 1)]
    label = f"{len(titles)} causes give this output, simplest first"
    choice(label, titles, titles[chosen], lambda title: dispatch(Choose(cause=titles.index(title))))
    for column, index in zip(
        st.columns(2, gap="xsmall", border=True), (0, chosen or 1), strict=True
    ):
        with column, st.container(gap="xxsmall"):
            mark = " :blue-badge[On the board]" * (index == chosen)
            st.markdown(f"**{plain(titles[index])}**{mark}")
            show_details(explanations[index])
