"""How far honest arithmetic may stray from a float sum. It is derived in docs/equality.md."""

from dataclasses import dataclass
from functools import cached_property
from math import prod, sqrt
from typing import NamedTuple

import numpy as np

from ..case.record import Record
from ..case.schema import Array
from ..core.execute import execute
from ..core.plan import Plan
from ..core.progress import checkpoint
from .prints import Print
from .terms import Terms, dot, finite

SIGMAS = 6  # one cell in 500 million lies further out by chance

# The deviation that one rounding adds, as a share of the type's epsilon times the result.
# In float32 room costs nothing, and Padscope's own sum strays as far as the kernel's.
_PER_ROUNDING = {"float16": 0.25, "float32": 0.75}
# How much Winograd's transforms amplify rounding, with tiles of 2×2 outputs and of up to 6×6.
# The larger figure is smaller in float32, whose single rounding already has room.
_SMALL_TILES, _LARGE_TILES = 4, {"float16": 90, "float32": 36}
_BLOCK, _BLOCKS_IN_REACH = 4, 2  # a tile's inputs lie within 8 pixels of each of its outputs
_SAMPLED_TERMS, _SAMPLED_OUTPUTS, _SAMPLED_IMAGES = 2**18, 64, 4
_VALUES_PER_PASS = 2**20


class Operands(NamedTuple):
    """The prints from which the operands were copied. The kernel had more digits than these."""

    input: Print = Print()
    weights: Print = Print()
    bias: Print = Print()


class Spread(NamedTuple):
    """Each is `[batch, outputs, channels]`."""

    deviation: Array  # of the errors that add like a random walk
    plain: Array  # the same without Winograd's algorithm
    drift: Array  # the most that errors which all lean one way come to
    may_overflow: Array  # a running sum comes near the type's largest number

    @property
    def limit(self) -> Array:
        return self.drift + SIGMAS * self.deviation


