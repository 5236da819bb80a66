"""Where the errors lie, for when no known cause gives them."""

from collections.abc import Iterator

import numpy as np

from ..case.case import SIDES
from ..case.schema import Array
from ..case.words import with_and
from ..core.plan import Plan
from .evidence import Evidence

_MOST_LISTED = 4


def locations(plan: Plan, evidence: Evidence, wrong: Array) -> Iterator[str]:
    yield from _where(plan, evidence, np.flatnonzero(wrong.any(axis=(0, 2))))
    yield from _which(wrong, evidence.known, (0, 1), "channel", evidence.channel_numbers)
    yield from _which(wrong, evidence.known, (1, 2), "image", np.arange(len(wrong)))


def _where(plan: Plan, evidence: Evidence, places: Array) -> Iterator[str]:
    height, width = plan.output_size
    rows, columns = np.divmod(evidence.outputs[places], width)
    distances = np.stack([rows, columns, height - 1 - rows, width - 1 - columns])
    depths = _border_depths(distances)
    if len(places) == len(evidence.outputs):
        yield "Every output pixel that is known has a wrong cell."
    elif len(places) <= _MOST_LISTED and sum(depths) != 1:
        cells = [f"({row}, {column})" for row, column in zip(rows, columns, strict=True)]
        yield f"The errors lie at {listed(cells)}."
    elif _is_border(depths, plan):
        sides = [
            f"{side} ({depth} deep)" for side, depth in zip(SIDES, depths, strict=True) if depth
        ]
        yield f"The errors lie along the border: {listed(sides)}."
    else:
        yield (
            f"The errors reach inside: rows {rows.min()} to {rows.max()}, "
            f"columns {columns.min()} to {columns.max()}."
        )
    top, left, bottom, right = padded_sides(plan, evidence.outputs)
    padded = top | left | bottom | right
    inner = np.count_nonzero(~padded[places])
    if inner == 0:
        yield (
            "Only windows that touch padding are wrong: "
            f"{len(places):,} of the {np.count_nonzero(padded):,} that do."
        )
    else:
        yield (
            f"Windows that touch no padding are wrong too ({inner:,} of the {len(places):,}), "
            "so what the padding holds cannot be the only cause."
        )


def _border_depths(distances: Array) -> list[int]:
    """How many lines from each side hold every wrong output, with none to spare."""
    nearest = distances.min(axis=0)
    depths = [int((side[side == nearest] + 1).max(initial=0)) for side in distances]
    for side in np.argsort([np.count_nonzero(one == nearest) for one in distances]):
        others = np.array(depths)[:, None] * (np.arange(4) != side)[:, None]
        uncovered = (distances >= others).all(axis=0)  # a corner belongs to two sides
        depths[side] = int((distances[side, uncovered] + 1).max(initial=0))
    return depths


def _is_border(depths: list[int], plan: Plan) -> bool:
    """Within a window's reach of the edge, and short of the middle."""
    axes = zip(depths, plan.axes * 2, strict=True)
    return all(depth <= min(axis.span, (axis.output_size + 1) // 2) for depth, axis in axes)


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
    """For top, left, bottom and right, whether each output's window leaves the input there."""
    ring = plan.separate_pad or (0, 0, 0, 0)
    sides = []
    for index, (axis, lines_) in enumerate(
        zip(plan.axes, np.divmod(outputs, plan.output_size[1]), strict=True)
    ):
        coordinates = axis.coordinates(np.arange(axis.output_size))
        before = coordinates.min(axis=0) < ring[index]
        after = coordinates.max(axis=0) >= axis.extent - ring[index + 2]
        sides.append((before[lines_], after[lines_]))
    return [sides[0][0], sides[1][0], sides[0][1], sides[1][1]]


def listed(parts: list[str]) -> str:
    if len(parts) > _MOST_LISTED + 1:
        parts = [*parts[:_MOST_LISTED], f"{len(parts) - _MOST_LISTED} more"]
    return with_and(parts)
