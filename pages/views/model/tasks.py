"""What the page can do with a model, and the switch between those."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from pages.views.document import Choose, Look, current, dispatch
from pages.views.shell import bound

from .diff import show_dumps_diff, show_pair_diff
from .scan import show_scan
from .tiles import show_tiles


class ModelTask(NamedTuple):
    label: str
    show: Callable[[], None]


_USUAL = "scan"
_TASKS = {
    _USUAL: ModelTask(":material/search: Scan for hazards", show_scan),
    "diff": ModelTask(":material/difference: Compare two models", show_pair_diff),
    "dumps": ModelTask(":material/folder_open: Compare with dumps", show_dumps_diff),
    "tiles": ModelTask(":material/grid_view: Tile without seams", show_tiles),
}


def chosen_task() -> ModelTask:
    name = current().choice("task")
    name = name if name in _TASKS else _USUAL
    bound(
        st.segmented_control,
        "Task",
        "task",
        name,
        _switch_to,
        options=_TASKS,
        format_func=lambda one: _TASKS[one].label,
        required=True,
        label_visibility="collapsed",
    )
    return _TASKS[name]


def _switch_to(name: str) -> None:
    task = Choose(task=None if name == _USUAL else name, difference=None)
    # The tasks have different examples, so a layer of one means nothing in the next.
    afresh = [] if "model" in current().given else [Choose(layer=None, slice=None, halo=None)]
    dispatch(task, *afresh, Look())
