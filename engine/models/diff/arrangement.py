"""The order in which a tensor holds the values of the operation that made it.

Reshapes and transposes only change an arrangement. So a layout change and its inverse leave no
trace, and two chains of them do the same exactly if they end in equal runs.
"""

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple, Self

import numpy as np

from ...case.schema import Array
from ...readers.models.graph import Shape
from ..values import NotUnderstood

# Nested loops over the operation's values, outermost first, each as a count and a stride.
Runs = tuple[tuple[int, int], ...]


class Arrangement(NamedTuple):
    shape: Shape
    runs: Runs

    @classmethod
    def plain(cls, shape: Sequence[int]) -> Self:
        return cls(tuple(shape), merged([(prod(shape), 1)]))

    @property
    def is_plain(self) -> bool:
        return self.runs == merged([(prod(self.shape), 1)])

    @property
    def repeats(self) -> bool:
        return any(stride == 0 for _, stride in self.runs)

    def reshaped(self, shape: Sequence[int]) -> Self:
        if prod(shape) != prod(self.shape):
            raise NotUnderstood("its shapes do not fit")
        return self._replace(shape=tuple(shape))

    def by_dimension(self) -> list[Runs]:
        waiting, dimensions = list(self.runs[::-1]), []
        for size in self.shape:
            own = []
            while size > 1:
                count, stride = waiting.pop()
                taken = min(count, size)
                if max(count, size) % taken:
                    raise NotUnderstood("it reorders dimensions that a reshape has cut across")
                own.append((taken, stride * count // taken))
                waiting += [(count // taken, stride)] * (count > taken)
                size //= taken
            dimensions.append(tuple(own))
        return dimensions

    def transposed(self, order: Sequence[int]) -> Self:
        shape = tuple(self.shape[dim] for dim in order)
        if (long := [dim for dim in order if self.shape[dim] > 1]) == sorted(long):
            return self._replace(shape=shape)
        dimensions = self.by_dimension()
        return type(self)(shape, merged(run for dim in order for run in dimensions[dim]))

    def broadcast(self, shape: Shape) -> Self:
        if prod(shape) == prod(self.shape):
            return self.reshaped(shape)
        own = [()] * (len(shape) - len(self.shape)) + self.by_dimension()
        repeated = (runs or ((size, 0),) for runs, size in zip(own, shape, strict=True))
        return type(self)(shape, merged(run for runs in repeated for run in runs))

    def memory_order(self) -> list[int]:
        """Its dimensions from the slowest to the fastest. Those of one value come last."""
        strides = [max((stride for _, stride in runs), default=0) for runs in self.by_dimension()]
        return sorted(range(len(strides)), key=lambda dim: -strides[dim])

    def indices(self) -> Array:
        """For each cell, which of the operation's values it holds."""
        indices = np.zeros((), np.int32)
        for count, stride in self.runs:
            indices = indices[..., None] + np.arange(count, dtype=np.int32) * stride
        return indices.reshape(self.shape)

    def of(self, values: Array) -> Array:
        return values.reshape(self.shape) if self.is_plain else values.ravel()[self.indices()]


def merged(runs: Iterable[tuple[int, int]]) -> Runs:
    merged: list[tuple[int, int]] = []
    for count, stride in runs:
        if merged and merged[-1][1] == count * stride:
            merged[-1] = merged[-1][0] * count, stride
        elif count > 1:
            merged.append((count, stride))
    return tuple(merged)


def squeezed(shape: Iterable[int]) -> Shape:
    return tuple(size for size in shape if size != 1)


def inverse(order: Sequence[int]) -> list[int]:
    return [order.index(dim) for dim in range(len(order))]


def to_channels_last(rank: int) -> list[int]:
    return [0, *range(2, rank), 1] if rank > 2 else list(range(rank))
