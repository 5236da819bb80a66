"""Running a loop with NumPy, for any few cells and for many changed loops at once.

Every loop variable gets an axis of its own, and broadcasting does the looping. The cells' axes come
next. The last axis holds the candidates: loops that differ only in the formulas of some lines.
NumPy is quick only along a long last axis, which is why the short inner loops come first.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from itertools import accumulate, groupby
from math import prod

import numpy as np

from ...case import limits
from ...case.formulas import Formula, substituted
from ...case.layouts import in_layout
from ...case.schema import Array
from .loop import KernelLoop, Nest
from .operations import fold_of, multipliers_of, operate

# For some lines, one formula a candidate.
Choices = Mapping[str, Sequence[Formula]]
Tables = Mapping[str, Array]
# Some cells of the output: one array for each of its axes, which broadcast against each other.
Indices = Sequence[Array]

_NEUTRAL: dict[np.ufunc, float] = {np.add: 0, np.maximum: -np.inf, np.minimum: np.inf}
_EVERYWHERE, _ALL = np.ones((), bool), slice(None)


def tables_of(loop: KernelLoop) -> dict[str, Array]:
    """The call's tensors, flat, as they lie in memory."""
    plan = loop.plan
    tables = {"input": in_layout(plan.input, plan.layout).ravel()}
    if plan.weights is not None:
        tables["weights"] = plan.weights.ravel()
        tables["bias"] = np.zeros(plan.output_channels) if plan.bias is None else plan.bias
    if "multiplier" in loop.tables:
        tables["multiplier"], tables["shift"] = np.frexp(multipliers_of(plan))
    return tables


class Machine:
    """The memory of one run: what is read, and who writes where. All outside it holds `stray`."""

    def __init__(
        self, loop: KernelLoop, choices: Choices, tables: Tables, stray: float = 0
    ) -> None:
        self.loop, self.choices, self.tables, self.stray = loop, choices, tables, stray
        self.candidates = max(map(len, choices.values()), default=1)
        self.has_strayed = False

    def stored(self, cells: Indices) -> tuple[Array, Array, Array]:
        """The totals, the values, and whether nothing was written, as `[candidates, cells]`."""
        scope, written = self.writers_of(cells)
        shape = *np.broadcast(*cells).shape, self.candidates
        totals, values, written = (
            np.broadcast_to(one, shape).reshape(-1, self.candidates).T
            for one in (scope["total"], scope["stored"], written)
        )
        return totals, values, ~written

    def writers_of(self, cells: Indices) -> tuple["Scope", Array]:
        """The turn of the outer loops that last writes each cell, and whether there is one."""
        loop, outer = self.loop, self.loop.outer
        if self.writers is None:
            scope = self._at([at[..., None] for at in cells])
            return scope, scope.runs(outer.variables, outer.guards)
        last, grids = self.writers
        last = last[np.ravel_multi_index(cells, loop.output_shape)]
        places = _unravelled(np.maximum(last, 0), [len(grid) for grid in grids])
        return self._at([grid[at] for grid, at in zip(grids, places, strict=True)]), last >= 0

    def _at(self, turns: Sequence[Array]) -> "Scope":
        given = zip(self.loop.outer.variables, turns, strict=True)
        return Scope(self, self.loop.inner, {name: at.astype(np.float64) for name, at in given})

    @cached_property
    @np.errstate(all="ignore")
    def writers(self) -> tuple[Array, list[Array]] | None:
        """For each address its last turn, and each variable's values. None if stores are right."""
        loop, outer = self.loop, self.loop.outer
        changed = {*loop.changes, *self.choices}
        sizes = {name for name in loop.quantities if name.startswith("out_")} - {"out_channels"}
        moved = (changed - sizes) & loop.depends_on(outer.address)
        scope = Scope(self, outer.variables)
        starts = changed & {f"{name}_first" for name in outer.variables}
        if not moved and not any(np.min(scope[start]) < 0 for start in starts):
            return None
        addresses = scope.flat(_addresses(scope, outer, prod(loop.output_shape)))
        grids = [scope[name].ravel() for name in outer.variables]
        return _last_writers(addresses, prod(loop.output_shape)), grids

    @cached_property
    def scratch(self) -> tuple[Array, Array]:
        """The scratch buffer as `[cells, candidates]`, and each candidate's size of it."""
        nest = self.loop.scratch
        assert nest
        scope = Scope(self, nest.variables)
        size, fill = np.nan_to_num(scope[f"{nest.buffer}_size"]), scope[f"{nest.buffer}_fill"]
        length = max(int(size.max()), 1)
        limits.LOOP_TURNS.check(length * self.candidates, "The scratch buffer")
        addresses, values = _addresses(scope, nest, size), scope[nest.value]
        if nest.adds:
            return _sums(addresses, scope.spread(values), length) + fill, size
        last = _last_writers(scope.flat(addresses), length)
        return np.where(last >= 0, np.take_along_axis(scope.flat(values), last, 0), fill), size

    def read(self, table: str, at: Array, candidates: slice) -> Array:
        size: Array | int
        if table in self.tables:
            cells, size, place = self.tables[table], len(self.tables[table]), at
        else:
            cells, sizes = self.scratch
            size, columns = _of_candidates(sizes, candidates), np.arange(cells.shape[1])
            place = np.trunc(at) * len(columns) + _of_candidates(columns, candidates)
        values = cells.take(np.asarray(place).astype(np.intp), mode="clip")
        if (inside := (at >= 0) & (at < size)).all():
            return values.astype(np.float64, copy=False)
        self.has_strayed = True
        return np.where(inside, values, np.float64(self.stray))

    @cached_property
    def running_totals(self) -> Array:
        """For an accumulator that is not always reset: its values, as `[turns, candidates]`."""
        loop, cells = self.loop, prod(self.loop.output_shape)
        limits.LOOP_TURNS.check(cells * loop.plan.terms * self.candidates, "A carried sum")
        everything = np.arange(cells)[:, None]
        scope = self._at(_unravelled(everything, loop.output_shape))
        join = fold_of(loop.formula("acc"))[0] or np.add
        own, carried, _ = np.broadcast_arrays(scope.folded(), scope["carried"], everything)
        totals = []
        for pairs in np.stack([own.T, carried.T], -1).tolist():
            run = accumulate(pairs, lambda a, b: [join(a[0], b[0]) if b[1] else b[0], 0])
            totals.append([total for total, _ in run])
        return np.array(totals).T


