"""How many ways lead from each input pixel to the outputs of a layer."""

from math import prod

import numpy as np

from ..case import limits
from ..case.errors import CaseError
from ..case.schema import Array
from ..core.progress import checkpoint
from .planes import NOWHERE, Plane, Reach, upstream


@np.errstate(over="ignore")
def path_counts(plane: Plane) -> Array:
    """Per pixel of the plane's origin, with channels counted as one. Exact up to 2^53."""
    planes = upstream(plane)
    for one in planes:
        limits.ELEMENTS.check(one.size[0] * one.size[1], "A map of path counts")
    additions = sum(
        max(prod(one.size), prod(source.size))
        * sum(reach.taps if reach else 1 for reach in reaches)
        for one in planes
        for source, reaches in one.sources
    )
    limits.PATH_STEPS.check(additions, "A map of path counts")
    counts = {plane: np.ones(plane.size)}
    for current in planes:
        for source, (y, x) in current.sources:
            counts[source] = counts.get(source, 0) + _back(_back(counts[current], y).T, x).T
        if current.sources:
            del counts[current]
    if np.isinf(counts[plane.origin]).any():
        raise CaseError("There are more paths to this layer than a float64 can count.")
    return counts[plane.origin]


def _back(counts: Array, reach: Reach | None) -> Array:
    """Hand each row's counts to the rows that it reads."""
    if reach is None:
        return counts
    limits.ELEMENTS.check(reach.size * counts.shape[1], "A map of path counts")
    read = np.zeros_like(counts, shape=(reach.size, counts.shape[1]))  # in the same memory order
    if reach.sweep and not reach.filled:
        for outputs, rows in reach.sweep.runs():
            checkpoint()
            read[rows] += counts[outputs]
        return read
    for pixels in reach.pixels(np.arange(reach.output_size)):
        checkpoint()
        there = pixels != NOWHERE
        np.add.at(read, pixels[there], counts[there])
    return read
