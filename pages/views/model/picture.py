"""A layer's outputs, their receptive fields on the input, and the paths that lead to them."""

from itertools import pairwise, product

import numpy as np

from engine.board.scenes.viewport import Viewport, thumbnail_positions
from engine.case.schema import Array, Json
from engine.case.words import counted, number, size_text
from engine.models.blocks import Blocks, rectangles
from engine.models.fields import Fields, receptive_fields
from engine.models.layer import Layer
from engine.models.paths import path_counts
from engine.models.planes import Size, touched_by_padding
from pages.views.board import View
from pages.views.board.model import Board, Flag, Kind, Link, Overview, Panel

_MOST_OUTPUTS = 8
_MOST_BLOCKS = 40
_MOST_PATH_BLOCKS, _SINGLE_AT_BORDER = 32, 6
_LEGIBLE_CELLS = 12


def field_board(layer: Layer, view: View, paths: Panel | None) -> Board:
    viewport = view.viewport("output", layer.plane.size, (_MOST_OUTPUTS, _MOST_OUTPUTS))
    plane, size = layer.plane, layer.plane.origin.size
    fields = receptive_fields(plane, *viewport)
    rows, columns = _blocks(fields, size)
    real, whole = (rectangles(field, rows, columns) for field in fields)
    output, top, left, *sizes = np.concatenate([real, whole]).T
    cells, is_real = top * len(columns.starts) + left, np.arange(len(output)) < len(real)
    links = (
        Link(
            "input",
            np.where(is_real, cells, -1),
            "read",
            np.transpose(sizes),
            "pixels it depends on",
        ),
        Link(
            "input", np.where(is_real, -1, cells), "aimed", np.transpose(sizes), "with the padding"
        ),
        Link("output", output),
    )
    overview = None
    if viewport.shape != plane.size:
        y, x = map(np.take, touched_by_padding(plane)[plane], thumbnail_positions(plane.size))
        overview = Overview((y[:, None] | x).astype(float), plane.size, "amount")
    panels = _input_panel(rows, columns, size), _output_panel(layer, viewport, fields)
    title = f"Receptive fields of layer {layer.number}"
    return Board(
        title,
        (*panels, paths) if paths else panels,
        links,
        overview=overview,
        legend={"UNREAD": "no path leads from it"},
    )


def _blocks(fields: Fields, size: Size) -> tuple[Blocks, Blocks]:
    """Only the part of the input that the outputs in view reach, or all if that is most."""
    spans = []
    for lines, extent in zip(fields.endless.hull or (None, None), size, strict=True):
        ring = max(extent // 3, 4)
        start, end = (max(lines.start, -ring), min(lines.end, extent + ring)) if lines else (0, 1)
        whole = end - start > extent // 2 or start >= end
        spans.append((min(start, 0), max(end, extent)) if whole else (start, end))
    step = -(-max(end - start for start, end in spans) // _MOST_BLOCKS)
    rows, columns = (Blocks.covering(*span, n, step) for span, n in zip(spans, size, strict=True))
    return rows, columns


def _names(blocks: Blocks, line: str) -> list[str]:
    return [
        f"{line} {number(start)}"
        if end == start + 1
        else f"{line}s {number(start)} to {number(end - 1)}"
        for start, end in pairwise(blocks.edges.tolist())
    ]


def _places(rows: Blocks, columns: Blocks) -> list[str]:
    return [f"{y}, {x}" for y, x in product(_names(rows, "Row"), _names(columns, "column"))]


def _coordinates(rows: Blocks, columns: Blocks) -> Json:
    """Blocks are numbered without gaps, and labelled with their first pixel."""
    y, x = (axis.starts.tolist() for axis in (rows, columns))
    return {
        "rows": range(y[0], y[0] + len(y)),
        "columns": range(x[0], x[0] + len(x)),
        "labels": ([*map(number, y)], [*map(number, x)]),
    }


def _input_panel(rows: Blocks, columns: Blocks, size: Size) -> Panel:
    y, x = (
        (axis.starts >= 0) & (axis.starts < n)
        for axis, n in zip((rows, columns), size, strict=True)
    )
    inside = y[:, None] & x
    step = max(int(np.diff(axis.edges).max()) for axis in (rows, columns))
    kinds = [": padding", " of the input"]
    return Panel(
        "input",
        "Receptive field",
        np.where(inside, 1.0, np.nan),
        [
            place + kinds[real]
            for place, real in zip(_places(rows, columns), inside.ravel().tolist(), strict=True)
        ],
        subtitle=f"on the {size_text(size)} input" + f", in blocks of {step}" * (step > 1),
        text=[""] * inside.size,
        kinds=np.where(inside, Kind.PIXEL, Kind.PADDING),
        **_coordinates(rows, columns),
        scale="plain",
    )


def _output_panel(layer: Layer, viewport: Viewport, fields: Fields) -> Panel:
    share, hull = fields.padding_share, fields.endless.hull
    captions = []
    for (i, y), (j, x) in product(enumerate(viewport.rows), enumerate(viewport.columns)):
        real, whole = int(fields.real.areas[i, j]), int(fields.endless.areas[i, j])
        span = size_text((hull.rows.length(i), hull.columns.length(j))) if hull else "0×0"
        captions.append(
            f"Output ({y}, {x}) has a field of {span}: {counted(real, 'pixel')} and "
            f"⟦{max(whole - real, 0):,} of padding⟧, so {_percent(share[i, j])}% is padding\n"
            "A receptive field is every input position that can change an output."
        )
    return Panel(
        "output",
        f"Output of layer {layer.number}",
        share,
        captions,
        subtitle=f"{size_text(layer.plane.size)}, % padding in each field",
        text=[_percent(value) for value in share.flat],
        rows=viewport.rows,
        columns=viewport.columns,
        scale="amount",
        reach=1,
        zoom=3,
        joint="→",
    )


def _percent(share: float) -> str:
    return "<1" if 0 < share < 0.005 else f"{share * 100:.0f}"


def paths_panel(layer: Layer) -> Panel:
    counts = path_counts(layer.plane)
    rows, columns = (
        Blocks.finest_at_borders(n, _SINGLE_AT_BORDER, _MOST_PATH_BLOCKS) for n in counts.shape
    )
    means = columns.means(rows.means(counts).T).T
    exact, legible = means.shape == counts.shape, max(means.shape) <= _LEGIBLE_CELLS
    pairs = zip(_places(rows, columns), _texts(means), _texts(means[::-1, ::-1]), strict=True)
    return Panel(
        "paths",
        "Paths to this layer",
        means,
        [
            f"{place}: {here} paths a pixel, against {there} at the opposite side\n"
            "A path is one chain of taps from a pixel to an output of this layer."
            for place, here, there in pairs
        ],
        subtitle="from each input pixel" + ("" if exact else "; the middle in blocks"),
        text=None if legible else [""] * means.size,
        flags=np.where(means == 0, Flag.UNREAD, Flag.NONE),
        **_coordinates(rows, columns),
        scale="amount",
        reach=float(means.max()),
    )


def _texts(values: Array) -> list[str]:
    return [number(value, 3) for value in values.ravel().tolist()]
