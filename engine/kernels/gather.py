"""Following pointers into an image."""

from collections.abc import Iterator

from ..plan import Plan
from ..schema import Array
from .sheet import Sheet

# Gathered values are reduced while they are still in the processor's cache.
_BLOCK_TERMS = 2**19
# With fewer outputs, a block waits on its weights, or on Python.
_BLOCK_OUTPUTS = 256


def gather(plan: Plan, image: int, pointers: Array, skipped_as: float = 0) -> Array:
    """The pixel behind each pointer, or its stand-in: `[*pointers.shape, channels]`.

    As in memory, a pointer past the image's end reads on into the next image.
    """
    pixels = plan.input[image:].reshape(-1, plan.input.shape[3])
    values = pixels.take(pointers, axis=0, mode="clip")
    values[pointers < 0] = skipped_as
    for code, stand_in in plan.stand_ins.items():
        if stand_in != skipped_as:
            values[pointers == int(code)] = stand_in
    return values


def skipped(plan: Plan, pointers: Array) -> Array:
    """The taps that add nothing: they have neither a pixel nor a stand-in."""
    mask = pointers < 0
    for code in plan.stand_ins:
        mask &= pointers != int(code)
    return mask


def blocks(plan: Plan, sheet: Sheet) -> Iterator[slice]:
    """The sheet's rows of windows, a few at a time."""
    height, width = sheet.size
    outputs = max(_BLOCK_TERMS // (plan.kernel_taps * plan.input.shape[3]), _BLOCK_OUTPUTS)
    rows = -(-outputs // width)
    return (slice(first, min(first + rows, height)) for first in range(0, height, rows))
