"""What is particular to a pool: its limits, its bounds checks, its lanes, and other runtimes."""

from typing import NamedTuple

import numpy as np

from ... import runtimes
from ...case.errors import Refused, Undefined
from ...case.words import number
from ...core.bounds import loop_bounds
from ...core.execute import execute
from ...core.plan import Plan
from ...runtimes.arm import VECTOR_BYTES
from .scene import Scene
from .viewport import elided

_OLD_MOST_LANES = 8  # before its bounds were hoisted, uint8 used half a vector
_MOST_VECTORS = 4


def limit_lines(scene: Scene) -> list[str]:
    """For each output in view, the rows and columns that its loop accumulates."""
    spans = []
    for axis, taps, ring in zip(
        scene.plan.axes, (scene.taps.y, scene.taps.x), scene.ring, strict=True
    ):
        first, past_last = (end - ring for end in axis.accumulation_limits(taps, padded=False))
        pairs = zip(first.tolist(), past_last.tolist(), strict=True)
        spans.append([f"[{number(low)}, {number(high)})" for low, high in pairs])
    return [f"Limits: rows {y}, columns {x}." for y, x in zip(*spans, strict=True)]


def with_bounds(plan: Plan, bounds: str) -> Plan:
    """The same call in the Compute Library's NEON kernel, before or after the hoisting."""
    return runtimes.plan(plan.case.replace(bounds=bounds), "acl_neon")


def hoisted_lines(scene: Scene) -> list[str]:
    y, x = loop_bounds(scene.plan.y, scene.taps.y), loop_bounds(scene.plan.x, scene.taps.x)
    return [
        f"Four comparisons give kernel rows [{top}, {bottom}) and columns [{left}, {right})."
        for top, bottom, left, right in np.transpose([*y, *x]).tolist()
    ]


def per_tap_lines(scene: Scene) -> list[str]:
    """Every row is tested against both ends, and so is every tap of a row that passes."""
    first, past_last = loop_bounds(scene.plan.y, scene.taps.y)
    tests = scene.plan.y.kernel + np.maximum(past_last - first, 0) * scene.plan.x.kernel
    return [f"{2 * count} comparisons inside the loop." for count in tests.tolist()]


class Lanes(NamedTuple):
    """One output pixel's channels, as NEON vectors hold them."""

    width: int
    vectors: int
    spare: int
    shown: dict[int, list[float]]  # by first channel; of many vectors, the first and the last


def lanes_of(scene: Scene) -> Lanes:
    plan = scene.whole
    width = VECTOR_BYTES // plan.input.itemsize
    if plan.case.bounds == "per_tap":
        width = min(width, _OLD_MOST_LANES)
    values = execute(plan, scene.taps.outputs[:1]).values[scene.image, 0]
    starts = np.arange(0, len(values), width)
    shown = {int(at): values[at : at + width].tolist() for at in elided(starts, _MOST_VECTORS)}
    return Lanes(width, len(starts), -len(values) % width, shown)


def in_every_runtime(scene: Scene) -> dict[str, Scene | str]:
    """By title: the same outputs under that runtime's rules, or why it has none."""
    found: dict[str, Scene | str] = {}
    for name, runtime in runtimes.RUNTIMES.items():
        try:
            plan = runtimes.plan(scene.whole.case, name)
        except (Refused, Undefined) as reason:
            verdict = "Refused" if isinstance(reason, Refused) else "Undefined"
            found[runtime.title] = verdict + str(reason).removeprefix(runtime.title)
            continue
        other = Scene(plan, scene.viewport, scene.image, scene.channel)
        if scene.viewport.within(plan.output_size) != scene.viewport:
            found[runtime.title] = "Its output is only {}×{}.".format(*plan.output_size)
        else:
            found[runtime.title] = f"Undefined: {why}." if (why := other.undefined[0]) else other
    return found
