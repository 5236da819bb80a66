"""A board as the JSON that its script reads."""

import json
from collections.abc import Sequence

import numpy as np

from engine.case.schema import Array, Json
from engine.case.words import number

from .model import Board, ColourScale, Link, Overview, Panel

# Runtimes return the lowest float for an empty window; it must not wash out every other colour.
_SENTINEL = 1e30
# The faintest error is still plain to see.
_LEAST_ERROR_SHADE = 0.35


def encode(board: Board) -> str:
    described = {
        "title": board.title,
        "panels": [_panel(panel) for panel in board.panels],
        "links": [_link(link) for link in board.links],
        "lead": board.lead,
        "pin": board.pin,
        "overview": board.overview and _overview(board.overview),
        "planes": [plane._asdict() for plane in board.planes if plane.total > 1],
        "legend": dict(board.legend),
    }
    return json.dumps(described, ensure_ascii=False, separators=(",", ":"), default=_listed)


def cell_text(values: Array) -> list[str]:
    return [number(value, 2 if abs(value) < 1 else 3) for value in values.ravel().tolist()]


def texts_where(values: Array, shown: Array) -> list[str]:
    return [
        text * held for text, held in zip(cell_text(values), shown.ravel().tolist(), strict=True)
    ]


def reach_of(values: Array, centre: float = 0) -> float:
    distances = np.abs(values.astype(np.float64) - centre)
    return float(distances[distances < _SENTINEL].max(initial=0))


def _panel(panel: Panel) -> Json:
    height, width = panel.values.shape
    rows = range(height) if panel.rows is None else panel.rows
    columns = range(width) if panel.columns is None else panel.columns
    return {
        "key": panel.key,
        "title": panel.title,
        "subtitle": panel.subtitle,
        "rows": rows,
        "columns": columns,
        "labels": panel.labels or [[number(int(at)) for at in axis] for axis in (rows, columns)],
        "shades": _shades(panel.values, panel.scale, panel.centre, panel.reach),
        "scale": panel.scale,
        "text": cell_text(panel.values) if panel.text is None else panel.text,
        "tags": panel.tags,
        "captions": panel.captions,
        "kinds": _codes(panel.kinds),
        "flags": _codes(panel.flags),
        "blocks": panel.blocks,
        "outlines": [outline._asdict() for outline in panel.outlines],
        "zoom": panel.zoom,
        "below": panel.below,
        "joint": panel.joint,
    }


def _link(link: Link) -> Json:
    return {
        "panel": link.panel,
        "cells": np.ravel(link.cells),
        "role": link.role,
        "sizes": link.sizes,
        "label": link.label,
    }


def _overview(overview: Overview) -> Json:
    return {
        "shades": _shades(overview.values, overview.scale, overview.centre),
        "scale": overview.scale,
        "size": overview.size,
        "jumps": dict(overview.jumps),
    }


def _shades(
    values: Array, scale: ColourScale, centre: float, reach: float | None = None
) -> list[list[int | None]]:
    """Each cell's place on its colour scale, from -100 to 100."""
    with np.errstate(over="ignore"):
        offsets = values.astype(np.float64) - centre
        shades = np.clip(offsets / (reach or reach_of(values, centre) or 1), -1, 1)
    if scale == "error":
        shades = np.where(offsets == 0, 0, np.maximum(np.abs(shades), _LEAST_ERROR_SHADE))
    percent = np.nan_to_num(shades * 100).round().astype(int).astype(object)
    percent[np.isnan(shades)] = None
    return percent.tolist()


def _codes(codes: Array | None) -> Array | None:
    return None if codes is None else np.ravel(codes).astype(int)


def _listed(value: Array | np.generic | Sequence[int]) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else list(value)
