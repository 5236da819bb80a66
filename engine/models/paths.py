"""How many ways lead from each input pixel to the outputs of a layer."""

from math import prod

import numpy as np

from ..case import limits
from ..case.errors import CaseError
from ..case.schema import Array
from ..core.progress import checkpoint
from .planes import NOWHERE, AxisReach, Plane, upstream


@np.errstate(over="ignore")
def path_counts(plane: Plane) -> Array:
    """Per pixel of the plane's origin, with channels counted as one. Exact up to 2^53."""
    planes = upstream(plane)
    for one in planes:
        limits.ELEMENTS.check(prod(one.size), "A map of path counts")
    additions = sum(
        max(prod(one.size), prod(source.size))
        * sum(reach.taps if reach else 1 for reach in reaches)
        for one in planes
        for source, reaches in one.sources
    )
    limits.PATH_STEPS.check(additions, "A map of path counts")
    counts = {plane: np.ones(plane.size)}
    for current in planes:
        for source, reaches in current.sources:
            handed = counts[current]
            for axis, reach in enumerate(reaches):
                handed = _back(handed.swapaxes(0, axis), reach).swapaxes(0, axis)
            counts[source] = counts.get(source, 0) + handed
        if current.sources:
            del counts[current]
    if np.isinf(counts[plane.origin]).any():
        raise CaseError("There are more paths to this layer than a float64 can count.")
    return counts[plane.origin]


def _back(counts: Array, reach: AxisReach | None) -> Array:
    """Along the first axis, hand each output's counts to the positions that it reads."""
    if reach is None:
        return counts
    shape = reach.size, *counts.shape[1:]
    limits.ELEMENTS.check(prod(shape), "A map of path counts")
    read = np.zeros_like(counts, shape=shape)  # in the same memory order, which is quicker
    if reach.sweep and not reach.filled:
        for outputs, positions in reach.sweep.runs():
            checkpoint()
            read[positions] += counts[outputs]
        return read
    for pixels in reach.pixels(np.arange(reach.output_size)):
        checkpoint()
        there = pixels != NOWHERE
        np.add.at(read, pixels[there], counts[there])
    return read
