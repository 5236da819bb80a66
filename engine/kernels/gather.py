"""Following pointers into an image."""

from collections.abc import Callable, Iterator

import numpy as np

from ..plan import Plan
from ..schema import Array

# Gathered values are reduced while they are still in the second-level cache.
_BLOCK_ELEMENTS = 2**17
_LARGEST_BLOCK = 2**22

Reader = Callable[[Array], Array]


def reader(plan: Plan, image: int, skipped_as: float = 0) -> Reader:
    """From pointers to their pixels or stand-ins: `[*pointers.shape, channels]`.

    As in memory, a pointer past the image's end reads on into the next image.
    """
    pixels = plan.input[image:].reshape(-1, plan.input.shape[3])
    # NumPy stores a pixel ten times faster as one item than as a row of channels.
    pixel_type = np.dtype((np.void, pixels[0].nbytes))

    def filled_with(value: float) -> Array:
        return np.full_like(pixels[0], value).view(pixel_type)

    blank = filled_with(skipped_as)
    others = {int(code): filled_with(v) for code, v in plan.stand_ins.items() if v != skipped_as}

    def read(pointers: Array) -> Array:
        values = pixels.take(pointers, axis=0, mode="clip")
        whole_pixels = values.view(pixel_type)[..., 0]
        whole_pixels[pointers < 0] = blank
        for code, stand_in in others.items():
            whole_pixels[pointers == code] = stand_in
        return values

    return read


def gather(plan: Plan, image: int, pointers: Array) -> Array:
    """One read, in which a skipped tap gives 0."""
    return reader(plan, image)(pointers)


def skipped(plan: Plan, pointers: Array) -> Array:
    """The taps that add nothing: they have neither a pixel nor a stand-in."""
    mask = pointers < 0
    for code in plan.stand_ins:
        mask &= pointers != int(code)
    return mask


def blocks(plan: Plan, outputs: int, at_least: int = 1) -> Iterator[slice]:
    per_output = plan.kernel_taps * plan.input.shape[3]
    size = max(_BLOCK_ELEMENTS // per_output, min(at_least, _LARGEST_BLOCK // per_output), 1)
    return (slice(first, first + size) for first in range(0, outputs, size))
