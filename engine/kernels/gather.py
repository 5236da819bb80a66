"""Following pointers into an image."""

from collections.abc import Iterator

import numpy as np

from ..plan import Plan
from ..schema import Array

# Gathered values are reduced while they are still in the second-level cache.
_BLOCK_ELEMENTS = 2**16


def gather(plan: Plan, image: int, pointers: Array) -> Array:
    """The pixel behind each pointer, or its stand-in: `[*pointers.shape, channels]`.

    As in memory, a pointer past the image's end reads on into the next image.
    """
    pixels = plan.input[image:].reshape(-1, plan.input.shape[3])
    values = pixels.take(pointers, axis=0, mode="clip")
    for code, stand_in in plan.stand_ins.items():
        values[pointers == int(code)] = stand_in
    return values


def skipped(plan: Plan, pointers: Array) -> Array:
    """The taps that add nothing: they have neither a pixel nor a stand-in."""
    mask = pointers < 0
    for code in plan.stand_ins:
        mask &= pointers != int(code)
    return mask


def blocks(plan: Plan, outputs: int, at_least: int = 1) -> Iterator[slice]:
    size = max(_BLOCK_ELEMENTS // (plan.kernel_taps * plan.input.shape[3]), at_least)
    size = np.clip(size, 1, max(2**22 // (plan.kernel_taps * plan.input.shape[3]), 1))
    return (slice(first, first + size) for first in range(0, outputs, size))
