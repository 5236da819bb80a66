"""Reading out which inputs a convolution multiplies by which weights.

Impulses would take a call for each pair. Instead, a block of inputs and weights is set to 1, chosen
so that most cells have just one term in it. A few more calls put the digits of each value's own
number in its place, and the cell then spells out which term that is. Terms that are known are
subtracted, so other blocks peel apart the cells in which several terms met.
"""

from collections.abc import Iterable, Iterator
from itertools import count, product
from math import ceil, sqrt

import numpy as np

from ...case.layouts import in_layout
from ...case.schema import Array
from .bench import LARGEST_STEP, Bench, Unreadable
from .terms import NONE, ReadOut, TermList

# For each tensor of a kind of term, the flat indices that are set.
Block = dict[int, Array]

_INPUT, _WEIGHTS, _BIAS = range(3)
_KINDS = ((_BIAS,), (_WEIGHTS,), (_INPUT,), (_INPUT, _WEIGHTS))
_DENSE_TERMS = 200  # of ±1, which add up to far less than a stored value holds
_ERROR = 0.05  # what Winograd's algorithm or an FFT may leave on a whole number
_LARGEST_FACTOR = 2**12
_FINE_BASE = 1024  # of the digits in float32, which holds sums of them exactly


def read_products(bench: Bench) -> ReadOut:
    return _ProductReader(bench).read()


