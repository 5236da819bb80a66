"""Finding the smallest change to the loop that reproduces what was observed.

All the slips of one line are run together on a few cells. Those that pass meet a larger sample, and
only one of each kind that computes differently meets every cell.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from ...case.errors import CaseError
from ...case.formulas import Formula
from ...case.layouts import axis_names
from ...case.schema import Array
from ...core.plan import Plan
from ...core.program import ProgramCells
from ...core.progress import Progress
from ..chance import BEYOND_DOUBT, bits_needed
from ..fault import Fault
from ..hypothesis import Hypothesis
from ..observation import Observation
from ..standing import Standing
from .cause import loop_fault
from .loop import KernelLoop
from .looped import looped
from .machine import Tables, glimpsed_cells, stored_cells, tables_of
from .named import rarer_changes, tile_changes, usual_changes
from .resizing import options_left_out, wrong_sizes
from .sight import Sight, spread
from .slips import Slip, slips_of
from .styles import loop_of, styles_of
from .telling import words_for

_SCREEN_WRONG, _SCREEN_RIGHT, _SCREEN_TERMS = 12, 4, 2**10
_SAMPLE_CELLS, _SAMPLE_TERMS = 512, 2**16
# In terms worked out: for the slips of one line, and for the whole search.
_LINE_BUDGET, _BUDGET, _BATCH = 2**22, 2**25, 2**17
_FEWEST_SLIPS = 500  # as many different outputs as the slips of the smallest loop give
_MOST_EXAMINED, _MOST_RIVALS = 12, 4
_FAR_FETCHED = 1.5  # a slip that costs this much more than the best is no rival to it


class Rounded(NamedTuple):
    """The other ways to round, and how far they could move a value."""

    rules: Sequence[Fault]
    reach: float


class _Passed(NamedTuple):
    slip: Slip
    unknown: int  # the cells that it excuses, without predicting them
    is_exact: bool
    fresh: ProgramCells  # on other data, which tells what it really computes


class _Fitting(NamedTuple):
    hypothesis: Hypothesis
    bits: float
    strays: bool


class LoopFit:
    """`found` holds the changes that the evidence bears out, and `unproven` the others that fit."""

    def __init__(
        self,
        plan: Plan,
        observation: Observation,
        standing: Standing | None,
        rounded: Rounded,
        tried: int,
    ) -> None:
        self._start, self._observation, self._standing = Hypothesis(plan), observation, standing
        self._rounded, self._spent, self._tried_before = rounded, 0, tried
        self._loops = {"direct": loop_of(plan)}
        self._sights: dict[tuple[int, ...], tuple[Standing, Sight, Sight] | None] = {}
        # Cells that ruled out a slip which had passed the sample. Similar slips meet them first.
        self._refuting: dict[Standing, list[Sight]] = defaultdict(list)
        self._outputs: set[bytes] = set()
        self._passed: list[_Passed] = []
        self._is_settled = False
        self._progress: Callable[[str], None] = lambda work: None
        self.found: list[Hypothesis] = []
        self.unproven: list[Hypothesis] = []
        self.cut_short = False  # some slips were too costly to try on a layer of this size

    @property
    def tried(self) -> int:
        return self._tried_before + len(self._outputs)

    def try_usual_changes(self, progress: Progress) -> None:
        plan, self._progress = self._start.plan, partial(progress, 0)
        if self._standing is None:
            self._try(options_left_out(plan))
        elif self._sample:
            self._try(usual_changes(plan))

    def try_slips(self, progress: Progress, every_style: bool) -> None:
        plan, observed = self._start.plan, self._observation.observed
        self._progress = partial(progress, 0)
        if self._standing is None:
            shape = observed.full_shape or (None if observed.gaps else observed.shape)
            if shape and observed.values is not None:
                size = tuple(shape[plan.layout.index(n.letter)] for n in axis_names(plan.rank))
                self._try(wrong_sizes(plan, size))
            return
        if not self._sample or self._sample.most_bits < bits_needed(_FEWEST_SLIPS):
            return
        styles = styles_of(plan) if every_style else ["direct"]
        for done, style in enumerate(styles):
            self._progress = partial(progress, done / len(styles))
            self._try(self._slips_in(self._loop_for(Slip(style, {})), self._sample))
            if self.found and self._is_settled:
                return

    def _slips_in(self, loop: KernelLoop, sample: Sight) -> Iterator[Slip]:
        if loop.style == "tiled" and sample.wrong.all():  # a tile's first output would be right
            return
        if _cost(loop, Slip(loop.style, {}), 1)[1] > _BATCH:
            self.cut_short = True
            return
        named = {"direct": rarer_changes, "tiled": tile_changes}.get(loop.style)
        yield from named(loop.plan) if named else ()
        yield from slips_of(self._loops[loop.style], self._loops["direct"])

    @cached_property
    def _sample(self) -> Sight | None:
        """Of an output that has the intended shape, unless no loop gives the intended output."""
        sights = self._sight_of(self._loops["direct"])
        return sights[1] if sights and self._is_faithful(sights[1]) else None

    def _is_faithful(self, sample: Sight) -> bool:
        """A few runtimes gather other taps than the textbook's, which no loop here does."""
        assert sample.intended is not None
        own = stored_cells(self._loops["direct"], sample.addresses, tables=self._tables).values[0]
        return bool(sample.but(values=sample.intended).near(own, sample.plan.quantized).all())

    def _try(self, slips: Iterable[Slip]) -> None:
        groups: dict[tuple[object, ...], list[Slip]] = defaultdict(list)
        for slip in slips:
            groups[slip.style, *slip.changes, *_fixed(slip).values()].append(slip)
        if not (passed := [one for group in groups.values() for one in self._screened(group)]):
            return
        self._passed += passed
        fitting = self._confirmed(self._passed)
        proven = [one for one in fitting if one.bits >= bits_needed(self.tried)]
        # Where many different loops fit, the true one may well be yet another.
        proven = proven if len(proven) <= _MOST_RIVALS else []
        self.found = [one.hypothesis for one in proven]
        self.unproven = [one.hypothesis for one in fitting if one not in proven]
        self._is_settled = any(one.bits > BEYOND_DOUBT and not one.strays for one in proven)

    def _loop_for(self, slip: Slip) -> KernelLoop:
        if slip.style not in self._loops:
            self._loops[slip.style] = loop_of(self._start.plan, slip.style)
        return self._loops[slip.style].but(changes=_fixed(slip))

    def _screened(self, group: list[Slip]) -> Iterator[_Passed]:
        loop = self._loop_for(group[0])
        if not (sights := self._sight_of(loop)):
            return
        _, sample, screen = sights
        self._progress("Trying slips in the loop")
        each, once = _cost(loop, group[0], len(screen.addresses))
        cost = each * len(group) + once
        if cost > _LINE_BUDGET or self._spent + cost > _BUDGET:
            self.cut_short = True
            return
        self._spent += cost
        kept = []
        # A change with a name is worth the run that shows whether stray memory held zeros.
        work = stored_cells if any(slip.words for slip in group) else glimpsed_cells
        for slips, cells in self._run(loop, group, screen, each, self._tables, work):
            self._outputs.update(map(np.ndarray.tobytes, np.where(cells.unknown, 0, cells.values)))
            admitted = screen.admits(cells) | screen.admits(cells, self._rounded.reach)
            kept += [slips[place] for place in np.flatnonzero(admitted)]
        each, _ = _cost(loop, group[0], len(sample.addresses))
        for slips, cells in self._run(loop, kept, sample, each, self._tables):
            exact = sample.admits(cells)
            places = np.flatnonzero(exact | sample.admits(cells, self._rounded.reach))
            chosen = [slips[place] for place in places]
            for same, fresh in self._run(loop, chosen, sample, each, self._fresh):
                for slip, *arrays in zip(same, *fresh, strict=False):
                    place = slips.index(slip)
                    excused = sample.excused(cells.stray[place], cells.unwritten[place])
                    yield _Passed(slip, excused, exact[place], ProgramCells(*arrays))

    def _run(
        self,
        loop: KernelLoop,
        slips: list[Slip],
        sight: Sight,
        each: int,
        tables: Tables,
        work: Callable[..., ProgramCells] = stored_cells,
    ) -> Iterator[tuple[list[Slip], ProgramCells]]:
        size = max(_BATCH // each, 1)
        waiting = [slips[first : first + size] for first in range(0, len(slips), size)]
        while waiting:
            batch = waiting.pop(0)
            names = batch[0].changes.keys() - loop.changes.keys()
            choices = {name: [slip.changes[name] for slip in batch] for name in names}
            try:
                yield batch, work(loop, sight.addresses, choices, tables)
            except CaseError:  # one of them loops for far too long
                half = len(batch) // 2
                waiting += [batch[:half], batch[half:]] if half else []

    def _confirmed(self, passed: list[_Passed]) -> list[_Fitting]:
        """The likeliest slip of each kind that reproduces every cell, and the evidence for it."""
        passed.sort(key=lambda one: (not one.is_exact, one.unknown, one.slip.cost))
        examined: list[_Passed] = []
        told: list[_Passed] = []
        fitting = []
        for one in passed:
            # Junk would excuse any cell, and another rounding any small error.
            if told and (one.unknown > told[0].unknown or one.is_exact != told[0].is_exact):
                break
            if told and one.slip.cost > told[0].slip.cost + _FAR_FETCHED:
                break
            if len(examined) == _MOST_EXAMINED or len(told) > _MOST_RIVALS:
                break
            if not any(_computes_the_same(one.fresh, other.fresh) for other in examined):
                examined.append(one)
                with suppress(CaseError):
                    if result := self._reproducing(one):
                        told.append(one)
                        fitting.append(result)
        return fitting

    def _reproducing(self, passed: _Passed) -> _Fitting | None:
        slip = passed.slip
        loop = self._loop_for(slip).changed(slip.changes)
        sights = self._sight_of(loop)
        assert sights
        standing, sample, _ = sights
        rounded = (one for rule in self._rounded.rules for one in self._start.with_fault(rule))
        for start in chain([self._start] * bool(passed.is_exact), rounded):
            own = loop_of(start.plan, slip.style).changed(slip.changes)
            if not sample.admits(cells := stored_cells(own, sample.addresses))[0]:
                continue
            if not sample.bits(cells):  # it only excuses cells, and predicts none
                return None
            refuting = self._refuting[standing]
            if any(one.contradicting(stored_cells(own, one.addresses)).any() for one in refuting):
                continue
            whole = Sight.of(standing, self._standing is not None)
            cells = stored_cells(own, whole.addresses, tell_share=self._tell_checked)
            if whole.admits(cells)[0]:
                if not (bits := whole.bits(cells)):
                    return None
                fault = loop_fault(
                    slip.style, slip.changes, words_for(own, slip, cells), slip.is_common
                )
                return _Fitting(next(start.with_fault(fault)), bits, passed.unknown > 0)
            if len(places := spread(whole.contradicting(cells), _SCREEN_WRONG)):
                refuting.append(whole.part(places))
        return None

    def _tell_checked(self, share: float) -> None:
        self._progress(f"Checking a slip on every cell, {share:.0%} done")

    def _sight_of(self, loop: KernelLoop) -> tuple[Standing, Sight, Sight] | None:
        """A sample and a screen of the observed cells, if they can be this loop's output."""
        shape = loop.output_shape if self._standing is None else self._standing.plan.output_shape
        if shape not in self._sights:
            self._sights[shape] = None
            if standing := self._standing or self._resized(loop):
                count = int(np.clip(_SAMPLE_TERMS // loop.plan.terms, 8, _SAMPLE_CELLS))
                usable = standing.checked if self._standing else standing.evidence.known
                wrong = standing.check.wrong if self._standing else usable
                places = np.r_[spread(wrong, count), spread(usable & ~wrong, count)]
                sample = Sight.of(standing, self._standing is not None, places)
                count = int(np.clip(_SCREEN_TERMS // loop.plan.terms, 3, _SCREEN_WRONG))
                screen = sample.sample(count, count * _SCREEN_RIGHT // _SCREEN_WRONG)
                self._sights[shape] = standing, sample, screen
        return self._sights[shape]

    def _resized(self, loop: KernelLoop) -> Standing | None:
        observed = self._observation.observed
        if (
            0 in loop.output_shape
            or observed.values is None
            or not observed.fits(loop.output_shape)
        ):
            return None
        try:
            return Standing.judged(self._observation, looped(loop).but(program=None))
        except CaseError:
            return None

    @cached_property
    def _tables(self) -> Tables:
        return tables_of(self._loops["direct"])

    @cached_property
    def _fresh(self) -> Tables:
        """Other inputs and weights, of the size that the case's own have."""
        random, fresh = np.random.default_rng(0), dict(self._tables)
        for name in fresh.keys() & {"input", "weights"}:
            own = fresh[name]
            deck = random.standard_normal(min(len(own), 65_521))
            if self._start.plan.quantized:
                some = own[: len(deck)].astype(np.float64)
                deck = np.rint(some.mean() + deck * max(some.std(), 20))
                deck = deck.clip(np.iinfo(own.dtype).min, np.iinfo(own.dtype).max)
            fresh[name] = np.resize(deck.astype(own.dtype), len(own))
        return fresh


def _fixed(slip: Slip) -> dict[str, Formula]:
    """The changes that candidates which run together have to share."""
    return {
        name: formula
        for name, formula in slip.changes.items()
        if name == "acc" or name.startswith("out_") or name[:-1] == "tile_"
    }


def _cost(loop: KernelLoop, slip: Slip, cells: int) -> tuple[int, int]:
    """The terms that each candidate takes, and those that are worked out once for all."""
    plan, changed = loop.plan, slip.changes.keys()
    outputs, each, once = prod(loop.output_shape), cells * plan.terms, 0
    if changed & loop.depends_on(loop.outer.address):
        each += 4 * outputs
    if "carried" in changed:
        each += outputs * (plan.terms + 64)
    if nest := loop.scratch:
        windows = outputs // plan.output_channels * plan.kernel_taps * plan.channels
        scattered = plan.input.size // plan.channels * plan.output_channels * plan.terms
        once = {"padded": plan.input.size, "im2col": windows}.get(loop.style, scattered)
        reads_only = all(name in loop.lines and "n" in loop.lines[name].sees for name in changed)
        each += 0 if reads_only else once * (1 if nest.adds else 2)
    return max(each, 1), once


@np.errstate(invalid="ignore")
def _computes_the_same(first: ProgramCells, second: ProgramCells) -> bool:
    if first.values.shape != second.values.shape or (first.unknown != second.unknown).any():
        return False
    same: Array = np.isclose(first.values, second.values.astype(np.float64), 1e-4, equal_nan=True)
    return bool((same | first.unknown).all())
