"""How to tile or stream without seams: the tile multiple, the least halo and the output's crop."""

from dataclasses import dataclass
from typing import NamedTuple

from ..case.layouts import Pads, side_names
from ..case.schema import Json
from .halos import AxisNeeds
from .planes import Size


class TiledOutput(NamedTuple):
    name: str
    axes: tuple[AxisNeeds | None, ...]  # None along an axis that is not cut


@dataclass(frozen=True, eq=False)
class Tiling:
    """How to cut the input, in its pixels. Without a halo, `reason` says why there is none."""

    multiple: Size | None = None
    halo: Pads | None = None
    outputs: tuple[TiledOutput, ...] = ()
    reason: str = ""
    # Where sizes that the file fixes stand in the way: the tiling of the network behind it.
    exported_again: "Tiling | None" = None

    @property
    def cut_axes(self) -> list[int]:
        return [axis for one in self.outputs[:1] for axis, needs in enumerate(one.axes) if needs]

    @property
    def stream(self) -> tuple[int, int] | None:
        """The history and the lookahead, if the input has one axis."""
        if not (self.halo and len(self.cut_axes) == 1):
            return None
        return self.halo_along(self.cut_axes[0])

    def halo_along(self, axis: int) -> tuple[int, int]:
        assert self.halo
        half = len(self.halo) // 2
        return self.halo[:half][axis], self.halo[half:][axis]

    def crop(self, output: TiledOutput) -> Pads:
        """The outputs to drop from a tile, on each side at which it has its full halo."""
        befores, afters = [], []
        for axis, needs in enumerate(output.axes):
            before, after = self.halo_along(axis)
            pitch, surplus = needs.grid if needs else (1, 0)
            befores.append(before // pitch)
            afters.append(after // pitch + surplus)
        return *befores, *afters

    def sides_text(self, pads: Pads) -> str:
        """A halo or a crop, in words."""
        rank = len(pads) // 2
        if self.stream:
            (axis,) = self.cut_axes
            return f"{pads[axis]} at the start and {pads[rank + axis]} at the end"
        if len(set(pads)) == 1:
            return f"{pads[0]} on each side"
        return f"{','.join(map(str, pads))} ({','.join(side_names(rank))})"

    def to_json(self) -> Json:
        crops = [self.crop(output) for output in self.outputs]
        history, lookahead = self.stream or (None, None)
        return {
            "tile_multiple": self.multiple,
            "halo": self.halo,
            "output_crop": crops[0] if len(set(crops)) == 1 else None,
            "history": history,
            "lookahead": lookahead,
            "no_halo_reason": self.reason or None,
        }

    def whole_json(self) -> Json:
        """For a whole model, which may have several outputs."""
        outputs = [
            {
                "name": output.name,
                "output_multiple": [
                    len(one.repeating.start) if one else None for one in output.axes
                ],
                "output_crop": self.crop(output),
            }
            for output in self.outputs
        ]
        again = self.exported_again and self.exported_again.whole_json()
        return self.to_json() | {"tiled_outputs": outputs, "if_exported_at_tile_size": again}
