"""Every iteration's rectangles, before and after `update_window_and_padding`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from ..case import limits
from ..case.access_case import Access, AccessCase
from ..case.errors import CaseError
from ..case.layouts import Pads
from ..case.schema import Array
from .access_window import (
    Configuration,
    Dimension,
    ExecutionWindow,
    Reach,
    ValidRegion,
    given_window,
    reaches,
)

Rectangles = tuple[Array, Array, Array, Array]  # top, left, and past the bottom and the right


class Loop(NamedTuple):
    """One axis of the window. Both stages list the same positions, and each runs some of them."""

    positions: Array
    runs: Array


class Track(NamedTuple):
    """One axis of a tensor, and the elements that the iteration at each position touches."""

    size: int
    before: int
    after: int
    reach: Reach
    first: Array
    past: Array

    @property
    def allocated(self) -> range:
        return range(-self.before, self.size + self.after)

    def overrun(self, first: Array, past: Array) -> tuple[Array, Array]:
        """How far those stretches pass the padding, at either end."""
        allocated = self.allocated
        return np.maximum(allocated.start - first, 0), np.maximum(past - allocated.stop, 0)

    def holds(self, first: Array, past: Array) -> Array:
        return (first >= self.allocated.start) & (past <= self.allocated.stop)


@dataclass(frozen=True)
class PaddedTensor:
    access: Access
    y: Track
    x: Track
    valid_region: ValidRegion | None = None

    @property
    def padding(self) -> Pads:
        return self.y.before, self.x.before, self.y.after, self.x.after

    @property
    def buffer_shape(self) -> tuple[int, int]:
        return len(self.y.allocated), len(self.x.allocated)

    def is_pixel(self, y: Array, x: Array) -> Array:
        return (y >= 0) & (y < self.y.size) & (x >= 0) & (x < self.x.size)

    def holds(self, top: Array, left: Array, bottom: Array, right: Array) -> Array:
        """Whether those rectangles lie within the tensor and its padding."""
        return self.y.holds(top, bottom) & self.x.holds(left, right)

    def rectangles(self, rows: Array, columns: Array) -> Rectangles:
        """What those iterations touch: `[rows, columns]`."""
        y, x = self.y, self.x
        return y.first[rows, None], x.first[columns], y.past[rows, None], x.past[columns]

    def overrun_rectangles(self, rows: Array, columns: Array) -> list[Rectangles]:
        """The parts of them that pass the padding on each side. Most are empty."""
        top, left, bottom, right = self.rectangles(rows, columns)
        y, x = self.y.allocated, self.x.allocated
        return [
            (top, left, np.minimum(bottom, y.start), right),
            (top, left, bottom, np.minimum(right, x.start)),
            (np.maximum(top, y.stop), left, bottom, right),
            (top, np.maximum(left, x.stop), bottom, right),
        ]

    def address(self, y: Array, x: Array) -> Array:
        """Rows follow one another in memory, so what passes the end of one lands in the next."""
        return (y + self.y.before) * len(self.x.allocated) + x + self.x.before

    def element_at(self, y: int, x: int) -> tuple[int, int] | None:
        """The element whose memory lies at those coordinates, unless that is outside the buffer."""
        row, column = divmod(int(self.address(np.array(y), np.array(x))), len(self.x.allocated))
        inside = 0 <= row < len(self.y.allocated)
        return (row - self.y.before, column - self.x.before) if inside else None

    def overruns(self, rows: Array, columns: Array) -> Array:
        """How far those iterations pass the padding: `[rows, columns, sides]`."""
        top, bottom = self.y.overrun(self.y.first[rows, None], self.y.past[rows, None])
        left, right = self.x.overrun(self.x.first[columns], self.x.past[columns])
        sides = np.stack(np.broadcast_arrays(top, left, bottom, right), axis=-1)
        return sides * bool(self.access.width and self.access.height)


@dataclass(frozen=True)
class Stage:
    """A window, and the tensors as they are allocated for it. The last one is the output."""

    window: ExecutionWindow
    y: Loop
    x: Loop
    tensors: tuple[PaddedTensor, ...]

    @property
    def grid(self) -> tuple[int, int]:
        return len(self.y.positions), len(self.x.positions)

    @property
    def iteration_count(self) -> int:
        return int(self.y.runs.sum()) * int(self.x.runs.sum())

    def runs(self, rows: Array, columns: Array) -> Array:
        return self.y.runs[rows, None] & self.x.runs[columns]

    def ordinals(self, rows: Array, columns: Array) -> Array:
        """When each of those iterations runs, from 1."""
        earlier_rows = self.y.runs.cumsum()[rows, None] - 1
        return earlier_rows * self.x.runs.sum() + self.x.runs.cumsum()[columns]

    def overrunning(self, rows: Array, columns: Array) -> Array:
        overruns = [tensor.overruns(rows, columns).any(axis=-1) for tensor in self.tensors]
        return self.runs(rows, columns) & np.any(overruns, axis=0)

    def iterations_touching(self, tensor: PaddedTensor, y: Array, x: Array) -> Array:
        """How many iterations touch each element: `[y, x]`."""

        def along(loop: Loop, track: Track, elements: Array) -> Array:
            begun = np.searchsorted(track.first[loop.runs], elements, side="right")
            return begun - np.searchsorted(track.past[loop.runs], elements, side="right")

        return np.outer(along(self.y, tensor.y, y), along(self.x, tensor.x, x))


def stages_of(case: AccessCase, configured: Configuration | None) -> tuple[Stage, ...]:
    """The stages before and after configuring. If that fails or changes nothing, there is one."""
    given = given_window(case)
    final = configured.window if configured else given
    y, x = _positions("y", given.y, final.y), _positions("x", given.x, final.x)
    accesses = case.accesses if len(case.accesses) > 1 else (*case.accesses, _assumed_output(case))

    def stage(
        window: ExecutionWindow, paddings: Sequence[Pads], valid: ValidRegion | None
    ) -> Stage:
        tensors = (
            _padded(access, padding, y, x, valid if index == len(case.accesses) - 1 else None)
            for index, (access, padding) in enumerate(zip(accesses, paddings, strict=True))
        )
        return Stage(window, _loop(y, window.y), _loop(x, window.x), tuple(tensors))

    paddings = [access.tensor.padding for access in accesses]
    if configured is None:
        return (stage(given, paddings, None),)
    grown = [access.padding for access in configured.accesses] + paddings[len(case.accesses) :]
    after = stage(final, grown, configured.accesses[-1].valid_region)
    if (final, grown) == (given, paddings):
        return (after,)
    return stage(given, paddings, None), after


def _positions(axis: str, given: Dimension, final: Dimension) -> Array:
    """With a fractional scale, a shrunk window can start between two of the given positions."""
    if given.step < 1 or given.end <= given.start:
        raise CaseError(
            f"The window's {axis} range {given.start} to {given.end} in steps of {given.step} "
            "has no iterations to draw."
        )
    steps = max(len(range(*given)), len(range(*final)))
    limits.DRAWN_STEPS.check(steps, f"The window along {axis}")
    return np.union1d(np.arange(*given), np.arange(*final))


def _loop(positions: Array, dimension: Dimension) -> Loop:
    return Loop(positions, np.isin(positions, np.arange(*dimension)))


def _padded(
    access: Access, padding: Pads, y: Array, x: Array, valid: ValidRegion | None
) -> PaddedTensor:
    (height, width), (top, left, bottom, right) = access.tensor.size, padding
    down, across = reaches(access)
    rows = Track(height, top, bottom, down, *down.at(y))
    return PaddedTensor(access, rows, Track(width, left, right, across, *across.at(x)), valid)


def _assumed_output(case: AccessCase) -> Access:
    """For a lone tensor: an output that takes a whole step at a time and has room for each."""
    (source,) = case.accesses
    window = given_window(case)
    size, before, after = [], [], []
    for length, reach, steps in zip(source.tensor.size, reaches(source), window, strict=True):
        size.append(ceil(min(length / reach.scale, limits.EXTENT.most)))
        before.append(max(-steps.start, 0))
        after.append(max(steps.start + len(range(*steps)) * steps.step - size[-1], 0))
    tensor = {"size": size, "padding": before + after}
    return Access.parse({"tensor": tensor, "height": window.y.step, "width": window.x.step})
