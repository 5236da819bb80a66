"""The plan of a changed loop, so that whatever runs or draws a plan can do so for a loop too."""

from dataclasses import dataclass, field
from functools import cached_property
from math import prod

import numpy as np

from ...case import limits
from ...case.layouts import shape_in_layout
from ...case.schema import Array
from ...core.axis import NoPixel
from ...core.divisors import Divisor
from ...core.plan import Plan, check_limits
from ...core.program import Program, ProgramCells
from ...core.taps import TapRule, Taps
from .cells import stored_cells
from .loop import KernelLoop
from .machine import Machine, Scope, Tables, tables_of


def cell_addresses(plan: Plan, images: Array, outputs: Array, channels: Array) -> Array:
    count = plan.output_count
    if plan.layout.endswith("C"):
        return (images * count + outputs) * plan.output_channels + channels
    return (images * plan.output_channels + channels) * count + outputs


@dataclass(frozen=True, eq=False, kw_only=True)
class LoopProgram(Program):
    loop: KernelLoop

    @cached_property
    def tables(self) -> Tables:
        return tables_of(self.loop)

    def cells(self, images: Array, outputs: Array, channels: Array) -> ProgramCells:
        limits.LOOP_WORK.check(len(outputs) * self.loop.plan.terms, "The changed loop")
        addresses = cell_addresses(self.loop.resized_plan, images, outputs, channels)
        cells = stored_cells(self.loop, addresses, tables=self.tables)
        return ProgramCells(*(array[0] for array in cells))


