"""The Compute Library's access windows: shrink the window, grow the padding, find what is valid."""

from dataclasses import dataclass, replace
from math import floor
from typing import Any, NamedTuple

import numpy as np

from ..case.access_case import Access, AccessCase, Region
from ..case.errors import Undefined
from ..case.layouts import Pads
from ..case.schema import Array, Json
from ..core.axis import truncated_quotient


class Dimension(NamedTuple):
    start: int
    end: int
    step: int


class ExecutionWindow(NamedTuple):
    y: Dimension
    x: Dimension


class Reach(NamedTuple):
    """One axis of an access. As in the library, its arithmetic is float32 and then truncated."""

    offset: int
    extent: int
    scale: float

    def scaled(self, position: int | Array) -> Any:
        return np.float32(position) * np.float32(self.scale)

    def unscaled(self, element: int) -> int:
        return int(np.float32(element) / np.float32(self.scale))

    def at(self, positions: Array) -> tuple[Array, Array]:
        """The first and past-the-last element of the iteration at each position."""
        first = self.scaled(positions) + self.offset
        return first.astype(np.int64), (first + self.extent).astype(np.int64)

    def touched(self, dimension: Dimension) -> tuple[int, int]:
        """The same over the whole window, whose last iteration is taken to be at `end - step`."""
        first, past = self.at(np.array([dimension.start, dimension.end - dimension.step]))
        return int(first[0]), int(past[1])


class Adjustment(NamedTuple):
    """One call of `adjust_up` or `adjust_down`, and the end of the window that it moved."""

    access: int
    axis: str
    moved: str  # "start" or "end"
    required: int
    available: int
    step: int
    adjusted: int
    before: int
    after: int


class ValidRegion(NamedTuple):
    anchor: tuple[int, int]
    size: tuple[int, int]

    @property
    def wraps(self) -> bool:
        """The library's sizes are unsigned."""
        return min(self.size) < 0


@dataclass(frozen=True)
class ConfiguredAccess:
    padding: Pads
    needed_padding: Pads
    valid_region: ValidRegion


@dataclass(frozen=True)
class Configuration:
    """What `update_window_and_padding` leaves behind."""

    window: ExecutionWindow
    adjustments: tuple[Adjustment, ...]
    accesses: tuple[ConfiguredAccess, ...] = ()

    @property
    def emptied(self) -> bool:
        """Whether locked tensors have left no iteration."""
        return bool(self.adjustments) and any(axis.start == axis.end for axis in self.window)

    def check_regions(self) -> None:
        for access in self.accesses:
            if access.valid_region.wraps:
                size = list(access.valid_region.size)
                raise Undefined(
                    f"The valid region's size {size} is negative and wraps to about 2^64."
                )

    def to_json(self) -> Json:
        return {
            "window": {"x": self.window.x, "y": self.window.y},
            "window_changed": bool(self.adjustments),
            "accesses": [
                vars(access) | {"valid_region": access.valid_region._asdict()}
                for access in self.accesses
            ],
        }


def adjust_up(required: int, available: int, step: int) -> int:
    """Move `required` by whole steps to the first value at or above `available`."""
    return required + step * _steps_to_cover(available - required, step)


def adjust_down(required: int, available: int, step: int) -> int:
    """Move `required` by whole steps to the first value at or below `available`."""
    return required - step * _steps_to_cover(required - available, step)


def _steps_to_cover(distance: int, step: int) -> int:
    if step <= 0:
        raise Undefined(f"The window cannot be adjusted in scaled steps of {step}.")
    return truncated_quotient(distance + step - 1, step)


def given_window(case: AccessCase) -> ExecutionWindow:
    return ExecutionWindow(Dimension(*case.window.y), Dimension(*case.window.x))


def reaches(access: Access) -> tuple[Reach, Reach]:
    y = Reach(access.y, access.height, access.scale_y)
    x = Reach(access.x, access.width, access.scale_x)
    if min(y.scale, x.scale) <= 0 or min(y.extent, x.extent) < 0:
        raise Undefined("An access needs scales above 0, and no negative width or height.")
    return y, x


def needed_padding(access: Access, window: ExecutionWindow) -> Pads:
    y, x = reaches(access)
    (top, bottom), (left, right) = y.touched(window.y), x.touched(window.x)
    height, width = access.tensor.size
    return max(-top, 0), max(-left, 0), max(bottom - height, 0), max(right - width, 0)


