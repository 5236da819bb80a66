"""What all pages share: their frame, their text and their widgets."""

from .pacing import picture_first
from .progress import progress_bar
from .prose import prose
from .text import MOST_TABLE_ROWS, explained, header, plain, show_problem, show_table
from .widgets import Setter, Widget, bound, choice, download, section, two_columns, whole_number

__all__ = [
    "MOST_TABLE_ROWS",
    "Setter",
    "Widget",
    "bound",
    "choice",
    "download",
    "explained",
    "header",
    "picture_first",
    "plain",
    "progress_bar",
    "prose",
    "section",
    "show_problem",
    "show_table",
    "two_columns",
    "whole_number",
]
