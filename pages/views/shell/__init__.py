"""What all pages share: their frame, their text and their widgets."""

from .pacing import picture_first
from .progress import progress_bar
from .prose import prose
from .saving import download
from .stopping import stopping_when_unwanted
from .text import MOST_TABLE_ROWS, explained, header, plain, show_problem, show_table
from .uploads import file_input
from .widgets import (
    Setter,
    Widget,
    bound,
    button,
    choice,
    named_box,
    optional_number,
    required_number,
    section,
    two_columns,
    when_typed,
    whole_number,
)

__all__ = [
    "MOST_TABLE_ROWS",
    "Setter",
    "Widget",
    "bound",
    "button",
    "choice",
    "download",
    "explained",
    "file_input",
    "header",
    "named_box",
    "optional_number",
    "picture_first",
    "plain",
    "progress_bar",
    "prose",
    "required_number",
    "section",
    "show_problem",
    "show_table",
    "stopping_when_unwanted",
    "two_columns",
    "when_typed",
    "whole_number",
]
