"""One channel of a plan, computed for the outputs in view and laid out on a grid of input cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product

import numpy as np

from ...case.schema import Array
from ...core.axis import Axis, NoPixel
from ...core.execute import StepResult, trace, traps_sprung
from ...core.kernels.gather import gather, skipped
from ...core.plan import Plan
from ...core.taps import Taps, pointers_to, positions_of
from .viewport import MOST_CELLS_AT, Viewport, cells_at, elided, flat_indices, shown_coordinates

_TERMS_PER_PASS = 2**20


@dataclass(frozen=True, eq=False)
class Scene:
    """Per-tap arrays are `[taps, outputs]`; per-cell arrays have the input's axes."""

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
        # The whole plan keeps its pointer buffer, which a copy would have to build again.
        return self.whole.taps(flat_indices(self.viewport.positions, self.plan.output_size))

    @cached_property
    def output_positions(self) -> list[tuple[int, ...]]:
        return list(product(*self.viewport))

    @cached_property
    def tap_positions(self) -> list[tuple[int, ...]]:
        """Where each tap lies in the kernel."""
        return list(product(*map(range, self.plan.kernel_size)))

    @cached_property
    def steps(self) -> list[StepResult]:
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
        return self.plan.operator.divides or self.plan.finish.divides

    @property
    def pointers(self) -> Array:
        return self.taps.pointers

    @cached_property
    def absent(self) -> Array:
        """The places in the table that are no taps, because an adaptive window is short."""
        return self.taps.aimed == NoPixel.ABSENT

    @cached_property
    def skipped(self) -> Array:
        return skipped(self.plan, self.pointers)

    @cached_property
    def strays(self) -> Array:
        """The taps that read something other than what lies where they aim."""
        return (np.maximum(self.taps.aimed, -1) != np.maximum(self.pointers, -1)) & ~self.skipped

    @cached_property
    def tap_values(self) -> Array:
        return gather(self._shown_channel, self.image, self.pointers)[..., 0]

    @cached_property
    def tap_kinds(self) -> Array:
        """0 where a tap aims at a real pixel, else the `NoPixel` that lies there."""
        kinds = np.minimum(self._pixels_at(self.taps.coordinates), 0)
        return np.where(self.absent, NoPixel.ABSENT, kinds)

    @cached_property
    def coordinates(self) -> tuple[Array, ...]:
        """The input coordinates that are shown along each axis."""
        read = self._coordinates_of(self.pointers[self.pointers >= 0])
        shown = []
        for index, most in enumerate(MOST_CELLS_AT[self.plan.rank]):
            reached = self.taps.coordinates[index]
            if index >= self.plan.rank - 2:  # Of a volume, only the window's own slices are shown.
                axis, outputs = self.plan.axes[index], self.viewport[index]
                reached = shown_coordinates(axis, outputs, reached, most)
            shown.append(elided(np.union1d(reached, read[index]), most))
        return tuple(shown)

    @property
    def ring(self) -> tuple[int, ...]:
        """Along each axis, the cells that a separate pad operator put before the first pixel."""
        return (self.plan.separate_pad or (0,) * self.plan.rank)[: self.plan.rank]

    @property
    def pixel_coordinates(self) -> list[Array]:
        """The shown coordinates in the user's pixels. A hole lies between two of them."""
        along = zip(self.plan.axes, self.coordinates, self.ring, strict=True)
        return [(shown - ring) / axis.pixel_pitch for axis, shown, ring in along]

    @cached_property
    def aimed_cells(self) -> Array:
        aimed = [self.taps.along(index) for index in range(self.plan.rank)]
        return np.where(self.absent, -1, cells_at(self.coordinates, aimed))

    @cached_property
    def read_cells(self) -> Array:
        """A tap that reads a stand-in counts as reading where it aims; a skipped one has -1."""
        stand_in = np.where(self.skipped, -1, self.aimed_cells)
        return np.where(self.pointers >= 0, self.cells_of(self.pointers), stand_in)

    @cached_property
    def cell_pixels(self) -> Array:
        """The index of the real pixel in each cell, or the `NoPixel` that lies there."""
        return self._on_grid(self._pixels_at([shown[:, None] for shown in self.coordinates]))

    @cached_property
    def cell_pointers(self) -> Array:
        """Like `cell_pixels`, but as the kernel sees it: a separate pad's cells are pixels."""
        axes = self.plan.axes
        along = [axis.pixels(at[:, None]) for axis, at in zip(axes, self.coordinates, strict=True)]
        return self._on_grid(pointers_to(along, axes))

    @cached_property
    def cell_values(self) -> tuple[Array, Array]:
        """What each cell holds, and whether it holds anything.

        Padding is stored nowhere, so it shows what the taps that aim at it really read.
        """
        values, held = self.values_of(self.cell_pointers), self.cell_pointers >= 0
        outside = (self.aimed_cells >= 0) & ~held.flat[self.aimed_cells] & ~self.skipped
        for reading in (outside & (self.pointers >= 0), outside & (self.pointers < 0)):
            values.flat[self.aimed_cells[reading]] = self.tap_values[reading]
            held.flat[self.aimed_cells[reading]] = True
        return np.where(held, values, np.nan), held

    @cached_property
    def unread_cells(self) -> Array:
        """Pixels and padding that no window of the whole output reaches."""
        unread = ~reduce(np.logical_and.outer, map(_reached, self.plan.axes, self.coordinates))
        for cells in (self.aimed_cells, self.read_cells):
            unread.flat[cells[cells >= 0]] = False
        return unread & (self.cell_pixels >= NoPixel.PADDING)

    def values_of(self, pointers: Array) -> Array:
        return gather(self._shown_channel, self.image, pointers)[..., 0].astype(np.float64)

    def cells_of(self, pointers: Array) -> Array:
        cells = cells_at(self.coordinates, self._coordinates_of(pointers))
        return np.where(pointers >= 0, cells, -1)

    def thumbnail(self, region: Sequence[range]) -> Array:
        """A sample of those rows and columns of the output; in a volume, of the slice in view."""
        sampled = self.viewport.sampled(region)
        outputs = flat_indices(sampled, self.plan.output_size)
        step = max(_TERMS_PER_PASS // self.plan.terms, 1)
        tables = (self.whole.taps(outputs[at : at + step]) for at in range(0, len(outputs), step))
        values = np.concatenate([trace(self.plan, self.image, taps)[-1].value for taps in tables])
        return values.reshape(-1, len(sampled[-1]))

    @cached_property
    def _shown_channel(self) -> Plan:
        shown = self.plan.input[..., self.input_channel : self.input_channel + 1]
        return self.plan.but(input=np.ascontiguousarray(shown))

    def _on_grid(self, per_cell: Array) -> Array:
        return per_cell.reshape([len(shown) for shown in self.coordinates])

    def _coordinates_of(self, pointers: Array) -> list[Array]:
        pixels = positions_of(pointers, self.plan.input_size)
        return [at * axis.pixel_pitch for at, axis in zip(pixels, self.plan.axes, strict=True)]

    def _pixels_at(self, coordinates: Sequence[Array]) -> Array:
        """As the user sees it: what a separate pad operator wrote is padding too."""
        pixels = list(map(Axis.pixels, self.plan.axes, coordinates))
        if self.plan.separate_pad is not None:
            along = zip(pixels, self.ring, self.plan.case.input_size, strict=True)
            pixels = [
                np.where((at >= 0) & ((at < first) | (at >= first + size)), NoPixel.PADDING, at)
                for at, first, size in along
            ]
        return pointers_to(pixels, self.plan.axes)


def _reached(axis: Axis, coordinates: Array) -> Array:
    """Which coordinates some window has a tap on."""
    if axis.adaptive:  # These windows cover the whole input.
        return np.ones(len(coordinates), bool)
    # Every window is the first one, moved along by a whole number of steps.
    first_window = axis.coordinates(np.zeros(1, int))
    output, rest = np.divmod(coordinates - first_window, 1 if axis.transposed else axis.stride)
    return ((rest == 0) & (output >= 0) & (output < axis.output_size)).any(axis=0)
