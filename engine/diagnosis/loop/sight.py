"""The observed cells as a flat list, against which many loops are held at once."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...case.errors import CaseError
from ...case.record import Record
from ...case.schema import Array
from ...core.plan import Plan
from ...core.program import ProgramCells
from ..chance import bits_of
from ..evidence import Evidence
from ..observation import Observation
from ..standing import Standing
from .loop import KernelLoop
from .looped import cell_addresses, looped

_RIGHT_BY_LUCK = 2
# The most wrong cells and terms of a screen and of a sample.
_SCREEN_CELLS, _SCREEN_TERMS = 12, 2**10
_SAMPLE_CELLS, _SAMPLE_TERMS = 512, 2**16
_ARRAYS = ("addresses", "values", "slack", "wrong", "intended")


@dataclass(frozen=True, eq=False)
class Sight(Record):
    plan: Plan
    addresses: Array  # in the flat output
    values: Array
    slack: Array
    wrong: Array  # where the intended output is; everywhere, if it has another shape
    intended: Array | None

    @classmethod
    def of(cls, standing: Standing, is_intended: bool, places: Array | None = None) -> Self:
        """The cells of a plan's standing, or those at some flat `places` of its arrays."""
        evidence, plan, check = standing.evidence, standing.plan, standing.check
        usable = standing.checked if is_intended else evidence.known
        at = np.unravel_index(np.flatnonzero(usable) if places is None else places, usable.shape)
        outputs, channels = evidence.outputs[at[1]], evidence.channel_numbers[at[2]]
        values = evidence.values[at]
        return cls(
            plan,
            cell_addresses(plan, at[0], outputs, channels),
            values,
            _slack(standing, evidence, at),
            check.wrong[at] if is_intended else np.ones(len(values), bool),
            check.computed[at] if is_intended else None,
        )

    def some_of(self, flags: Array) -> Self:
        return self.part(_spread(flags, _SCREEN_CELLS))

    def part(self, places: Array) -> Self:
        arrays = {k: v for k in _ARRAYS if (v := getattr(self, k)) is not None}
        return self.but(**{key: array[places] for key, array in arrays.items()})

    @np.errstate(invalid="ignore", over="ignore")
    def near(self, values: Array, allowed: float = 0) -> Array:
        distance = np.abs(values - self.values.astype(np.float64))
        same = (values == self.values) | (np.isnan(values) & np.isnan(self.values))
        return same | (distance <= self.slack + allowed)

    def admits(self, cells: ProgramCells, allowed: float = 0) -> Array:
        """For each candidate: no cell contradicts it, and a wrong cell speaks for it."""
        near, telling = self.near(cells.values, allowed), self.wrong
        if allowed and self.intended is not None:
            telling = telling & ~self.near(self.intended, allowed)
        supported = ((near | cells.unwritten) & telling).any(axis=1)
        return np.asarray((near | cells.unknown).all(axis=1) & supported)

    def could_be_unwritten(self, allowed: float) -> bool:
        """Cells that were never written count as evidence only if they all hold one value."""
        assert self.intended is not None
        return len(np.unique(self.values[self.wrong & ~self.near(self.intended, allowed)])) <= 1

    def contradicting(self, cells: ProgramCells) -> Array:
        """Which cells rule out one candidate."""
        return np.asarray(~(self.near(cells.values) | cells.unknown)[0])

    def excused(self, stray: Array, unwritten: Array) -> int:
        """How many cells a candidate says nothing about. Unwritten ones should hold one value."""
        return int(stray.sum() + unwritten.sum() * (len(np.unique(self.values[unwritten])) > 1))

    def bits(self, cells: ProgramCells) -> float:
        """The evidence for one candidate that is admitted."""
        near = self.near(cells.values[0])
        stray, unwritten = cells.stray[0], cells.unwritten[0]
        # Junk does not make a result right, except where it loses a maximum.
        lucky = ~self.wrong & ~near & (unwritten | (stray & (not self.plan.operator.selects)))
        if len(np.unique(self.values[lucky])) > _RIGHT_BY_LUCK:
            return 0
        # Unknown cells count only if the memory behind them was all 0, or all one value.
        predicted = near & ~unwritten & (~stray | near[stray].all())
        is_filled = len(np.unique(self.values[unwritten])) == 1 and not unwritten.all()
        return self.bits_for(predicted | unwritten * is_filled, solved=is_filled)

    def bits_for(self, predicted: Array, solved: int = 0) -> float:
        counted = predicted & self.wrong
        if self.intended is None and not counted.any():
            return 0
        intended = None if self.intended is None else self.intended[counted]
        tolerance = float(np.median(self.slack[:: len(self.slack) // 1024 + 1]))
        return bits_of(
            self.plan, self.values[counted], intended, tolerance, self.values[~self.wrong], solved
        )

    @cached_property
    def most_bits(self) -> float:
        return self.bits_for(self.wrong)


@dataclass(frozen=True, eq=False)
class Sights:
    """Three sights of one output: every cell, a sample of them, and a screen of the sample."""

    standing: Standing
    is_intended: bool

    @cached_property
    def whole(self) -> Sight:
        return Sight.of(self.standing, self.is_intended)

    @cached_property
    def sample(self) -> Sight:
        standing = self.standing
        count = int(np.clip(_SAMPLE_TERMS // standing.plan.terms, 8, _SAMPLE_CELLS))
        usable = standing.checked if self.is_intended else standing.evidence.known
        wrong = standing.check.wrong if self.is_intended else usable
        places = np.r_[_spread(wrong, count), _spread(usable & ~wrong, count)]
        return Sight.of(standing, self.is_intended, places)

    @cached_property
    def screen(self) -> Sight:
        count = int(np.clip(_SCREEN_TERMS // self.standing.plan.terms, 3, _SCREEN_CELLS))
        wrong = self.sample.wrong
        return self.sample.part(np.r_[_spread(wrong, count), _spread(~wrong, count // 3)])


class SightsByShape:
    """The sights of what was observed, for each shape that a changed loop's output may have."""

    def __init__(self, observation: Observation, standing: Standing | None) -> None:
        self._observation = observation
        self._intended = standing and Sights(standing, is_intended=True)
        self._resized: dict[tuple[int, ...], Sights | None] = {}

    def of(self, loop: KernelLoop) -> Sights | None:
        """None if what was observed cannot be this loop's output."""
        if self._intended:
            return self._intended
        shape, observed = loop.output_shape, self._observation.observed
        if shape not in self._resized:
            self._resized[shape] = None
            if 0 not in shape and observed.values is not None and observed.fits(shape):
                with suppress(CaseError):
                    standing = Standing.judged(self._observation, looped(loop).but(program=None))
                    self._resized[shape] = Sights(standing, is_intended=False)
        return self._resized[shape]


def _spread(flags: Array, count: int) -> Array:
    """Some of the flagged places: the first, the last, and others in no regular step."""
    places = np.flatnonzero(flags)
    if len(places) <= count:
        return places
    shares = np.r_[0, 1, np.arange(1, count - 1) * 0.6180339887 % 1][:count]
    return np.unique(places[np.rint(shares * (len(places) - 1)).astype(int)])


def _slack(standing: Standing, evidence: Evidence, at: tuple[Array, ...]) -> Array:
    """A changed loop adds up other terms, but of the size that the intended ones have."""
    slack = np.broadcast_to(evidence.slack, evidence.values.shape)[at].astype(np.float64)
    if not evidence.equality.noise:
        return slack
    most = evidence.equality.most(standing.plan)
    return 2 * slack + min(most, 2 * (standing.size or most))
