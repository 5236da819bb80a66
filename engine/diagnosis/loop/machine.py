"""Working out what a loop stores, for any few cells and for many changed loops at once.

Every loop variable gets an axis of its own, and NumPy's broadcasting does the looping. The first
axis holds the candidates: loops that differ only in the formulas of some lines.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from math import prod

import numpy as np

from ...case import limits
from ...case.formulas import Formula, substituted
from ...case.layouts import in_layout
from ...case.schema import Array
from ...core.program import ProgramCells
from ...core.progress import checkpoint
from .loop import KernelLoop, Nest
from .operations import fold_of, multipliers_of, operate, wrapped

# For some lines, one formula a candidate.
Choices = Mapping[str, Sequence[Formula]]
Tables = Mapping[str, Array]
# Some cells of the output: one array for each of its axes, which broadcast against each other.
Indices = Sequence[Array]

_TERMS_PER_PASS = 2**17
_NEUTRAL: dict[np.ufunc, float] = {np.add: 0, np.maximum: -np.inf, np.minimum: np.inf}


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


def stored_cells(
    loop: KernelLoop,
    addresses: Array,
    choices: Choices | None = None,
    tables: Tables | None = None,
    tell_share: Callable[[float], None] = lambda share: None,
) -> ProgramCells:
    """What lies at flat addresses of the output. Each array is `[candidates, addresses]`."""
    tables = tables or tables_of(loop)
    zeroed, poisoned = (Machine(loop, choices or {}, tables, stray) for stray in (0, np.nan))
    poisoned.writers = zeroed.writers
    step, parts = max(_TERMS_PER_PASS // (loop.plan.terms * zeroed.candidates), 1), []
    # In a box of cells, a line that depends only on the row is worked out once for each row. So
    # where most of a large output is wanted, it is quicker to work out all of it, box by box.
    shape = loop.output_shape
    in_boxes = len(addresses) > max(step, prod(shape) // 2)
    passes = list(_boxes(shape, step) if in_boxes else _lists(shape, step, addresses))
    with np.errstate(all="ignore"):
        for done, some in enumerate(passes):
            checkpoint()
            tell_share(done / len(passes))
            zeroed.has_strayed &= bool(loop.scratch)  # what a copy has read stays in it
            totals, values, unwritten = zeroed.stored(some)
            stray = np.zeros(values.shape, bool)
            if zeroed.has_strayed:  # NaN spreads to just those results that stray memory reaches
                stray = np.isnan(poisoned.stored(some)[1]) & ~np.isnan(values) & ~unwritten
            parts.append(
                (totals, _as_stored(loop, np.where(unwritten, 0, values)), stray, unwritten)
            )
    joined = (np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True))
    return ProgramCells(*(one.take(addresses, axis=1) if in_boxes else one for one in joined))


def _lists(shape: tuple[int, ...], most: int, addresses: Array) -> Iterator[Indices]:
    for first in range(0, max(len(addresses), 1), most):
        yield np.unravel_index(addresses[first : first + most], shape)


def _boxes(shape: tuple[int, ...], most: int) -> Iterator[Indices]:
    """Boxes of at most that many cells, which cover the output in the order of its addresses."""
    cut = next(axis for axis in range(len(shape)) if prod(shape[axis + 1 :]) <= most)
    step, whole = most // prod(shape[cut + 1 :]), [range(size) for size in shape[cut + 1 :]]
    for outer in np.ndindex(*shape[:cut]):
        for first in range(0, shape[cut], step):
            yield np.ix_(*([at] for at in outer), range(shape[cut])[first : first + step], *whole)


@np.errstate(all="ignore")
def glimpsed_cells(
    loop: KernelLoop, addresses: Array, choices: Choices, tables: Tables
) -> ProgramCells:
    """The same in half the time, for a few cells. It takes every NaN for stray memory."""
    checkpoint()
    cells = np.unravel_index(addresses, loop.output_shape)
    totals, values, unwritten = Machine(loop, choices, tables, np.nan).stored(cells)
    return ProgramCells(totals, _as_stored(loop, values), np.isnan(values) & ~unwritten, unwritten)


def _as_stored(loop: KernelLoop, values: Array) -> Array:
    dtype = np.dtype(loop.plan.dtype)
    if loop.plan.quantized:
        values = np.nan_to_num(wrapped(values, 8 * dtype.itemsize, signed=dtype.kind == "i"))
    return values.astype(dtype)


class Machine:
    """One run, in which all memory outside the tensors holds `stray`."""

    def __init__(
        self, loop: KernelLoop, choices: Choices, tables: Tables, stray: float = 0
    ) -> None:
        self.loop, self.choices, self.tables, self.stray = loop, choices, tables, stray
        self.candidates = max(map(len, choices.values()), default=1)
        self.has_strayed = False

    def stored(self, cells: Indices) -> tuple[Array, Array, Array]:
        """The totals, the values, and whether nothing was written, as `[candidates, cells]`."""
        scope, written = self.writers_of(cells)
        shape = self.candidates, *np.broadcast(*cells).shape, *[1] * len(self.loop.inner)
        totals, values, written = (
            np.broadcast_to(one, shape).reshape(self.candidates, -1)
            for one in (scope["total"], scope["stored"], written)
        )
        return totals, values, ~written

    def writers_of(self, cells: Indices) -> tuple["Scope", Array]:
        """The turn of the outer loops that last writes each cell, and whether there is one."""
        loop, outer = self.loop, self.loop.outer
        cells = [at.reshape(*at.shape, *[1] * len(loop.inner)) for at in cells]
        if self.writers is None:
            scope = self._at([at[None] for at in cells])
            return scope, scope.runs(outer.variables, outer.guards)
        last, grids = self.writers
        last = last[:, np.ravel_multi_index(cells, loop.output_shape)]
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
        addresses = self._addresses(scope, outer, prod(loop.output_shape))
        grids = [scope[name].ravel() for name in outer.variables]
        return _last_writers(addresses, prod(loop.output_shape)), grids

    def _addresses(self, scope: "Scope", nest: Nest, size: Array | int) -> Array:
        """`[candidates, turns]`, with -1 where a turn writes nothing, or outside the buffer."""
        runs, at = scope.runs(nest.variables, nest.guards), scope[nest.address]
        return scope.flat(np.where(runs & (at >= 0) & (at < size), at, -1).astype(np.intp))

    @cached_property
    def scratch(self) -> tuple[Array, Array]:
        """The scratch buffer as `[candidates, cells]`, and each candidate's size of it."""
        nest = self.loop.scratch
        assert nest
        scope = Scope(self, nest.variables)
        size, fill = np.nan_to_num(scope[f"{nest.buffer}_size"]), scope[f"{nest.buffer}_fill"]
        length = max(int(size.max()), 1)
        limits.LOOP_TURNS.check(length * self.candidates, "The scratch buffer")
        addresses, values = self._addresses(scope, nest, size), scope.flat(scope[nest.value])
        fill, size = np.reshape(fill, (-1, 1)), np.reshape(size, -1)
        if not nest.adds:
            last = _last_writers(addresses, length)
            return np.where(last >= 0, np.take_along_axis(values, last, axis=1), fill), size
        addresses, values = np.broadcast_arrays(addresses, values)
        bins = addresses + 1 + (length + 1) * np.arange(len(addresses))[:, None]
        sums = np.bincount(bins.ravel(), values.ravel(), len(bins) * (length + 1))
        return sums.reshape(len(bins), -1)[:, 1:] + fill, size

    def read(self, table: str, at: Array, axes: int) -> Array:
        first: Array | int
        size: Array | int
        if table in self.tables:
            cells, first, size = self.tables[table], 0, len(self.tables[table])
        else:
            cells, sizes = self.scratch
            size = sizes.reshape(-1, *[1] * (axes - 1))
            first = np.arange(len(cells)).reshape(-1, *[1] * (axes - 1)) * cells.shape[1]
        inside = (at >= 0) & (at < size)
        values = cells.take(np.asarray(at + first).astype(np.intp), mode="clip")
        if np.all(inside):
            return values.astype(np.float64)
        self.has_strayed = True
        return np.where(inside, values, np.float64(self.stray))

    @cached_property
    def running_totals(self) -> Array:
        """For an accumulator that is not always reset: its value after each turn, in order."""
        loop, cells = self.loop, prod(self.loop.output_shape)
        limits.LOOP_TURNS.check(cells * loop.plan.terms * self.candidates, "A carried sum")
        everything = np.arange(cells).reshape(1, -1, *[1] * len(loop.inner))
        scope = self._at(_unravelled(everything, loop.output_shape))
        join = fold_of(loop.formula("acc"))[0] or np.add
        own, carried, _ = np.broadcast_arrays(scope.folded(), scope["carried"], everything)
        rows = []
        for pairs in np.stack([own, carried], -1).reshape(len(own), cells, 2).tolist():
            run = accumulate(pairs, lambda a, b: [join(a[0], b[0]) if b[1] else b[0], 0])
            rows.append([total for total, _ in run])
        return np.array(rows)


