"""How to tile or stream without seams: the tile multiple, the least halo and the output's crop."""

from dataclasses import dataclass
from typing import NamedTuple

from ..case.layouts import Pads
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

    def outputs_json(self) -> list[Json]:
        return [
            {
                "name": output.name,
                "output_multiple": [
                    len(one.repeating.start) if one else None for one in output.axes
                ],
                "output_crop": self.crop(output),
            }
            for output in self.outputs
        ]
