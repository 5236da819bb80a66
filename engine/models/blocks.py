"""Pixels gathered into blocks, so that a picture of a large input stays small."""

from itertools import product
from typing import NamedTuple, Self

import numpy as np

from ..case.schema import Array
from .fields import Field, Lines

_MOST_RECTANGLES = 2500


class Blocks(NamedTuple):
    """Stretches of one axis. Each runs from one edge up to the next."""

    edges: Array

    @classmethod
    def covering(cls, start: int, end: int, size: int, step: int) -> Self:
        """None of them lies partly on the input and partly on the padding around it."""
        inside, ring = (
            np.arange(0, size, step),
            np.arange(0, max(-start, end - size, 0) + step, step),
        )
        edges = np.concatenate([-ring[:0:-1], inside, size + ring])
        first, last = np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, end)
        return cls(edges[first : max(last, first + 1) + 1])

    @classmethod
    def finest_at_borders(cls, size: int, single: int, most: int) -> Self:
        """Each border keeps some single pixels, and every block has its mirror image."""
        if size <= most:
            return cls(np.arange(size + 1))
        # An even width does not beat against the pattern that a stride of 2 leaves.
        step = 2 * -(-(size - 2 * single) // (2 * (most - 2 * single - 1)))
        half = np.concatenate([np.arange(single), np.arange(single, size // 2 + 1, step)])
        return cls(np.union1d(half, size - half))

    @property
    def starts(self) -> Array:
        return self.edges[:-1]

    def means(self, values: Array) -> Array:
        """Of the rows of an array that the blocks cover whole."""
        return np.add.reduceat(values, self.starts) / np.diff(self.edges)[:, None]

    def reached(self, lines: Lines) -> Lines:
        """The blocks that hold any of each output's lines."""
        before = np.pad(lines.mask.cumsum(axis=1), ((0, 0), (1, 0)))
        at = np.clip(self.edges - lines.start, 0, lines.mask.shape[1])
        return Lines(0, np.diff(before[:, at], axis=1) > 0)


def rectangles(field: Field, rows: Blocks, columns: Blocks) -> Array:
    """Each field on the blocks: lines of flat output, top, left, height and width.

    Where that takes too many, the holes in the fields are filled.
    """
    products = [
        [
            [lines.runs(output) for output in range(len(lines.mask))]
            for lines in map(Blocks.reached, (rows, columns), one)
        ]
        for one in field.products
    ]
    if sum(sum(map(len, y)) * sum(map(len, x)) for y, x in products) > _MOST_RECTANGLES:
        products = [[list(map(_filled, axis)) for axis in one] for one in products]
    found = [
        (output, top, left, height, width)
        for y, x in products
        for output, runs in enumerate(product(y, x))
        for (top, height), (left, width) in product(*runs)
    ]
    return np.array(found, int).reshape(-1, 5)


def _filled(runs: Array) -> Array:
    return np.array([[runs[0, 0], runs[-1].sum() - runs[0, 0]]]) if len(runs) else runs
