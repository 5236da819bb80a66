"""XNNPACK's indirection buffers, slot for slot, as `xnn_indirection_init_*` write them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..case import limits
from ..case.case import BufferKind
from ..case.errors import CaseError
from ..case.schema import Array
from .axis import Axes, Axis, NoPixel
from .caching import SizedCache
from .progress import checkpoint
from .taps import Taps

ZERO_BUFFER = int(NoPixel.PADDING)
UNWRITTEN = int(NoPixel.DROPPED)
POINTER_BYTES = 8

_TAPS_PER_PASS = 2**20
_REDIRECT_BYTES = 128  # a tuple of two integers, which a cached buffer keeps alive


@dataclass(frozen=True)
class BufferLayout:
    kind: BufferKind | Literal["avgpool"]  # avgpool is dwconv with its inner rows stored once
    tile: int = 1
    primary_tile: int | None = None
    old_step_height: bool = False
    redirects: tuple[tuple[int, int], ...] = ()

    @property
    def tiled(self) -> bool:
        return self.kind in ("igemm", "deconv")


@dataclass(frozen=True)
class IndirectionBuffer:
    layout: BufferLayout
    y: Axis
    x: Axis

    @property
    def kernel_size(self) -> int:
        return self.y.kernel * self.x.kernel

    @property
    def output_count(self) -> int:
        return self.y.output_size * self.x.output_size

    @property
    def step_width(self) -> int:
        """The window columns that each output pixel adds; the rest it shares with its neighbour."""
        return self.x.kernel if self.x.dilation > 1 else min(self.x.stride, self.x.kernel)

    @property
    def step_height(self) -> int:
        """The slots per output row."""
        if self.layout.old_step_height:
            return self.kernel_size + (self.x.output_size * self.step_width - 1) * self.y.kernel
        return self.kernel_size + (self.x.output_size - 1) * self.step_width * self.y.kernel

    @property
    def tail(self) -> int:
        """The slots past a window that `dwconv` also reads, against zero weights."""
        return (self.layout.primary_tile or self.kernel_size) - self.kernel_size

    @property
    def tiled_outputs(self) -> int:
        return -(-self.output_count // self.layout.tile) * self.layout.tile

    @property
    def slot_count(self) -> int:
        if self.layout.tiled:
            return self.tiled_outputs * self.kernel_size
        rows = self.y.output_size
        if self.layout.kind == "avgpool":  # as many as `stored_rows`, without listing them
            top, bottom = self._padded_rows
            rows = min(top + 1, rows) + (bottom if bottom <= rows else 0)
        return rows * self.step_height + self.tail

    @cached_property
    def stored_rows(self) -> Array:
        """The output row that each row of the buffer was written for."""
        rows = np.arange(self.y.output_size)
        if self.layout.kind != "avgpool":
            return rows
        return np.concatenate([rows[: self._padded_rows[0] + 1], rows[self._is_low(rows)]])

    @cached_property
    def pointers(self) -> Array:
        """The buffer as it lies in memory."""
        limits.TAPS.check(self.slot_count, "The pointer buffer")
        pointers = np.full(self.slot_count, UNWRITTEN, np.int32)
        width = self.x.output_size
        count = self.tiled_outputs if self.layout.tiled else len(self.stored_rows) * width
        per_pass = max(_TAPS_PER_PASS // self.kernel_size, 1)
        for first in range(0, count, per_pass):
            checkpoint()
            places = np.arange(first, min(first + per_pass, count))
            pointers[self.slots_at(places)] = self._pointers_for(self.written_for(places))
        if self.tail:
            pointers[-self.tail :] = pointers[self.slots_at(np.array([count - 1])).max()]
        self._redirect(pointers)
        pointers.flags.writeable = False
        return pointers

    @property
    def unwritten_slots(self) -> int:
        return int(np.count_nonzero(self.pointers == UNWRITTEN))

    def written_for(self, places: Array) -> Array:
        """The output whose window fills each place of the buffer."""
        if self.layout.tiled:
            return np.minimum(places, self.output_count - 1)  # a ragged tile repeats the last pixel
        row, column = np.divmod(places, self.x.output_size)
        return self.stored_rows[row] * self.x.output_size + column

    def slots_at(self, places: Array) -> Array:
        """The slots of the windows at those places: `[taps, places]`."""
        kernel_y, kernel_x = np.divmod(np.arange(self.kernel_size)[:, None], self.x.kernel)
        if self.layout.tiled:
            tile, lane = np.divmod(places, self.layout.tile)
            first = tile * self.layout.tile * self.kernel_size + lane
            return first + (kernel_y * self.x.kernel + kernel_x) * self.layout.tile
        row, column = np.divmod(places, self.x.output_size)
        first = row * self.step_height + column * self.step_width * self.y.kernel
        return first + (kernel_x * self.y.kernel + kernel_y)

    def slots(self, outputs: Array) -> Array:
        """The slots that those outputs read."""
        if self.layout.kind != "avgpool":
            return self.slots_at(outputs)
        row, column = np.divmod(outputs, self.x.output_size)
        return self.slots_at(self.stored_row_read_by(row) * self.x.output_size + column)

    def surplus_slots(self, outputs: Array) -> Array:
        """The slots that follow each window, up to the primary tile: `[tail, outputs]`."""
        return self.slots(outputs)[-1] + 1 + np.arange(self.tail)[:, None]

    def read(self, outputs: Array) -> Array:
        """The pointers in those outputs' slots."""
        pointers = self.pointers.take(self.slots(outputs))
        if self.layout.kind != "avgpool":
            return pointers
        return np.where(pointers == ZERO_BUFFER, pointers, pointers + self.shifts(outputs))

    def shifts(self, outputs: Array) -> Array:
        """What the kernel adds to each output's pointers. Only an average reuses a row's."""
        if self.layout.kind != "avgpool":
            return np.zeros_like(outputs)
        return self.rows_moved(outputs // self.x.output_size) * self.y.stride * self.x.size

    @cached_property
    def reads_wrong_row(self) -> bool:
        rows = np.arange(self.y.output_size)
        stored = self.stored_rows[self.stored_row_read_by(rows)]
        return bool((stored + self.rows_moved(rows) != rows).any())

    def stored_row_read_by(self, rows: Array) -> Array:
        """Off the mark when top and bottom rows overlap: XNNPACK's wrong-row average."""
        top, bottom = self._padded_rows
        past_top = np.where(self._is_low(rows), rows - (self.y.output_size - bottom) + 1, 0)
        return np.minimum(rows, top) + past_top

    def rows_moved(self, rows: Array) -> Array:
        """How many output rows below its stored row each row of an average lies."""
        return np.where(self._is_low(rows), 0, np.maximum(rows - self._padded_rows[0], 0))

    @property
    def _padded_rows(self) -> tuple[int, int]:
        return -(-self.y.before // self.y.stride), -(-self.y.after // self.y.stride)

    def _is_low(self, rows: Array) -> Array:
        first_low = self.y.output_size - self._padded_rows[1]
        return (rows >= first_low) & (first_low >= 0)

    def _pointers_for(self, outputs: Array) -> Array:
        taps = Taps.of((self.y, self.x), outputs)
        if self.layout.kind == "maxpool":
            return taps.redirected(_nearest_tap_inside).pointers
        return np.maximum(taps.pointers, ZERO_BUFFER)

    def _redirect(self, pointers: Array) -> None:
        lowest = 0 if self.layout.kind == "maxpool" else ZERO_BUFFER
        highest = self.y.size * self.x.size - 1
        for slot, pointer in self.layout.redirects:
            if not 0 <= slot < len(pointers):
                raise CaseError(f"redirects: slot {slot} is not among 0 to {len(pointers) - 1}.")
            if not lowest <= pointer <= highest:
                raise CaseError(f"redirects: pointer {pointer} is not among {lowest} to {highest}.")
            pointers[slot] = pointer


_BUFFERS = SizedCache(IndirectionBuffer)


def build_buffer(layout: BufferLayout, axes: Axes) -> IndirectionBuffer:
    """As in XNNPACK, a buffer is written once per geometry and serves every later input."""
    y, x = axes
    slots = IndirectionBuffer(layout, y, x).slot_count
    return _BUFFERS.get(4 * slots + _REDIRECT_BYTES * len(layout.redirects), layout, y, x)


def _nearest_tap_inside(axis: Axis, coordinates: Array) -> Array:
    """Max pooling has no zero buffer: a repeated pixel cannot change a maximum."""
    last = axis.size - 1
    raised = np.where(coordinates < 0, coordinates % axis.dilation, coordinates)
    lowered = np.where(raised > last, last - (last - raised) % axis.dilation, raised)
    return np.clip(lowered, 0, last)
