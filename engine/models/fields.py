"""Receptive fields: the input pixels on which an output depends, exactly.

Along one way through the network, a field is a product: some positions along each axis, in every
combination. Where branches join it is a union of such products. Most of those lie inside another,
and are dropped.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from math import prod
from operator import and_
from typing import NamedTuple, Self

import numpy as np

from ..case import limits
from ..case.errors import CaseError
from ..case.schema import Array
from ..core.progress import checkpoint
from .planes import NOWHERE, AxisReach, Plane, upstream

_MOST_PRODUCTS = 60  # `_census` gives each product one bit of an int64


class Coverage(NamedTuple):
    """For each of some outputs along one axis, the positions that it depends on."""

    start: int  # the position of the mask's first column
    mask: Array  # [outputs, positions]

    @classmethod
    def at(cls, count: int, outputs: Array, positions: Array) -> Self:
        start, end = (int(positions.min()), int(positions.max()) + 1) if positions.size else (0, 0)
        limits.ELEMENTS.check(count * (end - start), "A receptive field's length × outputs")
        mask = np.zeros((count, end - start), bool)
        mask[outputs, positions - start] = True
        return cls(start, mask)

    @property
    def end(self) -> int:
        return self.start + self.mask.shape[1]

    def through(self, reach: AxisReach | None, endless: bool) -> "Coverage":
        """What is covered one step further back. If `endless`, padding counts as pixels."""
        if reach is None:
            return self
        outputs, columns = np.nonzero(self.mask)
        read = (reach.aim if endless else reach.pixels)(np.arange(self.start, self.end))
        limits.TAPS.check(len(read) * len(columns), "A receptive field's length × kernel size")
        read = read[:, columns]
        there = read != NOWHERE
        return Coverage.at(len(self.mask), np.broadcast_to(outputs, read.shape)[there], read[there])

    def over(self, start: int, end: int) -> Array:
        """The mask on a range of positions that includes its own."""
        mask = np.zeros((len(self.mask), end - start), bool)
        mask[:, self.start - start : self.end - start] = self.mask
        return mask

    def within(self, other: "Coverage") -> bool:
        if self.start < other.start or self.end > other.end:
            return False
        return not (self.over(other.start, other.end) & ~other.mask).any()

    def union(self, other: "Coverage") -> "Coverage":
        start, end = min(self.start, other.start), max(self.end, other.end)
        return Coverage(start, self.over(start, end) | other.over(start, end))

    def length(self, output: int) -> int:
        """From the first position to the last, holes included."""
        held = np.flatnonzero(self.mask[output])
        return int(held[-1] - held[0]) + 1 if held.size else 0

    def runs(self, output: int) -> Array:
        """The first position and the length of each unbroken stretch: `[runs, 2]`."""
        edges = np.flatnonzero(np.diff(self.mask[output], prepend=False, append=False))
        return np.stack([edges[::2] + self.start, edges[1::2] - edges[::2]], axis=1)


Product = tuple[Coverage, ...]  # one for each axis


@dataclass(frozen=True)
class Field:
    """The fields of a block of outputs, each the union of its part in every product."""

    products: tuple[Product, ...]
    outputs: tuple[int, ...]  # how many along each axis

    @cached_property
    def areas(self) -> Array:
        """How many positions each output's field has."""
        if not self.products:
            return np.zeros(self.outputs, int)
        kinds, counts = zip(*map(_census, zip(*self.products, strict=True)), strict=True)
        limits.ELEMENTS.check(prod(map(len, kinds)), "Counting a receptive field")
        # A position is in the field if one and the same product holds it along every axis.
        areas = reduce(np.bitwise_and.outer, kinds) != 0
        for count in counts:  # each turn replaces one axis of kinds by that axis's outputs
            areas = np.tensordot(areas, count, (0, 1))
        return areas

    @cached_property
    def hull(self) -> Product | None:
        if not self.products:
            return None
        return tuple(reduce(Coverage.union, lines) for lines in zip(*self.products, strict=True))


class Fields(NamedTuple):
    real: Field  # on the pixels of the input
    endless: Field  # as they would be if the input had no edges

    @property
    def padding_share(self) -> Array:
        """How much of each field is padding."""
        whole = self.endless.areas
        return (whole - self.real.areas).clip(0) / np.maximum(whole, 1)


def receptive_fields(plane: Plane, *outputs: range) -> Fields:
    """The fields on the plane's origin of a block of its outputs, given as one range an axis."""
    block = tuple(Coverage.at(len(part), np.arange(len(part)), np.array(part)) for part in outputs)
    shape = tuple(map(len, outputs))
    return Fields(*(Field(_traced(plane, block, endless), shape) for endless in (False, True)))


def _traced(plane: Plane, outputs: Product, endless: bool) -> tuple[Product, ...]:
    origin, waiting = plane.origin, {plane: [outputs]}
    for current in upstream(plane):
        checkpoint()
        for product in waiting.pop(current, []) if current.sources else ():
            for source, reaches in current.sources:
                pairs = zip(product, reaches, strict=True)
                read = tuple(lines.through(reach, endless) for lines, reach in pairs)
                if all(lines.mask.size for lines in read):
                    waiting[source] = _added(waiting.get(source, []), read)
    return tuple(waiting.get(origin, ()))


def _added(products: list[Product], new: Product) -> list[Product]:
    """The union with one more product. A product that lies inside another is dropped."""
    kept: list[Product] = []
    for index, old in enumerate(products):
        new_inside = list(map(Coverage.within, new, old))
        old_inside = list(map(Coverage.within, old, new))
        if all(new_inside):
            return kept + products[index:]
        # Two products that differ along one axis alone make up a single product.
        if sum(map(and_, new_inside, old_inside)) == len(new) - 1:
            new = tuple(map(Coverage.union, new, old))
        elif not all(old_inside):
            kept.append(old)
    if len(kept) == _MOST_PRODUCTS:
        raise CaseError(f"The field is a union of more than {_MOST_PRODUCTS} different shapes.")
    return [*kept, new]


def _census(lines: tuple[Coverage, ...]) -> tuple[Array, Array]:
    """Sort one axis's positions into kinds, by the products that hold them.

    Gives the kinds, each with a bit for every such product, and their counts: `[outputs, kinds]`.
    """
    start, end = min(one.start for one in lines), max(one.end for one in lines)
    bits = sum(one.over(start, end).astype(np.int64) << index for index, one in enumerate(lines))
    kinds, which = np.unique(bits, return_inverse=True)
    return kinds, np.array([np.bincount(row, minlength=len(kinds)) for row in which])
