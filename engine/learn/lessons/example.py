"""The case that a step is about, with one output pinned."""

from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from ... import runtimes
from ...access.access_window import Configuration, configure
from ...board.scenes.scene import Scene
from ...board.scenes.viewport import Viewport
from ...case import Case, limits
from ...case.access_case import AccessCase
from ...case.errors import CaseError, Undefined
from ...case.schema import Array
from ...core.execute import execute
from ...core.indirection import IndirectionBuffer
from ...core.plan import Plan


@dataclass(frozen=True, eq=False)
class Example:
    """Each property raises `CaseError` if this kind of case does not have it."""

    case: Case | AccessCase
    pin: tuple[int, int]
    original: "Example | None" = None  # what a variant was changed from
    # A text may ask for one fact many times. The keys are its name and its numbers.
    known: dict[tuple[str, tuple[int, ...]], Any] = field(default_factory=dict, repr=False)

    @cached_property
    def plan(self) -> Plan:
        case = self.case
        if isinstance(case, AccessCase):
            raise CaseError("this needs a convolution or a pool, not an access_window case")
        if case.op == "indirection":
            raise CaseError("a lesson needs an output; use op 'conv' with runtime 'xnnpack'")
        for tensor in filter(None, (case.input, case.weights)):
            limits.LESSON_ELEMENTS.check(prod(tensor.shape), "A tensor")
        plan = runtimes.plan(case)
        outputs = prod(plan.nhwc_output_shape)
        if not outputs:
            raise CaseError("the output is empty, so there is nothing to show")
        taps = prod(plan.nhwc_output_shape[:3]) * plan.kernel_taps
        slots = plan.buffer.slot_count if plan.buffer else 0
        limits.LESSON_ELEMENTS.check(max(outputs, taps, slots, plan.input.size), "The layer")
        limits.LESSON_WORK.check(outputs * plan.terms, "The work")
        return plan

    @cached_property
    def window(self) -> Scene:
        """The pinned output, in the first image and channel."""
        (row, column), (height, width) = self.pin, self.plan.output_size
        if row >= height or column >= width:
            raise CaseError(f"pin {list(self.pin)} is outside the {height}×{width} output")
        return Scene(self.plan, Viewport(range(row, row + 1), range(column, column + 1)))

    @cached_property
    def output(self) -> Array:
        """NHWC."""
        computed = execute(self.plan)
        if computed.reason:
            raise Undefined(computed.reason)
        return computed.values.reshape(self.plan.nhwc_output_shape)

    @cached_property
    def pointers(self) -> Array:
        """Those of every output: `[kernel height, kernel width, outputs]`."""
        return self.plan.taps(np.arange(prod(self.plan.output_size))).pointers

    @property
    def buffer(self) -> IndirectionBuffer:
        if self.plan.buffer is None:
            raise CaseError("this needs an indirection buffer, as under runtime 'xnnpack'")
        return self.plan.buffer

    @property
    def access_case(self) -> AccessCase:
        if not isinstance(self.case, AccessCase):
            raise CaseError("this needs an access_window case")
        return self.case

    @cached_property
    def configuration(self) -> Configuration:
        return configure(self.access_case)
