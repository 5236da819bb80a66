"""Following pointers into an image."""

from collections.abc import Iterator

import numpy as np

from ...case.schema import Array
from ..plan import Plan
from ..progress import checkpoint
from ..sheet import Sheet

# Gathered values are reduced while they are still in the processor's cache.
_BLOCK_VALUES = 2**18
# With fewer outputs, a block waits on its weights, or on Python.
_BLOCK_OUTPUTS = 192


def gather(plan: Plan, image: int, pointers: Array, skipped_as: float = 0) -> Array:
    """The pixel behind each pointer, or its stand-in: `[*pointers.shape, channels]`.

    As in memory, a pointer past the image's end reads on into the next image.
    """
    pixels = plan.input[image:].reshape(-1, plan.input.shape[3])
    values = pixels.take(pointers.ravel(), axis=0, mode="clip")
    values[np.flatnonzero(pointers < 0)] = skipped_as  # twice as fast as the mask itself
    for code, stand_in in plan.stand_ins.items():
        if stand_in != skipped_as:
            values[np.flatnonzero(pointers == int(code))] = stand_in
    return values.reshape(*pointers.shape, pixels.shape[1])


def skipped(plan: Plan, pointers: Array) -> Array:
    """The taps that add nothing: they have neither a pixel nor a stand-in."""
    mask = pointers < 0
    for code in plan.stand_ins:
        mask &= pointers != int(code)
    return mask


def blocks(plan: Plan, sheet: Sheet, copies: int = 1) -> Iterator[slice]:
    """The sheet's rows of windows. Each window gathers only what no earlier one shares.

    `copies` is how many arrays of that size the kernel keeps going over.
    """
    return row_blocks(sheet.size, copies * sheet.y.step * sheet.x.step * plan.input.shape[3])


def row_blocks(size: tuple[int, ...], values_per_output: int) -> Iterator[slice]:
    """Rows of outputs, a few at a time."""
    height, width = size
    rows = -(-max(_BLOCK_VALUES // values_per_output, _BLOCK_OUTPUTS) // width)
    for first in range(0, height, rows):
        checkpoint()
        yield slice(first, min(first + rows, height))
