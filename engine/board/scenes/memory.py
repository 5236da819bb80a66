"""The part of an indirection buffer that the outputs in view read, as it lies in memory."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...case.schema import Array
from ...core.indirection import POINTER_BYTES, UNWRITTEN, IndirectionBuffer
from ...core.plan import Plan
from .scene import Scene
from .viewport import LEGIBLE_CELLS, Viewport, cells_at, elided

_MOST_ROWS = 8
_MOST_COLUMNS = 42


@dataclass(frozen=True, eq=False)
class Memory:
    """Slots, wrapped into lines of `pitch`."""

    scene: Scene

    @property
    def buffer(self) -> IndirectionBuffer:
        return buffer_of(self.scene.whole)

    @cached_property
    def tap_slots(self) -> Array:
        """`[taps, outputs]`"""
        return self.scene.per_tap(self.buffer.slots(self.scene.taps.outputs))

    @cached_property
    def surplus_slots(self) -> Array:
        """`[tail, outputs]`; of a very long tail, its two ends."""
        return elided(self.buffer.surplus_slots(self.scene.taps.outputs), _MOST_COLUMNS)

    @property
    def group(self) -> int:
        """The slots that belong together: a window's column, or one tap of a tile."""
        return self.buffer.layout.tile if self.buffer.layout.tiled else self.buffer.y.kernel

    @cached_property
    def pitch(self) -> int:
        if not self.buffer.layout.tiled:
            return self.buffer.step_height
        tile = self.buffer.layout.tile * self.buffer.kernel_size
        return tile * max(_MOST_COLUMNS // tile, 1)

    @cached_property
    def rows(self) -> Array:
        return elided(np.unique(self._wanted // self.pitch), _MOST_ROWS)

    @cached_property
    def columns(self) -> Array:
        if self.pitch <= _MOST_COLUMNS:
            return np.arange(min(self.pitch, self.buffer.slot_count))
        return elided(np.unique(self._wanted % self.pitch), _MOST_COLUMNS)

    @cached_property
    def slots(self) -> Array:
        """The slot in each cell; some may lie past the buffer's end."""
        return self.rows[:, None] * self.pitch + self.columns

    @cached_property
    def pointers(self) -> Array:
        return self.buffer.pointers.take(self.slots, mode="clip")

    @cached_property
    def readers(self) -> Array:
        """How many outputs have each slot in their window."""
        rows, columns = self.scene.viewport
        reach, width = self.buffer.x.kernel, self.buffer.x.output_size
        nearby = range(max(columns.start - reach, 0), min(columns.stop + reach, width))
        outputs = Viewport(rows, nearby).outputs(width)
        cells = self.cells_of(self.buffer.slots(outputs))
        return np.bincount(cells[cells >= 0], minlength=self.slots.size).reshape(self.slots.shape)

    @cached_property
    def repeated(self) -> Array:
        """The slots that only fill up a tile."""
        in_tail = self.slots >= self.buffer.slot_count - self.buffer.tail
        return in_tail | np.isin(self.slots, self._ragged_slots)

    def cells_of(self, slots: Array) -> Array:
        return cells_at(self.rows, self.columns, *np.divmod(slots, self.pitch))

    @cached_property
    def _ragged_slots(self) -> Array:
        last = self.buffer.tiled_outputs if self.buffer.layout.tiled else 0
        return self.buffer.slots_at(np.arange(self.buffer.output_count, last))

    @cached_property
    def _wanted(self) -> Array:
        parts = [self.tap_slots, self.surplus_slots]
        if self.scene.taps.outputs[-1] == self.buffer.output_count - 1:
            parts.append(self._ragged_slots)
        if self.scene.viewport.columns.stop == self.buffer.x.output_size:
            last = int(self.tap_slots.max())
            after = np.arange(last, min(last + _MOST_COLUMNS, self.buffer.slot_count))
            parts.append(after[self.buffer.pointers[after] == UNWRITTEN])
        return np.concatenate([part.ravel() for part in parts])


class WindowGrid(NamedTuple):
    """Taps laid out as a block per output, each block shaped like its window."""

    block: tuple[int, int]
    rows: Array
    columns: Array
    taps: Array  # for each cell
    outputs: Array


def window_grid(scene: Scene) -> WindowGrid:
    def along(kernel: int, outputs: range) -> tuple[Array, Array, Array]:
        shown = elided(np.arange(kernel), LEGIBLE_CELLS - 1)
        output, tap = (part.ravel() for part in np.meshgrid(outputs, shown, indexing="ij"))
        return output * kernel + tap, tap, output - outputs.start

    rows, tap_y, output_y = along(scene.plan.y.kernel, scene.viewport.rows)
    columns, tap_x, output_x = along(scene.plan.x.kernel, scene.viewport.columns)
    height, width = scene.viewport.shape
    taps = tap_y[:, None] * scene.plan.x.kernel + tap_x
    outputs = output_y[:, None] * width + output_x
    return WindowGrid((len(rows) // height, len(columns) // width), rows, columns, taps, outputs)


class Footprint(NamedTuple):
    """What a buffer costs, beside the im2col matrix that it replaces."""

    taps: int
    slots: int
    wasted_slots: int
    filler_slots: int
    pixel_bytes: int

    @property
    def saved_slots(self) -> int:
        """Taps that need no slot of their own, because neighbours share one."""
        return self.taps - (self.slots - self.wasted_slots - self.filler_slots)

    @property
    def pointer_bytes(self) -> int:
        return self.slots * POINTER_BYTES

    @property
    def im2col_bytes(self) -> int:
        return self.taps * self.pixel_bytes


def buffer_of(plan: Plan) -> IndirectionBuffer:
    assert plan.buffer, "only XNNPACK's plans have a pointer buffer"
    return plan.buffer


def pixel_bytes(plan: Plan) -> int:
    return plan.input.shape[3] * plan.input.itemsize


def footprint(plan: Plan) -> Footprint:
    buffer = buffer_of(plan)
    taps = buffer.output_count * buffer.kernel_size
    return Footprint(
        taps,
        buffer.slot_count,
        wasted_slots=buffer.unwritten_slots,
        filler_slots=buffer.slot_count - taps if buffer.layout.tiled else buffer.tail,
        pixel_bytes=pixel_bytes(plan),
    )
