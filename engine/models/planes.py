"""A network without its channels: planes of pixels, and how each reads those before it.

A plane has two axes, or three in a model of volumes. A signal is a plane with a height of 1.
Every operator that can be followed treats each axis apart, so it has one `AxisReach` an axis.
"""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from ..case import limits
from ..case.case import PadMode
from ..case.layouts import axis_names
from ..case.schema import Array
from ..core.axis import Axis, NoPixel
from ..core.pad import PadWithPixels
from ..core.progress import checkpoint
from ..core.taps import Taps
from .sweep import Sweep

Size = tuple[int, ...]

LEAST_RANK = 2
NOWHERE = np.iinfo(np.int64).min  # in place of a position, for a tap that is not there


class Irregular(NamedTuple):
    """Why a node does not treat every stretch of an axis alike."""

    reason: str  # words that follow the node's name
    certain: bool = True  # else it may, but that is not worked out


class AxisReach(NamedTuple):
    """Which positions along one axis of a source each output reads."""

    size: int
    output_size: int
    # Takes outputs, and gives the position of each of their taps: `[taps, outputs]`. It also
    # answers for outputs past the ends, as if the source had no edges.
    aim: Callable[[Array], Array]
    # What is really read, where the padding is filled with pixels.
    filled: Callable[[Array], Array] | None = None
    axis: Axis | None = None  # where the reach is that of a window
    # How far the taps move from one output to the next, if one pattern repeats along the axis.
    step: Fraction | Irregular = Irregular("repeats a single position", certain=False)
    clamps: bool = False  # at the ends, `aim` gives the last pixel in place of those past it

    @classmethod
    def of(cls, axis: Axis, pad_mode: PadMode = "zeros") -> Self:
        def aim(outputs: Array) -> Array:
            limits.TAPS.check(axis.kernel * len(outputs), "Outputs × kernel size along one axis")
            coordinates = axis.coordinates(outputs)
            in_hole = axis.pixels(coordinates) == NoPixel.HOLE
            return np.where(in_hole, NOWHERE, coordinates // axis.pixel_pitch)

        def filled(outputs: Array) -> Array:
            return PadWithPixels(pad_mode).apply(Taps.of((axis,), outputs)).pointers

        step: Fraction | Irregular = Fraction(axis.stride) ** (-1 if axis.transposed else 1)
        if pad_mode == "circular":
            step = Irregular("pads each border with pixels from the opposite one")
        filling = None if pad_mode == "zeros" else filled
        return cls(axis.size, axis.output_size, aim, filling, axis, step)

    @classmethod
    def whole(cls, size: int) -> Self:
        """One output that reads every position."""
        step = Irregular("reads a whole axis of its input at once")
        return cls.of(Axis(size, size))._replace(step=step)

    @classmethod
    def repeating(cls, output_size: int) -> Self:
        """Every output reads the only position there is."""
        return cls(1, output_size, lambda outputs: np.zeros_like(outputs)[None])

    @property
    def taps(self) -> int:
        return self.axis.kernel if self.axis else len(self.aim(np.zeros(1, int)))

    @property
    def sweep(self) -> Sweep | None:
        """The quick way to follow every output, where there are fewer taps than outputs."""
        return Sweep(self.axis) if self.axis and self.axis.kernel <= self.output_size else None

    def pixels(self, outputs: Array) -> Array:
        """The pixel that each tap really reads, or NOWHERE if it reads none."""
        positions = (self.filled or self.aim)(outputs)
        return np.where((positions >= 0) & (positions < self.size), positions, NOWHERE)


class Feed(NamedTuple):
    """A plane that another is made from, and how it is read."""

    plane: "Plane"
    # One an axis, or None where each output reads its own position.
    reaches: tuple[AxisReach | None, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Plane:
    size: Size
    sources: tuple[Feed, ...] = ()
    distance: int = 0  # the number of steps on the longest way back
    title: str = ""  # the node that makes it or, if tracing ends here, what it is

    @classmethod
    def reading(cls, size: Size, sources: Iterable[Feed], title: str) -> Self:
        check_extent(size, "A tensor")
        every = tuple(sources)
        return cls(size, every, 1 + max(source.plane.distance for source in every), title)

    @property
    def rank(self) -> int:
        return len(self.size)

    @property
    def origin(self) -> "Plane":
        """Where the longest way back ends: as a rule, the model's input."""
        plane = self
        while plane.sources:
            plane = max((source.plane for source in plane.sources), key=lambda one: one.distance)
        return plane


def check_extent(size: Size, subject: str) -> None:
    *others, last = (name.size for name in axis_names(len(size)))
    limits.EXTENT.check(max(size), f"{subject}'s {', '.join(others)} or {last}")


def upstream(*planes: Plane, known: Container[Plane] = ()) -> list[Plane]:
    """Those planes and all that they read, each before its sources. It stops at the known ones."""
    waiting = [plane for plane in planes if plane not in known]
    found = dict.fromkeys(waiting)
    while waiting:
        for source, _ in waiting.pop().sources:
            if source not in found and source not in known:
                found[source] = None
                waiting.append(source)
    return sorted(found, key=lambda plane: -plane.distance)


def newly_upstream(plane: Plane, known: Container[Plane]) -> list[Plane]:
    """The planes that are yet to be worked out for this one, each after its sources."""
    return upstream(plane, known=known)[::-1]


def touched_by_padding(*planes: Plane) -> dict[Plane, tuple[Array, ...]]:
    """For each axis of each plane, the positions that depend on its padding or any before it."""
    touched: dict[Plane, tuple[Array, ...]] = {}
    every = upstream(*planes)
    _check_size(every)
    for plane in reversed(every):
        checkpoint()
        touched[plane] = tuple(np.zeros(size, bool) for size in plane.size)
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


def _spread(flags: Array, reach: AxisReach) -> Array:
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
