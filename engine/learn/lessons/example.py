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
from ...case.layouts import axis_names
from ...case.schema import Array
from ...case.words import size_text
from ...core.axis import NoPixel
from ...core.execute import execute
from ...core.indirection import IndirectionBuffer
from ...core.plan import Plan
from ...diagnosis.as_if import loop_to_show, plan_to_draw
from ...diagnosis.loop.listing import ListedLine, listing


def rank_of(case: Case | AccessCase) -> int:
    return case.rank if isinstance(case, Case) else 2


def lines_at(rank: int) -> list[str]:
    """What the numbers of a position count, such as "row" and "column"."""
    return [axis.line for axis in axis_names(rank)]


@dataclass(frozen=True, eq=False)
class Example:
    """Each property raises `CaseError` if this kind of case does not have it."""

    case: Case | AccessCase
    pin: tuple[int, ...]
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
        plan = _small_enough(runtimes.plan(case))
        return _small_enough(plan_to_draw(case)) if case.as_if else plan

    @cached_property
    def loop(self) -> list[ListedLine]:
        """The kernel's loop, with any lines that `as_if` changes."""
        loop = loop_to_show(self.case) if isinstance(self.case, Case) else None
        if loop is None:
            raise CaseError("this needs a loop, which an access_window case or a named fault lacks")
        return listing(loop)

    @cached_property
    def window(self) -> Scene:
        """The pinned output, in the first image and channel."""
        size = self.plan.output_size
        if len(self.pin) != len(size):
            raise CaseError(f"pin must be [{', '.join(lines_at(len(size)))}]")
        if any(at >= extent for at, extent in zip(self.pin, size, strict=True)):
            raise CaseError(f"pin {list(self.pin)} is outside the {size_text(size)} output")
        return Scene(self.plan, Viewport(*(range(at, at + 1) for at in self.pin)))

    @cached_property
    def window_size(self) -> tuple[int, ...]:
        """The kernel's size or, in an adaptive pool, that of the pinned window."""
        if not self.plan.adaptive:
            return self.plan.kernel_size
        return tuple(len(np.unique(along)) for along in self.window.taps.coordinates)

    def check(self) -> None:
        """Raises whatever keeps the case from running."""
        _ = self.configuration if isinstance(self.case, AccessCase) else self.plan

    def require_sliding(self) -> None:
        if self.plan.adaptive:
            raise CaseError("this needs a window that slides, not an adaptive pool")

    @cached_property
    def output(self) -> Array:
        """With its channels last."""
        computed = execute(self.plan)
        if computed.reason:
            raise Undefined(computed.reason)
        return computed.values.reshape(self.plan.channels_last_shape)

    @cached_property
    def pointers(self) -> Array:
        """Those of every output: `[taps, outputs]`."""
        return self.plan.taps(np.arange(self.plan.output_count)).pointers

    @property
    def tap_count(self) -> int:
        """In all the windows of one image."""
        return int(np.count_nonzero(self.pointers != NoPixel.ABSENT))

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


def _small_enough(plan: Plan) -> Plan:
    outputs = prod(plan.channels_last_shape)
    if not outputs:
        raise CaseError("the output is empty, so there is nothing to show")
    taps = plan.batch * plan.output_count * plan.kernel_taps
    slots = plan.buffer.slot_count if plan.buffer else 0
    limits.LESSON_ELEMENTS.check(max(outputs, taps, slots, plan.input.size), "The layer")
    limits.LESSON_WORK.check(outputs * plan.terms, "The work")
    return plan
