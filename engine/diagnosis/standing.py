"""How the observed cells stand against the intended output, and how much that proves."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..case.schema import Array
from ..case.words import counted
from ..comparison.equality import Cells, beyond
from ..comparison.terms import finite
from ..core.plan import Plan
from .evidence import Check, Evidence
from .observation import Observation

_SAMPLED_OUTPUTS = 64
_RUNNERS_UP = 3
_VARIED_VALUES = 24  # equal sums are rounded alike, so a few may well lean one way
# If the output times this factor would pass as well, the check is too loose to mean anything.
_PLAINLY_LOW = 0.85


@dataclass(frozen=True, eq=False)
class Standing:
    observation: Observation
    plan: Plan
    shown: Evidence  # every cell that was observed
    evidence: Evidence  # those on which a verdict may rest
    check: Check

    @classmethod
    def of(cls, observation: Observation, plan: Plan) -> Self:
        """Judge the observation, taking the input and weights as exact if possible.

        If that fails and they look copied from a print, allow for the digits that they lost.
        """
        exact = cls.judged(observation, plan)
        if not (exact.check.wrong.any() and any(operands := observation.printed_operands())):
            return exact
        equality = observation.equality.but(operands=operands)
        printed = cls.judged(observation.but(equality=equality), plan)
        return exact if exact._too_close_for(printed) else printed

    @classmethod
    def judged(cls, observation: Observation, plan: Plan) -> Self:
        shown = Evidence.of(observation, plan)
        evidence = shown.without_caveats(plan)
        check = evidence.check(plan)
        if (overflowed := _overflowed(evidence, plan, check)) is not None:
            evidence = evidence.but(known=evidence.known & ~overflowed)
            check = evidence.check(plan)
        return cls(observation, plan, shown, evidence, check)

    @cached_property
    def checked(self) -> Array:
        return self.evidence.known & ~self.check.undefined[..., None]

    @cached_property
    def size(self) -> float | None:
        """The most that a checked cell may be off, over a sample of them."""
        if not self.checked.any():
            return None
        return float(self._limits(self._sampled)[self.checked[:, self._sampled]].max())

    def unchecked(self) -> Iterator[str]:
        """A sentence for each kind of observed cell on which no verdict rests."""
        undefined = self.shown.known & self.check.undefined[..., None]
        if count := int(undefined.sum()):
            yield f"The runtime leaves {counted(count, 'cell')} undefined: not checked."
        left_out = self._left_out & ~undefined
        if count := int(left_out.sum()):
            differing = np.count_nonzero(left_out & self.shown.check(self.plan, False).wrong)
            how = f"differs in {differing:,}" if differing else "matches"
            cells = counted(count, "cell")
            yield f"Not checked for that reason: {cells}. Padscope's own rule {how} there."

    def gaps(self) -> Iterator[str]:
        """Reasons why the output cannot be called right, even though no cell is wrong."""
        if count := int((self.shown.known & ~self.evidence.known & ~self._left_out).sum()):
            yield (
                f"In {counted(count, 'cell')} a sum kept in {self.plan.dtype} may have "
                "overflowed. Scale the input down, and try again."
            )
        elif not self.checked.any():
            yield "None of the observed cells could be checked."
        elif self._zeros_would_pass():
            yield self._too_coarse("an output of zeros")
        elif self._needs_noise and self._would_pass(_PLAINLY_LOW, printed=False):
            yield self._too_coarse(f"an output {1 - _PLAINLY_LOW:.0%} too low")

    def could_be_large_tiles(self) -> bool:
        """Is the output as noisy as Winograd's larger tiles make it in float16?"""
        equality, evidence = self.evidence.equality, self.evidence
        noise, plan = equality.noise, evidence.narrowed(self.plan)
        if not (noise and noise.has_tiles and plan.dtype == "float16"):
            return False
        loose = evidence.but(equality=equality.but(large_tiles=True))
        if loose.check(plan).wrong.any():
            return False
        assert loose.equality.noise
        spread = loose.equality.noise.spread(plan, evidence.outputs)
        expected = finite(self.check.computed)
        errors = finite(evidence.values) - expected
        sigmas = np.sort((np.abs(errors) / spread.deviation)[self.checked])
        # Apart from a known drift, Winograd's errors have either sign. Errors that share an offset
        # or a factor come from a fault.
        excess = (errors - errors.clip(-spread.drift, spread.drift))[self.checked]
        leaning = max(abs(excess.sum()), abs(excess @ np.sign(expected[self.checked])))
        is_varied = len(np.unique(expected[self.checked])) >= _VARIED_VALUES
        if is_varied and leaning > 0.9 * np.abs(excess).sum():
            return False
        # Most cells of a tile err far less than its worst one, but none stands out alone.
        is_graded = len(sigmas) > _RUNNERS_UP and sigmas[-1] < 9 * sigmas[-1 - _RUNNERS_UP]
        return bool(is_graded and np.mean(sigmas**2) < 0.9**2)

    def _too_coarse(self, what: str) -> str:
        if self.plan.case.tolerance is not None:
            return f"The tolerance is so wide that {what} would pass too."
        if self.observation.printed and not self._needs_noise:
            return f"The print is so coarse that {what} would pass too. Print more digits."
        return (
            f"Rounding alone could move these sums so far that {what} would pass too. "
            "Try an input of small values with both signs, or give the operands more digits."
        )

    @cached_property
    def _left_out(self) -> Array:
        return self.shown.known & ~self.shown.without_caveats(self.plan).known

    @cached_property
    def _needs_noise(self) -> bool:
        """Is any cell off by more than its last bit and digit?"""
        cells = self.evidence.cells._replace(known=self.checked)
        return bool(beyond(self.check.computed, cells).any())

    def _zeros_would_pass(self) -> bool:
        zero = self.plan.case.output_zero
        return bool((self.check.computed != zero)[self.checked].any()) and self._would_pass(0)

    @np.errstate(invalid="ignore")
    def _would_pass(self, factor: float, printed: bool = True) -> bool:
        """Whether the intended output times a factor passes under the same allowances."""
        evidence, expected, zero = self.evidence, self.check.computed, self.plan.case.output_zero
        values = np.nan_to_num((expected - np.float32(zero)) * np.float32(factor)) + zero
        slack = self.observation.slack(values) if printed else evidence.equality.slack(values)
        if self.observation.printed.digits:  # a print in that form would show the zeros as such
            slack = np.minimum(slack, evidence.slack)
        cells = Cells(evidence.outputs, values, self.checked, slack)
        if not self._needs_noise:
            return not beyond(expected, cells).any()
        plan, some = evidence.narrowed(self.plan), self._sampled
        if beyond(expected, cells, evidence.equality.most(plan)).any():
            return False
        sample = cells.part(some)
        if evidence.equality.unequal(plan, expected[:, some], sample, together=False).any():
            return False
        return not evidence.equality.unequal(plan, expected, cells, together=False).any()

    @cached_property
    def _sampled(self) -> Array:
        places = np.flatnonzero(self.checked.any(axis=(0, 2)))
        return places[:: len(places) // _SAMPLED_OUTPUTS + 1]

    def _limits(self, places: Array) -> Array:
        evidence = self.evidence.part(places)
        return evidence.equality.limits(evidence.narrowed(self.plan), evidence.cells)

    @np.errstate(all="ignore")
    def _too_close_for(self, printed: Self) -> bool:
        """Whether the kernel must have had exactly these operands, with no digits lost in a print.

        With other digits, only a few cells would match the exact result, and only by chance.
        """
        places = self._sampled
        expected, values = self.check.computed[:, places], self.evidence.values[:, places]
        limits = self._limits(places)
        chances = np.minimum(4 * limits / printed._limits(places), 1)
        telling = (
            self.checked[:, places] & (chances < 0.25) & ~np.isin(values, self.plan.activation)
        )
        _, distinct = np.unique(expected[telling], return_index=True)
        matches = np.count_nonzero((np.abs(expected - values) <= limits)[telling][distinct])
        by_chance = chances[telling][distinct].sum()
        # Windows that are nearly the same would all match by the same stroke of luck.
        noise = self.evidence.equality.noise
        independent = noise.independent_windows * values.shape[2] if noise else len(distinct)
        repeats = max(len(distinct) / max(independent, 1), 1)
        needed = by_chance + 4 * np.sqrt(by_chance * repeats) + repeats
        return bool(matches > max(needed, len(distinct) / 5))


def _overflowed(evidence: Evidence, plan: Plan, check: Check) -> Array | None:
    """Cells that hold inf or NaN, or should, only because a running sum may have overflowed."""
    noise = evidence.equality.noise
    if not (noise and check.wrong.any()):
        return None
    suspects = ~np.isfinite(evidence.values) & np.isfinite(check.computed)
    largest = float(np.finfo(plan.dtype).max)
    suspects |= np.isinf(check.computed) & (np.abs(evidence.values) > 0.9 * largest)
    suspects &= check.wrong
    if not len(places := np.flatnonzero(suspects.any(axis=(0, 2)))):
        return None
    suspects[:, places] &= noise.spread(
        evidence.narrowed(plan), evidence.outputs[places]
    ).may_overflow
    return suspects if suspects.any() else None
