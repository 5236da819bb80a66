"""What all pages share: the header, the case that follows the user, and its controls."""

from .downloads import downloads
from .editor import edited_access_case, edited_case
from .links import case_link
from .pacing import picture_first
from .presets import Preset
from .progress import progress_bar
from .slot import ACCESS_CASE, CASE, open_case
from .tensor_input import tensor_input
from .text import explained, header, plain, show_problem
from .widgets import bound, section, two_columns

case_widget = CASE.widget
update_case = CASE.update

__all__ = [
    "ACCESS_CASE",
    "CASE",
    "Preset",
    "bound",
    "case_link",
    "case_widget",
    "downloads",
    "edited_access_case",
    "edited_case",
    "explained",
    "header",
    "open_case",
    "picture_first",
    "plain",
    "progress_bar",
    "section",
    "show_problem",
    "tensor_input",
    "two_columns",
    "update_case",
]
