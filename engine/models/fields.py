"""Receptive fields: the input pixels on which an output depends, exactly.

Along one way through the network a field is some rows times some columns. Where branches join it
is a union of such products, most of which lie inside another and are dropped.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np

from ..case import limits
from ..case.errors import CaseError
from ..case.schema import Array
from ..core.progress import checkpoint
from .planes import NOWHERE, Plane, Reach, upstream

_MOST_PRODUCTS = 60  # each is a bit of an int64


class Lines(NamedTuple):
    """For each of some outputs along one axis, the rows (or columns) that it depends on."""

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

    def through(self, reach: Reach | None, endless: bool) -> "Lines":
        if reach is None:
            return self
        outputs, columns = np.nonzero(self.mask)
        read = (reach.aim if endless else reach.pixels)(np.arange(self.start, self.end))
        limits.TAPS.check(len(read) * len(columns), "A receptive field's length × kernel size")
        read = read[:, columns]
        there = read != NOWHERE
        return Lines.at(len(self.mask), np.broadcast_to(outputs, read.shape)[there], read[there])

    def over(self, start: int, end: int) -> Array:
        """The mask on a range of positions that includes its own."""
        mask = np.zeros((len(self.mask), end - start), bool)
        mask[:, self.start - start : self.end - start] = self.mask
        return mask

    def within(self, other: "Lines") -> bool:
        if self.start < other.start or self.end > other.end:
            return False
        return not (self.over(other.start, other.end) & ~other.mask).any()

    def union(self, other: "Lines") -> "Lines":
        start, end = min(self.start, other.start), max(self.end, other.end)
        return Lines(start, self.over(start, end) | other.over(start, end))

    def length(self, output: int) -> int:
        """From the first position to the last, holes included."""
        held = np.flatnonzero(self.mask[output])
        return int(held[-1] - held[0]) + 1 if held.size else 0

    def runs(self, output: int) -> Array:
        """The first position and the length of each unbroken stretch: `[runs, 2]`."""
        edges = np.flatnonzero(np.diff(self.mask[output], prepend=False, append=False))
        return np.stack([edges[::2] + self.start, edges[1::2] - edges[::2]], axis=1)


class Product(NamedTuple):
    rows: Lines
    columns: Lines


@dataclass(frozen=True)
class Field:
    """The fields of a block of outputs, each the union of its row and column in every product."""

    products: tuple[Product, ...]
    outputs: tuple[int, int]

    @cached_property
    def areas(self) -> Array:
        """How many positions each output's field has."""
        if not self.products:
            return np.zeros(self.outputs, int)
        (row_kinds, rows), (column_kinds, columns) = map(_census, zip(*self.products, strict=True))
        return rows @ ((row_kinds[:, None] & column_kinds) != 0) @ columns.T

    @cached_property
    def hull(self) -> Product | None:
        if not self.products:
            return None
        return Product(*(reduce(Lines.union, lines) for lines in zip(*self.products, strict=True)))


class Fields(NamedTuple):
    real: Field  # on the pixels of the input
    endless: Field  # as they would be if the input had no edges

    @property
    def padding_share(self) -> Array:
        """How much of each field is padding."""
        whole = self.endless.areas
        return (whole - self.real.areas).clip(0) / np.maximum(whole, 1)


def receptive_fields(plane: Plane, rows: range, columns: range) -> Fields:
    """The fields of those outputs of a plane, on the plane's origin."""
    y, x = (Lines.at(len(part), np.arange(len(part)), np.array(part)) for part in (rows, columns))
    real, endless = (_traced(plane, Product(y, x), endless) for endless in (False, True))
    return Fields(Field(real, (len(rows), len(columns))), Field(endless, (len(rows), len(columns))))


def _traced(plane: Plane, outputs: Product, endless: bool) -> tuple[Product, ...]:
    origin, waiting = plane.origin, {plane: [outputs]}
    for current in upstream(plane):
        checkpoint()
        for product in waiting.pop(current, []) if current.sources else ():
            for source, (y, x) in current.sources:
                read = Product(
                    product.rows.through(y, endless), product.columns.through(x, endless)
                )
                if read.rows.mask.size and read.columns.mask.size:
                    waiting[source] = _added(waiting.get(source, []), read)
    return tuple(waiting.get(origin, ()))


def _added(products: list[Product], new: Product) -> list[Product]:
    kept: list[Product] = []
    for index, old in enumerate(products):
        new_inside = new.rows.within(old.rows), new.columns.within(old.columns)
        old_inside = old.rows.within(new.rows), old.columns.within(new.columns)
        if all(new_inside):
            return kept + products[index:]
        if (new_inside[0] and old_inside[0]) or (new_inside[1] and old_inside[1]):
            new = Product(new.rows.union(old.rows), new.columns.union(old.columns))
        elif not all(old_inside):
            kept.append(old)
    if len(kept) == _MOST_PRODUCTS:
        raise CaseError(f"The field is a union of more than {_MOST_PRODUCTS} different shapes.")
    return [*kept, new]


def _census(lines: tuple[Lines, ...]) -> tuple[Array, Array]:
    """Sort positions into kinds by the products that hold them, and count each kind."""
    start, end = min(one.start for one in lines), max(one.end for one in lines)
    bits = sum(one.over(start, end).astype(np.int64) << index for index, one in enumerate(lines))
    kinds, which = np.unique(bits, return_inverse=True)
    return kinds, np.array([np.bincount(row, minlength=len(kinds)) for row in which])