def configure(case: AccessCase) -> Configuration:
    configured = worked_out(case)
    configured.check_regions()
    return configured


def worked_out(case: AccessCase) -> Configuration:
    """Shrink the window for every locked tensor, then grow every other tensor's padding."""
    given = given_window(case)
    shrunk = Configuration(given, ())
    for index, access in enumerate(case.accesses):
        if not access.tensor.resizable:
            shrunk = _update_window_if_needed(shrunk, index, access)
    accesses = tuple(
        ConfiguredAccess(
            _update_padding_if_needed(access, shrunk.window),
            needed_padding(access, given),
            _valid_region(case, access, shrunk.window),
        )
        for access in case.accesses
    )
    return replace(shrunk, accesses=accesses)


def _covering(access: Access, window: ExecutionWindow) -> Pads:
    top, left, bottom, right = map(max, access.tensor.padding, needed_padding(access, window))
    return top, left, bottom, right


def _update_padding_if_needed(access: Access, window: ExecutionWindow) -> Pads:
    return _covering(access, window) if access.tensor.resizable else access.tensor.padding


def _update_window_if_needed(state: Configuration, index: int, access: Access) -> Configuration:
    """Room comes from strides, so one side's spare padding can serve the opposite side."""
    if _covering(access, state.window) == access.tensor.padding:
        return state
    (height, width), (top, left, bottom, right) = access.tensor.size, access.tensor.padding
    rows, row_stride = top + height + bottom, left + width + right
    adjustments = list(state.adjustments)

    def shrink(axis: str, reach: Reach, size: int, room: int, total: int) -> tuple[Dimension, int]:
        start, end, step = dimension = getattr(state.window, axis)
        (low, high), scaled_step, used = reach.touched(dimension), int(reach.scaled(step)), 0
        if low < 0:
            if low < -room:
                adjusted = adjust_up(low, -room, scaled_step)
                start = min(reach.unscaled(adjusted - reach.offset), end)
                call = low, -room, scaled_step, adjusted
                adjustments.append(Adjustment(index, axis, "start", *call, dimension.start, start))
            used = max(0, floor(-reach.scaled(start)) - reach.offset)
        if high > max(size, total - used):
            adjusted = adjust_down(high, total - used, scaled_step)
            last = int(adjusted + reach.scaled(step) - reach.offset - reach.extent)
            end = max(start, reach.unscaled(last))
            call = high, total - used, scaled_step, adjusted
            adjustments.append(Adjustment(index, axis, "end", *call, dimension.end, end))
        return Dimension(start, end, step), used

    reach_y, reach_x = reaches(access)
    y, used_rows = shrink("y", reach_y, height, top, rows)
    # A one-row tensor has rank 1, so its whole buffer stands in for the row stride.
    pitch = rows * row_stride if height == 1 else row_stride
    room = min((top - used_rows) * row_stride + left, pitch - width)
    x, _ = shrink("x", reach_x, width, room, pitch)
    for axis, (start, end, step) in (("y", y), ("x", x)):
        if end < start or (step and (end - start) % step):
            raise Undefined(
                f"The window's {axis} range {start} to {end} is not a whole number of steps "
                f"of {step}, which fails an assertion."
            )
    return Configuration(ExecutionWindow(y, x), tuple(adjustments))


def _valid_region(case: AccessCase, access: Access, window: ExecutionWindow) -> ValidRegion:
    given = case.input_valid_region or Region(anchor=(0, 0), size=access.tensor.size)
    border = case.border if case.border_undefined else (0, 0, 0, 0)
    anchor, size = list(given.anchor), list(given.size)
    for axis in (1,) if access.tensor.size[0] == 1 else (1, 0):
        reach, (start, end, step) = reaches(access)[axis], window[axis]
        first, past_last = given.anchor[axis], given.anchor[axis] + size[axis]
        anchor[axis] = max(int(reach.scaled(start)), first + border[axis]) + reach.offset
        written = int(reach.scaled(end - step) + reach.extent)
        extent = min(past_last - border[axis + 2], written) - anchor[axis]
        # A TensorShape that is given a 0 clears itself; a later y size then turns x into 1.
        if extent == 0:
            size = [0, 0]
        elif axis:
            size = [size[0], extent]
        else:
            size = [extent, size[1] or 1]
    return ValidRegion((anchor[0], anchor[1]), (size[0], size[1]))