@dataclass(frozen=True, eq=False)
class Noise(Record):
    """What is learned once from a call's data, and then serves any plan on the same data."""

    plan: Plan
    operands: Operands = Operands()  # noqa: RUF009 (a tuple cannot be changed)
    large_tiles: bool = False  # allow them in float16 too, where they are as bad as many faults

    @np.errstate(all="ignore")
    def spread(self, plan: Plan, outputs: Array) -> Spread:
        batch, *_, channels = plan.channels_last_shape
        widest = max(plan.kernel_taps * plan.channels, channels)
        size = max(_VALUES_PER_PASS // (batch * widest), 1)
        parts = [self._spread(plan, outputs[at : at + size]) for at in range(0, len(outputs), size)]
        return Spread(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))

    @np.errstate(all="ignore")
    def least(self, plan: Plan, outputs: Array) -> Array | float:
        """A floor under each cell's `limit`, at the cost of one run on squared operands."""
        if self._dtype != "float32" or plan.operator.squares:
            return 0
        squared = plan.but(
            input=plan.input**2,
            weights=None if plan.weights is None else plan.weights**2,
            bias=None,
            stand_ins={},
            accumulator=None,
            activation=(-np.inf, np.inf),
        )
        every_output = len(outputs) == prod(plan.output_size)
        squares = execute(squared, None if every_output else outputs).values
        share = (plan.terms / 6 + 1) / (plan.terms if plan.weights is None else 1)
        floor = np.sqrt(squares) * np.float32(SIGMAS * self._unit * sqrt(share))
        return np.nan_to_num(floor, copy=False, posinf=0)

    def most(self, plan: Plan) -> float:
        """A bound on every cell's `limit`, which costs nothing."""
        if self.large_tiles:
            return 3e38
        fills = (abs(value) for value in plan.stand_ins.values() if np.isfinite(value))
        largest = max(self._largest_input, abs(plan.case.pad_value or 0), *fills)
        gain, bias = self._gain, self._largest_bias
        terms = plan.terms + 4
        roundings = 2 * sqrt(terms) + (self._amplification * sqrt(terms) if self.has_tiles else 0)
        relative = SIGMAS * self._unit * roundings + terms * self._epsilon
        most = relative * (largest * gain + bias)
        most += (terms + 8 * sqrt(terms) * (1 + largest)) * self._subnormal
        if plan.operator.squares:
            most += sqrt(terms * self._subnormal) * SIGMAS
        sizes = largest, self._largest_weight, bias
        effects = gain, largest * sqrt(terms), 1
        for form, size, effect in zip(self.operands, sizes, effects, strict=True):
            most += 2 * effect * float(form.steps(np.array(size))) if form else 0
        return min(most, 3e38)

    @property
    def has_tiles(self) -> bool:
        """Could a kernel use Winograd's algorithm here?"""
        unstrided = all(axis.stride == 1 for axis in self.plan.axes)
        return self.plan.weights is not None and self.plan.kernel_taps > 1 and unstrided

    @cached_property
    @np.errstate(all="ignore")
    def independent_windows(self) -> float:
        """How many windows differ enough to err independently: 1 if all are nearly the same."""
        values = self._sample.values.swapaxes(0, 1)
        rows = values.reshape(len(values), -1) / np.abs(values).max()
        overlaps = rows @ rows.T
        return float(np.fmax(np.trace(overlaps) ** 2 / (overlaps**2).sum(), 1))

    def _spread(self, plan: Plan, outputs: Array) -> Spread:
        checkpoint()
        terms = Terms.of(plan, outputs)
        variance = plain = self._of_summing(terms) * (2 if plan.accumulator == "float16" else 1)
        of_operands = self._of_operands(terms)
        if self.has_tiles:
            variance = np.maximum(variance, self._of_tiles(terms, plan, outputs))
        running = np.sqrt(terms.running_square)
        peak = 2 * running + np.sqrt(terms.squares)
        deviation, plain, drift, total, peak = (
            one.swapaxes(0, 1).reshape(len(plan.input), len(outputs), -1)
            for one in (
                np.sqrt(variance + of_operands),
                np.sqrt(plain + of_operands),
                self._drift * running,
                terms.total,
                peak,
            )
        )
        if plan.weights is None:
            factor = self._pool_factor(plan, outputs, total, deviation)
            deviation, plain, drift = deviation * factor, plain * factor, drift * factor
        return Spread(deviation, plain, drift, peak > np.finfo(self._dtype).max)

    def _pool_factor(self, plan: Plan, outputs: Array, total: Array, deviation: Array) -> Array:
        """By how much a pool's result moves when its sum moves by 1."""
        if plan.operator.divides:
            return 1 / np.maximum(np.abs(plan.divisor.of(plan.taps(outputs))), 1)[:, None]
        return np.nan_to_num(0.5 / np.sqrt(total + deviation), posinf=0)

    def _of_summing(self, terms: Terms) -> Array:
        """Each product is rounded, and each running sum. Near 0 the steps stop shrinking."""
        underflow = self._subnormal**2 / 12
        sizes = terms.count * terms.running_square + terms.squares + terms.total**2
        return self._unit**2 * sizes + terms.count * underflow

    def _of_tiles(self, terms: Terms, plan: Plan, outputs: Array) -> Array:
        """Winograd mixes all the inputs of a tile, so a cell errs with its neighbours' terms."""
        places = zip(self.plan.axes, np.unravel_index(outputs, plan.output_size), strict=True)
        blocks = [
            axis.coordinates(at)[axis.kernel // 2].clip(0, axis.size - 1) // _BLOCK
            for axis, at in places
        ]
        groups, cells, _, inputs = terms.values.shape
        energy = self._energy_nearby[:, *blocks].reshape(cells, groups, inputs).swapaxes(0, 1)
        squares = energy @ (terms.weights**2).sum(axis=1)
        sizes = (1 + inputs / 16) * (squares + terms.total**2 / 8)
        underflow = inputs * self._subnormal**2 / 12
        underflow *= 1 + energy.mean(axis=2, keepdims=True)  # of the transformed weights
        underflow *= 100 if self.large_tiles else 0.5  # their transforms shrink the weights
        return self._amplification**2 * (self._unit**2 * sizes + underflow)

    def _of_operands(self, terms: Terms) -> Array:
        """A printed number lies anywhere within its last digit: a variance of step² / 12."""
        printed, variance = self.operands, np.zeros(terms.total.shape)
        if printed.input and self.plan.operator.squares:
            steps = self._lost(printed.input, np.sqrt(terms.values))
            variance += dot(steps * (4 * terms.values + steps), terms.weights)
        elif printed.input:
            variance += dot(self._lost(printed.input, terms.values), terms.weights**2)
        if printed.weights:
            variance += dot(terms.values**2, self._lost(printed.weights, terms.weights))
        return (variance + self._lost(printed.bias, terms.bias)) / 12

    def _lost(self, form: Print, values: Array) -> Array:
        """Each step, squared. A digit finer than the type's own step has lost nothing."""
        steps = form.steps(values)
        return np.where(steps > np.abs(values) * self._epsilon / 2, steps**2, 0)

    @cached_property
    def _drift(self) -> float:
        """Terms that are alike are all rounded the same way. A trial shows how far that goes."""
        terms = self._sample
        step = terms.weights.shape[3] * terms.values.size // _SAMPLED_TERMS + 1
        terms = Terms(terms.values, terms.weights[..., ::step], terms.bias[..., ::step])
        running, deviation = np.sqrt(terms.running_square), np.sqrt(self._of_summing(terms))
        exact, drift = terms.total + terms.bias, 0.0
        for values, weights in terms.in_loop_orders():
            for sums in _summed_both_ways(values, weights, terms.bias, self._dtype):
                usable = np.isfinite(sums) & (running > 0)
                if usable.any():
                    errors = ((sums - exact) * np.sign(exact) / running)[usable]
                    beyond_chance = np.abs(errors) - 3 * (deviation / running)[usable]
                    drift = max(drift, 1.5 * abs(errors.mean()), 2 * beyond_chance.max())
        return float(drift)

    @cached_property
    def _sample(self) -> Terms:
        plan = self.plan.but(input=self.plan.input[:_SAMPLED_IMAGES])
        count, size = prod(plan.output_size), plan.channels * plan.kernel_taps
        kept = min(count, _SAMPLED_OUTPUTS, _SAMPLED_TERMS // (4 * size * len(plan.input)) + 1)
        if not kept:
            return Terms(np.zeros((1, 1, 1, 1)), np.zeros((1, 1, 1, 1)), np.zeros((1, 1, 1)))
        return Terms.of(plan, np.unique(np.linspace(0, count - 1, kept).astype(int)))

    @cached_property
    def _energy_nearby(self) -> Array:
        """For each block of pixels and channel, the largest mean square of any block in reach."""
        energy = finite(self.plan.input) ** 2
        spatial = range(1, energy.ndim - 1)
        for axis in spatial:
            size = energy.shape[axis]
            starts = np.arange(0, size, _BLOCK)
            sums = np.add.reduceat(energy, starts, axis).swapaxes(axis, -1)
            energy = (sums / np.diff(starts, append=size)).swapaxes(axis, -1)
        for axis in [*spatial] * _BLOCKS_IN_REACH:
            blocks = np.arange(energy.shape[axis])
            before, after = (energy.take(blocks + step, axis, mode="clip") for step in (-1, 1))
            energy = np.maximum(energy, np.maximum(before, after))
        return energy

    @property
    def _dtype(self) -> str:
        return self.plan.dtype

    @cached_property
    def _epsilon(self) -> float:
        return float(np.finfo(self._dtype).eps)

    @cached_property
    def _subnormal(self) -> float:
        return float(np.finfo(self._dtype).smallest_subnormal)

    @property
    def _unit(self) -> float:
        return _PER_ROUNDING[self._dtype] * self._epsilon

    @property
    def _amplification(self) -> float:
        large = self.large_tiles or self._dtype == "float32"
        return _LARGE_TILES[self._dtype] if large else _SMALL_TILES

    @cached_property
    def _gain(self) -> float:
        """The most by which an output moves when every input moves by 1."""
        if self.plan.weights is None:
            return sqrt(self.plan.terms) if self.plan.operator.squares else 1
        weights = np.abs(self.plan.weights).reshape(len(self.plan.weights), -1)
        return float(weights.sum(1, np.float64, where=np.isfinite(weights)).max())

    @cached_property
    def _largest_input(self) -> float:
        return _largest(self.plan.input)

    @cached_property
    def _largest_weight(self) -> float:
        return _largest(self.plan.weights)

    @cached_property
    def _largest_bias(self) -> float:
        return _largest(self.plan.bias)


def _summed_both_ways(values: Array, weights: Array, bias: Array, dtype: str) -> Array:
    """From the bias on, forwards and backwards, with every step rounded to the type."""
    products = np.einsum("gct,gto->tgco", values, weights)
    rows = np.empty((1 + len(products), 2, *products.shape[1:]), dtype)
    rows[0], rows[1:, 0] = bias, products
    rows[1:, 1] = rows[:0:-1, 0]
    return np.add.reduce(rows)  # NumPy adds whole rows strictly in turn


def _largest(values: Array | None) -> float:
    if values is None:
        return 0
    largest = max(float(values.max()), -float(values.min()))
    return largest if np.isfinite(largest) else float(np.abs(finite(values)).max())
