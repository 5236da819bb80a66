"""The plan of a kernel that is known only by its table, so that it can be run and drawn."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import prod

import numpy as np

from ...case.errors import CaseError
from ...case.layouts import channels_last, in_layout
from ...case.schema import Array
from ...case.tensor import stored_range
from ...case.term_table import TermTable
from ...core.axis import NoPixel
from ...core.divisors import Divisor
from ...core.plan import Plan
from ...core.program import Program, ProgramCells
from ...core.taps import TapRule, Taps
from ..fault import Fault, Phase
from ..wording import FaultWords
from .terms import NONE, ReadOut, TermList

_PLAIN_WORDS = FaultWords("The kernel follows a table", "", "")


def table_fault(table: TermTable, words: FaultWords = _PLAIN_WORDS) -> Fault:
    def edit(plan: Plan) -> Iterator[Plan]:
        read_out = ReadOut.from_table(table)
        _check_fit(plan, read_out)
        program = TableProgram(
            plan=plan, read_out=read_out, channels=np.arange(plan.output_channels)
        )
        yield plan.but(program=program, buffer_layout=None, traps=(), caveats=(), nan_caveat=None)

    return Fault("table", words, Phase.LOOP, edit, change={"table": table.to_json()})


def _check_fit(plan: Plan, read_out: ReadOut) -> None:
    if (cells := len(read_out.unknown)) != prod(plan.output_shape):
        raise CaseError(
            f"as_if: the table has {cells:,} cells, but the output {prod(plan.output_shape):,}."
        )
    for key, indices in zip(("input", "weights", "bias"), read_out.terms.indices.T, strict=True):
        tensor = getattr(plan, key)
        if indices.max(initial=NONE) >= (0 if tensor is None else tensor.size):
            raise CaseError(f"as_if: the table reads past the end of this case's {key}.")


def numbered(shape: tuple[int, ...], layout: str) -> Array:
    """Where each cell of a tensor lies in memory, as `[batch, pixels, channels]`."""
    numbers = channels_last(np.arange(prod(shape)).reshape(shape), layout)
    return numbers.reshape(shape[0], -1, numbers.shape[-1])


@dataclass(frozen=True, eq=False, kw_only=True)
class TableProgram(Program):
    """The table gives each total. From there on, the arithmetic is the plan's."""

    plan: Plan = field(repr=False)
    read_out: ReadOut = field(repr=False)

    @cached_property
    def addresses(self) -> Array:
        return numbered(self.plan.output_shape, self.plan.layout)

    def cells(self, images: Array, outputs: Array, channels: Array) -> ProgramCells:
        at = images, outputs, channels
        unknown = self.read_out.unknown[self.addresses[at]]
        totals, values = self._results
        return ProgramCells(totals[at], values[at], unknown, np.zeros_like(unknown))

    @cached_property
    @np.errstate(all="ignore")
    def _results(self) -> tuple[Array, Array]:
        plan, totals = self.plan, self._totals()[self.addresses]
        divisors = self.read_out.divisors[self.addresses]
        values = totals.astype(plan.accumulator if plan.quantized else np.float64)
        values = values if plan.finish.divides else values / divisors
        for step in plan.finish.steps:
            if step.is_needed(plan.scales):
                values = step.apply(values, plan.scales, divisors)[0]
        values = values.astype(np.float64).clip(*plan.activation)
        constants = self.read_out.constants[self.addresses]
        values = np.where(np.isnan(constants), values, constants)
        if plan.quantized:
            values = np.nan_to_num(values).clip(*stored_range(plan.dtype))
        return totals, values.astype(plan.dtype)

    def _totals(self) -> Array:
        plan, (terms, divisors, unknown, _) = self.plan, self.read_out
        pixels = in_layout(plan.input, plan.layout).ravel()
        if plan.operator.selects:
            lowest = stored_range(plan.dtype)[0] if plan.quantized else -np.inf
            return np.maximum(terms.maxima(len(unknown), pixels), lowest)
        if plan.weights is not None:
            weights = plan.weights.ravel() - np.float64(plan.scales.weight_zero_point)
            bias = np.zeros(0) if plan.bias is None else plan.bias
            return terms.sums(len(unknown), pixels - np.float64(plan.real_zero), weights, bias)
        inputs = terms.indices[:, 0]
        read = plan.summand.of(pixels[inputs], plan.scales, divisors[terms.cells]).astype(float)
        read = np.where(inputs == NONE, 1, read**2 if plan.operator.squares else read)
        return np.bincount(terms.cells, terms.factors * read, len(unknown)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class TableWatch:
    """What the table reads for one image and output channel, from one channel of its group."""

    program: TableProgram = field(repr=False)
    image: int
    channel: int
    input_channel: int

    def pointers(self, taps: Taps) -> Array:
        pointers = np.where(taps.aimed < 0, taps.aimed, NoPixel.DROPPED).astype(np.intp)
        for column, output in enumerate(taps.outputs):
            for tap, (pixel, _) in self._placed(output, taps.aimed[:, column]).items():
                pointers[tap, column] = pixel
        return pointers

    def divisors(self, outputs: Array) -> Array:
        cells = self.program.addresses[self.image, outputs, self.channel]
        return self.program.read_out.divisors[cells]

    def weights(self) -> Array | None:
        """With the watched kernel as the middle output reads it."""
        plan = self.program.plan
        if plan.weights is None or not plan.output_count:
            return plan.weights
        middle = int(np.ravel_multi_index([n // 2 for n in plan.output_size], plan.output_size))
        weights = plan.weights.copy()
        for tap, (_, at) in self._placed(middle, plan.taps(np.array([middle])).aimed[:, 0]).items():
            own = self.channel * plan.terms + tap * plan.group_inputs + self.input_channel
            weights.flat[own] = plan.weights.flat[at]
        return weights

    def _placed(self, output: int, aimed: Array) -> dict[int, tuple[int, int]]:
        """For each tap, its pixel and its weight's index.

        A term goes to its weight's tap if that is free, then to the tap that aims at its pixel,
        and then to any. A window that has more terms than taps cannot show them all.
        """
        placed: dict[int, tuple[int, int]] = {}
        left_over, plan = [], self.program.plan
        for pixel, weight in self._terms(output):
            own = [weight // plan.group_inputs % plan.kernel_taps] * (weight != NONE)
            free = [tap for tap in (*own, *np.flatnonzero(aimed == pixel)) if tap not in placed]
            if free:
                placed[int(free[0])] = pixel, weight
            else:
                left_over.append((pixel, weight))
        spare = [int(tap) for tap in np.argsort(aimed < 0, stable=True) if tap not in placed]
        return placed | dict(zip(spare, left_over, strict=False))

    def _terms(self, output: int) -> Iterator[tuple[int, int]]:
        plan, terms = self.program.plan, self._of_the_channel
        cell = self.program.addresses[self.image, output, self.channel]
        for at, weight, _ in terms.indices[terms.cells == cell].tolist():
            pixel = self._pixels[at] - self.image * prod(plan.input_size)
            if pixel >= 0 and (weight == NONE or weight % plan.group_inputs == self.input_channel):
                yield pixel, weight

    @cached_property
    def _of_the_channel(self) -> TermList:
        terms, cells = (
            self.program.read_out.terms,
            self.program.addresses[self.image, :, self.channel],
        )
        return terms.only(np.isin(terms.cells, cells) & (terms.indices[:, 0] != NONE))

    @cached_property
    def _pixels(self) -> list[int]:
        """The pixel of each value of the input, counted on through the images."""
        plan = self.program.plan
        numbers = np.arange(plan.input.size).reshape(plan.input.shape) // plan.channels
        return in_layout(numbers, plan.layout).ravel().tolist()


class AsTabled(TapRule):
    watch: TableWatch

    def apply(self, taps: Taps) -> Taps:
        return taps.reading(self.watch.pointers(taps))


class TableDivisor(Divisor):
    watch: TableWatch | None = None

    def count(self, taps: Taps) -> Array:
        assert self.watch
        return self.watch.divisors(taps.outputs)

    @property
    def words(self) -> str:
        return "what was read out of the kernel"


def watched_table(plan: Plan, image: int, channel: int, input_channel: int) -> Plan:
    """With the taps, weights and divisors that its table has for that image and channel."""
    if not isinstance(plan.program, TableProgram):
        return plan
    counts = plan.batch, plan.output_channels, plan.group_inputs
    places = np.clip([image, channel, input_channel], 0, np.subtract(counts, 1)).tolist()
    watch = TableWatch(plan.program, *places)
    if plan.operator.sums_pixels:
        plan = plan.but(divisor=TableDivisor(plan.divisor.padding, watch=watch))
    return plan.but(tap_rules=(AsTabled(watch),), weights=watch.weights())
