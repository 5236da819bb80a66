"""Every window along one axis, described tap by tap, so that a long axis costs no more."""

from typing import NamedTuple

import numpy as np

from ..case.schema import Array
from ..core.axis import Axis


class Sweep(NamedTuple):
    """As the window slides, each tap visits an evenly spaced run of positions."""

    axis: Axis

    def runs(self) -> list[tuple[slice, slice]]:
        """For each tap that ever reads a pixel: those outputs, and the pixel of each."""
        first_output, first_pixel, count = self._visits(0, self.axis.size)
        output_step, pixel_step = self._steps
        return [
            (
                slice(output, output + length * output_step, output_step),
                slice(pixel, pixel + length * pixel_step, pixel_step),
            )
            for output, pixel, length in np.stack([first_output, first_pixel, count], 1).tolist()
            if length
        ]

    def runs_past_input(self) -> list[slice]:
        """The outputs at which each tap lies before the first pixel, and after the last."""
        step, _ = self._steps
        sides = self._visits(None, 0), self._visits(self.axis.size, None)
        return [
            slice(output, output + length * step, step)
            for outputs, _, counts in sides
            for output, length in zip(outputs.tolist(), counts.tolist(), strict=True)
            if length
        ]

    @property
    def meets_padding(self) -> bool:
        """What ceil mode reaches beyond the padding does not count."""
        axis = self.axis
        start, end = (None, None) if axis.transposed else (-axis.before, axis.size + axis.after)
        return bool(self._visits(start, 0)[2].any() or self._visits(axis.size, end)[2].any())

    # The rest is for windows that slide, not for a transposed convolution.

    @property
    def left_over(self) -> int:
        """The padding and pixels behind the last window."""
        return self.axis.after - self.axis.past_end

    @property
    def overhangs(self) -> bool:
        return self.axis.past_end > max(self.axis.after, 0)

    @property
    def empty_windows(self) -> int:
        first_output, _, count = self._visits(0, self.axis.size)
        return self.axis.output_size - _covered(first_output, count)

    @property
    def pixels_read(self) -> int:
        """Pixels a stride apart are numbered consecutively here, so that each run is unbroken."""
        _, first_pixel, count = self._visits(0, self.axis.size)
        place, phase = np.divmod(first_pixel, self.axis.stride)
        return _covered(phase * self.axis.size + place, count)

    @property
    def _steps(self) -> tuple[int, int]:
        """How far the output and the position move from one visit of a tap to the next."""
        return (self.axis.stride, 1) if self.axis.transposed else (1, self.axis.stride)

    def _visits(self, start: int | None, end: int | None) -> tuple[Array, Array, Array]:
        """Each tap's first output, first position and count of visits in a range of positions."""
        output_step, position_step = self._steps
        coordinates = self.axis.coordinates(np.zeros(1, int))[:, 0]
        output = -coordinates % output_step  # a transposed tap lies on holes until then
        position = (coordinates + output) // output_step
        stop = -((output - self.axis.output_size) // output_step)
        if end is not None:
            stop = np.minimum(stop, -((position - end) // position_step))
        first = 0 if start is None else np.maximum(-((position - start) // position_step), 0)
        count = np.maximum(stop - first, 0)
        return output + first * output_step, position + first * position_step, count


def _covered(starts: Array, lengths: Array) -> int:
    """How many whole numbers lie in at least one of those ranges."""
    order = np.argsort(starts)
    starts, ends = starts[order], np.maximum.accumulate((starts + lengths)[order])
    return int((ends - np.maximum(starts, np.r_[starts[0], ends[:-1]])).sum())
