"""Ruling out most slips cheaply, before any of them meets every cell.

Many slips run together on a dozen cells, the screen. Those that pass it meet a larger sample.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from ...case.errors import CaseError
from ...case.formulas import Formula
from ...core.plan import Plan
from ...core.program import ProgramCells
from .cells import glimpsed_cells, stored_cells
from .loop import KernelLoop
from .machine import Tables, tables_of
from .sight import Sight, SightsByShape
from .slips import Slip
from .styles import loop_of

# In terms worked out: for the slips of one line, for the whole search, and at once.
_LINE_BUDGET, _BUDGET, _BATCH = 2**22, 2**25, 2**17
_MOST_MIXED = 100
_DECK_SIZE = 65_521  # a prime, so that repeats line up with neither rows nor channels


class Passed(NamedTuple):
    slip: Slip
    unknown: int  # the cells that it excuses, without predicting them
    is_exact: bool  # it needs no other rounding
    fresh: ProgramCells  # on other data, which tells what it really computes


class _Kind(NamedTuple):
    """Slips of one kind run together, because none makes the others' run dearer."""

    style: str
    shared: tuple[tuple[str, Formula], ...]
    is_named: bool
    terms: int
    limited: frozenset[str]  # the variables whose limits change


class Sieve:
    def __init__(self, plan: Plan, sights: SightsByShape, reach: float) -> None:
        """`reach` is how far another way to round could move a value."""
        self._plan, self._sights, self._reach = plan, sights, reach
        self._loops: dict[str, KernelLoop] = {}
        self._outputs: set[bytes] = set()
        self._spent = 0
        self.cut_short = False  # some slips were too costly to try on a layer of this size

    @property
    def tried(self) -> int:
        """How many different outputs have met the screen."""
        return len(self._outputs)

    def loop(self, style: str) -> KernelLoop:
        if style not in self._loops:
            self._loops[style] = loop_of(self._plan, style)
        return self._loops[style]

    def takes(self, style: str) -> bool:
        """Whether the style's scratch buffer is small enough to try slips in it."""
        is_small = _scratch_terms(self.loop(style)) <= _BATCH
        self.cut_short |= not is_small
        return is_small

    def passing(self, slips: Iterable[Slip], at_each_step: Callable[[], None]) -> Iterator[Passed]:
        by_line: dict[tuple[object, ...], list[Slip]] = defaultdict(list)
        for slip in slips:
            traits = not slip.words, _starts_early(slip), *_shared(slip)
            by_line[slip.style, *slip.changes, *traits].append(slip)
        by_kind: dict[_Kind, list[list[Slip]]] = defaultdict(list)
        for of_line in by_line.values():
            if kind := self._affordable_kind(of_line):
                # A run has a fixed cost, which lines with few slips share.
                if not by_kind[kind] or len(by_kind[kind][-1]) + len(of_line) > _MOST_MIXED:
                    by_kind[kind].append([])
                by_kind[kind][-1] += of_line
        for kind, alike in ((kind, one) for kind, runs in by_kind.items() for one in runs):
            at_each_step()
            loop = self.loop(kind.style).but(changes=dict(kind.shared))
            yield from self._past_sample(loop, self._past_screen(loop, alike))

    def _affordable_kind(self, slips: list[Slip]) -> _Kind | None:
        """For the slips of one line. Their cost is taken from the budget."""
        first = slips[0]
        loop = self.loop(first.style).but(changes=dict(shared := _shared(first)))
        if not (sights := self._sights.of(loop)):
            return None
        each = self._terms(first, loop, sights.screen)
        cost = each * len(slips) + _scratch_terms(loop)
        if cost > _LINE_BUDGET or self._spent + cost > _BUDGET:
            self.cut_short = True
            return None
        self._spent += cost
        limited = self.loop(first.style).variables_limited_by(first.changes)
        return _Kind(first.style, shared, bool(first.words), each, limited)

    def _past_screen(self, loop: KernelLoop, slips: list[Slip]) -> list[Slip]:
        sights, kept = self._sights.of(loop), []
        assert sights
        # A change with a name is worth the run that shows whether stray memory held zeros.
        work = stored_cells if slips[0].words else glimpsed_cells
        for batch, cells in self._run(loop, slips, sights.screen, self.tables, work):
            self._outputs.update(map(np.ndarray.tobytes, np.where(cells.unknown, 0, cells.values)))
            admitted = sights.screen.admits(cells) | sights.screen.admits(cells, self._reach)
            kept += [batch[place] for place in np.flatnonzero(admitted)]
        return kept

    def _past_sample(self, loop: KernelLoop, slips: list[Slip]) -> Iterator[Passed]:
        sights = self._sights.of(loop)
        assert sights
        sample = sights.sample
        for batch, cells in self._run(loop, slips, sample, self.tables):
            exact = sample.admits(cells)
            places = np.flatnonzero(exact | sample.admits(cells, self._reach))
            for same, fresh in self._run(loop, [batch[n] for n in places], sample, self._fresh):
                for slip, *arrays in zip(same, *fresh, strict=False):
                    place = batch.index(slip)
                    excused = sample.excused(cells.stray[place], cells.unwritten[place])
                    yield Passed(slip, excused, exact[place], ProgramCells(*arrays))

    def _run(
        self,
        loop: KernelLoop,
        slips: list[Slip],
        sight: Sight,
        tables: Tables,
        work: Callable[..., ProgramCells] = stored_cells,
    ) -> Iterator[tuple[list[Slip], ProgramCells]]:
        """Slips of one kind, in batches."""
        size = max(_BATCH // self._terms(slips[0], loop, sight), 1) if slips else 1
        waiting = [slips[first : first + size] for first in range(0, len(slips), size)]
        while waiting:
            batch, choices = waiting.pop(0), {}
            for name in {name for slip in batch for name in slip.changes} - loop.changes.keys():
                right = loop.lines[name].formula if name in loop.lines else name
                choices[name] = [slip.changes.get(name, right) for slip in batch]
            try:
                yield batch, work(loop, sight.addresses, choices, tables)
            except CaseError:  # one of them loops for far too long
                half = len(batch) // 2
                waiting += [batch[:half], batch[half:]] if half else []

    def _terms(self, slip: Slip, loop: KernelLoop, sight: Sight) -> int:
        """The terms that are worked out for one more slip like this."""
        changed, outputs = slip.changes.keys(), prod(loop.output_shape)
        terms = len(sight.addresses) * loop.plan.terms
        starts = changed & {f"{name}_first" for name in loop.outer.variables}
        moves_stores = changed & self.loop(slip.style).depends_on(loop.outer.address)
        if moves_stores or (starts and _starts_early(slip)):
            terms += 4 * outputs
        if "carried" in changed:
            terms += outputs * (loop.plan.terms + 64)
        only_reads = all(name in loop.lines and "n" in loop.lines[name].sees for name in changed)
        if loop.scratch and not only_reads:
            terms += _scratch_terms(loop) * (1 if loop.scratch.adds else 2)
        return max(terms, 1)

    @cached_property
    def tables(self) -> Tables:
        return tables_of(self.loop("direct"))

    @cached_property
    def _fresh(self) -> Tables:
        """Other inputs and weights, of the size that the case's own have."""
        random, fresh = np.random.default_rng(0), dict(self.tables)
        for name in (one for one in ("input", "weights") if one in fresh):
            own = fresh[name]
            deck = random.standard_normal(min(len(own), _DECK_SIZE))
            if self._plan.quantized:
                some = own[: len(deck)].astype(np.float64)
                deck = np.rint(some.mean() + deck * max(some.std(), 20))
                deck = deck.clip(np.iinfo(own.dtype).min, np.iinfo(own.dtype).max)
            fresh[name] = np.resize(deck.astype(own.dtype), len(own))
        return fresh


def _shared(slip: Slip) -> tuple[tuple[str, Formula], ...]:
    """The changes that cannot differ between slips that run together."""
    changes = slip.changes.items()
    return tuple(one for one in changes if one[0] == "acc" or one[0].startswith("out_"))


def _starts_early(slip: Slip) -> bool:
    """A loop that starts before 0 may write over the cells of an earlier turn."""
    return any(one == -1 and name.endswith("_first") for name, one in slip.changes.items())


def _scratch_terms(loop: KernelLoop) -> int:
    """The terms that it takes to fill the scratch buffer once."""
    plan = loop.plan
    if loop.style == "padded":
        return plan.input.size
    if loop.style == "im2col":
        return plan.batch * prod(loop.output_size) * plan.kernel_taps * plan.channels
    if loop.style == "scatter":
        return plan.input.size // plan.channels * plan.output_channels * plan.terms
    return 0