def _of_candidates(values: Array, candidates: slice) -> Array:
    return values[..., candidates] if values.ndim and values.shape[-1] > 1 else values


def _unravelled(addresses: Array, shape: Sequence[int]) -> Indices:
    """NumPy 2.4 unravels only the first 8,192 rightly if the array's last axis has length 1."""
    return [at.reshape(addresses.shape) for at in np.unravel_index(addresses.ravel(), shape)]


def _addresses(scope: "Scope", nest: Nest, size: Array | int) -> Array:
    """Where each turn writes, or -1 if it writes nothing, or outside the buffer."""
    runs, at = scope.runs(nest.variables, nest.guards), scope[nest.address]
    return np.where(runs & (at >= 0) & (at < size), at, -1).astype(np.intp)


def _bins(addresses: Array) -> Array:
    """Places in a table of `[1 + cells, candidates]`, whose spare first row takes the -1s."""
    candidates = addresses.shape[-1]
    return (addresses * candidates + np.arange(candidates, 2 * candidates)).ravel()


def _last_writers(addresses: Array, size: int) -> Array:
    """For each cell and candidate, the last turn that has its address, or -1."""
    turns, candidates = addresses.shape
    last = np.full((1 + size) * candidates, -1, np.intp)
    np.maximum.at(last, _bins(addresses), np.arange(turns).repeat(candidates))
    return last.reshape(-1, candidates)[1:]


def _sums(addresses: Array, values: Array, size: int) -> Array:
    """For each cell and candidate, the sum of the values that have its address."""
    addresses = addresses[(None,) * (values.ndim - addresses.ndim)]
    same_address = [axis for axis, length in enumerate(addresses.shape[:-1]) if length == 1]
    addresses, values = np.broadcast_arrays(addresses, values.sum((*same_address,), keepdims=True))
    candidates = addresses.shape[-1]
    sums = np.bincount(_bins(addresses), values.ravel(), (1 + size) * candidates)
    return sums.reshape(-1, candidates)[1:]


