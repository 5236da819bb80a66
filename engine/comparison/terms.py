"""The terms of some outputs' sums, and the sizes on which their rounding depends."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ..case.schema import Array
from ..core.kernels.gather import gather
from ..core.plan import Plan

_PARTS = 4  # a running sum is looked at after each quarter of its terms


def finite(values: Array) -> Array:
    """In float64. A term of inf or NaN settles its sum, and so adds no rounding."""
    wide = values.astype(np.float64)
    wide[~np.isfinite(wide)] = 0
    return wide


@dataclass(frozen=True, eq=False)
class Terms:
    """A pool is a depthwise convolution with weights of 1. Sums are `[groups, cells, channels]`."""

    values: Array  # [groups, images × outputs, taps, group inputs]
    weights: Array  # [groups, taps, group inputs, group outputs]
    bias: Array  # [groups, 1, group outputs]

    @classmethod
    def of(cls, plan: Plan, outputs: Array) -> Self:
        pointers = plan.taps(outputs).pointers.reshape(plan.kernel_taps, -1).T
        read = np.concatenate([gather(plan, image, pointers) for image in range(len(plan.input))])
        grouped = read.reshape(*read.shape[:2], plan.groups, -1).transpose(2, 0, 1, 3)
        values = finite(np.ascontiguousarray(grouped))
        if plan.weights is None:
            weights = np.ones((plan.groups, plan.kernel_taps, 1, 1))
        else:
            by_group = plan.weights.reshape(plan.groups, -1, plan.kernel_taps, plan.group_inputs)
            weights = finite(np.ascontiguousarray(by_group.transpose(0, 2, 3, 1)))
        bias = np.zeros(plan.nhwc_output_shape[3]) if plan.bias is None else finite(plan.bias)
        values = values**2 if plan.case.op == "l2_pool" else values
        return cls(values, weights, bias.reshape(plan.groups, 1, -1))

    @property
    def count(self) -> int:
        return self.weights.shape[1] * self.weights.shape[2]

    @cached_property
    def total(self) -> Array:
        """Without the bias."""
        return dot(self.values, self.weights)

    @cached_property
    def squares(self) -> Array:
        return dot(self.values**2, self.weights**2)

    @cached_property
    def running_square(self) -> Array:
        """The mean square of the running sum, in whichever usual order makes it largest."""
        total, bias = self.total, np.abs(self.bias)
        largest = total**2 / 3 + self.squares / 6  # for terms in a random order
        for values, weights in self.in_loop_orders():
            running, forwards, backwards = 0.0, total**2 / 2, total**2 / 2
            for start, stop in pairwise(np.arange(_PARTS) * self.count // _PARTS):
                running = running + values[..., start:stop] @ weights[:, start:stop]
                forwards += running**2
                backwards += (total - running) ** 2
            largest = np.maximum(largest, np.maximum(forwards, backwards) / _PARTS)
        return largest + bias * (bias + np.abs(total))  # the sum may start from the bias

    def in_loop_orders(self) -> Iterator[tuple[Array, Array]]:
        """The terms in a row: with the taps as the outer loop, then with the channels."""
        yield _in_a_row(self.values, self.weights)
        if min(self.weights.shape[1:3]) > 1:
            yield _in_a_row(self.values.swapaxes(2, 3), self.weights.swapaxes(1, 2))


def dot(values: Array, weights: Array) -> Array:
    """The sums of products, for arrays shaped like those of `Terms`."""
    return np.matmul(*_in_a_row(values, weights))


def _in_a_row(values: Array, weights: Array) -> tuple[Array, Array]:
    groups, cells = values.shape[:2]
    return values.reshape(groups, cells, -1), weights.reshape(groups, -1, weights.shape[3])
