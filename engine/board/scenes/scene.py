"""One channel of a plan, computed for the outputs in view and laid out on a grid of input cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...case.schema import Array
from ...core.axis import Axis, NoPixel
from ...core.execute import execute, trace, traps_sprung
from ...core.kernels.gather import gather, skipped
from ...core.plan import Plan, Step
from ...core.taps import Taps, pointers_to
from .viewport import Viewport, cells_at, shown_coordinates, thumbnail_positions


@dataclass(frozen=True, eq=False)
class Scene:
    """Per-tap arrays are `[taps, outputs]`; per-cell arrays are `[input rows, input columns]`."""

    whole: Plan
    viewport: Viewport
    image: int = 0
    channel: int = 0
    input_channel: int = 0  # among those that feed `channel`

    @cached_property
    def plan(self) -> Plan:
        return self.whole.only_channel(self.channel)

    @cached_property
    def taps(self) -> Taps:
        return self.plan.taps(self.viewport.outputs(self.plan.x.output_size))

    @cached_property
    def steps(self) -> list[Step]:
        return trace(self.plan, self.image, self.taps)

    @property
    def output(self) -> Array:
        return self.steps[-1].value.reshape(self.viewport.shape)

    @cached_property
    def undefined(self) -> list[str]:
        """For each output, why it is undefined, or nothing."""
        reasons = np.full(len(self.taps.outputs), "", object)
        for reason, caught in reversed(traps_sprung(self.plan, self.image, self.taps)):
            reasons[caught] = reason
        return reasons.tolist()

    @cached_property
    def divisors(self) -> Array:
        return self.plan.divisor.of(self.taps)

    @property
    def divides(self) -> bool:
        """Does the divisor enter the result? The root of a sum has none."""
        if self.plan.case.op != "l2_pool":
            return self.plan.case.op == "avg_pool"
        return any(np.ndim(step.operand) == 2 for step in self.steps)

    @property
    def kernel_positions(self) -> tuple[Array, Array]:
        y, x, _ = np.indices((self.plan.y.kernel, self.plan.x.kernel, 1), sparse=True)
        return y, x

    @cached_property
    def pointers(self) -> Array:
        return self.per_tap(self.taps.pointers)

    @cached_property
    def skipped(self) -> Array:
        return skipped(self.plan, self.pointers)

    @cached_property
    def strays(self) -> Array:
        """The taps that read something other than what lies where they aim."""
        aimed = self.per_tap(self.taps.aimed)
        return (np.maximum(aimed, -1) != np.maximum(self.pointers, -1)) & ~self.skipped

    @cached_property
    def tap_values(self) -> Array:
        return gather(self._shown_channel, self.image, self.pointers)[..., 0]

    @cached_property
    def tap_kinds(self) -> Array:
        """0 where a tap aims at a real pixel, else the `NoPixel` that lies there."""
        return self.per_tap(np.minimum(self._pixels_at(self.taps.y, self.taps.x), 0))

    @cached_property
    def rows(self) -> Array:
        read = self._read_at[0][self.pointers >= 0]
        return shown_coordinates(self.plan.y, self.viewport.rows, self.taps.y, read)

    @cached_property
    def columns(self) -> Array:
        read = self._read_at[1][self.pointers >= 0]
        return shown_coordinates(self.plan.x, self.viewport.columns, self.taps.x, read)

    @property
    def ring(self) -> tuple[int, int]:
        """The rows and columns that a separate pad operator put before the first real pixel."""
        top, left, _, _ = self.plan.separate_pad or (0, 0, 0, 0)
        return top, left

    @property
    def pixel_coordinates(self) -> tuple[Array, Array]:
        """The shown rows and columns in the user's pixels; a hole lies between two of them."""
        rows = (self.rows - self.ring[0]) / self.plan.y.pixel_pitch
        return rows, (self.columns - self.ring[1]) / self.plan.x.pixel_pitch

    @cached_property
    def aimed_cells(self) -> Array:
        return self.per_tap(cells_at(self.rows, self.columns, self.taps.y, self.taps.x))

    @cached_property
    def read_cells(self) -> Array:
        """A tap that reads a stand-in counts as reading where it aims; a skipped one has -1."""
        stand_in = np.where(self.skipped, -1, self.aimed_cells)
        return np.where(self.pointers >= 0, self.cells_of(self.pointers), stand_in)

    @cached_property
    def cell_pixels(self) -> Array:
        """The index of the real pixel in each cell, or the `NoPixel` that lies there."""
        return self._pixels_at(self.rows[:, None], self.columns)

    @cached_property
    def cell_values(self) -> tuple[Array, Array]:
        """What each cell holds, and whether it holds anything.

        Padding is stored nowhere, so it shows what the taps that aim at it really read.
        """
        y, x = self.plan.axes
        pixels = pointers_to(y.pixels(self.rows)[:, None], x.pixels(self.columns), x.size)
        values, held = self.values_of(pixels), pixels >= 0
        outside = (self.aimed_cells >= 0) & ~held.flat[self.aimed_cells] & ~self.skipped
        for reading in (outside & (self.pointers >= 0), outside & (self.pointers < 0)):
            values.flat[self.aimed_cells[reading]] = self.tap_values[reading]
            held.flat[self.aimed_cells[reading]] = True
        return np.where(held, values, np.nan), held

    @cached_property
    def unread_cells(self) -> Array:
        """Pixels and padding that no window of the whole output reaches."""
        rows = _reached(self.plan.y, self.viewport.rows, self.rows)
        unread = ~np.outer(rows, _reached(self.plan.x, self.viewport.columns, self.columns))
        for cells in (self.aimed_cells, self.read_cells):
            unread.flat[cells[cells >= 0]] = False
        return unread & (self.cell_pixels >= NoPixel.PADDING)

    def per_tap(self, table: Array) -> Array:
        shape = self.plan.y.kernel, self.plan.x.kernel, len(self.taps.outputs)
        return np.broadcast_to(table, shape).reshape(self.plan.kernel_taps, -1)

    def values_of(self, pointers: Array) -> Array:
        return gather(self._shown_channel, self.image, pointers)[..., 0].astype(np.float64)

    def cells_of(self, pointers: Array) -> Array:
        cells = cells_at(self.rows, self.columns, *self._coordinates_of(pointers))
        return np.where(pointers >= 0, cells, -1)

    def thumbnail(self) -> Array:
        """A sample of the whole output."""
        rows, columns = thumbnail_positions(self.plan.output_size)
        outputs = (rows[:, None] * self.plan.x.output_size + columns).ravel()
        one_image = self.plan.but(input=self.plan.input[self.image : self.image + 1])
        return execute(one_image, outputs).values.reshape(len(rows), len(columns))

    @cached_property
    def _shown_channel(self) -> Plan:
        shown = self.plan.input[..., self.input_channel : self.input_channel + 1]
        return self.plan.but(input=np.ascontiguousarray(shown))

    @cached_property
    def _read_at(self) -> tuple[Array, Array]:
        return self._coordinates_of(self.pointers)

    def _coordinates_of(self, pointers: Array) -> tuple[Array, Array]:
        y, x = np.divmod(pointers, self.plan.x.size)
        return y * self.plan.y.pixel_pitch, x * self.plan.x.pixel_pitch

    def _pixels_at(self, y: Array, x: Array) -> Array:
        """As the user sees it: what a separate pad operator wrote is padding too."""
        rows, columns = self.plan.y.pixels(y), self.plan.x.pixels(x)
        if self.plan.separate_pad is None:
            return pointers_to(rows, columns, self.plan.x.size)
        rows, columns = (
            np.where((at >= 0) & ((at < first) | (at >= first + size)), NoPixel.PADDING, at)
            for at, first, size in zip(
                (rows, columns), self.ring, self.plan.case.input_size, strict=True
            )
        )
        return pointers_to(rows, columns, self.plan.x.size)


def _reached(axis: Axis, shown: range, coordinates: Array) -> Array:
    nearby = np.arange(
        max(shown.start - axis.span, 0), min(shown.stop + axis.span, axis.output_size)
    )
    return np.isin(coordinates, axis.coordinates(nearby))
