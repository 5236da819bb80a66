"""A board's panels as an ordinary Plotly figure, with square cells and the real values."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import numpy as np
from plotly.graph_objects import Figure

from ...board.encoding import cell_text, reach_of
from ...board.model import Board, Kind, Panel
from ...case.schema import Array, Json
from .palette import FAINT, INK, stops_of

# All in pixels.
_CELL, _GAP, _HEADING, _LEAST_PANEL, _WIDEST = 40, 56, 64, 80, 1300
_MARGIN = {"l": 40, "r": 20, "t": 50, "b": 20}


class _Grid(NamedTuple):
    """A panel, or one slice of it, and where it lies."""

    panel: Panel
    title: str
    cells: Array  # [rows, columns] of indices into the panel's flat sequences
    x: int
    y: int


def figure_of(board: Board) -> Figure:
    grids = list(_laid_out(board))
    width = max(grid.x + max(grid.cells.shape[1] * _CELL, _LEAST_PANEL) for grid in grids)
    height = max(grid.y + len(grid.cells) * _CELL for grid in grids)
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
    for number, grid in enumerate(grids, 1):
        suffix = str(number) * (number > 1)
        x, y, (rows, columns) = f"x{suffix}", f"y{suffix}", grid.cells.shape
        labels = grid.panel.labels or [list(map(str, one)) for one in grid.panel.coordinates]
        row_labels, column_labels = [[""], *labels][-2:]
        left, top = grid.x / width, 1 - grid.y / height
        across = left, (grid.x + columns * _CELL) / width
        down = 1 - (grid.y + rows * _CELL) / height, top
        layout[f"xaxis{suffix}"] = _axis(list(column_labels), across, y) | {"side": "top"}
        layout[f"yaxis{suffix}"] = _axis(list(row_labels), down, x) | {"range": [rows - 0.5, -0.5]}
        heading = {"text": f"<b>{_as_text(grid.title)}</b>", "x": left, "y": top, "yshift": 20}
        anchors = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(heading | anchors | {"showarrow": False})
        layout["shapes"] += [frame | {"xref": x, "yref": y} for frame in _frames(grid)]
        traces.append(_heatmap(grid) | {"xaxis": x, "yaxis": y})
    return Figure(traces, layout)


def _laid_out(board: Board) -> Iterator[_Grid]:
    x, y, tallest = 0, _HEADING, 0
    for panel in board.panels:
        rank = panel.values.ndim
        slices = np.arange(panel.values.size).reshape((1, 1, *panel.values.shape)[-3:])
        for number, cells in enumerate(slices):
            width = max(cells.shape[1] * _CELL, _LEAST_PANEL)
            if x and (rank == 1 or x + width > _WIDEST):
                x, y, tallest = 0, y + tallest + _HEADING, 0
            depth = f", z = {panel.coordinates[0][number]}" if rank == 3 else ""
            yield _Grid(panel, panel.title + depth, cells, x, y)
            x, tallest = x + width + _GAP, max(tallest, len(cells) * _CELL)


def _heatmap(grid: _Grid) -> Json:
    panel = grid.panel
    texts = np.array(cell_text(panel.values) if panel.text is None else panel.text)
    values = panel.values.astype(np.float64).ravel()[grid.cells]
    reach = panel.reach or reach_of(panel.values, panel.centre) or 1
    return {
        "type": "heatmap",
        "name": _as_text(grid.title),
        "z": np.where(_kinds(grid) == Kind.ABSENT, np.nan, values),
        "text": [list(map(_as_text, row)) for row in texts[grid.cells].tolist()],
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": 11},
        "hoverinfo": "z+name",
        "colorscale": stops_of(panel.scale),
        "zmin": panel.centre - reach,
        "zmax": panel.centre + reach,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }


def _kinds(grid: _Grid) -> Array:
    kinds = grid.panel.kinds
    return np.full(grid.cells.shape, Kind.PIXEL) if kinds is None else np.ravel(kinds)[grid.cells]


def _frames(grid: _Grid) -> Iterator[Json]:
    """A dotted frame marks each cell that is no pixel, such as padding."""
    line = {"color": FAINT, "width": 1, "dash": "dot"}
    for row, column in np.argwhere(~np.isin(_kinds(grid), (Kind.PIXEL, Kind.ABSENT))).tolist():
        corners = {"x0": column - 0.45, "x1": column + 0.45, "y0": row - 0.45, "y1": row + 0.45}
        yield {"type": "rect", "line": line, **corners}


def _axis(labels: list[str], domain: tuple[float, float], anchor: str) -> Json:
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
