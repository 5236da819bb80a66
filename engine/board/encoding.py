"""A board as the JSON that its script reads."""

import json
from collections.abc import Sequence

import numpy as np

from ..case.schema import Array, Json
from .appearance import brief_texts, shades_of
from .model import Board, Chooser, Link, Overview, Panel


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


def _plane_names(planes: Sequence[Chooser]) -> str:
    """Such as "Image 0, channel 2", for an export."""
    named = (plane for plane in planes if plane.total > 1 or plane.key != "input_channel")
    return ", ".join(f"{plane.label} {plane.shown}" for plane in named).capitalize()


def _panel(panel: Panel) -> Json:
    """The browser takes a strip for a grid of one row, and stacks a volume's slices in `shades`."""
    axes, (slices, *labels) = panel.coordinates, panel.stacked_labels
    texts = panel.texts
    return {
        "key": panel.key,
        "title": panel.title,
        "subtitle": panel.subtitle,
        "axes": axes,
        "rows": axes[-2] if axes[1:] else [0],
        "columns": axes[-1],
        "labels": labels,
        "slices": slices,
        "shades": panel.shades,
        "scale": panel.scale,
        "text": texts,
        # An error must never read as 0.00.
        "briefText": brief_texts(panel.values, texts) if panel.scale == "values" else None,
        "tags": panel.tags,
        "captions": panel.captions,
        "kinds": _codes(panel.kinds),
        "flags": _codes(panel.flags),
        "blocks": panel.blocks,
        "outlines": [outline._asdict() for outline in panel.outlines],
        "zoom": panel.zoom,
        "below": panel.below,
        "mayWrap": panel.may_wrap,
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
        "shades": shades_of(overview.values, overview.scale, overview.centre),
        "scale": overview.scale,
        "size": overview.size,
        "region": overview.region and [(part.start, len(part)) for part in overview.region],
        "jumps": dict(overview.jumps),
    }


def _codes(codes: Array | None) -> Array | None:
    return None if codes is None else np.ravel(codes).astype(int)


def _listed(value: Array | np.generic | Sequence[int]) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else list(value)
