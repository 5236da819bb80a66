"""The case that follows the user from page to page: its controls, its link and its files."""

from .downloads import downloads
from .editing import edited_access_case, edited_case, end_page, link_to_own_page
from .presets import Preset
from .slot import ACCESS_CASE, CASE, edit_on_board, open_case
from .tensor_input import tensor_input

__all__ = [
    "ACCESS_CASE",
    "CASE",
    "Preset",
    "downloads",
    "edit_on_board",
    "edited_access_case",
    "edited_case",
    "end_page",
    "link_to_own_page",
    "open_case",
    "tensor_input",
]
