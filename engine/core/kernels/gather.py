"""Following pointers into an image."""

from collections.abc import Iterator
from math import prod

import numpy as np

from ...case.schema import Array
from ..plan import Plan
from ..progress import checkpoint
from ..sheet import Band, Sheet

# Gathered values are reduced while they are still in the processor's cache.
_BLOCK_VALUES = 2**18
# With fewer outputs, a block waits on its weights, or on Python.
_BLOCK_OUTPUTS = 192

# glibc hands freed memory back to the system beyond twice the largest array freed so far, and
# getting it again takes longer than a small layer. Freeing these untouched 8 MiB raises that mark.
np.empty(2**23, np.uint8)


def gather(plan: Plan, image: int, pointers: Array, skipped_as: float = 0) -> Array:
    """The pixel behind each pointer, or its stand-in: `[*pointers.shape, channels]`.

    As in memory, a pointer past the image's end reads on into the next image.
    """
    return _follow(plan, image, pointers, np.flatnonzero(pointers < 0), skipped_as)


def gather_band(plan: Plan, image: int, band: Band, skipped_as: float = 0) -> Array:
    """The same for a band, which already knows which of its pointers lead to no pixel."""
    return _follow(plan, image, band.pointers, band.missing, skipped_as)


def _follow(plan: Plan, image: int, pointers: Array, missing: Array, skipped_as: float) -> Array:
    pixels = plan.input[image:].reshape(-1, plan.channels)
    values = pixels.take(pointers.ravel(), axis=0, mode="clip")
    values[missing] = skipped_as
    for code, stand_in in plan.stand_ins.items():
        if stand_in != skipped_as:
            values[missing[pointers.take(missing) == int(code)]] = stand_in
    return values.reshape(*pointers.shape, pixels.shape[1])


def skipped(plan: Plan, pointers: Array) -> Array:
    """The taps that add nothing: they have neither a pixel nor a stand-in."""
    mask = pointers < 0
    for code in plan.stand_ins:
        mask &= pointers != int(code)
    return mask


def bands(plan: Plan, sheet: Sheet, copies: int = 1) -> Iterator[Band]:
    """The sheet, a few rows at a time. Each window gathers only what no earlier one shares.

    `copies` is how many arrays of that size the kernel keeps going over.
    """
    new_pixels = prod([slide.step for slide in sheet.slides])
    for band in sheet.bands(rows_at_once(sheet.size, copies * new_pixels * plan.channels)):
        checkpoint()
        yield band


def rows_at_once(size: tuple[int, ...], values_per_output: int) -> int:
    """How many rows of outputs fit the cache. Rows lie along the first axis, whatever the rank."""
    return -(-max(_BLOCK_VALUES // values_per_output, _BLOCK_OUTPUTS) // prod(size[1:]))
