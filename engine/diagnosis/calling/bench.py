"""Calling a kernel on chosen data, with all that would blur its totals taken out of the case."""

from math import prod

import numpy as np

from ...case import Case
from ...case.schema import Array
from ...case.tensor import Tensor, stored_range
from ..hypothesis import intent_of
from .data import with_values
from .kernel import TENSORS, CalledKernel, Declined, KernelFailed

MOST_CALLS = 950
LARGEST_STEP = 31  # a quantized convolution's data stays this close to its zero point
_HEADROOM = 100  # between the output's zero point and the ends of its type
# Just above 1, because some kernels take only multipliers below 1. No total is rounded otherwise.
_OUTPUT_SCALE = 1.001


class Unreadable(Exception):
    """No table can be had. The message completes "… could not be read out, because"."""


class Bench:
    """Data and results are flat, and in steps from their zero points."""

    def __init__(self, case: Case, kernel: CalledKernel) -> None:
        self.case, self._kernel = plain_case(case), kernel
        self.plan = intent_of(case).plan
        self.cells, self.calls = prod(self.plan.output_shape), 0
        self.tensors: list[Tensor] = [getattr(self.case, k) for k in TENSORS if getattr(case, k)]
        self.sizes = [prod(tensor.shape) for tensor in self.tensors]
        self.random = np.random.default_rng(0)

    def __call__(self, *steps: Array) -> Array:
        if self.calls >= MOST_CALLS:
            raise Unreadable(f"that would take more than {MOST_CALLS} calls")
        self.calls += 1
        data = {
            key: one + (tensor.zero_point if tensor.quantized and key != "bias" else 0)
            for key, one, tensor in zip(TENSORS, steps, self.tensors, strict=False)
        }
        try:
            output = self._kernel(with_values(self.case, **data), self.plan)
        except Declined:
            raise Unreadable("the kernel declined a probe") from None
        except KernelFailed as error:
            if error.output is None:
                raise Unreadable(f"a probe failed. {str(error).rstrip('.')}") from None
            output = error.output
        if output.shape != self.plan.output_shape:
            raise Unreadable("the output has another shape")
        return output.ravel().astype(np.float64) - self.case.output_zero

    def saturated(self, results: Array) -> Array:
        low, high = np.subtract(stored_range(self.case.input.dtype), self.case.output_zero)
        return ~((results > low) & (results < high))


def plain_case(case: Case) -> Case:
    """No clamp, and scales under which a stored result is the total itself."""
    case = case.replace(activation=None)
    if not case.input.quantized:
        return case
    if not case.weights:
        return case.replace(input=case.input.replace(zero_point=0), output=None)

    def unscaled(tensor: Tensor) -> Tensor:
        low, high = stored_range(tensor.dtype)
        zero = min(max(tensor.zero_point, low + LARGEST_STEP), high - LARGEST_STEP)
        return tensor.replace(scale=np.ones_like(tensor.scale).tolist(), zero_point=zero)

    low, high = stored_range(case.input.dtype)
    zero = min(max(case.output_zero, low + _HEADROOM), high - _HEADROOM)
    output = {"scale": _OUTPUT_SCALE, "zero_point": zero}
    return case.replace(input=unscaled(case.input), weights=unscaled(case.weights), output=output)
