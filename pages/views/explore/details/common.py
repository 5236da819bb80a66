"""A runtime's notes, the names of what it mirrors, and the heading of the pinned output."""

import streamlit as st

from engine.board.scenes.scene import Scene
from engine.board.scenes.working import output_names
from engine.core.plan import Plan
from engine.runtimes import RUNTIMES
from pages.views.shell import plain


def pinned_heading(scene: Scene, subject: str) -> None:
    st.subheader(f"{subject} {output_names(scene, 'output')[0]}", anchor=False)


def show_notes(plan: Plan) -> None:
    if plan.notes:
        st.info("\n\n".join(map(plain, plan.notes)), icon=":material/info:")


def show_upstream(plan: Plan) -> None:
    runtime = RUNTIMES[plan.case.runtime]
    if runtime.upstream:
        # The functions that a runtime lists are those that slide a window over a 2-D image.
        names = ", ".join(f"`{name}`" for name in runtime.upstream)
        listed = f": {names}" if plan.rank == 2 and not plan.adaptive else ""
        st.caption(f"These are the rules of {runtime.title} ({runtime.version}){listed}.")
