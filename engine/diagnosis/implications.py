"""What a wrong shape or wrong values imply, for when no known cause gives them."""

from collections.abc import Iterator
from math import prod

import numpy as np

from ..case.layouts import axis_names, other_layout, shape_in_layout, side_names
from ..case.observed import Observed
from ..case.schema import Array
from ..case.words import size_text
from ..core.axis import Axis, NoPixel
from ..core.execute import trace
from ..core.plan import Plan
from ..core.summands import CENTRED
from .edits import MEANS, editable
from .evidence import Check, Evidence
from .pad_value import PadValue, lines
from .pattern import listed, padded_sides

_MOST_OUTPUTS = 128


def shape_findings(plan: Plan, observed: Observed) -> Iterator[str]:
    """For an observation that cannot be the intended output, whatever its values."""
    shape, layout = observed.full_shape or observed.shape, plan.layout
    expected = f"{size_text(plan.output_shape)} ({layout})"
    if shape is None:
        count = 0 if observed.values is None else observed.values.size
        yield f"There are {count:,} values, where {expected} has {prod(plan.output_shape):,}."
        return
    if observed.gaps and not observed.full_shape:
        yield f"The print shows {size_text(shape)} cells, which are no part of {expected}."
        return
    yield f"The shape is {size_text(shape)}, where {expected} is expected."
    other, sizes = other_layout(layout), dict(zip(layout, shape, strict=True))
    if tuple(shape) == shape_in_layout(plan.channels_last_shape, other):
        yield f"That is the expected shape in {other}: check the layout of the case."
    elif (sizes["N"], sizes["C"]) != (plan.batch, plan.output_channels):
        yield "The number of images or channels differs, which no padding rule brings about."
    elif plan.separate_pad is None and not plan.adaptive:
        for name, axis in zip(axis_names(plan.rank), plan.axes, strict=True):
            size = sizes[name.letter]
            if size != axis.output_size and (total := _padding_for(axis, size)):
                own = axis.before + axis.after
                yield f"A {name.size} of {size} takes a total padding of {total} there, not {own}."


def _padding_for(axis: Axis, size: int) -> str | None:
    """The total padding, or the range of them, that gives this output size."""
    bare = axis.but(before=0, after=0)
    if axis.transposed:
        least = most = bare.output_size - size
    else:
        least = (size - 1) * axis.stride - bare.room - (axis.stride - 1) * axis.ceil_mode
        least, most = max(least, 0), least + axis.stride - 1
    return None if most < 0 else f"{least} to {most}" if least < most else str(most)


def constant_output(plan: Plan, evidence: Evidence) -> str | None:
    """Where such an output is wrong says nothing, so this takes the place of all other findings."""
    values = evidence.values[evidence.known]
    if len(values) > 1 and np.isnan(values).all():
        return (
            "Every value is NaN, which tells nothing about the padding. Look for NaN in the "
            "operands, a division by 0, or a buffer that was never written."
        )
    if len(values) > 1 and (values == values[0]).all():
        return f"Every value is {values[0]:g}: perhaps the kernel wrote nothing to this buffer."
    return None


