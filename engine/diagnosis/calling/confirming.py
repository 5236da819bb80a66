"""Holding a cause that fits one output against all that the kernel gave.

One output may hide how an integer kernel rounds, or that it has no clamp. So a cause that fails on
the others is tried again with those added.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...case.errors import CaseError
from ...case.layouts import in_layout
from ...core.execute import execute
from ..as_if import output_and_unknown
from ..explanation import Explanation
from ..fault import Phase
from ..faults import FAULTS
from ..hypothesis import Cause, Hypothesis, intent_of
from ..loop.cause import loop_fault
from ..rounding import rounding_rules
from .judging import wrong_cells
from .replies import Reply

# A kernel that scales in a float type of its own settles near ties by no rule. So a cause may miss
# this share of the plainly wrong cells by one step.
_NEAR_TIES = 0.05
_WRAPS = "Nothing clamps the result, so it wraps around."

Causes = tuple[Cause, ...]


class Confirmed(NamedTuple):
    explanations: tuple[Explanation, ...]  # on the case of the first reply
    is_exact: bool


def confirmed(found: Sequence[Explanation], replies: list[Reply]) -> Confirmed | None:
    """The explanations that give every reply, with as little added as possible."""
    intent = intent_of(replies[0].case)
    start = Hypothesis(intent.plan)

    def holding(choices: list[list[Causes]], allowed: int) -> Confirmed | None:
        held = (next((c for c in one if _gives(c, replies, allowed)), None) for one in choices)
        kernels = {str(one.as_if): one for one in map(start.replaying, filter(None, held))}
        told = tuple(Explanation(one, intent) for one in kernels.values())
        return Confirmed(told, is_exact=not allowed) if told else None

    as_found = holding([[one.hypothesis.causes] for one in found], 0)
    if as_found or not (found and intent.plan.quantized and _have_the_right_shape(replies)):
        return as_found
    roundings = _roundings(start)
    completed = [[one.hypothesis.causes, *_completions(one, roundings)] for one in found]
    near_ties = int(_NEAR_TIES * sum(one.plainly_wrong.sum() for one in replies))
    return holding(completed, 0) or holding(completed, near_ties)


def _have_the_right_shape(replies: list[Reply]) -> bool:
    return all(one.output.shape == one.plan.output_shape for one in replies)


def _completions(found: Explanation, roundings: list[Causes]) -> Iterator[Causes]:
    """The same causes under each other rounding, and a changed loop also without its clamp."""
    causes = found.hypothesis.causes
    before = tuple(one for one in causes if one.fault.phase < Phase.ROUNDING)
    endings = [tuple(one for one in causes if one.fault.phase > Phase.ROUNDING)]
    if (loop := found.loop) and "stored" not in loop.changes:
        words = causes[-1].fault.words
        words = words._replace(symptom=f"{words.symptom} {_WRAPS}")
        unclamped = loop_fault(loop.style, {**loop.changes, "stored": "result"}, words)
        endings.append((causes[-1]._replace(fault=unclamped),))
    for rounding in roundings:
        yield from (before + rounding + ending for ending in endings)


def _roundings(start: Hypothesis) -> list[Causes]:
    """The mildest come first, so that truncation is named only where nothing else will do."""
    known = chain(FAULTS.values(), rounding_rules(start.plan.operator))
    rules = [start.with_fault(one) for one in known if one.phase == Phase.ROUNDING]
    right = execute(start.plan).values
    kernels = sorted(chain([start], *rules), key=lambda k: (execute(k.plan).values != right).sum())
    return [one.causes for one in kernels]


def _replayed(start: Hypothesis, causes: Causes) -> Hypothesis | None:
    """None if one of them cannot happen in this call."""
    with suppress(CaseError, StopIteration):
        return start.replaying(causes)
    return None


def _gives(causes: Causes, replies: list[Reply], allowed: int) -> bool:
    """In every cell that it claims to know, except that `allowed` may be one step off."""
    for reply in replies:
        kernel = _replayed(Hypothesis(reply.plan), causes)
        if not kernel or kernel.plan.output_shape != reply.output.shape:
            return False
        plan = kernel.plan
        try:
            values, unknown = (in_layout(one, plan.layout) for one in output_and_unknown(plan))
        except CaseError:
            return False
        wrong = wrong_cells(reply.case, plan, np.where(unknown, values, reply.output))
        allowed -= int(wrong.sum())
        errors = values[wrong].astype(float) - reply.output[wrong]
        if unknown.all() or allowed < 0 or not (np.abs(errors) <= 1).all():
            return False
    return True
