"""The access windows page: its board, its controls and the arithmetic under the board."""

from .board import access_board, study_board

__all__ = ["access_board", "study_board"]