@np.errstate(all="ignore")
def implications(plan: Plan, evidence: Evidence, check: Check) -> list[str]:
    places = np.flatnonzero(check.wrong.any(axis=(0, 2)))
    some = places[:: len(places) // _MOST_OUTPUTS + 1]
    part, wrong = evidence.part(some), check.wrong[:, some]
    return [
        *_how_much(plan, part.values[wrong], check.computed[:, some][wrong]),
        *(_implied_divisors(plan, part, wrong) if plan.operator.name in MEANS else ()),
        *_implied_pad_values(plan, part, wrong),
    ]


def _how_much(plan: Plan, observed: Array, expected: Array) -> Iterator[str]:
    errors = observed.astype(np.float64) - expected
    if len(errors) > 1 and (_is_constant(observed) or np.isnan(observed).all()):
        yield f"The wrong cells hold {observed[0]:.6g}."
    elif len(errors) > 1 and _is_constant(errors):
        yield f"The wrong cells are off by {errors[0]:+.4g}."
    elif len(errors) > 1 and _is_constant(observed / expected):
        yield f"The wrong cells are {observed[0] / expected[0]:.4g} times the expected value."
    elif plan.quantized and (np.abs(errors) == 1).all():
        yield "The wrong cells are off by one step. A tolerance of 1 accepts that."
    elif np.isfinite(errors).any():
        yield f"The errors are about {_range(errors[np.isfinite(errors)])}."


def _implied_divisors(plan: Plan, evidence: Evidence, wrong: Array) -> Iterator[str]:
    """The divisor that turns each window's sum into the observed mean."""
    taps = plan.taps(evidence.outputs)
    divisors = np.broadcast_to(plan.divisor.of(taps)[:, None], wrong.shape)
    sums = np.array([trace(plan, image, taps)[0].value for image in range(plan.batch)])
    observed = evidence.values
    if plan.quantized:
        scales = plan.scales
        centred = plan.but(summand=CENTRED, accumulator=None)
        sums = np.array([trace(centred, image, taps)[0].value for image in range(plan.batch)])
        observed = (observed - scales.output_zero_point) * scales.output_scale / scales.input_scale
    usable = wrong & (observed != 0) & np.isfinite(observed) & np.isfinite(sums)
    implied = {
        divisor: _one_ratio(sums[chosen], observed[chosen], plan.quantized)
        for divisor in np.unique(divisors[usable])
        if (chosen := usable & (divisors == divisor)).any()
    }
    if None in implied.values():
        ratios = _range(sums[usable] / observed[usable])
        yield f"No one divisor gives the wrong cells: it would have to range from {ratios}."
    elif implied:
        parts = [f"{other} in place of {divisor}" for divisor, other in implied.items()]
        yield f"The wrong cells imply a divisor of {listed(parts)}."


def _implied_pad_values(plan: Plan, evidence: Evidence, wrong: Array) -> Iterator[str]:
    """What the padding of each side would have had to hold."""
    sides = np.array(padded_sides(plan, evidence.outputs))
    if not sides.any() or not sides.any(axis=0).all():
        return
    plan = editable(plan)
    if plan.operator.selects:
        taps = plan.taps(evidence.outputs)
        bare = [trace(plan.but(stand_ins={}), n, taps)[-1].value for n in range(plan.batch)]
        if (evidence.values < np.array(bare))[wrong].any():
            yield "Some maxima are lower than a pixel of their window, which no padding can cause."
            return
        implied, weights = evidence.values, np.ones(wrong.shape)
    else:
        fit = lines(PadValue((NoPixel.PADDING,)), plan, evidence)
        implied, weights = fit.pad_value(fit.abscissa(evidence.values)), np.abs(fit.slope)
    usable = wrong & np.isfinite(implied)
    if plan.quantized and usable.any():
        # Where padding has little weight in a cell, rounding hides its value. Leave those out.
        usable &= weights >= np.median(weights[usable])
    parts = [
        f"{_range(implied[chosen])} at the {name}"
        for name, side in zip(side_names(plan.rank), sides, strict=True)
        if (chosen := usable & (side & (sides.sum(axis=0) == 1))[:, None]).any()
    ]
    if usable.any():
        implied_text = listed(parts) if parts else _range(implied[usable])
        yield f"To give the wrong cells, the padding would have to hold {implied_text}."


def _one_ratio(sums: Array, means: Array, rounded: bool) -> str | None:
    """The divisor that turns all these sums into their means, if there is one."""
    if _is_constant(sums / means):
        return f"{sums[0] / means[0]:.4g}"
    divisor = sums @ sums / (sums @ means)
    fits = rounded and (np.abs(sums / divisor - means) <= 1).all()
    return f"about {divisor:.2g}" if fits else None


def _is_constant(values: Array) -> bool:
    return bool(np.allclose(values, values[0], rtol=1e-3, atol=0))


def _range(values: Array) -> str:
    if _is_constant(values):
        return f"{values[0]:.4g}"
    return f"{values.min():.4g} to {values.max():.4g}"
