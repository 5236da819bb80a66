"""A vector kernel that sums boxes, loading and storing exactly the rectangles that it declared."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from ..case import fills, limits
from ..case.access_case import AccessCase
from ..case.schema import Array
from .access_window import Reach
from .stages import PaddedTensor, Rectangles, Stage


class Outcome(IntEnum):
    """What an element of the output holds in the end."""

    RIGHT = 0
    STRAY = 1  # a load or the store overran, and met another element's memory
    UNDEFINED = 2  # fed from memory that nothing filled
    UNWRITTEN = 3


@dataclass(frozen=True)
class Source:
    """An input as it lies in memory, and the box that each lane sums from it."""

    tensor: PaddedTensor
    box: tuple[int, int]
    values: Array  # the padded buffer, flat, and 0 where it is not defined
    defined: Array

    def load(self, y: Array, x: Array) -> tuple[Array, Array]:
        """The values at any coordinates, and whether they are defined."""
        addresses = self.tensor.address(y, x)
        in_buffer = (addresses >= 0) & (addresses < self.values.size)
        defined = in_buffer & self.defined.take(addresses, mode="clip")
        return self.values.take(addresses, mode="clip"), defined


class Lanes(NamedTuple):
    """For each element of the output, the iteration and the lane in it that stored there last."""

    row: Array
    column: Array
    lane_y: Array
    lane_x: Array


class Boxes(NamedTuple):
    """For each element of the output, its box's corner and the end of the rectangle loaded."""

    top: Array
    left: Array
    loaded_bottom: Array
    loaded_right: Array


@dataclass(frozen=True)
class Filtered:
    sources: tuple[Source, ...]
    lanes: Lanes
    boxes: tuple[Boxes, ...]
    values: Array
    outcomes: Array

    @cached_property
    def counts(self) -> list[int]:
        """By outcome."""
        return np.bincount(self.outcomes.ravel(), minlength=len(Outcome)).tolist()

    def box_rectangles(self, index: int, y: Array, x: Array) -> Rectangles:
        """What those outputs sum from one input."""
        top, left = self.boxes[index].top[y, x], self.boxes[index].left[y, x]
        return top, left, top + self.sources[index].box[0], left + self.sources[index].box[1]

    def terms(self, index: int, y: Array, x: Array, most: int) -> tuple[Array, Array, Array]:
        """The first values that those outputs sum from one input, which are defined, and which
        are not its pixels. Each is `[outputs, taps]`."""
        source, box = self.sources[index], Boxes(*(at[y, x, None] for at in self.boxes[index]))
        offsets = np.divmod(np.arange(min(prod(source.box), most)), source.box[1])
        rows, columns = box.top + offsets[0], box.left + offsets[1]
        values, defined = source.load(rows, columns)
        loaded = (rows < box.loaded_bottom) & (columns < box.loaded_right)
        return values, defined & loaded, ~source.tensor.is_pixel(rows, columns)


@np.errstate(all="ignore")  # a user's infinities
def box_filter(case: AccessCase, stage: Stage) -> Filtered:
    """Each output is the sum of one box from every input."""
    *inputs, output = stage.tensors
    _check_limits(stage)
    sources = tuple(_source(case, index, tensor, output) for index, tensor in enumerate(inputs))
    taps = sum(prod(source.box) for source in sources)
    limits.WINDOW_TAPS.check(taps, "The box filter's kernel")
    limits.TAPS.check(taps * prod(output.access.tensor.size), "The box filter")
    lanes, written, stray = _stores(stage)
    boxes = tuple(_boxes(tensor, output, lanes) for tensor in inputs)
    total, defined = np.zeros(written.shape), np.ones(written.shape, bool)
    for source, (top, left, loaded_bottom, loaded_right) in zip(sources, boxes, strict=True):
        bottom, right = top + source.box[0], left + source.box[1]
        defined &= (bottom <= loaded_bottom) & (right <= loaded_right)
        stray |= ~source.tensor.holds(top, left, bottom, right)
        for y, x in np.ndindex(source.box):
            values, known = source.load(top + y, left + x)
            total += values
            defined &= known
    worst_first = [Outcome.UNWRITTEN, Outcome.UNDEFINED, Outcome.STRAY]
    outcomes = np.select([~written, ~defined, stray], worst_first, Outcome.RIGHT)
    return Filtered(sources, lanes, boxes, np.where(written & defined, total, np.nan), outcomes)


