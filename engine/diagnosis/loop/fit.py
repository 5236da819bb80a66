"""Finding the smallest change to the loop that reproduces what was observed.

Of the slips that pass the sieve, only one of each kind that computes differently meets every cell.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...case.errors import CaseError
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
from .cells import stored_cells
from .loop import KernelLoop
from .named import rarer_changes, tile_changes, usual_changes
from .resizing import options_left_out, wrong_sizes
from .sieve import Passed, Sieve
from .sight import Sight, SightsByShape
from .slips import Slip, names_of_places, slips_of
from .styles import loop_of, styles_of
from .telling import words_for

_FEWEST_SLIPS = 500  # as many different outputs as the slips of the smallest loop give
_MOST_EXAMINED, _MOST_RIVALS = 12, 4
_FAR_FETCHED = 1.5  # a slip that costs this much more than the best is no rival to it


class Rounded(NamedTuple):
    """The other ways to round, and how far they could move a value."""

    rules: Sequence[Fault]
    reach: float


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
        scattered: bool,
    ) -> None:
        """`tried` counts the different outputs that the search has already tried."""
        self._start, self._observation, self._standing = Hypothesis(plan), observation, standing
        self._rounded, self._tried_before, self._scattered = rounded, tried, scattered
        self._sights = SightsByShape(observation, standing)
        self._sieve = Sieve(plan, self._sights, rounded.reach)
        # Cells that ruled out a slip which had passed the sample. Similar slips meet them first.
        self._refuting: dict[Standing, list[Sight]] = defaultdict(list)
        self._passed: list[Passed] = []
        self._examined: dict[int, _Fitting | None] = {}  # by the `id` of what passed
        self._is_settled = False
        self._progress: Callable[[str], None] = lambda work: None
        self.found: list[Hypothesis] = []
        self.unproven: list[Hypothesis] = []

    @property
    def cut_short(self) -> bool:
        return self._sieve.cut_short

    def try_usual_changes(self, progress: Progress) -> None:
        plan, self._progress = self._start.plan, partial(progress, 0)
        if self._standing is None:
            self._try(options_left_out(plan))
        elif self._sample:
            loop = self._sieve.loop("direct")
            spared = self._spared(loop, self._sample)
            self._try(slip for slip in usual_changes(loop) if spared.isdisjoint(slip.changes))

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
        styles = styles_of(plan) if every_style and not self._scattered else ["direct"]
        for done, style in enumerate(styles):
            self._progress = partial(progress, done / len(styles))
            self._try(self._slips_in(style, self._sample))
            if self.found and self._is_settled:
                return

    def _slips_in(self, style: str, sample: Sight) -> Iterator[Slip]:
        # In tiles, the first output of each would be right.
        if (style == "tiled" and sample.wrong.all()) or not self._sieve.takes(style):
            return
        loop = self._sieve.loop(style)
        spared = self._spared(loop, sample)
        if named := {"direct": rarer_changes, "tiled": tile_changes}.get(style):
            yield from (slip for slip in named(loop) if spared.isdisjoint(slip.changes))
        yield from slips_of(loop, self._sieve.loop("direct"), spared)

    def _spared(self, loop: KernelLoop, sample: Sight) -> set[str]:
        """The lines and quantities in which no change could give errors like the sample's."""
        if self._scattered:
            return names_of_places(loop)
        if sample.could_be_unwritten(self._rounded.reach):
            return set()
        return {*loop.outer.guards, *(f"{name}_end" for name in loop.outer.variables)}

    @cached_property
    def _sample(self) -> Sight | None:
        """Of an output that has the intended shape, unless no loop gives the intended output.

        A few runtimes gather other taps than the textbook's, which no loop here does.
        """
        loop = self._sieve.loop("direct")
        sights = self._sights.of(loop)
        assert sights
        sample = sights.sample
        own = stored_cells(loop, sample.addresses, tables=self._sieve.tables).values[0]
        is_faithful = sample.but(values=sample.intended).near(own, loop.plan.quantized).all()
        return sample if is_faithful else None

    def _try(self, slips: Iterable[Slip]) -> None:
        at_each_step = partial(self._progress, "Trying slips in the loop")
        if not (passed := list(self._sieve.passing(slips, at_each_step))):
            return
        self._passed += passed
        fitting, needed = self._confirmed(), bits_needed(self._tried_before + self._sieve.tried)
        proven = [one for one in fitting if one.bits >= needed]
        # Where many different loops fit, the true one may well be yet another.
        proven = proven if len(proven) <= _MOST_RIVALS else []
        self.found = [one.hypothesis for one in proven]
        self.unproven = [one.hypothesis for one in fitting if one not in proven]
        self._is_settled = any(one.bits > BEYOND_DOUBT and not one.strays for one in proven)

    def _confirmed(self) -> list[_Fitting]:
        """The likeliest slip of each kind that reproduces every cell, and the evidence for it."""
        self._passed.sort(key=lambda one: (not one.is_exact, one.unknown, one.slip.cost))
        examined: list[Passed] = []
        fitting: list[_Fitting] = []
        best = None
        for one in self._passed:
            if best and not _is_rival(one, best):
                break
            if len(examined) == _MOST_EXAMINED or len(fitting) > _MOST_RIVALS:
                break
            if any(_computes_the_same(one.fresh, other.fresh) for other in examined):
                continue
            examined.append(one)
            if id(one) not in self._examined:
                self._examined[id(one)] = None
                with suppress(CaseError):
                    self._examined[id(one)] = self._reproducing(one)
            if result := self._examined[id(one)]:
                best = best or one
                fitting.append(result)
        return fitting

    def _reproducing(self, passed: Passed) -> _Fitting | None:
        slip = passed.slip
        sights = self._sights.of(self._sieve.loop(slip.style).changed(slip.changes))
        assert sights
        sample, refuting = sights.sample, self._refuting[sights.standing]
        rounded = (one for rule in self._rounded.rules for one in self._start.with_fault(rule))
        for start in chain([self._start] * bool(passed.is_exact), rounded):
            own = loop_of(start.plan, slip.style).changed(slip.changes)
            if not sample.admits(cells := stored_cells(own, sample.addresses))[0]:
                continue
            if not sample.bits(cells):  # it only excuses cells, and predicts none
                return None
            if any(one.contradicting(stored_cells(own, one.addresses)).any() for one in refuting):
                continue
            whole = sights.whole
            cells = stored_cells(own, whole.addresses, tell_share=self._tell_checked)
            if whole.admits(cells)[0]:
                if not (bits := whole.bits(cells)):
                    return None
                words = words_for(own, slip, cells)
                fault = loop_fault(slip.style, slip.changes, words, slip.is_common)
                return _Fitting(next(start.with_fault(fault)), bits, passed.unknown > 0)
            if (contradicting := whole.contradicting(cells)).any():
                refuting.append(whole.some_of(contradicting))
        return None

    def _tell_checked(self, share: float) -> None:
        self._progress(f"Checking a slip on every cell, {share:.0%} done")


def _is_rival(one: Passed, best: Passed) -> bool:
    """Junk would excuse any cell, and another rounding any small error, so neither is a rival."""
    needs_no_more = one.unknown <= best.unknown and one.is_exact == best.is_exact
    return needs_no_more and one.slip.cost <= best.slip.cost + _FAR_FETCHED


@np.errstate(invalid="ignore")
def _computes_the_same(first: ProgramCells, second: ProgramCells) -> bool:
    if first.values.shape != second.values.shape or (first.unknown != second.unknown).any():
        return False
    same: Array = np.isclose(first.values, second.values.astype(np.float64), 1e-4, equal_nan=True)
    return bool((same | first.unknown).all())
