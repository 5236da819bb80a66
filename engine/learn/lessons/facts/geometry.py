"""Facts about sizes, pads and where the pinned window lies."""

from collections.abc import Callable
from math import prod

import numpy as np

from ....case.schema import Array
from ....core.axis import Axis, NoPixel, axes_of
from ....core.bounds import count_checks, loop_bounds
from ..example import Example
from .fact import Fact, Secret, Size, Value, facts, pick


def _axis_facts(index: int, y_or_x: str, extent: str, start: str, end: str) -> dict[str, Fact]:
    def axis(example: Example) -> Axis:
        """A separate pad operator leaves the plan's own axes without padding."""
        plan = example.plan
        return (axes_of(plan.case) if plan.separate_pad else plan.axes)[index]

    def aimed(example: Example) -> Array:
        window = example.window
        return (window.taps.y, window.taps.x)[index].ravel() - window.ring[index]

    def loop_bound(example: Example, which: int) -> int:
        return loop_bounds(axis(example), aimed(example))[which].item()

    layout: dict[str, Callable[..., Value]] = {
        f"input_{extent}": lambda example: axis(example).size,
        f"kernel_{extent}": lambda example: axis(example).kernel,
        f"output_{extent}": lambda example: example.plan.output_size[index],
        f"{extent}_formula": lambda example: _size_formula(axis(example)),
        f"stride_{y_or_x}": lambda example: axis(example).stride,
        f"dilation_{y_or_x}": lambda example: axis(example).dilation,
        f"span_{y_or_x}": lambda example: axis(example).span,
        f"room_{y_or_x}": lambda example: axis(example).room,
        f"unread_{y_or_x}": lambda example: _unread(axis(example)),
        f"pin_{y_or_x}": lambda example: example.pin[index],
        f"tap_{y_or_x}": lambda example, tap: int(pick(aimed(example), tap=tap)),
        f"unsigned_{y_or_x}": lambda example, tap: int(pick(aimed(example), tap=tap)) % 2**64,
        f"pool_start_{y_or_x}": lambda example: loop_bound(example, 0),
        f"pool_end_{y_or_x}": lambda example: loop_bound(example, 1),
    }
    padding = {
        f"pad_{start}": lambda example: axis(example).before,
        f"pad_{end}": lambda example: axis(example).after,
        f"pad_total_{y_or_x}": lambda example: axis(example).before + axis(example).after,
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


def _readers(example: Example, row: int, column: int) -> int:
    plan, (top, left) = example.plan, example.window.ring
    pixels = np.arange(plan.y.size * plan.x.size).reshape(plan.y.size, plan.x.size)
    pixel = pick(pixels[top:, left:], row=row, column=column)
    return int(np.count_nonzero((example.pointers == int(pixel)).any(axis=(0, 1))))


FACTS = {
    **_axis_facts(0, "y", "height", "top", "bottom"),
    **_axis_facts(1, "x", "width", "left", "right"),
    **facts(
        Secret.LAYOUT,
        pin=lambda example: str(example.pin),
        channels=lambda example: example.plan.case.channels,
        input_size=lambda example: Size(*example.plan.case.input_size),
        kernel_size=lambda example: Size(*example.plan.case.kernel_size),
        output_size=lambda example: Size(*example.plan.output_size),
        input_count=lambda example: prod(example.plan.case.input_size),
        output_count=lambda example: prod(example.plan.output_size),
        kernel_taps=lambda example: example.plan.kernel_taps,
        tap_count=lambda example: prod(example.plan.output_size) * example.plan.kernel_taps,
        real_taps=lambda example: _taps_on(example, 0),
        padding_taps=lambda example: _taps_on(example, NoPixel.PADDING),
        overhang_taps=lambda example: _taps_on(example, NoPixel.OVERHANG),
        readers=_readers,
    ),
    **facts(
        Secret.VALUES,
        per_tap_checks=lambda example: count_checks(*example.plan.axes).per_tap,
        hoisted_checks=lambda example: count_checks(*example.plan.axes).hoisted,
    ),
}
