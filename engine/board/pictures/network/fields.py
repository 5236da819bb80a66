"""A layer's outputs, their receptive fields on the input, and the paths that lead to them.

Of a 3-D layer, one slice of the output is drawn, and the input is seen from the front.
"""

from itertools import pairwise, product

import numpy as np

from ....case.schema import Array, Json
from ....case.words import counted, number, position_text, size_text
from ....models.blocks import Blocks, rectangles
from ....models.fields import Coverage, Fields, receptive_fields
from ....models.layer import Layer
from ....models.paths import path_counts
from ....models.planes import Size, touched_by_padding
from ...model import Board, Flag, Kind, Link, Overview, Panel
from ...scenes.viewport import thumbnail_positions
from ...view import View

_MOST_OUTPUTS = 8
_MOST_BLOCKS = 40
_MOST_PATH_BLOCKS, _SINGLE_AT_BORDER = 32, 6
_LEGIBLE_CELLS = 12


def field_board(layer: Layer, view: View, paths: Panel | None, output_slice: int = 0) -> Board:
    plane, size = layer.plane, layer.plane.origin.size
    *depth, height, width = plane.size
    viewport = view.viewport("output", (height, width), (_MOST_OUTPUTS, _MOST_OUTPUTS))
    outputs = [*(range(output_slice, output_slice + 1) for _ in depth), *viewport]
    fields = receptive_fields(plane, *outputs)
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
    if viewport.shape != (height, width):
        *slices, y, x = touched_by_padding(plane)[plane]
        y, x = map(np.take, (y, x), thumbnail_positions((height, width)))
        touched = y[:, None] | x | any(flags[output_slice] for flags in slices)
        overview = Overview(touched.astype(float), (height, width), "amount")
    panels = _input_panel(rows, columns, size), _output_panel(layer, outputs, fields)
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
    for lines, extent in zip((fields.endless.hull or (None, None))[-2:], size[-2:], strict=True):
        ring = max(extent // 3, 4)
        start, end = (max(lines.start, -ring), min(lines.end, extent + ring)) if lines else (0, 1)
        whole = end - start > extent // 2 or start >= end
        spans.append((min(start, 0), max(end, extent)) if whole else (start, end))
    step = -(-max(end - start for start, end in spans) // _MOST_BLOCKS)
    rows, columns = (
        Blocks.covering(*span, n, step) for span, n in zip(spans, size[-2:], strict=True)
    )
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
        "positions": (range(y[0], y[0] + len(y)), range(x[0], x[0] + len(x))),
        "labels": ([*map(number, y)], [*map(number, x)]),
    }


def _input_panel(rows: Blocks, columns: Blocks, size: Size) -> Panel:
    y, x = (
        (axis.starts >= 0) & (axis.starts < n)
        for axis, n in zip((rows, columns), size[-2:], strict=True)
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
        subtitle=f"on the {size_text(size)} input"
        + ", from the front" * (len(size) > 2)
        + f", in blocks of {step}" * (step > 1),
        text=[""] * inside.size,
        kinds=np.where(inside, Kind.PIXEL, Kind.PADDING),
        **_coordinates(rows, columns),
        scale="plain",
    )


def _output_panel(layer: Layer, outputs: list[range], fields: Fields) -> Panel:
    *slices, rows, columns = outputs
    share, hull = fields.padding_share, fields.endless.hull
    captions = []
    for index, position in zip(np.ndindex(share.shape), product(*outputs), strict=True):
        real, whole = int(fields.real.areas[index]), int(fields.endless.areas[index])
        lengths = map(Coverage.length, hull, index) if hull else [0] * len(index)
        captions.append(
            f"Output {position_text(position)} has a field of {size_text(lengths)}: "
            f"{counted(real, 'pixel')} and ⟦{max(whole - real, 0):,} of padding⟧, "
            f"so {_percent(share.item(index))}% is padding\n"
            "A receptive field is every input position that can change an output."
        )
    which = "".join(f"slice {shown.start} of " for shown in slices)
    return Panel(
        "output",
        f"Output of layer {layer.number}",
        share.reshape(len(rows), len(columns)),
        captions,
        subtitle=f"{which}{size_text(layer.plane.size)}, % padding in each field",
        text=[_percent(value) for value in share.flat],
        positions=(rows, columns),
        scale="amount",
        reach=1,
        zoom=3,
        joint="→",
    )


def _percent(share: float) -> str:
    return "<1" if 0 < share < 0.005 else f"{share * 100:.0f}"


def paths_panel(layer: Layer) -> Panel:
    counts, subtitle = path_counts(layer.plane), "from each input pixel"
    if counts.ndim > 2:
        counts, subtitle = counts.mean(axis=0), "from each pixel, mean over the depth"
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
        subtitle=subtitle + ("" if exact else "; the middle in blocks"),
        text=None if legible else [""] * means.size,
        flags=np.where(means == 0, Flag.UNREAD, Flag.NONE),
        **_coordinates(rows, columns),
        scale="amount",
        reach=float(means.max()),
    )


def _texts(values: Array) -> list[str]:
    return [number(value, 3) for value in values.ravel().tolist()]
