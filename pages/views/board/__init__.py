"""The Streamlit component that carries a board to the browser. `engine.board` makes the boards."""

from .component import current_view, show_board, show_chart, show_lesson_step, show_pair, show_plan

__all__ = ["current_view", "show_board", "show_chart", "show_lesson_step", "show_pair", "show_plan"]
