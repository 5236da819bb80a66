"""The data of a picture: two tiles along one axis, their overlap, and the outputs that go wrong."""

from typing import NamedTuple

import numpy as np

from ..case.errors import CaseError
from ..case.schema import Array
from .tiling import Tiling


class Tile(NamedTuple):
    piece: range  # the input pixels that it answers for
    pixels: range  # those, with the halo
    kept: range  # the positions of the whole output that it gives
    spoiled: Array  # those of them that differ from the whole output, or that it cannot give


class TwoTiles(NamedTuple):
    axis: int
    halo: tuple[int, int]  # before the second tile, and after the first
    tiles: tuple[Tile, Tile]

    @property
    def overlap(self) -> range:
        return range(self.tiles[1].pixels.start, self.tiles[0].pixels.stop)


def two_tiles(
    tiling: Tiling, axis: int | None = None, halo: tuple[int, int] | None = None, output: int = 0
) -> TwoTiles:
    """The input cut at the multiple nearest its middle, by default along its last axis.

    `halo` is by default the least that is enough, which spoils nothing.
    """
    if not tiling.halo:
        raise CaseError(tiling.reason)
    axis = tiling.cut_axes[-1] if axis is None else axis
    needs = tiling.outputs[output].axes[axis]
    if not needs or needs.size <= needs.multiple:
        raise CaseError("The input is too short to be cut in two along this axis.")
    size, step = needs.size, needs.multiple
    before, after = halo = halo or tiling.halo_along(axis)
    if min(halo) < 0 or before % step or after % step:
        raise CaseError(f"A halo must be 0 or a multiple of {step}.")
    cut = max((size + step) // (2 * step), 1) * step
    seam = min(cut // needs.grid.pitch, needs.output_size)

    def tile(piece: range, pixels: range, kept: range) -> Tile:
        outputs = np.arange(kept.start, kept.stop)
        start, end = needs.at(outputs)
        lacking = (start.clip(min=0) < pixels.start) | (end.clip(max=size) > pixels.stop)
        return Tile(piece, pixels, kept, outputs[lacking])

    first = tile(range(cut), range(min(cut + after, size)), range(seam))
    second = tile(
        range(cut, size), range(max(cut - before, 0), size), range(seam, needs.output_size)
    )
    return TwoTiles(axis, halo, (first, second))
