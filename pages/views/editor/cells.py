"""Editing a tensor cell by cell, one block of one plane at a time."""

from functools import partial

import streamlit as st

from engine.case import Case
from engine.case.layouts import axis_names, channels_last, layouts_at
from engine.case.schema import Array
from engine.case.tensor import stored_range
from pages.views.shell import two_columns, when_typed

from .slot import CASE

_BLOCK = 16
_FIRST_AXIS = {"input": "Image", "weights": "Filter"}


def cell_editor(name: str) -> None:
    case = CASE.current()
    if not isinstance(case, Case):
        return
    tensor = getattr(case, name)
    layout = case.layout if name == "input" else layouts_at(case.rank)[0]
    block = _chosen_block(name, channels_last(tensor.array, layout).shape)

    def plane_of(values: Array) -> Array:
        """A view of the block as rows and columns. A 1-D tensor has one row."""
        cells = channels_last(values, layout)[block][..., 0]
        return cells[(0,) * (cells.ndim - 2)]

    cells = plane_of(tensor.array)
    columns = range(block[-2].start, block[-2].stop)
    rows = range(block[-3].start, block[-3].stop) if case.rank > 1 else range(1)

    # Streamlit's table keeps its own list of edits. If anything else changes the case, that list
    # is out of date, so the table gets a new key.
    state, seen = st.session_state, f"cells_{name}"
    version, restarts = state.get(seen, (None, 0))
    restarts += version is not CASE.shown
    state[seen] = CASE.shown, restarts
    key = f"{seen}/{restarts}/{block}"

    def index_of(row: int, column: int) -> tuple[int, ...]:
        """The table counts rows from its own first one, but names its columns."""
        index = [axis.start for axis in block]
        index[-3] += row  # in 1-D there is only row 0
        index[-2] = column
        return tuple(index)

    def apply_edits(rows: dict[int, dict[str, float | None]]) -> None:
        cells = {
            index_of(int(row), int(column)): value
            for row, edits in rows.items()
            for column, value in edits.items()
            if value is not None
        }
        CASE.update(cells={name: cells})
        state[seen] = CASE.shown, restarts

    low, high = stored_range(tensor.dtype)
    limits = {"min_value": low, "max_value": high, "step": 1} if tensor.quantized else {}
    number = st.column_config.NumberColumn(width=46, format="%.4g", **limits)  # type: ignore[arg-type]
    table = {
        str(x): dict(zip(rows, cells[:, i].tolist(), strict=True)) for i, x in enumerate(columns)
    }
    st.data_editor(
        table,
        column_config=dict.fromkeys(table, number),
        key=key,
        on_change=lambda: when_typed(partial(apply_edits, state[key]["edited_rows"])),
        row_height=28,
        hide_index=rows.start == 0,
    )


def _chosen_block(name: str, shape: tuple[int, ...]) -> tuple[slice, ...]:
    axes = axis_names(len(shape) - 2)
    spans = {
        _FIRST_AXIS[name]: 1,
        **{axis.line.capitalize(): 1 for axis in axes[:-2]},
        **{f"From {axis.line}": _BLOCK for axis in axes[-2:]},
        "Channel": 1,
    }
    block = []
    with two_columns():
        for (label, most), size in zip(spans.items(), shape, strict=True):
            first = 0
            if size > most:
                first = st.number_input(label, 0, size - 1, key=f"cells_{name}/{label}/{size}")
            block.append(slice(first, min(first + most, size)))
    return tuple(block)
