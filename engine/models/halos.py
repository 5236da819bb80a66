"""Which input pixels a tile must hold, for an output to come out as it does from the whole input.

An output is right if every position that it depends on, in every plane on the way, also exists in
the tile's own planes. Each axis is worked out apart, from the input forwards.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..case import limits
from ..case.schema import Array
from ..core.progress import checkpoint
from .planes import NOWHERE, AxisReach, Plane, newly_upstream

_UNBOUNDED = 2**40


class Grid(NamedTuple):
    """How one axis of a plane lies over the input."""

    pitch: Fraction  # input pixels from one position to the next
    # A tile of n pixels gives n / pitch positions and this many more: -2 behind an unpadded 3×3.
    surplus: int


class Needs(NamedTuple):
    """For each of some positions: the latest start and the earliest end of a tile."""

    start: Array
    end: Array


class AxisNeeds(NamedTuple):
    """What the outputs along one axis need of a tile."""

    size: int  # of the input
    output_size: int
    multiple: int
    grid: Grid
    repeating: Needs  # of the outputs that belong to the `multiple` pixels before pixel 0
    whole: Needs | None  # of every output, where the input's own ends need more than that

    def at(self, outputs: Array) -> Needs:
        if self.whole:
            return Needs(self.whole.start[outputs], self.whole.end[outputs])
        return _repeated(self.repeating, self.multiple, outputs)

    @property
    def halo(self) -> tuple[int, int]:
        """The least multiples to add before a piece and after it."""
        step, pitch = self.multiple, self.grid.pitch
        before, after = -step - self.repeating.start.min(), self.repeating.end.max()
        if self.whole:
            pixels = np.arange(self.output_size) * pitch.numerator // pitch.denominator
            piece = np.minimum(pixels, self.size - 1) // step * step
            before = max(before, (piece - self.whole.start).max())
            after = max(after, (self.whole.end.clip(max=self.size) - piece - step).max())
        return -(-max(int(before), 0) // step) * step, -(-max(int(after), 0) // step) * step


@dataclass
class AxisSurvey:
    """The needs of a model's planes along one axis. Those of earlier planes are kept."""

    axis: int
    size: int
    multiple: int
    grid: Callable[[Plane], Grid]
    _repeating: dict[Plane, Needs] = field(default_factory=dict)
    _whole: dict[Plane, Needs] = field(default_factory=dict)
    _mirrored: set[Plane] = field(default_factory=set)  # these read pixels in place of padding
    _work: int = 0

    def needs(self, plane: Plane) -> AxisNeeds:
        for one in newly_upstream(plane, self._repeating):
            period = int(self.multiple / self.grid(one).pitch)
            # A reach answers for negative outputs as if the input had no ends.
            self._repeating[one] = self._through(one, -period, 0, self._read_endlessly)
            if any(
                source in self._mirrored or _mirrors(reaches[self.axis])
                for source, reaches in one.sources
            ):
                self._mirrored.add(one)
        for one in newly_upstream(plane, self._whole) if plane in self._mirrored else ():
            self._whole[one] = self._through(one, 0, one.size[self.axis], self._read_really)
        return AxisNeeds(
            self.size,
            plane.size[self.axis],
            self.multiple,
            self.grid(plane),
            self._repeating[plane],
            self._whole[plane] if plane in self._mirrored else None,
        )

    def _through(
        self,
        plane: Plane,
        first: int,
        stop: int,
        read: Callable[[Plane, AxisReach | None, Array], tuple[Array, Needs]],
    ) -> Needs:
        checkpoint()
        reaches = [(source, along[self.axis]) for source, along in plane.sources]
        self._work += (stop - first) * (1 + sum(one.taps if one else 1 for _, one in reaches))
        limits.MODEL_LOOKUPS.check(self._work, "At this input size, working it out")
        outputs, (pitch, surplus) = np.arange(first, stop), self.grid(plane)
        start = outputs * pitch.numerator // pitch.denominator
        end = -(-(outputs + 1 - surplus) * pitch.numerator // pitch.denominator)
        for source, reach in reaches:
            there, needs = read(source, reach, outputs)
            start = np.minimum(start, needs.start.min(0, where=there, initial=_UNBOUNDED))
            end = np.maximum(end, needs.end.max(0, where=there, initial=-_UNBOUNDED))
        return Needs(start, end)

    def _read_endlessly(
        self, source: Plane, reach: AxisReach | None, outputs: Array
    ) -> tuple[Array, Needs]:
        taps = reach.aim(outputs) if reach else outputs[None]
        there = taps != NOWHERE
        return there, _repeated(self._repeating[source], self.multiple, taps * there)

    def _read_really(
        self, source: Plane, reach: AxisReach | None, outputs: Array
    ) -> tuple[Array, Needs]:
        taps = reach.pixels(outputs) if reach else outputs[None]
        if reach and reach.filled:  # the tile must also hold the end at which pixels are mirrored
            taps = np.concatenate([taps, reach.aim(outputs).clip(0, reach.size - 1)])
        there, (start, end) = taps != NOWHERE, self._whole[source]
        return there, Needs(start[taps * there], end[taps * there])


def _mirrors(reach: AxisReach | None) -> bool:
    return bool(reach and (reach.filled or reach.clamps))


def _repeated(needs: Needs, multiple: int, positions: Array) -> Needs:
    periods, phase = np.divmod(positions, len(needs.start))
    shift = (periods + 1) * multiple
    return Needs(needs.start[phase] + shift, needs.end[phase] + shift)