class _ProductReader:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._random, self._terms = bench, bench.random, TermList.empty()
        self._unknown = np.zeros(bench.cells, bool)
        self._base = _FINE_BASE if bench.plan.dtype == "float32" else LARGEST_STEP + 1

    @np.errstate(all="ignore")
    def read(self) -> ReadOut:
        bench, at_rest = self._bench, self._bench(*self._data({}))
        self._leave_out_strays(at_rest)
        (cells,) = np.nonzero((at_rest != 0) & ~self._unknown)
        self._terms = TermList.of(cells, at_rest[cells])
        for kind in _KINDS:
            if max(kind) < len(bench.sizes):
                self._read_kind(kind)
        return ReadOut.of(self._terms, np.ones(bench.cells), self._unknown)

    def _leave_out_strays(self, at_rest: Array) -> None:
        """A sum of products is linear in each tensor. A cell that is not must owe that to memory
        outside them, which shows as a result where the input or the weights are all 0."""
        bench, every = self._bench, range(len(self._bench.sizes))
        restless = at_rest != 0
        for tensor in [*every] * 3:
            others, first, second = (self._signs(every) for _ in range(3))
            if self._base == _FINE_BASE:  # so that two terms of one stray value seldom cancel
                others = {t: v * self._random.integers(1, 16, len(v)) for t, v in others.items()}
            one, other = first[tensor], second[tensor]
            trials = (0 * one, one + other, one, other)
            results = np.array([bench(*self._data(others | {tensor: t})) for t in trials])
            self._unknown |= ~(np.abs(np.array([1, 1, -1, -1]) @ results) < 4 * _ERROR)
            self._unknown |= bench.saturated(results).any(axis=0)
        for tensor in (_INPUT, _WEIGHTS) * 2 if self._unknown.any() else ():
            alone = {tensor: self._random.integers(1, 4, bench.sizes[tensor])}
            restless |= bench(*self._data(alone)) != 0
        if (self._unknown & ~restless).any():
            raise Unreadable("the output is no sum of products")

    def _read_kind(self, kind: tuple[int, ...]) -> None:
        for turn in count():
            left = np.array([self._residual(self._signs(kind)) for _ in range(2 + (turn > 0))])
            if len(kind) == 1:  # stray memory that never changes shows as an odd factor
                self._unknown |= (np.isnan(_whole(left)) & ~np.isnan(left)).any(axis=0)
                left[:, self._unknown] = 0
            # An even number of ±1 terms may cancel, but not with unequal sizes.
            uneven = {
                t: self._signs(kind)[t] * self._random.integers(1, 4, self._bench.sizes[t])
                for t in kind
            }
            if not (np.abs(np.nan_to_num([*left, self._residual(uneven)])) > 0.5).any():
                return
            crowd = float(np.nanmax(np.mean(np.nan_to_num(left) ** 2, axis=0)))
            for block in self._blocks(kind, turn, crowd):
                # Narrow types tell a repeated term from several less surely, so they try that late.
                self._read_block(block, turn > 1 or len(kind) == 1 or self._base == _FINE_BASE)

    def _blocks(self, kind: tuple[int, ...], turn: int, crowd: float) -> Iterator[Block]:
        """First by weight, which parts the terms of a kernel with wrong taps. Then by position,
        which parts those of one with wrong weights. Then at random."""
        sizes, plan = self._bench.sizes, self._bench.plan
        colours = {tensor: np.zeros(sizes[tensor], int) for tensor in kind}
        if turn == 0 and _WEIGHTS in kind:
            colours[_WEIGHTS] = np.arange(sizes[_WEIGHTS]) % plan.terms
        elif turn == len(kind) - 1 and _INPUT in kind:
            colours[_INPUT] = self._input_colours()
        elif turn:
            parts = max(min(crowd, 2 * plan.terms), 2)
            parts = ceil(sqrt(parts) if len(kind) > 1 else parts)
            colours = {tensor: self._random.permutation(sizes[tensor]) % parts for tensor in kind}
        classes = [[np.flatnonzero(c == n) for n in np.unique(c)] for c in colours.values()]
        return (dict(zip(kind, chosen, strict=True)) for chosen in product(*classes))

    def _input_colours(self) -> Array:
        """No two values in a right window have the same one."""
        plan = self._bench.plan
        _, *positions, colours = np.indices(
            (plan.batch, *self._bench.case.input_size, plan.channels)
        )
        colours %= plan.group_inputs
        for axis, position in zip(plan.axes, positions, strict=True):
            step = 1 if plan.transposed else axis.dilation
            length = ceil(axis.span / axis.stride) if plan.transposed else axis.kernel
            colours = colours * length + position // step % length
        return in_layout(colours, plan.layout).ravel()

    def _read_block(self, block: Block, with_repeats: bool) -> None:
        ones = {tensor: np.ones(len(members)) for tensor, members in block.items()}
        factors = _whole(self._residual(self._spread(block, ones)))
        alone = (np.abs(factors) == 1) | (with_repeats & (np.abs(factors) > 1))
        if not alone.any():
            return
        places = {}
        for tensor, members in block.items():
            numbers, place, unit = np.arange(len(members)), np.zeros(len(factors)), 1
            while unit < len(members):
                digits = self._spread(block, ones | {tensor: numbers // unit % self._base})
                place += unit * _whole(self._residual(digits) / factors)
                unit *= self._base
            alone &= (place >= 0) & (place < len(members))
            places[tensor] = place
        (cells,) = np.nonzero(alone)
        indices = [block[t][places[t][cells].astype(int)] if t in block else NONE for t in range(3)]
        found = TermList.of(cells, factors[cells], *indices)
        # One term taken several times looks like several terms, except on uneven data.
        for _ in range(2 if (np.abs(found.factors) > 1).any() else 0):
            most = 30 if self._base == _FINE_BASE else 4
            uneven = {t: self._random.integers(1, most + 1, len(m)) for t, m in block.items()}
            data = self._spread(block, uneven)
            error = self._residual(data)[found.cells] - found.values(*self._data(data))
            found = found.only((np.abs(error) < 0.5) | (np.abs(found.factors) == 1))
        self._terms = self._terms.joined(found)

    def _residual(self, given: Block) -> Array:
        """What the known terms do not account for. It is NaN where the result was saturated."""
        bench, data = self._bench, self._data(given)
        results = bench(*data)
        left = results - self._terms.sums(bench.cells, *data)
        return np.where(self._unknown, 0, np.where(bench.saturated(results), np.nan, left))

    def _data(self, given: Block) -> list[Array]:
        return [given.get(tensor, np.zeros(size)) for tensor, size in enumerate(self._bench.sizes)]

    def _spread(self, block: Block, values: Block) -> Block:
        return {t: np.bincount(block[t], values[t], self._bench.sizes[t]) for t in block}

    def _signs(self, tensors: Iterable[int]) -> Block:
        plan, random, sizes = self._bench.plan, self._random, self._bench.sizes
        share = 1 if plan.dtype == "float32" else sqrt(_DENSE_TERMS / plan.terms)
        return {
            t: random.choice([-1, 1], sizes[t]) * (random.random(sizes[t]) < share) for t in tensors
        }


def _whole(values: Array) -> Array:
    """The nearest whole numbers, and NaN for what is not close to one."""
    nearest = np.rint(values)
    is_close = (np.abs(values - nearest) < _ERROR) & (np.abs(values) < _LARGEST_FACTOR)
    return np.where(is_close, nearest, np.nan)
