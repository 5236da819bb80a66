"""A board as plain tables, for an untrusted notebook and for viewers that run no script."""

from functools import partial
from html import escape

from ...board.model import Board, Kind
from .grids import CellGrid, grids_of
from .palette import FAINT, INK, colour_of


def still(board: Board) -> str:
    tables = "".join(map(_table, grids_of(board)))
    note = "Values in brackets are not pixels. For the live board, trust or run the notebook."
    return f"<div>{tables}<p><small>{note}</small></p></div>"


def _table(grid: CellGrid) -> str:
    panel = grid.panel
    heads = "".join(f"<th>{escape(label)}</th>" for label in ["", *grid.column_labels])
    tables = grid.of(panel.texts), grid.of(panel.cell_kinds), grid.of(panel.shades)
    rows = "".join(
        f"<tr><th>{escape(label)}</th>{''.join(map(partial(_cell, panel.scale), *row))}</tr>"
        for label, *row in zip(grid.row_labels, *tables, strict=True)
    )
    return (
        '<table style="display:inline-table;vertical-align:top;margin:0 20px 12px 0">'
        f"<caption>{escape(grid.title)}</caption><tr>{heads}</tr>{rows}</table>"
    )


def _cell(scale: str, text: str, kind: Kind, shade: int | None) -> str:
    if kind == Kind.ABSENT:
        return "<td></td>"
    if kind != Kind.PIXEL:
        return f'<td style="color:{FAINT}">({escape(text) or " "})</td>'
    colour = colour_of(shade or 0, scale)
    return f'<td style="color:{INK};background-color:{colour}">{escape(text)}</td>'
