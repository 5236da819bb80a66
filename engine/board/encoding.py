"""A board as the JSON that its script reads."""

import json
from collections.abc import Sequence

import numpy as np

from ..case.schema import Array, Json
from ..case.words import number
from .model import Board, Chooser, ColourScale, Link, Overview, Panel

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
        "pin": board.pin and [board.pin.panel, *board.pin.position],
        "depth": board.depth,
        "overview": board.overview and _overview(board.overview),
        "planes": [plane._asdict() for plane in board.planes if plane.total > 1],
        "planeNames": _plane_names(board.planes),
        "legend": dict(board.legend),
        "handles": [
            handle._asdict() | {"pulls": [pull._asdict() for pull in handle.pulls]}
            for handle in board.handles
        ],
        "arrows": board.arrows and board.arrows._asdict(),
        "walks": [walk._asdict() for walk in board.walks],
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


def _plane_names(planes: Sequence[Chooser]) -> str:
    """Such as "Image 0, channel 2", for an export."""
    named = (plane for plane in planes if plane.total > 1 or plane.key != "input_channel")
    return ", ".join(f"{plane.label} {plane.shown}" for plane in named).capitalize()


def _panel(panel: Panel) -> Json:
    """The browser takes a strip for a grid of one row, and stacks a volume's slices in `shades`."""
    axes, rank = panel.coordinates, panel.values.ndim
    labels = panel.labels or [[number(int(at)) for at in axis] for axis in axes]
    return {
        "key": panel.key,
        "title": panel.title,
        "subtitle": panel.subtitle,
        "axes": axes,
        "rows": axes[-2] if rank > 1 else [0],
        "columns": axes[-1],
        "labels": labels[-2:] if rank > 1 else [[""], *labels],
        "slices": labels[0] if rank > 2 else [""],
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
        "brackets": [bracket._asdict() for bracket in panel.brackets],
        "fanFrom": panel.fan_from,
        "indent": panel.indent,
        "typing": panel.typing and panel.typing._asdict(),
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
        "region": overview.region and [(part.start, len(part)) for part in overview.region],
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
    return percent.reshape(-1, values.shape[-1]).tolist()


def _codes(codes: Array | None) -> Array | None:
    return None if codes is None else np.ravel(codes).astype(int)


def _listed(value: Array | np.generic | Sequence[int]) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else list(value)
