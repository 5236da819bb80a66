"""The verdict, its fix, and the board that bears it out."""

from functools import partial

import streamlit as st

from engine.diagnosis import Diagnosis, Explanation
from engine.export.report import headline, markdown
from pages.views.document import Choose, current, dispatch
from pages.views.shell import choice, download, plain, prose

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
    index = min(current().number("cause"), len(titles) - 1)
    label = f"{len(titles)} causes give this output, simplest first"
    choice(label, titles, titles[index], lambda title: dispatch(Choose(cause=titles.index(title))))
    return explanations[index]
