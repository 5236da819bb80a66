"""Inputs that reveal what the user's own input hides."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from ..case import Case, fills
from ..case.schema import Array
from ..case.tensor import Tensor, stored_range
from ..comparison import Agreement
from ..comparison.sample import Sample
from ..core.execute import execute, in_case_layout
from ..core.plan import Plan
from .edits import flipped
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

    @cached_property
    def tensors(self) -> dict[str, Array]:
        """What to feed the kernel and what must come out, in the case's layout."""
        output = in_case_layout(self.plan, execute(self.plan))
        weights = self.case.weights if self.new_weights else None
        return {
            "input": self.case.input.array,
            **({"weights": weights.array} if weights else {}),
            "expected": np.ascontiguousarray(output),
        }


def probes(case: Case) -> Iterator[Probe]:
    """Those that keep the user's weights come first, since they are the easiest to run."""
    bare = case.replace(observed=None, expect=None, tolerance=None, as_if=None)
    inputs = [_shuffled(case.input, 1, _REACH)]
    if case.operator.selects:  # a maximum shows its padding only where the pixels are negative
        inputs += [_shuffled(case.input, seed, _REACH, -0.8 * _REACH) for seed in (1, 2)]
    elif case.input.quantized and case.weights:  # small enough not to saturate
        inputs += [_shuffled(case.input, 1, _REACH / 8)]
    yield from (Probe(bare.replace(input=tensor), new_weights=False) for tensor in inputs)
    if case.weights and np.isfinite(case.weights.array).all():
        weights = _shuffled(case.weights, 2, _REACH / 5)
        yield from (Probe(bare.replace(input=one, weights=weights), True) for one in inputs)


def _shuffled(tensor: Tensor, seed: int, reach: float, centre: float = 0) -> Tensor:
    """Shuffled whole numbers, up to `reach` on either side of the centre."""
    cards = fills.shuffled((min(prod(tensor.shape), _DECK_SIZE),), "float32", seed)
    cards = np.copysign(np.ceil(np.abs(cards) * reach / cards.max()), cards) + centre
    if tensor.quantized:
        low, high = stored_range(tensor.dtype)
        cards += np.clip(tensor.zero_point, low - cards.min(), high - cards.max())
    values = np.tile(cards.astype(tensor.dtype), -(-prod(tensor.shape) // len(cards)))
    return tensor.replace(values=values[: prod(tensor.shape)], seed=None, fill=None)


def distinct_results(start: Plan, hypotheses: Iterable[Hypothesis]) -> list[int]:
    """Number the hypotheses, so that those with equal outputs on this input share a number."""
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
    start: Plan,
    among: Iterable[Fault] | None = None,
    every_output: bool = False,
    channels: Array | None = None,
) -> list[Fault]:
    """The faults that would change this call's output, or those `channels` of it."""
    right = Sample.of(_in_channels(start, channels), every_output)
    exposed = []
    for fault in FAULTS.values() if among is None else among:
        faulty = next(Hypothesis(start).with_fault(fault), None)
        if faulty and not _gives(faulty.with_examples().plan, right, channels):
            exposed.append(fault)
    return exposed


def _gives(plan: Plan, result: Sample, channels: Array | None) -> bool:
    if plan.output_size != result.plan.output_size:
        return False
    return (
        result.agreement(execute(_in_channels(plan, channels), result.outputs).values)
        == Agreement.EQUAL
    )


def _in_channels(plan: Plan, channels: Array | None) -> Plan:
    return plan if channels is None else plan.only_channels(channels)


def most_revealing(case: Case, among: Sequence[Fault] | None = None) -> tuple[Probe, list[Fault]]:
    """The probe that exposes the most faults, and those."""
    exposures = ((probe, exposed_faults(probe.plan, among)) for probe in probes(case))
    return max(exposures, key=lambda exposure: len(exposure[1]))


def what_hides(case: Case) -> str:
    """The subject of a sentence: the property of the data that makes faults look alike."""
    values, traits = case.input.array, []
    if values.min() == values.max():
        traits.append("an input that is the same everywhere")
    elif values.min() >= case.real_zero and case.operator.selects:
        traits.append("an input with no negative value")
    weights = case.weights.array if case.weights else None
    if weights is not None and np.array_equal(weights, flipped(weights)):
        traits += ["a symmetric kernel"] * (prod(case.kernel_size) > 1)
    return " with ".join(traits).capitalize() or "This input"
