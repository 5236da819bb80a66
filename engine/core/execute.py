"""Carrying out a plan, for every output or for a chosen few."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..case.case import from_nhwc
from ..case.schema import Array
from ..case.tensor import stored_range
from .kernels.convolution import convolve
from .kernels.pooling import pool
from .plan import Plan, Step, Totals
from .taps import Taps

# The most that one pass holds: taps, results, and values gathered.
_TAPS_PER_PASS = 2**20
_ELEMENTS_PER_PASS = 2**20
_TERMS_PER_PASS = 2**23
_OUTSIDE = "a tap reads memory past the end of the tensor"


class Computed(NamedTuple):
    values: Array  # [batch, outputs, channels]
    undefined: Array  # [batch, outputs]: where those values mean nothing
    reason: str | None  # why the first of them is undefined


def execute(plan: Plan, outputs: Array | None = None) -> Computed:
    """Compute flat output positions, by default all of them, in every image and channel."""
    batch, height, width, channels = plan.nhwc_output_shape
    count = height * width if outputs is None else len(outputs)
    values = np.empty((batch, count, channels), plan.case.input.dtype)
    undefined = np.zeros((batch, count), bool)
    reason = None
    for part, taps in _passes(plan, outputs):
        for image in range(batch):
            stored = trace(plan, image, taps)[-1].value
            if stored.size == values.size:  # one pass made them all, so spare the copy
                values = stored[None]
            else:
                values[image, part] = stored
            for why, caught in traps_sprung(plan, image, taps):
                undefined[image, part] |= caught
                if reason is None:
                    row, column = divmod(int(taps.outputs[caught.argmax()]), width)
                    reason = f"At output ({row}, {column}) {why}."
    return Computed(values, undefined, reason)


def unsure(plan: Plan, outputs: Array | None = None, steps: int = 0) -> Array | None:
    """The cells in which the real library may be off by more than that many stored steps.

    They are flagged in an array of `[batch, outputs, channels]`, unless there are none.
    """
    caveats = [caveat for caveat in plan.caveats if not 0 < caveat.steps <= steps]
    if not caveats:
        return None
    batch, height, width, channels = plan.nhwc_output_shape
    cells = np.zeros((batch, height * width if outputs is None else len(outputs), channels), bool)
    for part, taps in _passes(plan, outputs):
        for image in range(batch):
            for caveat in caveats:
                cells[image, part] |= caveat.covers(plan, image, taps)
    return cells if cells.any() else None


def in_case_layout(plan: Plan, computed: Computed) -> Array:
    """Every output, as a tensor."""
    return from_nhwc(computed.values.reshape(plan.nhwc_output_shape), plan.case.layout)


def _passes(plan: Plan, outputs: Array | None) -> Iterator[tuple[slice, Taps]]:
    *_, width, channels = plan.nhwc_output_shape
    terms = plan.kernel_taps * plan.input.shape[3]
    size = min(
        _TAPS_PER_PASS // plan.kernel_taps, _ELEMENTS_PER_PASS // channels, _TERMS_PER_PASS // terms
    )
    size = size - size % width if size >= width > 0 else max(size, 1)  # whole rows share pointers
    if outputs is None:
        tables = plan.all_taps(size)
    else:
        tables = (plan.taps(outputs[at : at + size]) for at in range(0, len(outputs), size))
    for index, taps in enumerate(tables):
        yield slice(index * size, (index + 1) * size), taps


@np.errstate(all="ignore")  # real kernels overflow and divide by zero in silence
def trace(plan: Plan, image: int, taps: Taps) -> list[Step]:
    """Every step from the windows' totals to the values that are stored."""
    if plan.weights is None and plan.case.op != "max_pool":
        divisors = plan.divisor.of(taps)[:, None]
    else:
        divisors = np.ones((len(taps.outputs), 1), int)
    if plan.weights is None:
        total = pool(plan, image, taps, divisors)
    else:
        total = convolve(plan, image, taps)
    steps = [Step("total", total), *plan.finish.steps(plan, Totals(taps, total, divisors))]
    dtype, (low, high) = plan.case.input.dtype, plan.activation
    if plan.case.input.quantized:
        least, most = stored_range(dtype)
        low, high = (np.float64(min(max(bound, least), most)) for bound in plan.activation)
    if (low, high) != (-np.inf, np.inf):
        clamped = steps[-1].value.clip(low, high).astype(dtype, copy=False)
        steps.append(Step(f"clamp to [{low:g}, {high:g}]", clamped))
    elif steps[-1].value.dtype != dtype:
        steps.append(Step(f"store as {dtype}", steps[-1].value.astype(dtype)))
    return steps


def traps_sprung(plan: Plan, image: int, taps: Taps) -> list[tuple[str, Array]]:
    """Each reason for which some of these outputs are undefined, and which ones."""
    pixels_left = (len(plan.input) - image) * plan.y.size * plan.x.size
    flagged = [(trap.reason, trap.catches(taps)) for trap in plan.traps]
    if taps.sheet.pointers.max() >= pixels_left:
        flagged.append((_OUTSIDE, taps.pointers.max(axis=(0, 1)) >= pixels_left))
    return [(reason, caught) for reason, caught in flagged if caught.any()]
