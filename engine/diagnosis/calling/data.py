"""Random values for a case's tensors, in styles that bring out different bugs."""

from collections.abc import Collection
from math import prod, sqrt

import numpy as np

from ...case import Case
from ...case.schema import Array
from ...case.tensor import Tensor, stored_range
from ...core.requantization import EXACT_MULTIPLIER
from ...core.scales import Scales

# The first is the easiest to read. The others show a maximum that starts at 0 or at a modest
# number, a missing clamp, and a sum that outgrows its accumulator.
STYLES = ("whole", "mixed", "negative", "full", "high")
_TYPICAL_STEPS = 50  # how far a quantized result should lie from its zero point


def with_values(case: Case, **values: Array) -> Case:
    """The same call on other data. Each array has its tensor's number of values."""
    tensors = {}
    for key, array in values.items():
        tensor: Tensor = getattr(case, key)
        stored = array.astype(tensor.dtype).reshape(tensor.shape)
        tensors[key] = tensor.replace(values=stored, seed=None, fill=None)
    return case.replace(**tensors)


def with_random_data(
    case: Case, keys: Collection[str], style: str, random: np.random.Generator
) -> Case:
    draw = _integers if case.input.quantized else _floats
    drawn = {key: draw(case, key, style, random) for key in keys if getattr(case, key)}
    return with_values(case, **drawn)


def _floats(case: Case, key: str, style: str, random: np.random.Generator) -> Array:
    shape, is_input = getattr(case, key).shape, key == "input"
    if style == "whole":
        return _without_zeros(9, shape, random)
    values = random.standard_normal(shape)
    if style == "high" or (style == "negative" and is_input):
        values = np.abs(values) * (1 if style == "high" else -1)
    if style == "full" and is_input:
        most = {"float16": (0.5, 3.5), "float32": (6, 14)}[case.input.dtype][case.operator.selects]
        values *= 10 ** random.uniform(-min(most, 6), most)
    return values


def _integers(case: Case, key: str, style: str, random: np.random.Generator) -> Array:
    tensor: Tensor = getattr(case, key)
    multiplier = float(np.median(EXACT_MULTIPLIER.of(Scales.of(case))))
    if key == "bias":
        return _without_zeros(
            int(np.clip(_TYPICAL_STEPS / 2 / multiplier, 2, 2**24)), tensor.shape, random
        )
    low, high = np.clip(stored_range(tensor.dtype), -(2**10), 2**10)
    if style == "full":
        return random.integers(low, high, tensor.shape, endpoint=True)
    if style == "high":
        return high - random.integers(0, 24, tensor.shape)
    most = 9 if style == "whole" else 127
    if case.weights:  # a saturated output would hide what went into it
        terms = prod(case.weights.shape[1:])
        most = int(np.clip(sqrt(3 * _TYPICAL_STEPS / multiplier / sqrt(terms)), 2, 127))
    steps = _without_zeros(most, tensor.shape, random)
    if style == "negative" and key == "input":
        steps = -np.abs(steps)
    values = tensor.zero_point + steps
    # A value that does not fit goes to the other side of the zero point.
    return np.where((values < low) | (values > high), values - 2 * steps, values).clip(low, high)


def _without_zeros(most: int, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    return random.integers(1, most, shape, endpoint=True) * (2 * random.integers(2, size=shape) - 1)
