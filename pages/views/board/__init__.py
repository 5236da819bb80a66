"""The one component that draws every picture."""

from .component import show_board, show_chart
from .view import View, current_view, forget_view

__all__ = ["View", "current_view", "forget_view", "show_board", "show_chart"]