def _check_limits(stage: Stage) -> None:
    store = stage.tensors[-1].access
    stored = max(stage.iteration_count, 1) * store.height * store.width
    limits.FILTERED_ELEMENTS.check(stored, "What the window stores")
    padded = sum(prod(tensor.buffer_shape) for tensor in stage.tensors)
    limits.FILTERED_ELEMENTS.check(padded, "The size of the padded tensors")


def _stores(stage: Stage) -> tuple[Lanes, Array, Array]:
    """Store in the loop's order. Also says which elements were written, and which by mistake."""
    output = stage.tensors[-1]
    rows, columns = np.flatnonzero(stage.y.runs), np.flatnonzero(stage.x.runs)
    vector = np.arange(output.access.height), np.arange(output.access.width)
    every = Lanes(*(index.ravel() for index in np.meshgrid(rows, columns, *vector, indexing="ij")))
    y, x = output.y.first[every.row] + every.lane_y, output.x.first[every.column] + every.lane_x
    addresses = output.address(y, x)
    in_rectangle = (y < output.y.past[every.row]) & (x < output.x.past[every.column])
    (landed,) = (
        in_rectangle & (addresses >= 0) & (addresses < prod(output.buffer_shape))
    ).nonzero()
    last_store = np.full(prod(output.buffer_shape), -1)
    np.maximum.at(last_store, addresses[landed], landed)
    own_y, own_x = np.indices(output.access.tensor.size, sparse=True)
    store = last_store[output.address(own_y, own_x)]
    # The appended 0 is for elements that nothing stored to.
    *lanes, aimed_y = (np.append(each, 0)[store] for each in (*every, y))
    return Lanes(*lanes), store >= 0, aimed_y != own_y


def _boxes(tensor: PaddedTensor, output: PaddedTensor, lanes: Lanes) -> Boxes:
    top = tensor.y.first[lanes.row] + _lane_offset(lanes.lane_y, tensor.y.reach, output.y.reach)
    left = tensor.x.first[lanes.column] + _lane_offset(lanes.lane_x, tensor.x.reach, output.x.reach)
    return Boxes(top, left, tensor.y.past[lanes.row], tensor.x.past[lanes.column])


def _lane_offset(lane: Array, load: Reach, store: Reach) -> Array:
    """Neighbouring lanes lie a stride apart in the input: the ratio of the two scales."""
    return np.minimum(lane * load.scale / store.scale, limits.EXTENT.most).astype(np.int64)


def _source(case: AccessCase, index: int, tensor: PaddedTensor, output: PaddedTensor) -> Source:
    """Padding is defined only where the border has been filled, which is with 0."""
    size = height, width = tensor.access.tensor.size
    y, x = np.array(tensor.y.allocated)[:, None], np.array(tensor.x.allocated)

    def within(top: int, left: int, bottom: int, right: int) -> Array:
        return (y >= top) & (y < bottom) & (x >= left) & (x < right)

    real = defined = tensor.is_pixel(y, x)
    if region := case.input_valid_region:
        (top, left), (rows, columns) = region.anchor, region.size
        defined = real & within(top, left, top + rows, left + columns)
    if not case.border_undefined:
        top, left, bottom, right = case.border
        defined = defined | (~real & within(-top, -left, height + bottom, width + right))
    values = np.zeros(tensor.buffer_shape)
    values[real] = (case.input.array if case.input and index == 0 else _digits(size, index)).ravel()
    box = case.kernel if case.kernel and index == 0 else _largest_box(tensor, output)
    return Source(tensor, box, np.where(defined, values, 0).ravel(), defined.ravel())


def _largest_box(tensor: PaddedTensor, output: PaddedTensor) -> tuple[int, int]:
    """What the access leaves for the last lane."""
    height, width = (
        max(load.extent - int(_lane_offset(np.array(max(store.extent - 1, 0)), load, store)), 1)
        for load, store in ((tensor.y.reach, output.y.reach), (tensor.x.reach, output.x.reach))
    )
    return height, width


def _digits(size: tuple[int, int], seed: int) -> Array:
    """1 to 9, so that a sum is easy to check by eye."""
    return fills.shuffled(size, "int32", seed) % 9 + 1
