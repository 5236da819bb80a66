"""Editing a tensor cell by cell, one block of one plane at a time."""

import numpy as np
import streamlit as st

from engine.case import Case
from engine.case.case import Layout, to_nhwc
from engine.case.tensor import stored_range
from pages.views.shell import two_columns

from .conversion import stored
from .slot import CASE

_BLOCK = 16
_AXES = {
    "input": ("Image", "From row", "From column", "Channel"),
    "weights": ("Filter", "From row", "From column", "Channel"),
}


def cell_editor(name: str) -> None:
    case = CASE.current()
    if not isinstance(case, Case):
        return
    tensor = getattr(case, name)
    layout: Layout = case.layout if name == "input" else "NHWC"
    block = _chosen_block(name, to_nhwc(tensor.array, layout).shape)
    cells = to_nhwc(tensor.array, layout)[block][0, :, :, 0]
    rows, columns = (range(part.start, part.stop) for part in block[1:3])

    # The editor keeps its own list of edits, which holds until something else changes the case.
    state, seen = st.session_state, f"cells_{name}"
    version, restarts = state.get(seen, (None, 0))
    restarts += version is not CASE.held.version
    state[seen] = CASE.held.version, restarts
    key = f"{seen}/{restarts}/{block}"

    def apply_edits() -> None:
        values = tensor.array.copy()
        plane = to_nhwc(values, layout)[block][0, :, :, 0]
        for row, edits in state[key]["edited_rows"].items():
            for column, value in edits.items():
                if value is not None:
                    place = int(row), columns.index(int(column))
                    plane[place] = stored(np.array(float(value)), tensor.dtype)
        CASE.update(**{name: {"dtype": tensor.dtype, "shape": values.shape, "values": values}})
        state[seen] = CASE.held.version, restarts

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
        on_change=apply_edits,
        row_height=28,
        hide_index=rows.start == 0,
    )


def _chosen_block(name: str, shape: tuple[int, ...]) -> tuple[slice, ...]:
    block = []
    with two_columns():
        for label, size, most in zip(_AXES[name], shape, (1, _BLOCK, _BLOCK, 1), strict=True):
            first = 0
            if size > most:
                first = st.number_input(label, 0, size - 1, key=f"cells_{name}/{label}/{size}")
            block.append(slice(first, min(first + most, size)))
    return tuple(block)
