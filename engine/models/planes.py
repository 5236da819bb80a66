"""A network without its channels: planes of pixels, and how each reads those before it.

Every operator that can be followed treats rows and columns apart, so it is one `Reach` per axis.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..case import limits
from ..case.case import PadMode
from ..case.schema import Array
from ..core.axis import Axis, NoPixel
from ..core.progress import checkpoint
from ..core.taps import Taps, pad_mode_rule
from .sweep import Sweep

Size = tuple[int, int]

NOWHERE = np.iinfo(np.int64).min  # in place of a position, for a tap that is not there


class Reach(NamedTuple):
    """Which positions along one axis of a source each output reads."""

    size: int
    output_size: int
    # `[taps, outputs]`. Both sides run on past their ends, as if the input had none.
    aim: Callable[[Array], Array]
    # What is really read, where the padding is filled with pixels.
    filled: Callable[[Array], Array] | None = None
    axis: Axis | None = None  # where the reach is that of a window

    @classmethod
    def of(cls, axis: Axis, pad_mode: PadMode = "zeros") -> Self:
        def aim(outputs: Array) -> Array:
            limits.TAPS.check(axis.kernel * len(outputs), "Outputs × kernel size along one axis")
            coordinates = axis.coordinates(outputs)
            in_hole = axis.pixels(coordinates) == NoPixel.HOLE
            return np.where(in_hole, NOWHERE, coordinates // axis.pixel_pitch)

        def filled(outputs: Array) -> Array:
            return pad_mode_rule(pad_mode)(Taps.of(axis, Axis(1, 1), outputs)).pointers[:, 0]

        return cls(axis.size, axis.output_size, aim, None if pad_mode == "zeros" else filled, axis)

    @property
    def taps(self) -> int:
        return self.axis.kernel if self.axis else len(self.aim(np.zeros(1, int)))

    @property
    def sweep(self) -> Sweep | None:
        """The quick way to follow every output, where there are fewer taps than outputs."""
        return Sweep(self.axis) if self.axis and self.axis.kernel <= self.output_size else None

    def pixels(self, outputs: Array) -> Array:
        """As `aim`, with NOWHERE for every tap that reads no pixel."""
        positions = (self.filled or self.aim)(outputs)
        return np.where((positions >= 0) & (positions < self.size), positions, NOWHERE)


class Source(NamedTuple):
    plane: "Plane"
    reaches: tuple[Reach | None, Reach | None]  # None where each output reads its own position


@dataclass(frozen=True, eq=False, repr=False)
class Plane:
    size: Size
    sources: tuple[Source, ...] = ()
    depth: int = 0  # above that of every source
    title: str = ""  # of a plane without sources: where tracing ends

    @classmethod
    def reading(cls, size: Size, sources: Iterable[Source]) -> Self:
        limits.EXTENT.check(max(size), "A tensor's height or width")
        every = tuple(sources)
        return cls(size, every, 1 + max(source.plane.depth for source in every))

    @property
    def origin(self) -> "Plane":
        """Where the longest way back ends: as a rule, the model's input."""
        plane = self
        while plane.sources:
            plane = max((source.plane for source in plane.sources), key=lambda one: one.depth)
        return plane


def upstream(*planes: Plane) -> list[Plane]:
    """Those planes and all that they read, each before its sources."""
    found, waiting = dict.fromkeys(planes), list(planes)
    while waiting:
        for source, _ in waiting.pop().sources:
            if source not in found:
                found[source] = None
                waiting.append(source)
    return sorted(found, key=lambda plane: -plane.depth)


def touched_by_padding(*planes: Plane) -> dict[Plane, tuple[Array, Array]]:
    """The rows and the columns of each plane that depend on padding, its own or any before it."""
    touched: dict[Plane, tuple[Array, Array]] = {}
    every = upstream(*planes)
    _check_size(every)
    for plane in reversed(every):
        checkpoint()
        touched[plane] = np.zeros(plane.size[0], bool), np.zeros(plane.size[1], bool)
        for source, reaches in plane.sources:
            for flags, before, reach in zip(touched[plane], touched[source], reaches, strict=True):
                flags |= _spread(before, reach) if reach else before
    return touched


def _check_size(planes: list[Plane]) -> None:
    taps = lookups = 0
    for plane in planes:
        for _, reaches in plane.sources:
            for size, reach in zip(plane.size, reaches, strict=True):
                work = size * (reach.taps if reach else 1)
                taps += work
                lookups += work if reach and not reach.sweep else 0
    subject = "At this input size, following the padding"
    limits.MODEL_TAPS.check(taps, subject)
    limits.MODEL_LOOKUPS.check(lookups, subject)


def _spread(flags: Array, reach: Reach) -> Array:
    if sweep := reach.sweep:
        spread = np.zeros(reach.output_size, bool)
        for outputs, pixels in sweep.runs():
            spread[outputs] |= flags[pixels]
        for outputs in sweep.runs_past_input():
            spread[outputs] = True
        return spread
    positions = reach.aim(np.arange(reach.output_size))
    ringed = np.pad(flags, 1, constant_values=True)
    return (ringed[np.clip(positions, -1, reach.size) + 1] & (positions != NOWHERE)).any(axis=0)