class Scope:
    """The values of the lines, worked out on demand. A plain number has no axis at all."""

    def __init__(
        self, machine: Machine, looping: Sequence[str], given: Mapping[str, Array] | None = None
    ) -> None:
        self._machine, self._loop, self._looping = machine, machine.loop, looping
        self._known: dict[Formula, Array] = {}
        self._known.update((given or {}).items())
        cells = np.broadcast(*given.values()).shape[:-1] if given else ()
        self._trailing = len(cells) + 1  # the axes after those of the loops
        self._turns = machine.candidates * prod(cells)

    def __getitem__(self, formula: Formula) -> Array:
        if (value := self._known.get(formula)) is None:
            if isinstance(formula, str):
                value = self._named(formula)
            elif isinstance(formula, tuple):
                value = self._applied(formula[0], [self[one] for one in formula[1:]])
            else:
                value = np.array(formula, np.float64)
            self._known[formula] = value
        return value

    def runs(self, variables: Sequence[str], guards: Sequence[str]) -> Array:
        """Where the variables are within their loops, and the guards hold."""
        tests = [self[guard] != 0 for guard in guards]
        for name in variables:
            first, end = self[f"{name}_first"], self[f"{name}_end"]
            # A variable with an axis of its own takes just the values between plain limits.
            if name not in self._looping or first.ndim or end.ndim or first >= end:
                tests.append((self[name] >= first) & (self[name] < end))
        return reduce(np.logical_and, (test for test in tests if not test.all()), _EVERYWHERE)

    def spread(self, values: Array) -> Array:
        """With a value for each turn of each loop, even where they are all the same."""
        trailing = ((1,) * self._trailing + values.shape)[-self._trailing :]
        return np.broadcast_to(values, (*(self[name].size for name in self._looping), *trailing))

    def flat(self, values: Array) -> Array:
        """With one axis for all the turns of the loops."""
        values, loops = self.spread(values), len(self._looping)
        return values.reshape(prod(values.shape[:loops]), *values.shape[loops:])

    @cached_property
    def visited(self) -> Array:
        return self.runs(self._loop.inner, self._loop.inner_guards)

    def folded(self) -> Array:
        """The accumulator after the inner loops."""
        join, term = fold_of(self._loop.formula("acc"))
        start, visited, terms = self["start"], self.visited, self[term]
        if join:
            terms = terms if visited is _EVERYWHERE else np.where(visited, terms, _NEUTRAL[join])
            return join(start, join.reduce(self.flat(terms)))
        visited, terms = map(self.flat, np.broadcast_arrays(visited, terms))
        last = len(terms) - 1 - visited[::-1].argmax(axis=0, keepdims=True)
        return np.where(visited.any(axis=0), np.take_along_axis(terms, last, 0)[0], start)

    def _applied(self, operator: str, operands: list[Array], candidates: slice = _ALL) -> Array:
        if operator.endswith("[]"):
            return self._machine.read(operator[:-2], operands[0], candidates)
        return operate(operator, operands, self._loop.plan)

    def _named(self, name: str) -> Array:
        loop, choices = self._loop, self._machine.choices
        if name in self._looping:
            return self._variable(name)
        if name == "count":
            return np.asarray(self.flat(self.visited).sum(axis=0, dtype=np.float64))
        if name == "acc":
            is_reset = loop.formula("carried") == 0 and "carried" not in choices
            return self.folded() if is_reset else self._carried()
        if name not in choices:
            return self[loop.formula(name)]
        if name in loop.lines:
            return self._stacked(choices[name], 0)
        return self._stacked([substituted(one, loop.quantities) for one in choices[name]], 0)

    def _stacked(self, formulas: Sequence[Formula], first: int) -> Array:
        """The values of one formula a candidate, from the candidate `first` on.

        Neighbours mostly share their outer operator, which is then applied to all of them at once.
        """
        parts, at = [], first
        for _, alike in groupby(formulas, lambda one: one[0] if isinstance(one, tuple) else one):
            run = list(alike)
            places = slice(at, at + len(run))
            if run.count(run[0]) < len(run):
                operators, *columns = zip(*run, strict=True)
                operands = [self._stacked(column, at) for column in columns]
                value = self._applied(operators[0], operands, places)
            else:
                value = _of_candidates(self[run[0]], places)
            parts.append((slice(at - first, at - first + len(run)), value))
            at += len(run)
        if len(parts) == 1:
            return parts[0][1]
        shape = np.broadcast_shapes(*{value.shape[:-1] for _, value in parts})
        stack = np.empty((*shape, len(formulas)))
        for places, value in parts:
            stack[..., places] = value
        return stack

    def _variable(self, name: str) -> Array:
        """Every value that it takes for any candidate or cell. `runs` says for which."""
        # These pass over NaN, so that a candidate which divides 0 by 0 does not spoil the others.
        least = np.fmin.reduce(self[f"{name}_first"], None, initial=np.inf)
        most = np.fmax.reduce(self[f"{name}_end"], None, initial=-np.inf)
        first, end = (int(min(max(one, -(2**40)), 2**40)) for one in (least, most))
        length = max(end - first, 1)
        self._turns *= length
        limits.LOOP_TURNS.check(self._turns, "The changed loop")
        later_axes = len(self._looping) - 1 - self._looping.index(name) + self._trailing
        return np.arange(first, first + length, dtype=np.float64).reshape(-1, *[1] * later_axes)

    def _carried(self) -> Array:
        turns = [self[name].astype(np.intp) for name in self._loop.outer.variables]
        at = np.ravel_multi_index(turns, self._loop.output_shape, mode="clip")
        totals = self._machine.running_totals
        return np.asarray(totals[at, np.arange(totals.shape[1])])
