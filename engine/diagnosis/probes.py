"""Inputs that reveal what the user's own input hides."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from .. import fills
from ..case import Case, from_nhwc
from ..comparison import Agreement
from ..comparison.sample import Sample
from ..execute import execute
from ..plan import Plan
from ..schema import Array
from ..tensor import Tensor, stored_range
from .fault import Fault
from .faults import FAULTS
from .hypothesis import Hypothesis, intent_of

_DECK_SIZE = 1021  # a prime, so that repeats line up with neither rows nor channels
_REACH = 50


@dataclass(frozen=True, eq=False)
class Probe:
    """The user's call on revealing data."""

    case: Case
    new_weights: bool

    @cached_property
    def plan(self) -> Plan:
        return intent_of(self.case).plan

    @property
    def tensors(self) -> dict[str, Array]:
        """What to feed the kernel and what must come out, in the case's layout."""
        output = execute(self.plan).values.reshape(self.plan.nhwc_output_shape)
        weights = self.case.weights if self.new_weights else None
        return {
            "input": self.case.input.array,
            **({"weights": weights.array} if weights else {}),
            "expected": np.ascontiguousarray(from_nhwc(output, self.case.layout)),
        }


def probes(case: Case) -> Iterator[Probe]:
    """Signed and shuffled values first; those that need other weights last."""
    bare = case.replace(observed=None, expect=None, tolerance=None)
    mostly_negative = [(seed, 1, -0.7 * _REACH) for seed in (1, 2, 3)] * (case.op == "max_pool")
    unsaturated = [(1, 1 / 8, 0)] * (case.input.quantized and case.weights is not None)
    recipes = [(1, 1, 0), *mostly_negative, *unsaturated]
    for recipe in recipes:
        yield Probe(bare.replace(input=_shuffled(case.input, *recipe)), new_weights=False)
    if case.weights and np.isfinite(case.weights.array).all():
        for recipe in recipes:
            tensors = _shuffled(case.input, *recipe), _shuffled(case.weights, 2, 1 / 5, 0)
            yield Probe(bare.replace(input=tensors[0], weights=tensors[1]), new_weights=True)


def _shuffled(tensor: Tensor, seed: int, gain: float, shift: float) -> Tensor:
    cards = fills.shuffled((min(prod(tensor.shape), _DECK_SIZE),), "float32", seed) * gain
    cards = np.copysign(np.ceil(np.abs(cards)), cards) + np.rint(shift)
    if tensor.quantized:
        low, high = stored_range(tensor.dtype)
        cards += np.clip(tensor.zero_point, low - cards.min(), high - cards.max())
    values = np.resize(cards.astype(tensor.dtype), tensor.shape)
    return tensor.replace(values=values, seed=None, fill=None)


def distinct_results(start: Plan, hypotheses: Iterable[Hypothesis]) -> list[int]:
    """A number for each hypothesis, the same for those that give the same on `start`'s input."""
    results: list[Sample] = []
    numbers = []
    for hypothesis in hypotheses:
        sample = Sample.of(Hypothesis(start).replaying(hypothesis.causes).plan)
        equal = (
            n for n, one in enumerate(results) if one.agreement_with(sample) == Agreement.EQUAL
        )
        numbers.append(next(equal, len(results)))
        results += [sample] * (numbers[-1] == len(results))
    return numbers


def exposed_faults(
    start: Plan, among: Iterable[Fault] | None = None, every_output: bool = False
) -> list[Fault]:
    """The faults that would change this call's output."""
    right = Sample.of(start, every_output)
    exposed = []
    for fault in FAULTS.values() if among is None else among:
        faulty = next(Hypothesis(start).with_fault(fault), None)
        if faulty and not _gives(faulty.with_examples().plan, right):
            exposed.append(fault)
    return exposed


def _gives(plan: Plan, result: Sample) -> bool:
    if plan.output_size != result.plan.output_size:
        return False
    return result.agreement(execute(plan, result.outputs).values) == Agreement.EQUAL


def most_revealing(case: Case, among: Sequence[Fault] | None = None) -> tuple[Probe, list[Fault]]:
    """The probe that exposes the most faults, and those."""
    exposures = ((probe, exposed_faults(probe.plan, among)) for probe in probes(case))
    return max(exposures, key=lambda exposure: len(exposure[1]))


def what_hides(case: Case) -> str:
    """The subject of a sentence: the property of the data that makes faults look alike."""
    values, traits = case.input.array, []
    zero = case.input.zero_point if case.input.quantized else 0
    if values.min() == values.max():
        traits.append("an input that is the same everywhere")
    elif values.min() >= zero and case.op == "max_pool":
        traits.append("an input with no negative value")
    weights = case.weights.array if case.weights else None
    if weights is not None and np.array_equal(weights, weights[:, ::-1, ::-1]):
        traits += ["a symmetric kernel"] * (prod(case.kernel_size) > 1)
    return " with ".join(traits).capitalize() or "This input"
