"""The picture of the user's kernel, on the pages that explore one."""

from dataclasses import replace

import streamlit as st

from engine import runtimes
from engine.board.model import Board
from engine.board.pictures import Side, pair_board, plan_board
from engine.case import Case
from engine.core.plan import Plan
from engine.diagnosis.as_if import plan_to_draw
from engine.diagnosis.hypothesis import intent_of
from pages.views.board import current_view, show_board
from pages.views.document import Choose, current, dispatch
from pages.views.editor import edit_on_board, end_page
from pages.views.shell import bound

from .loop import show_loop


def show_kernel(case: Case, picture: str, offer_loop: bool = False) -> Plan:
    """A faulty kernel ends the page, since the details below would be those of the right one."""
    plan = intent_of(case).plan if case.as_if else runtimes.plan(case)
    has_loop = offer_loop and bool(current().choice("loop"))
    board = _board(case, plan, picture, narrow=has_loop)
    # The board keeps its place in the page either way, so that it is not mounted anew.
    with st.container(horizontal=True):
        with st.container(key="beside_loop"):
            show_board(board, on_edit=None if case.as_if else edit_on_board)
            if offer_loop:
                bound(st.toggle, "Show the loop", "loop", has_loop, _open_loop)
        if has_loop:
            with st.container(width=400, gap="xsmall"):
                show_loop(case, board)
    if case.as_if:
        end_page()
    return plan


def _open_loop(is_open: bool) -> None:
    dispatch(Choose(loop=is_open))


def _board(case: Case, plan: Plan, picture: str, narrow: bool) -> Board:
    view = current_view()
    if not case.as_if:
        return plan_board(plan, replace(view, picture=picture))
    faulty = plan_to_draw(case, view.batch, view.channel, view.input_channel)
    return pair_board(Side("Right", plan), Side("Faulty", faulty), view, narrow=narrow)