@dataclass(frozen=True, eq=False)
class Watch:
    """What the loop reads for one image and output channel, from one input channel of its group."""

    loop: KernelLoop = field(repr=False)
    image: int = 0
    channel: int = 0
    input_channel: int = 0

    @np.errstate(all="ignore")
    def pointers(self, taps: Taps) -> Array:
        """The pixel that each tap reads. The loop is run on an input that numbers its pixels."""
        loop, plan = self.loop, self.loop.plan
        if not loop.inner:
            return self._scattered(taps)
        skip_padding = loop.but(changes={**loop.changes, "pad_value": -np.inf})
        scope, written = self._scope(skip_padding, taps.outputs, {"input": self._numbers})
        read = self._per_tap(scope, np.where(scope.visited & written, scope["value"], -np.inf))
        pixels = np.nan_to_num(read, nan=-1, neginf=-1) - self.image * prod(plan.input_size)
        missing = np.where(taps.aimed < 0, taps.aimed, NoPixel.DROPPED)
        return np.where(pixels >= 0, pixels, missing).astype(np.intp)

    @np.errstate(all="ignore")
    def divisors(self, outputs: Array) -> Array:
        divisors = np.ravel(self._scope(self.loop, outputs)[0]["divisor"])
        return np.broadcast_to(divisors, len(outputs)).copy()

    @np.errstate(all="ignore")
    def weights(self) -> Array | None:
        """With the watched kernel as the middle output reads it."""
        weights = self.loop.plan.weights
        if weights is None or not self.loop.inner or not prod(self.loop.output_size):
            return weights
        scope, _ = self._scope(self.loop, np.array([prod(self.loop.output_size) // 2]))
        read = np.nan_to_num(self._per_tap(scope, scope["weights[]", "weight_at"]), neginf=0)
        weights = weights.copy()
        weights[self.channel, ..., self.input_channel] = read.reshape(weights.shape[1:-1])
        return weights

    @np.errstate(all="ignore")
    def inner_lines(self, outputs: Array) -> dict[str, Array]:
        """What each line of the innermost loop holds, in order, as `[taps, outputs]`."""
        scope, innermost = self._scope(self.loop, outputs)[0], self.loop.inner[-1]
        lines = [one for one in self.loop.lines.values() if one.kind in ("let", "if")]
        return {
            one.name: self._per_tap(scope, scope[one.name] * 1.0)
            for one in lines
            if innermost in one.sees
        }

    @np.errstate(all="ignore")
    def reached(self, outputs: Array) -> Array:
        """The taps that lie within the limits of the inner loops, as `[taps, outputs]`."""
        scope, written = self._scope(self.loop, outputs)
        return self._per_tap(scope, (scope.runs(self.loop.inner, ()) & written) * 1.0) > 0

    @cached_property
    def _numbers(self) -> Array:
        plan = self.loop.plan
        pixels = np.arange(plan.input.size // plan.channels).reshape(*plan.input.shape[:-1], 1)
        in_memory = pixels.reshape(shape_in_layout(pixels.shape, plan.layout))
        return np.broadcast_to(in_memory, shape_in_layout(plan.input.shape, plan.layout)).ravel()

    def _scope(
        self, loop: KernelLoop, outputs: Array, tables: Tables | None = None
    ) -> tuple[Scope, Array]:
        machine = Machine(loop, {}, tables_of(loop) | dict(tables or {}), np.nan)
        image, channel = np.array(self.image), np.array(self.channel)
        addresses = cell_addresses(loop.resized_plan, image, outputs, channel)
        return machine.writers_of(np.unravel_index(addresses, loop.output_shape))

    def _per_tap(self, scope: Scope, values: Array) -> Array:
        """`[taps, outputs]`. A tap that the loops never reach gets -inf."""
        loop, cells = self.loop, len(scope["n"])
        wanted = [*map(np.arange, loop.plan.kernel_size), np.array([self.input_channel])]
        lengths = [scope[name].size for name in loop.inner]
        table = np.broadcast_to(values, (*lengths, cells, 1))[..., 0]
        table = np.pad(table, [*[(0, 1)] * len(lengths), (0, 0)], constant_values=-np.inf)
        for axis, (name, taps) in enumerate(zip(loop.inner, wanted, strict=False)):
            places = taps - int(scope[name].min())
            reached = (places >= 0) & (places < lengths[axis])
            table = table.take(np.where(reached, places, -1), axis)
        return table.reshape(loop.plan.kernel_taps, cells)

    def _scattered(self, taps: Taps) -> Array:
        """A loop that scatters has no windows, so each is put together from what lands on it."""
        loop, plan, nest = self.loop, self.loop.plan, self.loop.scratch
        assert nest
        scope = Scope(
            Machine(loop, {}, {**tables_of(loop), "input": self._numbers}), nest.variables
        )
        kernel = [scope[name] for name in nest.variables if name.startswith("k")]
        watched = scope.runs(nest.variables, nest.guards) & (scope["ic"] == self.input_channel)
        for at, size in zip(kernel, plan.kernel_size, strict=True):
            watched = watched & (at >= 0) & (at < size)
        watched, targets, pixels, *kernel = np.broadcast_arrays(
            watched, scope[nest.address], scope["value"], *kernel
        )
        tap = np.ravel_multi_index([at[watched].astype(np.intp) for at in kernel], plan.kernel_size)
        keys = targets[watched] * plan.kernel_taps + tap
        landed = dict(zip(keys.tolist(), pixels[watched].tolist(), strict=True))
        cells = cell_addresses(
            loop.resized_plan, np.array(self.image), taps.outputs, np.array(self.channel)
        )
        wanted = cells * plan.kernel_taps + np.arange(plan.kernel_taps)[:, None]
        read = np.reshape([landed.get(key, -1) for key in wanted.ravel().tolist()], wanted.shape)
        read = np.nan_to_num(read, nan=-1) - self.image * prod(plan.input_size)
        missing = np.where(taps.aimed < 0, taps.aimed, NoPixel.DROPPED)
        return np.where(read >= 0, read, missing).astype(np.intp)


class AsLooped(TapRule):
    watch: Watch

    def apply(self, taps: Taps) -> Taps:
        return taps.reading(self.watch.pointers(taps))


class LoopDivisor(Divisor):
    watch: Watch | None = None

    def count(self, taps: Taps) -> Array:
        assert self.watch
        return self.watch.divisors(taps.outputs)

    @property
    def words(self) -> str:
        return "what the changed loop works out"


def looped(loop: KernelLoop) -> Plan:
    """Its results are the loop's. Its taps are still the plain ones, until it is `watched`."""
    plan = loop.resized_plan
    check_limits(plan.case, plan.axes)
    program = LoopProgram(loop=loop, channels=np.arange(plan.output_channels))
    return plan.but(program=program, buffer_layout=None, traps=(), caveats=(), nan_caveat=None)


def watched(plan: Plan, image: int, channel: int, input_channel: int) -> Plan:
    """With the taps, weights and divisors that its loop really uses for that image and channel."""
    if not isinstance(plan.program, LoopProgram):
        return plan
    loop, counts = plan.program.loop, (plan.batch, plan.output_channels, plan.group_inputs)
    places = zip((image, channel, input_channel), counts, strict=True)
    watch = Watch(loop, *(min(max(place, 0), count - 1) for place, count in places))
    if "divisor" in loop.lines:
        plan = plan.but(divisor=LoopDivisor(plan.divisor.padding, watch=watch))
    return plan.but(tap_rules=(AsLooped(watch),), weights=watch.weights())
