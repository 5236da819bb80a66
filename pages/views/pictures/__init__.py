"""Boards made from plans. Each picture lays out what the engine's scene already holds."""

from collections.abc import Callable
from dataclasses import replace

from engine.board.scenes.pairing import Side
from engine.case.schema import Array
from engine.core.plan import Plan
from pages.views.board import View, current_view, show_board
from pages.views.board.model import Board, Pin

from .im2col import im2col_board
from .pair import bounds_board, pair_board
from .parts import pinned_scene
from .pointers import indirection_board, zero_pointer_board
from .windows import convolution_board, pooling_board, window_board

PICTURES: dict[str, Callable[[Plan, View], Board]] = {
    "window": window_board,
    "convolution": convolution_board,
    "pooling": pooling_board,
    "indirection": indirection_board,
    "im2col": im2col_board,
    "zero_pointer": zero_pointer_board,
    "bounds": bounds_board,
}

__all__ = ["PICTURES", "Side", "pair_board", "pinned_scene", "show_pair", "show_plan"]


def show_plan(plan: Plan, picture: str, *, pin: Pin | None = None) -> None:
    view = current_view()
    board = PICTURES[picture](plan, replace(view, pin=view.pin or pin))
    show_board(replace(board, pin=pin or board.pin))


def show_pair(first: Side, second: Side, wrong: Array | None = None) -> None:
    show_board(pair_board(first, second, current_view(), wrong))
