"""Where a call's windows lie. No tensor is needed to plan that, or to list any output's taps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Self

import numpy as np

from ..case import Case
from ..case.case import NamedPadding, PadMode, Windows
from ..case.layouts import Pads
from ..case.operators import OPERATORS, Operator
from ..case.record import Record
from ..case.schema import Array
from ..case.tensor import DType, is_quantized
from .axis import Axes, Axis, SizeRule, axes_of, padded_by, pads_of
from .caching import SizedCache
from .indirection import BufferLayout, IndirectionBuffer, build_buffer
from .pad import PadWithPixels
from .taps import TapRule, Taps

_FEW_TAPS = 1024
# For each geometry, the parts of its table by their first output.
_KEPT_PARTS: SizedCache[dict[int, Taps]] = SizedCache(lambda *geometry: {})


@dataclass(frozen=True, eq=False)
class Geometry(Record):
    operator: Operator
    axes: Axes
    named_padding: NamedPadding | None = None  # what the axes' pads were resolved from
    pad_mode: PadMode = "zeros"
    # A runtime may pick its kernel by these two, and with the kernel its rule for sizes.
    dtype: DType = "float32"
    depthwise: bool = False

    buffer_layout: BufferLayout | None = None  # if set, taps are read out of that buffer
    tap_rules: tuple[TapRule, ...] = ()
    # The outer ring of the axes' pixels that a separate pad operator wrote.
    separate_pad: Pads | None = None
    notes: tuple[str, ...] = ()  # where the runtime departs from the textbook, in plain words

    @property
    def rank(self) -> int:
        return len(self.axes)

    @property
    def quantized(self) -> bool:
        return is_quantized(self.dtype)

    @property
    def transposed(self) -> bool:
        return self.operator.transposed

    @property
    def adaptive(self) -> bool:
        return self.axes[0].adaptive

    @property
    def dilated(self) -> bool:
        return any(axis.dilation > 1 for axis in self.axes)

    @property
    def pads(self) -> Pads:
        return self.separate_pad or pads_of(self.axes)

    @property
    def least_room(self) -> int:
        """Negative where the kernel is larger than the padded input."""
        return min(axis.room for axis in self.axes)

    @cached_property
    def input_size(self) -> tuple[int, ...]:
        """With the ring of a separate pad, which the kernel takes for pixels."""
        return tuple(axis.size for axis in self.axes)

    @cached_property
    def kernel_size(self) -> tuple[int, ...]:
        return tuple(axis.kernel for axis in self.axes)

    @cached_property
    def output_size(self) -> tuple[int, ...]:
        return tuple(max(axis.output_size, 0) for axis in self.axes)

    @property
    def kernel_taps(self) -> int:
        return prod(self.kernel_size)

    @property
    def output_count(self) -> int:
        """The outputs in one channel of one image."""
        return prod(self.output_size)

    @cached_property
    def buffer(self) -> IndirectionBuffer | None:
        return build_buffer(self.buffer_layout, self.axes) if self.buffer_layout else None

    def position(self, output: int) -> tuple[int, ...]:
        """Where a flat output lies along each axis."""
        return tuple(map(int, np.unravel_index(output, self.output_size)))

    def taps(self, outputs: Array) -> Taps:
        """The table for any flat outputs. Kernels and pictures both go through it."""
        if self.buffer is None and len(outputs) * self.kernel_taps <= _FEW_TAPS:
            return _small_table(self.axes, tuple(outputs.tolist()), self.tap_rules)
        return self._after_rules(_table(self.axes, outputs, self.buffer))

    def all_taps(self, per_pass: int) -> Iterator[Taps]:
        """The table for every output, in parts that are kept for later inputs if they fit."""
        count = self.output_count
        size_in_bytes = 8 * count * (self.kernel_taps + sum(self.kernel_size) + 1)
        for first in range(0, count, per_pass):
            kept = _KEPT_PARTS.get(size_in_bytes, self.axes, self.buffer_layout, per_pass)
            if first not in kept:
                outputs = np.arange(first, min(first + per_pass, count))
                kept[first] = _table(self.axes, outputs, self.buffer)
            yield self._after_rules(kept[first])

    def _after_rules(self, taps: Taps) -> Taps:
        for rule in self.tap_rules:
            taps = rule.apply(taps)
        return taps

    def with_axes(self, axes: Iterable[Axis]) -> Self:
        return self.but(axes=tuple(axes))

    def with_pads(self, pads: Pads) -> Self:
        """Other padding. The output size follows, unless the axes are `sized`."""
        return self.but(axes=padded_by(self.axes, pads))

    def with_size_rule(self, rule: SizeRule) -> Self:
        return self.with_axes(axis.but(size_rule=rule) for axis in self.axes)

    def with_rule(self, rule: TapRule) -> Self:
        return self.but(tap_rules=(*self.tap_rules, rule))

    def noting(self, note: str, when: object = True) -> Self:
        return self.but(notes=(*self.notes, note)) if when else self


def geometry_of(case: Case | Windows) -> Geometry:
    """The textbook's."""
    asked = case if isinstance(case, Windows) else case.windows
    return Geometry(
        OPERATORS[asked.op],
        axes_of(asked),
        asked.padding if isinstance(asked.padding, str) else None,
        asked.pad_mode,
        asked.dtype,
        asked.depthwise,
        tap_rules=() if asked.pad_mode == "zeros" else (PadWithPixels(asked.pad_mode),),
    )


def _table(axes: Axes, outputs: Array, buffer: IndirectionBuffer | None = None) -> Taps:
    """The taps before any rule has changed them."""
    table = Taps.of(axes, outputs, buffer.read(outputs) if buffer else None)
    table.pointers.flags.writeable = False  # plans of one geometry share it
    return table


@lru_cache(maxsize=128)
def _small_table(axes: Axes, outputs: tuple[int, ...], rules: tuple[TapRule, ...]) -> Taps:
    """These are kept, because a diagnosis tries hundreds of plans on the same few outputs."""
    if rules:
        return rules[-1].apply(_small_table(axes, outputs, rules[:-1]))
    return _table(axes, np.array(outputs, int))
