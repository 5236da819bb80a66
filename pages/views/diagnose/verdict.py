"""The verdict, its fix, and the board that bears it out."""

from functools import partial

import streamlit as st

from engine.board.pictures import Side
from engine.case.layouts import channels_last
from engine.diagnosis import Diagnosis, Explanation
from engine.export.report import headline, markdown
from pages.views.board import show_pair, show_plan
from pages.views.shell import download, plain, prose

_BADGES = {
    "agrees": ":green-badge[:material/check: Agrees]",
    "explained": ":orange-badge[:material/troubleshoot: Cause found]",
    "unexplained": ":red-badge[:material/help: Unexplained]",
    "incomplete": ":gray-badge[:material/pending: Incomplete]",
}


def show_verdict(diagnosis: Diagnosis) -> Explanation | None:
    """Returns the explanation that the user has chosen to look at."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{_BADGES[diagnosis.verdict]} {plain(diagnosis.summary)}")
        download(
            "Report",
            partial(markdown, diagnosis),
            "diagnosis.md",
            mime="text/markdown",
            help="Markdown, to paste into a bug tracker.",
            type="tertiary",
        )
    explanation = _chosen(diagnosis.explanations)
    st.subheader(plain(explanation.title if explanation else headline(diagnosis)), anchor=False)
    if explanation:
        st.markdown(f"{prose(explanation.details)}\n\n**Fix.** {prose(explanation.fix)}")
    if diagnosis.findings:
        st.markdown("\n".join(f"- {prose(finding)}" for finding in diagnosis.findings))
    st.caption(" ".join(map(plain, diagnosis.notes)))
    return explanation


def _chosen(explanations: tuple[Explanation, ...]) -> Explanation | None:
    if len(explanations) < 2:
        return explanations[0] if explanations else None
    titles = [f"{number}. {one.title}" for number, one in enumerate(explanations, 1)]
    title = st.selectbox(f"{len(titles)} causes give this output, simplest first", titles)
    return explanations[titles.index(title)]


def show_evidence(diagnosis: Diagnosis, explanation: Explanation | None) -> None:
    """What the kernel should have read and given, beside what it did."""
    intended, observed = Side("Intended", diagnosis.intent.plan), diagnosis.observation.observed
    plan, standing = diagnosis.intent.plan, diagnosis.standing
    faulty = explanation.plan if explanation else None
    if faulty and faulty.output_shape != plan.output_shape:
        show_pair(intended, Side("Observed" if observed.values is not None else "Implied", faulty))
    elif standing and observed.values is not None:
        cells = standing.shown.values, standing.shown.known, standing.check.wrong
        values, known, wrong = (standing.shown.spread_over(plan, one) for one in cells)
        show_pair(intended, Side("Observed", faulty, values, known), wrong)
    elif observed.shape and observed.values is not None and not (observed.gaps or observed.partial):
        values = channels_last(observed.values.reshape(observed.shape), plan.layout)
        show_pair(intended, Side("Observed", None, values))
    else:
        show_plan(plan, "window")
