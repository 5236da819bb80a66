"""A table of terms as arrays, which is how it is read out and how it is worked with."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ...case.schema import Array, Json, json_value
from ...case.term_table import TermTable

NONE = -1  # in place of an index: the term has no factor from that tensor


class TermList(NamedTuple):
    cells: Array  # flat, in the output's layout
    indices: Array  # `[terms, 3]`: into the flat input, weights and bias
    factors: Array

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, int), np.zeros((0, 3), int), np.zeros(0))

    @classmethod
    def of(cls, cells: Array, factors: Array, *indices: Array | int) -> Self:
        columns = np.broadcast_arrays(cells, *indices, *[NONE] * (3 - len(indices)))[1:]
        return cls(cells, np.stack(columns, axis=1).astype(int), factors)

    def joined(self, other: "TermList") -> "TermList":
        return TermList(*map(np.concatenate, zip(self, other, strict=True)))

    def only(self, chosen: Array) -> "TermList":
        return TermList(*(array[chosen] for array in self))

    def values(self, *tensors: Array) -> Array:
        """Each term, for flat tensors of real numbers or of steps from their zero points."""
        values = self.factors
        for tensor, indices in zip(tensors, self.indices.T, strict=False):
            values = values * np.append(tensor.astype(np.float64), 1)[indices]
        return values

    def sums(self, count: int, *tensors: Array) -> Array:
        return np.bincount(self.cells, self.values(*tensors), count).astype(np.float64)

    def maxima(self, count: int, pixels: Array) -> Array:
        maxima = np.full(count, -np.inf)
        np.maximum.at(maxima, self.cells, self.values(pixels))
        return maxima


class ReadOut(NamedTuple):
    terms: TermList
    divisors: Array  # these three have an entry for each cell
    unknown: Array
    constants: Array  # NaN, except where a cell always holds the same stored value

    @classmethod
    def from_table(cls, table: TermTable) -> Self:
        windows = [np.array(window, float).reshape(-1, 4) for window in table.windows]
        summed = [cell if isinstance(cell, tuple) else None for cell in table.cells]
        rows = np.array([cell or (0, 0, 0, 0, 1) for cell in summed], float).reshape(-1, 5)
        own = [windows[cell[0]] if cell else np.zeros((0, 4)) for cell in summed]
        constants = np.array([None if isinstance(c, tuple) else c for c in table.cells], float)
        cells = np.repeat(np.arange(len(own)), [len(window) for window in own])
        terms = np.concatenate([np.zeros((0, 4)), *own])
        indices = np.nan_to_num(terms[:, :3] + rows[cells, 1:4], nan=NONE).astype(int)
        unknown = np.array([cell is None for cell in table.cells], bool)
        return cls(TermList(cells, indices, terms[:, 3]), rows[:, 4], unknown, constants)

    @classmethod
    def of(cls, terms: TermList, divisors: Array, unknown: Array) -> Self:
        known = terms.only(~unknown[terms.cells])
        return cls(known, divisors, unknown, np.full(len(unknown), np.nan))

    def with_constants(self, outputs: Array) -> "ReadOut":
        """Cells that take nothing from the tensors, and are equal in all of `[outputs, cells]`."""
        is_constant = (outputs == outputs[0]).all(axis=0) & np.isfinite(outputs[0])
        is_constant[self.terms.cells[(self.terms.indices != NONE).any(axis=1)]] = False
        terms, unknown = (
            self.terms.only(~is_constant[self.terms.cells]),
            self.unknown & ~is_constant,
        )
        return ReadOut(terms, self.divisors, unknown, np.where(is_constant, outputs[0], np.nan))

    def to_json(self) -> Json:
        terms = self.terms.only(np.lexsort((*self.terms.indices.T[::-1], self.terms.cells)))
        bounds = np.searchsorted(terms.cells, np.arange(len(self.unknown) + 1))
        windows: dict[tuple[tuple[float | None, ...], ...], int] = {}
        cells: list[list[float] | float | None] = []
        for cell, (first, end) in enumerate(pairwise(bounds)):
            if self.unknown[cell] or not np.isnan(self.constants[cell]):
                cells.append(None if self.unknown[cell] else _short(self.constants[cell]))
                continue
            columns = terms.indices[first:end].T.tolist()
            origins = [min((at for at in column if at != NONE), default=0) for column in columns]
            relative = [
                [None if at == NONE else at - origin for at in column]
                for column, origin in zip(columns, origins, strict=True)
            ]
            window = tuple(zip(*relative, map(_short, terms.factors[first:end]), strict=True))
            number = windows.setdefault(window, len(windows))
            cells.append([number, *origins, _short(self.divisors[cell])])
        return json_value({"windows": list(windows), "cells": cells})


def _short(number: float) -> float:
    return int(number) if abs(number) < 2**31 and number % 1 == 0 else float(number)
