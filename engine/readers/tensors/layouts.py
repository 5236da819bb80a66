"""Which axis is which, in a tensor whose sizes are known."""

from itertools import accumulate, combinations
from operator import mul

import numpy as np

from ...case.words import size_text
from .dump import Dump
from .request import Request

_MUCH_SQUARER = 3


def orders_for(request: Request, dump: Dump) -> list[str]:
    """The orders to consider, the case's own first. An answer leaves only one."""
    space = request.spatial
    if request.role == "weights":
        # Ours and TFLite's, PyTorch's, TensorFlow's; then their depthwise and transposed weights.
        usual = [order.replace("*", space) for order in ("O*I", "OI*", "*IO", "I*O", "IO*", "*OI")]
        by_columns = [f"{space}IO", f"{space[::-1]}IO"]
    else:
        usual = sorted([f"N{space}C", f"NC{space}"], key=lambda order: order != request.axes)
        by_columns = [f"{space}CN", f"{space[::-1]}CN"]  # as MATLAB and Julia keep them
    orders = by_columns if dump.origin == "column_major" else usual
    options = {order: order for order in orders}
    answer = request.choices.get("layout", "").strip().upper()
    # As in a case, HW stands for the spatial axes at any rank.
    spelt = (answer if "D" in answer else answer.replace("HW", space)).replace("1", "I")
    if sorted(spelt) == sorted(request.axes):
        options[answer] = answer
    request.choose("layout", options, orders[0])
    return [spelt] if answer else list(options)


def fitted(dump: Dump, request: Request) -> list[tuple[Dump, str]]:
    """Each order in which its dimensions are the case's axes, or neighbours run together."""
    ends = set(accumulate(dump.shape, mul))
    return [
        (dump.reshaped(request.shape_in(order)), order)
        for order in orders_for(request, dump)
        if ends <= {1, *accumulate(request.shape_in(order), mul)}
    ]


def named(dump: Dump, request: Request) -> list[tuple[Dump, str]]:
    """The likeliest ways to give its dimensions names, with a size of 1 for any that it lacks."""
    readings = [
        (dump.with_axes(axes, order), order)
        for order in orders_for(request, dump)
        for axes in map("".join, combinations(order, len(dump.shape)))
        if _has_spatial_axes(axes, request)
        or not _distance(dump.with_axes(axes, order), order, request)
    ]
    distances = [_distance(*reading, request) for reading in readings]
    if request.shape and (min(distances) == 0 or request.role == "observed"):
        return [one for one, far in zip(readings, distances, strict=True) if far == min(distances)]
    channel = "I" if request.role == "weights" else "C"
    same = [one for one in readings if _size(*one, channel) == request.size(channel)]
    readings = same if request.shape and same else readings
    if request.role == "weights" or dump.origin == "column_major":
        return readings
    # An input of a new size keeps the case's layout, unless its source or its shape denies that.
    if hinted := [one for one in readings if _is_hinted(dump, one[1])]:
        return hinted[:1]
    elongations = [_elongation(*reading, request) for reading in readings]
    return readings if elongations[0] >= _MUCH_SQUARER * min(elongations) else readings[:1]


def settled(readings: list[tuple[Dump, str]], request: Request) -> tuple[Dump, str]:
    """One of the readings that fit. Where they differ and nothing speaks for one, it is asked."""
    distinct: dict[str, Dump] = {}
    for dump, order in readings:
        if not any(_are_same(dump, order, other, its, request) for its, other in distinct.items()):
            distinct.setdefault(order, dump)
    order, dump = next(iter(distinct.items()))
    hinted = [one for one in distinct if _is_hinted(dump, one)]
    if hinted and dump.origin == "planes":
        order = hinted[0]
    elif len(distinct) > 1 and (
        request.role == "weights"
        or (request.role == "input" and dump.shape != request.shape_in(order))
        or dump.origin == "column_major"
        or hinted not in ([], [order])
    ):
        options = {
            one: f"{one}: " + ", ".join(f"{axis} = {_size(it, one, axis)}" for axis in one)
            for one, it in distinct.items()
        }
        order = request.choose(
            "layout", options, None, f"In which order are the axes of the {request.role} tensor?"
        )
    if "layout" not in request.choices:
        request.settings["layout"] = request.settings["layout"]._replace(chosen=order)
        request.assume(f"It was read as {size_text(distinct[order].shape)}, in {order} order.")
    return distinct[order], order


def _are_same(one: Dump, order: str, other: Dump, its: str, request: Request) -> bool:
    one, other = one.with_axes(order, request.axes), other.with_axes(its, request.axes)
    return one.shape == other.shape and np.array_equal(one.values, other.values, equal_nan=True)


def _is_hinted(dump: Dump, order: str) -> bool:
    if dump.origin == "channels_last":
        return order[-1] == "C"
    return dump.origin in ("channels_first", "planes") and order[1] == "C"


def _size(dump: Dump, order: str, axis: str) -> int:
    return dump.shape[order.index(axis)]


def _elongation(dump: Dump, order: str, request: Request) -> float:
    """Pictures and volumes tend to be square, and a signal to have more samples than channels."""
    sizes = [max(_size(dump, order, axis), 1) for axis in request.spatial]
    if len(sizes) == 1:
        return _size(dump, order, "C") / sizes[0]
    return max(sizes) / min(sizes)


def _has_spatial_axes(axes: str, request: Request) -> bool:
    """A further axis is the batch only where the case has several images of one channel."""
    batched = request.size("N") > 1 == request.size("C") if "N" in request.axes else True
    others = "".join(axis for axis in axes if axis not in request.spatial)
    if not others:
        return set(axes) == set(request.spatial[-len(axes) :])
    return len(axes) - len(others) == len(request.spatial) and (others != "N" or batched)


def _distance(dump: Dump, order: str, request: Request) -> int:
    """How far its sizes are from the case's. An axis with `...` may be any longer."""
    gaps = (None if dump.full_shape else dump.gaps) or (None,) * len(order)
    return sum(
        abs(size - wanted) if gap is None else max(size + 1 - wanted, 0)
        for size, wanted, gap in zip(dump.shape, request.shape_in(order), gaps, strict=True)
    )
