"""Facts about sizes, pads and where the pinned window lies."""

from collections.abc import Callable
from math import prod

import numpy as np

from ....case.errors import CaseError
from ....case.layouts import RANKS, AxisName, axis_names
from ....case.schema import Array
from ....case.words import position_text
from ....core.axis import Axis, NoPixel, axes_of
from ....core.bounds import CheckCounts, count_checks, loop_bounds
from ..example import Example
from .fact import Fact, Secret, Size, Value, facts, pick, pick_at


def _axis_facts(name: AxisName) -> dict[str, Fact]:
    def index(example: Example) -> int:
        names = axis_names(example.plan.rank)
        if name not in names:
            raise CaseError(f"a {len(names)}-D case has no {name.size}")
        return names.index(name)

    def axis(example: Example) -> Axis:
        """A separate pad operator leaves the plan's own axes without padding."""
        plan = example.plan
        return (axes_of(plan.case) if plan.separate_pad else plan.axes)[index(example)]

    def sliding(example: Example) -> Axis:
        example.require_sliding()
        return axis(example)

    def aimed(example: Example) -> Array:
        window, at = example.window, index(example)
        return window.taps.coordinates[at][: example.window_size[at], 0] - window.ring[at]

    def loop_bound(example: Example, which: int) -> int:
        return loop_bounds(sliding(example), aimed(example))[which].item()

    size, letter = name.size, name.coordinate
    layout: dict[str, Callable[..., Value]] = {
        f"input_{size}": lambda example: axis(example).size,
        f"kernel_{size}": lambda example: example.window_size[index(example)],
        f"output_{size}": lambda example: example.plan.output_size[index(example)],
        f"{size}_formula": lambda example: _size_formula(sliding(example)),
        f"stride_{letter}": lambda example: sliding(example).stride,
        f"dilation_{letter}": lambda example: sliding(example).dilation,
        f"span_{letter}": lambda example: sliding(example).span,
        f"room_{letter}": lambda example: sliding(example).room,
        f"unread_{letter}": lambda example: _unread(axis(example)),
        f"pin_{letter}": lambda example: example.pin[index(example)],
        f"tap_{letter}": lambda example, tap: int(pick(aimed(example), tap=tap)),
        f"unsigned_{letter}": lambda example, tap: int(pick(aimed(example), tap=tap)) % 2**64,
        f"pool_start_{letter}": lambda example: loop_bound(example, 0),
        f"pool_end_{letter}": lambda example: loop_bound(example, 1),
    }
    padding = {
        f"pad_{name.first_side}": lambda example: axis(example).before,
        f"pad_{name.last_side}": lambda example: axis(example).after,
        f"pad_total_{letter}": lambda example: axis(example).before + axis(example).after,
    }
    return facts(Secret.LAYOUT, **layout) | facts(Secret.PADDING, **padding)


def _size_formula(axis: Axis) -> str:
    if axis.transposed:
        spread = f"({axis.size} − 1) × {axis.stride} + {axis.span} + {axis.output_padding}"
        return f"{spread} − {axis.before} − {axis.after}"
    opening, closing = "⌈⌉" if axis.ceil_mode else "⌊⌋"
    room = f"{axis.before} + {axis.size} + {axis.after} − {axis.span}"
    return f"{opening}({room}) ÷ {axis.stride}{closing} + 1"


def _unread(axis: Axis) -> int:
    """What is left of the padded input after the last window."""
    last = int(axis.coordinates(np.array([axis.output_size - 1])).max())
    return max(axis.extent + (0 if axis.transposed else axis.after) - 1 - last, 0)


def _taps_on(example: Example, kind: int) -> int:
    return int(np.count_nonzero(example.window.tap_kinds == kind))


def _readers(example: Example, *position: int) -> int:
    size = example.plan.input_size
    past_ring = tuple(slice(first, None) for first in example.window.ring)
    pixel = pick_at(np.arange(prod(size)).reshape(size)[past_ring], position)
    return int(np.count_nonzero((example.pointers == int(pixel)).any(axis=0)))


def _checks(example: Example) -> CheckCounts:
    example.require_sliding()
    return count_checks(example.plan.axes)


FACTS = {
    **{key: fact for name in axis_names(max(RANKS)) for key, fact in _axis_facts(name).items()},
    **facts(
        Secret.LAYOUT,
        pin=lambda example: position_text(example.pin),
        channels=lambda example: example.plan.channels,
        input_size=lambda example: Size(*example.plan.case.input_size),
        kernel_size=lambda example: Size(*example.window_size),
        output_size=lambda example: Size(*example.plan.output_size),
        input_count=lambda example: prod(example.plan.case.input_size),
        output_count=lambda example: example.plan.output_count,
        kernel_taps=lambda example: prod(example.window_size),
        tap_count=lambda example: example.tap_count,
        real_taps=lambda example: _taps_on(example, 0),
        padding_taps=lambda example: _taps_on(example, NoPixel.PADDING),
        overhang_taps=lambda example: _taps_on(example, NoPixel.OVERHANG),
        readers=_readers,
    ),
    **facts(
        Secret.VALUES,
        per_tap_checks=lambda example: _checks(example).per_tap,
        hoisted_checks=lambda example: _checks(example).hoisted,
    ),
}
