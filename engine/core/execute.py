"""Carrying out a plan, for every output or for a chosen few."""

from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..case.layouts import in_layout
from ..case.schema import Array
from ..case.tensor import stored_range
from ..case.words import position_text
from .kernels.convolution import convolve
from .kernels.pooling import pool
from .plan import Plan
from .steps import Clamp, Step, Store, Total
from .taps import Taps

# The most that one pass holds: taps, results, and values gathered.
_TAPS_PER_PASS = 2**20
_ELEMENTS_PER_PASS = 2**20
_TERMS_PER_PASS = 2**23
_OUTSIDE = "a tap reads memory past the end of the tensor"
_STRAY = "the kernel reads memory outside its tensors"
_UNWRITTEN = "the kernel never writes this cell"


class Computed(NamedTuple):
    values: Array  # [batch, outputs, channels]
    undefined: Array  # [batch, outputs]: where those values mean nothing
    reason: str | None  # why the first of them is undefined


class StepResult(NamedTuple):
    step: Step
    value: Array  # [outputs, channels]
    operand: Any = None


def execute(plan: Plan, outputs: Array | None = None) -> Computed:
    """Compute flat outputs, by default all of them, in every image and channel."""
    per_pass = _outputs_per_pass(plan)
    count = plan.output_count if outputs is None else len(outputs)
    # If one pass makes every value, its array is the result. A second one would cost page faults.
    in_one_pass = plan.batch == 1 and 0 < count <= per_pass
    values = np.empty((plan.batch, 0 if in_one_pass else count, plan.output_channels), plan.dtype)
    undefined = np.zeros((plan.batch, count), bool)
    reason = None
    for part, taps in _passes(plan, outputs, per_pass):
        for image in range(plan.batch):
            stored = trace(plan, image, taps)[-1].value
            if in_one_pass:
                values = stored[None]
            else:
                values[image, part] = stored
            for why, caught in traps_sprung(plan, image, taps):
                undefined[image, part] |= caught
                if reason is None:
                    position = plan.position(taps.outputs[caught.argmax()])
                    reason = f"At output {position_text(position)} {why}."
    return Computed(values, undefined, reason)


def unsure(plan: Plan, outputs: Array | None = None, steps: int = 0) -> Array | None:
    """The cells in which the real library may be off by more than that many stored steps.

    They are flagged in an array of `[batch, outputs, channels]`, unless there are none.
    """
    caveats = [caveat for caveat in plan.caveats if not 0 < caveat.steps <= steps]
    if not caveats:
        return None
    count = plan.output_count if outputs is None else len(outputs)
    cells = np.zeros((plan.batch, count, plan.output_channels), bool)
    for part, taps in _passes(plan, outputs, _outputs_per_pass(plan)):
        for image in range(plan.batch):
            for caveat in caveats:
                cells[image, part] |= caveat.covers(plan, image, taps)
    return cells if cells.any() else None


def in_case_layout(plan: Plan, computed: Computed) -> Array:
    """Every output, as a tensor."""
    return in_layout(computed.values.reshape(plan.channels_last_shape), plan.layout)


def _outputs_per_pass(plan: Plan) -> int:
    most = min(
        _TAPS_PER_PASS // plan.kernel_taps,
        _ELEMENTS_PER_PASS // plan.output_channels,
        _TERMS_PER_PASS // (plan.kernel_taps * plan.channels),
    )
    if 0 < plan.output_count <= most:
        return most
    # Windows share their pointers only where a pass takes whole planes, or else whole rows.
    wholes = (prod(plan.output_size[index + 1 :]) for index in range(plan.rank))
    return next((most - most % whole for whole in wholes if 0 < whole <= most), 1)


def _passes(plan: Plan, outputs: Array | None, size: int) -> Iterator[tuple[slice, Taps]]:
    if outputs is None:
        tables = plan.all_taps(size)
    else:
        tables = (plan.taps(outputs[at : at + size]) for at in range(0, len(outputs), size))
    for index, taps in enumerate(tables):
        yield slice(index * size, (index + 1) * size), taps


@np.errstate(all="ignore")  # real kernels overflow and divide by zero in silence
def trace(plan: Plan, image: int, taps: Taps) -> list[StepResult]:
    """Every step from the windows' totals to the values that are stored."""
    if plan.program:
        cells = plan.program.at(image, taps.outputs)
        return [StepResult(Total(), cells.totals), StepResult(Store(plan.dtype), cells.values)]
    if plan.operator.sums_pixels:
        divisors = plan.divisor.of(taps)[:, None]
    else:
        divisors = np.ones((len(taps.outputs), 1), int)
    if plan.weights is None:
        results = [StepResult(Total(), pool(plan, image, taps, divisors))]
    else:
        results = [StepResult(Total(), convolve(plan, image, taps))]

    def take(step: Step) -> None:
        results.append(StepResult(step, *step.apply(results[-1].value, plan.scales, divisors)))

    for step in plan.finish.steps:
        if step.is_needed(plan.scales):
            take(step)
    if plan.quantized:
        least, most = stored_range(plan.dtype)
        low, high = (np.float64(min(max(bound, least), most)) for bound in plan.activation)
        take(Clamp(low, high, plan.dtype))
    elif plan.activation != (-np.inf, np.inf):
        take(Clamp(*plan.activation, plan.dtype))
    elif results[-1].value.dtype != plan.dtype:
        take(Store(plan.dtype))
    return results


def traps_sprung(plan: Plan, image: int, taps: Taps) -> list[tuple[str, Array]]:
    """Each reason for which some of these outputs are undefined, and which ones."""
    pixels_left = (plan.batch - image) * prod(plan.input_size)
    flagged = [(trap.reason, trap.catches(taps)) for trap in plan.traps]
    if plan.program:
        cells = plan.program.at(image, taps.outputs)
        flagged += [(_STRAY, cells.stray.max(axis=1)), (_UNWRITTEN, cells.unwritten.max(axis=1))]
    elif taps.sheet.highest_pointer >= pixels_left:
        flagged.append((_OUTSIDE, taps.pointers.max(axis=0) >= pixels_left))
    return [(reason, caught) for reason, caught in flagged if caught.any()]
