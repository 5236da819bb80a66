"""Adaptive pools whose windows are not those of the definition."""

from collections.abc import Iterator

import numpy as np

from ...case.words import size_text
from ...core.axis import Axis, NoPixel
from ...core.plan import Plan
from ...core.taps import TapRule, Taps, crossed
from ..edits import ADAPTIVE_POOLS, retapped
from ..fault import Phase, Variant, fault

_RIGHT_WINDOWS = "Output o of m covers the inputs from `floor(o·n/m)` up to `ceil((o+1)·n/m)`."


def _has_uneven_axis(plan: Plan) -> bool:
    return any(axis.size % axis.output_size for axis in plan.axes)


@fault(
    Phase.WINDOWS,
    ADAPTIVE_POOLS,
    title="An adaptive pool became a plain one, with a fixed kernel and stride",
    symptom="Hidden when the output size divides the input size.",
    fix=f"Work out each window by itself, since their lengths and steps vary. {_RIGHT_WINDOWS}",
    windows="adaptive",
)
def adaptive_fixed_window(plan: Plan) -> Iterator[Variant]:
    sizes = list(zip(plan.input_size, plan.output_size, strict=True))
    strides = tuple(n // m for n, m in sizes)
    if not _has_uneven_axis(plan) or 0 in strides:
        return
    reaching_the_end = tuple(n - (m - 1) * (n // m) for n, m in sizes)
    rounded_up = tuple(-(-n // m) for n, m in sizes)
    for kernel in dict.fromkeys((reaching_the_end, strides, rounded_up)):
        options = zip(sizes, kernel, strides, strict=True)
        edited = plan.with_axes(Axis(n, length, step).sized(m) for (n, m), length, step in options)
        detail = f"The kernel is {size_text(kernel)}, at stride {size_text(strides)}."
        yield Variant(edited, detail, name=f"kernel {' '.join(map(str, kernel))}")


class FlooredEnds(TapRule):
    """Each window stops where the next one starts."""

    def apply(self, taps: Taps) -> Taps:
        past_end = [
            coordinates >= (position + 1) * axis.size // axis.output_size
            for axis, coordinates, position in zip(
                taps.axes, taps.coordinates, taps.positions, strict=True
            )
        ]
        dropped = crossed(np.logical_or, past_end) & (taps.pointers >= 0)
        return taps.reading(np.where(dropped, NoPixel.DROPPED, taps.pointers))


@fault(
    Phase.TAPS,
    ADAPTIVE_POOLS,
    title="An adaptive window's end is rounded down",
    symptom="Windows never overlap, so each misses the pixels that it shares with the next.",
    fix=f"Round the end up; in integers that is `((o + 1) * n + m - 1) / m`. {_RIGHT_WINDOWS}",
    windows="adaptive",
)
def adaptive_end_floored(plan: Plan) -> Iterator[Plan]:
    if _has_uneven_axis(plan):
        yield retapped(plan, FlooredEnds())
