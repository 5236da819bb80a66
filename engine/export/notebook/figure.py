"""A board's panels as an ordinary Plotly figure, with square cells and the real values."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
from plotly.graph_objects import Figure

from ...board.appearance import reach_of
from ...board.model import Board, Kind
from ...case.schema import Json
from .grids import CellGrid, grids_of
from .palette import FAINT, INK, stops_of

# All in pixels.
_CELL, _GAP, _HEADING, _LEAST_PANEL, _WIDEST = 40, 56, 64, 80, 1300
_TEXT_ROOM = 60  # a text's length times its type size, where it fills a cell
_MARGIN = {"l": 40, "r": 20, "t": 50, "b": 20}


def figure_of(board: Board) -> Figure:
    placed = list(_laid_out(board))
    width = max(left + _width_of(grid) for grid, left, _ in placed)
    height = max(top + len(grid.cells) * _CELL for grid, _, top in placed)
    layout: Json = {
        "title": {"text": _as_text(board.title), "x": 0, "xref": "paper"},
        "width": width + _MARGIN["l"] + _MARGIN["r"],
        "height": height + _MARGIN["t"] + _MARGIN["b"],
        "margin": _MARGIN | {"autoexpand": False},
        "template": "none",
        "font": {"color": INK},
        "annotations": [],
        "shapes": [],
    }
    traces = []
    for number, (grid, left, top) in enumerate(placed, 1):
        suffix = str(number) * (number > 1)
        x, y, (rows, columns) = f"x{suffix}", f"y{suffix}", grid.cells.shape
        across = left / width, (left + columns * _CELL) / width
        down = 1 - (top + rows * _CELL) / height, 1 - top / height
        layout[f"xaxis{suffix}"] = _axis(grid.column_labels, across, y) | {"side": "top"}
        layout[f"yaxis{suffix}"] = _axis(grid.row_labels, down, x) | {"range": [rows - 0.5, -0.5]}
        title = f"<b>{_as_text(grid.title)}</b>"
        heading = {"text": title, "x": across[0], "y": down[1], "yshift": 20}
        anchors = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(heading | anchors | {"showarrow": False})
        layout["shapes"] += [frame | {"xref": x, "yref": y} for frame in _frames(grid)]
        traces.append(_heatmap(grid) | {"xaxis": x, "yaxis": y})
    return Figure(traces, layout)


def _laid_out(board: Board) -> Iterator[tuple[CellGrid, int, int]]:
    """Each grid with its left and top edge. A strip, or a pair's second side, starts a line."""
    left, top, tallest = 0, _HEADING, 0
    for grid in grids_of(board):
        starts_a_line = grid.panel.values.ndim == 1 or grid.panel.may_wrap
        if left and (starts_a_line or left + _width_of(grid) > _WIDEST):
            left, top, tallest = 0, top + tallest + _HEADING, 0
        yield grid, left, top
        left, tallest = left + _width_of(grid) + _GAP, max(tallest, len(grid.cells) * _CELL)


def _width_of(grid: CellGrid) -> int:
    return max(len(grid.column_labels) * _CELL, _LEAST_PANEL)


def _heatmap(grid: CellGrid) -> Json:
    panel = grid.panel
    values = grid.of(panel.values).astype(np.float64)
    longest = max(1, *map(len, panel.texts))
    reach = panel.reach or reach_of(panel.values, panel.centre) or 1
    return {
        "type": "heatmap",
        "name": _as_text(grid.title),
        "z": np.where(grid.of(panel.cell_kinds) == Kind.ABSENT, np.nan, values),
        "text": [list(map(_as_text, row)) for row in grid.of(panel.texts).tolist()],
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": min(11, _TEXT_ROOM / longest)},
        "hoverinfo": "z+name",
        "colorscale": stops_of(panel.scale),
        "zmin": panel.centre - reach,
        "zmax": panel.centre + reach,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }


def _frames(grid: CellGrid) -> Iterator[Json]:
    """A dotted frame marks each cell that is no pixel, such as padding."""
    line = {"color": FAINT, "width": 1, "dash": "dot"}
    plain = np.isin(grid.of(grid.panel.cell_kinds), (Kind.PIXEL, Kind.ABSENT))
    for row, column in np.argwhere(~plain).tolist():
        corners = {"x0": column - 0.45, "x1": column + 0.45, "y0": row - 0.45, "y1": row + 0.45}
        yield {"type": "rect", "line": line, **corners}


def _axis(labels: Sequence[str], domain: tuple[float, float], anchor: str) -> Json:
    return {
        "domain": domain,
        "anchor": anchor,
        "range": [-0.5, len(labels) - 0.5],
        "tickvals": list(range(len(labels))),
        "ticktext": list(map(_as_text, labels)),
        "ticks": "",
        "showgrid": False,
        "zeroline": False,
    }


def _as_text(words: str) -> str:
    """Plotly reads tags in any text, and formulas between dollar signs."""
    return escape(words, quote=False).replace("$", "&#36;")
