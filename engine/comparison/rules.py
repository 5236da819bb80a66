"""Which rules part two runtimes: the first plan takes over the second's, one at a time.

A rule is named only if the result moves when it is taken over.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..case.layouts import axis_names, pads_text
from ..case.schema import Array
from ..case.words import position_text, size_text, with_and
from ..core.axis import NoPixel
from ..core.plan import Plan
from ..core.summands import STORED
from ..core.taps import Taps, positions_of
from .equality import Agreement
from .sample import Sample, telling_lines

_MOST_LISTED = 6


class Difference(NamedTuple):
    """Each side completes a sentence that starts with its runtime's name."""

    rule: str
    first: str
    second: str
    effect: Agreement = Agreement.DIFFERENT


class _Rule(NamedTuple):
    name: str
    fields: tuple[str, ...]
    describe: Callable[[Plan, Taps], str]  # given a window that the rule moves


def differences(first: Plan, second: Plan, every_output: bool = False) -> list[Difference]:
    found = []
    resized = first.output_size != second.output_size
    shifted = first.pads[: first.rank] != second.pads[: second.rank]
    if shifted or (resized and first.pads != second.pads):
        found.append(Difference("Padding", _pads(first), _pads(second)))
    if resized:
        found.append(Difference("Output size", _size(first), _size(second)))
    for difference in _by_taking_over(first, second, every_output):
        if not (shifted and difference.rule == _TAPS.name):
            found.append(difference)
    return found


def _by_taking_over(first: Plan, second: Plan, every_output: bool) -> Iterator[Difference]:
    shared_size = tuple(map(min, first.output_size, second.output_size))
    lines = telling_lines(first, shared_size, every_output)
    # The order of a float32 sum is no rule, and keeping to one is slow.
    first, second = (_in_any_order(plan) for plan in (first, second))
    before = Sample.at(first, lines)
    for rule in _RULES:
        changes = {field: getattr(second, field) for field in rule.fields}
        if all(getattr(first, field) == value for field, value in changes.items()):
            continue
        after = Sample.at(before.plan.but(**changes), lines)
        effects = before.judge(after.values).max(axis=(0, 2), initial=0)
        if effects.any():
            position = before.position(int(effects.argmax()))
            one, other = (rule.describe(plan, _window(plan, position)) for plan in (first, second))
            if one != other:
                yield Difference(rule.name, one, other, Agreement(effects.max()))
        before = after


def _window(plan: Plan, position: tuple[int, ...]) -> Taps:
    return plan.taps(np.array([np.ravel_multi_index(position, plan.output_size)]))


def _in_any_order(plan: Plan) -> Plan:
    keeps_an_order = plan.operator.weighted and plan.accumulator == "float32"
    return plan.but(accumulator=None) if keeps_an_order else plan


def _pads(plan: Plan) -> str:
    return f"pads {pads_text(plan.pads)}".replace("-", "−")


def _size(plan: Plan) -> str:
    return f"gives {'a length of ' * (plan.rank == 1)}{size_text(plan.output_size)}"


def _output(taps: Taps) -> str:
    return f"output {position_text(int(along[0]) for along in taps.positions)}"


def _listed(noun: str, numbers: Array) -> str:
    shown = [str(number) for number in np.unique(numbers)]
    if len(shown) > _MOST_LISTED:
        shown = [*shown[:2], "…", shown[-1]]
    return f"{noun}{'s' * (len(shown) > 1)} {', '.join(shown)}"


def _pixels_read(plan: Plan, taps: Taps) -> str:
    pixels = taps.pointers[taps.pointers >= 0]
    if not pixels.size:
        return f"reads no pixel for {_output(taps)}"
    ring = (plan.separate_pad or (0,) * plan.rank)[: plan.rank]
    axes = zip(axis_names(plan.rank), positions_of(pixels, plan.input_size), ring, strict=True)
    read = "reads " + with_and([_listed(name.line, along - pad) for name, along, pad in axes])
    if plan.buffer and plan.buffer.layout.redirects:
        read += ", through redirected pointers,"
    elif plan.buffer and plan.buffer.tail:
        read += f", and {plan.buffer.tail} more slot(s) against zero weights,"
    return f"{read} for {_output(taps)}"


def _padding_held(plan: Plan, taps: Taps) -> str:
    if NoPixel.PADDING not in plan.stand_ins:
        return "skips the taps that lie on padding"
    return f"reads {plan.stand_ins[NoPixel.PADDING]:g} wherever a tap has no pixel"


def _divisor(plan: Plan, taps: Taps) -> str:
    return f"divides {_output(taps)} by {plan.divisor.of(taps)[0]}, counting {plan.divisor.words}"


def _maximum(plan: Plan, taps: Taps) -> str:
    nan = "ignores NaN" if plan.combine is np.fmax else "passes NaN on"
    return f"starts a maximum from {plan.start:g} and {nan}"


def _arithmetic(plan: Plan, taps: Taps) -> str:
    summary = plan.finish.words
    if plan.dtype == "float16" and not plan.operator.selects:
        return f"sums in {plan.accumulator or 'float32'} and {summary}"
    counts_stored_zeros = plan.operator.divides and plan.summand == STORED
    if counts_stored_zeros and plan.case.count_padding and plan.real_zero and any(plan.pads):
        return f"counts padding as the stored value 0, and {summary}"
    return summary


def _clamp(plan: Plan, taps: Taps) -> str:
    return "clamps to [{:g}, {:g}]".format(*plan.activation)


_TAPS = _Rule("Pixels read", ("axes", "buffer_layout", "tap_rules"), _pixels_read)
_RULES = (
    _TAPS,
    _Rule("What padding holds", ("stand_ins",), _padding_held),
    _Rule("Divisor", ("divisor",), _divisor),
    _Rule("Maximum", ("start", "combine"), _maximum),
    _Rule("Arithmetic", ("summand", "accumulator", "finish"), _arithmetic),
    _Rule("Activation", ("activation",), _clamp),
)
