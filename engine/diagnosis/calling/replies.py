"""What a kernel gives for one case, and for fresh data of the same shapes."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...case import Case
from ...case.schema import Array
from ...core.plan import Plan
from ..hypothesis import intent_of
from .data import with_random_data
from .judging import as_the_plan_rounds, wrong_cells
from .kernel import TENSORS, CalledKernel, Declined, KernelFailed


@dataclass(frozen=True, eq=False)
class Reply:
    case: Case
    output: Array
    failure: KernelFailed | None = None  # what went wrong besides the values

    @cached_property
    def plan(self) -> Plan:
        return intent_of(self.case).plan

    @cached_property
    def wrong(self) -> int:
        """How many cells are. All count if the shape is."""
        if self.output.shape != self.plan.output_shape:
            return max(self.output.size, 1)
        return int(np.count_nonzero(wrong_cells(self.case, self.plan, self.output)))

    @cached_property
    def plainly_wrong(self) -> Array:
        """Flags for the cells that are further off than any rounding to nearest would put them."""
        plan = self.plan
        output = as_the_plan_rounds(plan, self.output) if plan.quantized else self.output
        return wrong_cells(self.case, plan, output)


def asked(case: Case, kernel: CalledKernel) -> Reply:
    """Raises `Declined`, or `KernelFailed` if there is no output."""
    try:
        return Reply(case, kernel(case, intent_of(case).plan))
    except KernelFailed as error:
        if error.output is None:
            raise
        return Reply(case, error.output, error)


def fresh_replies(case: Case, kernel: CalledKernel, styles: Iterable[str]) -> list[Reply]:
    """A tensor that the kernel is not handed has to keep its values."""
    keys, random = [key for key in TENSORS if kernel.takes(key)], np.random.default_rng(0)
    replies = []
    for style in styles:
        with suppress(Declined):
            replies.append(asked(with_random_data(case, keys, style, random), kernel))
    return replies
