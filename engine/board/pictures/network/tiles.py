"""Two tiles at their seam, along one axis: what each holds, and the outputs that go wrong."""

from itertools import pairwise

import numpy as np

from ....case.layouts import axis_names
from ....case.schema import Array
from ....models.halos import AxisNeeds
from ....models.tiling import Tiling
from ....models.two_tiles import Tile, TwoTiles
from ...model import Board, Flag, Kind, Link, Outline, Panel, Pin

_MOST_BLOCKS = 26
_PIECE_SHADE, _HALO_SHADE = 0.55, 0.2
_KEYS = "first_tile", "second_tile"


def tiles_board(tiling: Tiling, pair: TwoTiles, output: int = 0) -> Board:
    """The strips share their columns, and an output stands under the pixel at which it starts."""
    needs = tiling.outputs[output].axes[pair.axis]
    assert needs
    before, after = tiling.halo_along(pair.axis)
    cut = pair.tiles[1].piece.start
    enough = range(min(cut + after, needs.size)), range(max(cut - before, 0), needs.size)
    edges = _edges(pair, needs, before, after)
    noun = "sample" if tiling.stream else axis_names(len(tiling.outputs[0].axes))[pair.axis].line
    # The first output that starts in each block. Those past the input's end join the last block.
    pitch = needs.grid.pitch
    firsts = np.minimum(-(-edges * pitch.denominator // pitch.numerator), needs.output_size)
    if edges[-1] == needs.size:
        firsts[-1] = needs.output_size
    groups = [np.arange(*ends) for ends in pairwise(firsts.tolist())]
    tiles = [
        _tile_panel(number, tile, wanted, pair.overlap, edges, noun)
        for number, (tile, wanted) in enumerate(zip(pair.tiles, enough, strict=True))
    ]
    joined, links = _joined(pair, needs, groups, edges, noun)
    filled = [cell for cell, group in enumerate(groups) if group.size]
    spoiled = np.flatnonzero(joined.values > 0).tolist()
    at_seam = min(spoiled or filled, key=lambda cell: abs(edges[cell] - cut), default=0)
    return Board(
        f"Two tiles, cut at {noun} {cut}",
        (*tiles, joined),
        links,
        pin=Pin("output", (at_seam,)),
        legend={"PADDING": "cut off by too small a halo", "WRONG": "spoiled"},
    )


def _edges(pair: TwoTiles, needs: AxisNeeds, before: int, after: int) -> Array:
    """Blocks of pixels around the seam. None lies partly inside a tile, or inside a full halo."""
    cut, pitch = pair.tiles[1].piece.start, int(needs.grid.pitch)
    reach = max(before, after)
    step = 1
    while (2 * reach + 2 * max(2 * step, pitch)) / step > _MOST_BLOCKS:
        step *= 2
    margin = max(reach + max(2 * step, pitch), 6 * step)
    blocks = -(-margin // step)
    ends = cut - before, cut + after, pair.overlap.start, pair.overlap.stop
    return np.unique(np.r_[cut + step * np.arange(-blocks, blocks + 1), ends].clip(0, needs.size))


def _stretch(noun: str, start: int, end: int) -> str:
    return f"{noun} {start}" if end == start + 1 else f"{noun}s {start} to {end - 1}"


def _within(edges: Array, pixels: range) -> Array:
    return (edges[:-1] >= pixels.start) & (edges[1:] <= pixels.stop)


def _tile_panel(
    number: int, tile: Tile, enough: range, overlap: range, edges: Array, noun: str
) -> Panel:
    own, held, wanted = (_within(edges, part) for part in (tile.piece, tile.pixels, enough))
    roles = np.select(
        [own, held, wanted],
        ["the tile's own piece", "in the tile's halo", "cut off, though a full halo would hold it"],
        "outside this tile",
    )
    shared = np.flatnonzero(_within(edges, overlap))
    return Panel(
        _KEYS[number],
        f"Tile {number + 1}",
        np.select([own, held], [_PIECE_SHADE, _HALO_SHADE], np.nan),
        [
            f"Input {_stretch(noun, *ends)}: {role}"
            for ends, role in zip(pairwise(edges.tolist()), roles, strict=True)
        ],
        subtitle=_stretch(noun, tile.pixels.start, tile.pixels.stop),
        text=[""] * len(own),
        kinds=np.select([held, wanted], [Kind.PIXEL, Kind.PADDING], Kind.ABSENT),
        labels=[[str(start) for start in edges[:-1]]],
        scale="amount",
        reach=1,
        outlines=(Outline("overlap", 0, int(shared[0]), 1, len(shared)),) if shared.size else (),
    )


def _joined(
    pair: TwoTiles, needs: AxisNeeds, groups: list[Array], edges: Array, noun: str
) -> tuple[Panel, tuple[Link, ...]]:
    """The outputs that the tiles give between them, and for each the pixels that it needs."""
    counts, captions = np.full(len(groups), np.nan), [""] * len(groups)
    rows = []  # an output's cell, its tile, a block that it needs, and whether the tile holds that
    for cell, outputs in enumerate(groups):
        if not outputs.size:
            continue
        number = int(outputs[0] >= pair.tiles[1].kept.start)
        tile, (starts, ends) = pair.tiles[number], needs.at(outputs)
        start, end = max(int(starts.min()), 0), min(int(ends.max()), needs.size)
        counts[cell] = spoiled = int(np.isin(outputs, tile.spoiled).sum())
        held = _within(edges, tile.pixels)
        blocks = np.flatnonzero((edges[1:] > start) & (edges[:-1] < end))
        rows += [(cell, number, block, held[block]) for block in blocks]
        verdict = "spoiled" if spoiled else "the same as from the whole input"
        verdict = f"{spoiled} spoiled" if 0 < spoiled < outputs.size else verdict
        which = _stretch("Output", outputs[0], outputs[-1] + 1)
        captions[cell] = (
            f"{which}, from tile {number + 1}: {verdict}\n"
            f"That takes input {_stretch(noun, start, end)}, and the tile holds "
            f"{_stretch(noun, tile.pixels.start, tile.pixels.stop)}."
        )
    cells, tiles, blocks, held = np.array(rows, int).reshape(-1, 4).T
    links = [Link("output", cells)]
    for number, key in enumerate(_KEYS):
        has, lacks = (np.where((tiles == number) & (held == one), blocks, -1) for one in (1, 0))
        links += [Link(key, has, label="needed"), Link(key, lacks, "stray", label="missing")]
    total = sum(tile.spoiled.size for tile in pair.tiles)
    panel = Panel(
        "output",
        "Joined output",
        counts,
        captions,
        subtitle=f"{total:,} of {needs.output_size:,} spoiled",
        text=[""] * len(counts),
        kinds=np.where(np.isnan(counts), Kind.ABSENT, Kind.PIXEL),
        flags=np.where(counts > 0, Flag.WRONG, Flag.NONE),
        labels=[[str(outputs[0]) if outputs.size else "" for outputs in groups]],
        scale="error",
    )
    return panel, tuple(links)
