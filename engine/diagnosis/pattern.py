"""Where the errors lie."""

from collections.abc import Iterator

import numpy as np

from ..case.layouts import axis_names, pad_pairs, side_names
from ..case.schema import Array
from ..case.words import position_text, with_and
from ..core.plan import Plan
from .evidence import Evidence
from .standing import Standing

_MOST_LISTED = 4
# Errors are scattered if fewer than one cell in this many is wrong, and no line has many of them.
_RARE = 6
_IN_A_SHORT_LINE, _IN_A_LONG_LINE = 2, 4


def is_scattered(standing: Standing) -> bool:
    """Whether a few cells are wrong, each on its own.

    A kernel that reads or writes the wrong places does so all along a row, a column or the channels
    of a pixel. So scattered errors can only come from the values, as when a sum overflows.
    """
    evidence, (computed, wrong, _) = standing.evidence, standing.check
    # Where the input is flat, a wrong place reads the same as the right one.
    sample = np.sort(computed.flat[:: computed.size // 999 + 1])
    varied = standing.checked & (computed != sample[len(sample) // 2])
    if _RARE * np.count_nonzero(wrong) > np.count_nonzero(varied):
        return False
    images, places, channels = np.unravel_index(np.flatnonzero(wrong), wrong.shape)
    size = standing.plan.output_size
    cells = images, *np.unravel_index(evidence.outputs[places], size), channels
    shape = len(wrong), *size, wrong.shape[2]
    if sum(length > 1 for length in shape) < 2:  # the edge of a single line is a single cell
        return False
    for axis, length in enumerate(shape):
        lines = np.ravel_multi_index([*cells[:axis], 0, *cells[axis + 1 :]], shape)
        many = np.clip(length // 8, _IN_A_SHORT_LINE, _IN_A_LONG_LINE)
        if np.unique(lines, return_counts=True)[1].max() >= many:
            return False
    return True


def locations(plan: Plan, evidence: Evidence, wrong: Array) -> Iterator[str]:
    places = np.flatnonzero(wrong.any(axis=(0, 2)))
    yield _where(plan, evidence, places)
    if not plan.adaptive:
        yield _whether_at_padding(plan, evidence, places)
    yield from _which(wrong, evidence.known, (0, 1), "channel", evidence.channel_numbers)
    yield from _which(wrong, evidence.known, (1, 2), "image", np.arange(len(wrong)))


def _where(plan: Plan, evidence: Evidence, places: Array) -> str:
    if len(places) == len(evidence.outputs):
        return "Every output pixel that is known has a wrong cell."
    positions = np.array(np.unravel_index(evidence.outputs[places], plan.output_size))
    from_far_sides = np.array(plan.output_size)[:, None] - 1 - positions
    depths = _border_depths(np.concatenate([positions, from_far_sides]))
    if len(places) <= _MOST_LISTED and sum(depths) != 1:
        return f"The errors lie at {listed(list(map(position_text, positions.T)))}."
    if _is_border(depths, plan):
        named = zip(side_names(plan.rank), depths, strict=True)
        sides = [f"{side} ({depth} deep)" for side, depth in named if depth]
        return f"The errors lie along the border: {with_and(sides)}."
    ranges = (
        f"{name.line}s {along.min()} to {along.max()}"
        for name, along in zip(axis_names(plan.rank), positions, strict=True)
    )
    return f"The errors reach inside: {', '.join(ranges)}."


def _whether_at_padding(plan: Plan, evidence: Evidence, places: Array) -> str:
    padded = np.any(padded_sides(plan, evidence.outputs), axis=0)
    if inner := np.count_nonzero(~padded[places]):
        return (
            f"Windows that touch no padding are wrong too ({inner:,} of the {len(places):,}), "
            "so what the padding holds cannot be the only cause."
        )
    return (
        "Only windows that touch padding are wrong: "
        f"{len(places):,} of the {np.count_nonzero(padded):,} that do."
    )


def _border_depths(distances: Array) -> list[int]:
    """The thinnest border that holds every wrong output, as a depth for each side.

    `distances` is `[sides, wrong outputs]`.
    """
    nearest = distances.min(axis=0)
    depths = [int((side[side == nearest] + 1).max(initial=0)) for side in distances]
    # A corner belongs to several sides. Shrink each side to what the others do not already cover.
    for side in np.argsort([np.count_nonzero(one == nearest) for one in distances]):
        others = np.array(depths)[:, None] * (np.arange(len(depths)) != side)[:, None]
        uncovered = (distances >= others).all(axis=0)
        depths[side] = int((distances[side, uncovered] + 1).max(initial=0))
    return depths


def _is_border(depths: list[int], plan: Plan) -> bool:
    """A border is no deeper than one window, stays on its own half, and leaves an inside."""
    return all(
        max(pair) <= min(axis.span, (axis.output_size + 1) // 2) and sum(pair) < axis.output_size
        for pair, axis in zip(pad_pairs(tuple(depths)), plan.axes, strict=True)
    )


def _which(
    wrong: Array, known: Array, other_axes: tuple[int, int], noun: str, numbers: Array
) -> Iterator[str]:
    indices = numbers[wrong.any(other_axes)]
    if len(indices) == np.count_nonzero(known.any(other_axes)):
        return
    if len(indices) > 2 and indices[-1] - indices[0] == len(indices) - 1:
        yield f"Only {noun}s {indices[0]} to {indices[-1]} are wrong."
    elif len(indices) == 1:
        yield f"Only {noun} {indices[0]} is wrong."
    else:
        yield f"Only {noun}s {listed(list(map(str, indices)))} are wrong."


def padded_sides(plan: Plan, outputs: Array) -> list[Array]:
    """For each side, in the order of the pads: which outputs have a window that leaves it."""
    rings = pad_pairs(plan.separate_pad or (0, 0) * plan.rank)
    positions = np.unravel_index(outputs, plan.output_size)
    leading, trailing = [], []
    for axis, (before, after), position in zip(plan.axes, rings, positions, strict=True):
        coordinates = axis.coordinates(np.arange(axis.output_size))
        leading.append((coordinates.min(axis=0) < before)[position])
        trailing.append((coordinates.max(axis=0) >= axis.extent - after)[position])
    return leading + trailing


def listed(parts: list[str]) -> str:
    if len(parts) > _MOST_LISTED + 1:
        parts = [*parts[:_MOST_LISTED], f"{len(parts) - _MOST_LISTED} more"]
    return with_and(parts)