def _unravelled(addresses: Array, shape: Sequence[int]) -> Indices:
    """NumPy 2.4 unravels only the first 8,192 rightly if the array's last axis has length 1."""
    return [at.reshape(addresses.shape) for at in np.unravel_index(addresses.ravel(), shape)]


def _last_writers(addresses: Array, size: int) -> Array:
    """For each candidate and cell, the last turn that has its address, or -1."""
    last = np.full((len(addresses), size + 1), -1, np.intp)  # the spare cell takes the -1s
    cells = addresses % (size + 1) + (size + 1) * np.arange(len(addresses))[:, None]
    turns = np.broadcast_to(np.arange(addresses.shape[1]), addresses.shape)
    np.maximum.at(last.reshape(-1), cells.ravel(), turns.ravel())
    return last[:, :size]


class Scope:
    """The values of the lines, worked out on demand. Each is a scalar or has every axis."""

    def __init__(
        self, machine: Machine, looping: Sequence[str], given: Mapping[str, Array] | None = None
    ) -> None:
        self._machine, self._loop, self._looping = machine, machine.loop, looping
        self._known: dict[Formula, Array] = {}
        self._known.update((given or {}).items())
        cells = np.broadcast(*given.values()).shape[1:] if given else (1,) * len(looping)
        self._axes = 1 + len(cells)
        self._leading = self._axes - len(looping)  # the candidates, and the cells that were given
        self._turns = machine.candidates * prod(cells)

    def __getitem__(self, formula: Formula) -> Array:
        if (value := self._known.get(formula)) is None:
            if isinstance(formula, str):
                value = self._named(formula)
            elif not isinstance(formula, tuple):
                value = np.array(formula, np.float64)
            elif formula[0].endswith("[]"):
                value = self._machine.read(formula[0][:-2], self[formula[1]], self._axes)
            else:
                value = operate(formula[0], [self[one] for one in formula[1:]], self._loop.plan)
            self._known[formula] = value
        return value

    def runs(self, variables: Sequence[str], guards: Sequence[str]) -> Array:
        """Where the variables are within their loops, and the guards hold."""
        tests = [
            (self[name] >= self[f"{name}_first"]) & (self[name] < self[f"{name}_end"])
            for name in variables
            # Limits that are plain numbers are just those of a variable that has its own axis.
            if name not in self._looping
            or self[f"{name}_first"].ndim + self[f"{name}_end"].ndim
            or self[f"{name}_first"] >= self[f"{name}_end"]
        ]
        tests += [self[guard] != 0 for guard in guards]
        binding = [test for test in tests if not test.all()]
        return reduce(np.logical_and, binding, np.ones([1] * self._axes, bool))

    def flat(self, values: Array) -> Array:
        """With one axis for all the turns of the loops."""
        lengths = [self[name].size for name in self._looping]
        leading = values.shape[: self._leading] if values.ndim else [1] * self._leading
        return np.broadcast_to(values, (*leading, *lengths)).reshape(*leading, prod(lengths))

    @cached_property
    def visited(self) -> Array:
        return self.runs(self._loop.inner, self._loop.inner_guards)

    def folded(self) -> Array:
        """The accumulator after the inner loops."""
        join, term = fold_of(self._loop.formula("acc"))
        start, visited = self["start"], self.visited
        if join:
            terms = self.flat(np.where(visited, self[term], _NEUTRAL[join]))
            return join(start, self._with_every_axis(join.reduce(terms, axis=-1)))
        visited, terms = map(self.flat, np.broadcast_arrays(visited, self[term]))
        last = terms.shape[-1] - 1 - visited[..., ::-1].argmax(axis=-1, keepdims=True)
        kept = self._with_every_axis(np.take_along_axis(terms, last, -1)[..., 0])
        return np.where(self._with_every_axis(np.asarray(visited.any(axis=-1))), kept, start)

    def _with_every_axis(self, values: Array) -> Array:
        return values.reshape(*values.shape, *[1] * (self._axes - values.ndim))

    def _named(self, name: str) -> Array:
        loop, choices = self._loop, self._machine.choices
        if name in self._looping:
            return self._variable(name)
        if name == "count":
            return self._with_every_axis(self.flat(self.visited).sum(axis=-1, dtype=np.float64))
        if name == "acc":
            is_reset = loop.formula("carried") == 0 and "carried" not in choices
            return self.folded() if is_reset else self._carried()
        if name not in choices:
            return self[loop.formula(name)]
        numbers = {} if name in loop.lines else loop.quantities
        values = [self[substituted(one, numbers) if numbers else one] for one in choices[name]]
        shapes = {value.shape[1:] for value in values}
        stack = np.empty((len(values), *np.broadcast_shapes(*shapes, [1] * (self._axes - 1))))
        for place, value in enumerate(values):
            stack[place] = value[place % len(value)] if value.ndim else value
        return stack

    def _variable(self, name: str) -> Array:
        """Every value that it takes for any candidate or cell. `runs` says for which."""
        ends = self[f"{name}_first"].min(initial=np.inf), self[f"{name}_end"].max(initial=-np.inf)
        first, end = (int(min(max(one, -(2**40)), 2**40)) if one == one else 0 for one in ends)
        length = max(end - first, 1)
        self._turns *= length
        limits.LOOP_TURNS.check(self._turns, "The changed loop")
        shape = [1] * self._axes
        shape[self._leading + self._looping.index(name)] = length
        return np.arange(first, first + length, dtype=np.float64).reshape(shape)

    def _carried(self) -> Array:
        turns = [self[name].astype(np.intp) for name in self._loop.outer.variables]
        at = np.asarray(np.ravel_multi_index(turns, self._loop.output_shape, mode="clip"))
        totals = self._machine.running_totals
        carried = np.take_along_axis(totals, at.reshape(len(at), -1), axis=1)
        return carried.reshape(len(carried), *at.shape[1:])
