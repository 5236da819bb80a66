"""Formulas as text, written once for all axes and either layout."""

from collections.abc import Sequence
from functools import reduce

from ...case.layouts import AxisName, axis_names, shape_in_layout
from ...core.plan import Plan

ORIGIN = "o{a} * stride_{a} - pad_{first}"
IN_IMAGE = "i{a} >= 0 and i{a} < {size}"
IN_PADDED_IMAGE = "i{a} >= -pad_{first} and i{a} < {size} + pad_{last}"


def on_axis(template: str, name: AxisName) -> str:
    """Fill in {a}, {size}, {line}, {first} and {last}: y, height, row, top and bottom."""
    sides = {"first": name.first_side, "last": name.last_side}
    return template.format(a=name.coordinate, size=name.size, line=name.line, **sides)


def on_axes(template: str, plan: Plan) -> list[str]:
    return [on_axis(template, name) for name in axis_names(plan.rank)]


def flat_address(indices: Sequence[str], sizes: Sequence[str]) -> str:
    """Such as `(n * height + iy) * width + ix`."""
    inner = zip(indices[1:], sizes[1:], strict=True)
    return reduce(lambda outer, step: f"({outer}) * {step[1]} + {step[0]}", inner, indices[0])


def tensor_address(plan: Plan, image: str, at: str, channel: str, size: str, channels: str) -> str:
    """In the plan's layout. `at` and `size` are templates for each axis."""
    indices, sizes = [image, *on_axes(at, plan), channel], ["", *on_axes(size, plan), channels]
    order = shape_in_layout(range(len(indices)), plan.layout)
    return flat_address([indices[n] for n in order], [sizes[n] for n in order])
