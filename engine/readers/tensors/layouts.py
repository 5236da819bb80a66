"""Which axis is which, in a tensor whose sizes are known."""

from itertools import combinations

from ...words import size_text
from .dump import Dump
from .request import Request

_ORDERS = {
    "NHWC": ("NHWC", "NCHW"),
    "NCHW": ("NCHW", "NHWC"),
    # Ours and TFLite's, PyTorch's, TensorFlow's; then their depthwise and transposed weights.
    "OHWI": ("OHWI", "OIHW", "HWIO", "IHWO", "IOHW", "HWOI"),
}
_USUAL = {
    "pytorch": ("NCHW", "OIHW"),
    "planes": ("NCHW", "OIHW"),
    "tensorflow": ("NHWC", "HWIO"),
}
_MUCH_SQUARER = 3


def orders_for(request: Request) -> tuple[str, ...]:
    """The orders to consider, the case's own first."""
    answer = request.answer("layout", _ORDERS[request.axes])
    return (answer,) if answer else _ORDERS[request.axes]


def with_four_axes(dump: Dump, request: Request) -> tuple[Dump, str]:
    """A dump of 2 to 4 dimensions with those that it lacks, and the order that they are in."""
    readings: dict[tuple[str, ...], tuple[str, str]] = {}
    for order in orders_for(request):
        for axes in map("".join, combinations(order, len(dump.shape))):
            if _distance(dump, axes, request) == 0 or _has_picture_axes(axes, request):
                # Where axes of size 1 go makes no difference.
                meaning = tuple(a if n > 1 else "" for a, n in zip(axes, dump.shape, strict=True))
                readings.setdefault(meaning, (order, axes))
    order, axes = _likeliest(dump, list(readings.values()), request)
    if "layout" not in request.choices and (order != request.axes or len(readings) > 1):
        whose = "the case's " if order == request.axes else ""
        request.assume(f"The sizes {size_text(dump.shape)} were read in {whose}{order} order.")
    full = dump.with_axes(axes, order)
    left_out = [axis not in axes and request.size(axis) > 1 for axis in order]
    if request.role == "observed" and any(left_out):
        kinds = [
            {"N": "image", "C": "channel"}[axis] for axis in order if left_out[order.index(axis)]
        ]
        request.assume(f"It was taken as the first {' and '.join(kinds)} of the output.")
        gaps = zip(left_out, full.gaps or (None,) * 4, strict=True)
        if dump.values is None:
            sizes = zip(order, left_out, full.shape, strict=True)
            return full.reshaped(tuple(request.size(a) if out else n for a, out, n in sizes)), order
        return full.but(gaps=tuple(1 if out else gap for out, gap in gaps), full_shape=None), order
    return full, order


def _has_picture_axes(axes: str, request: Request) -> bool:
    """Height and width; a third axis is the batch only where the case has one and one channel."""
    batched = request.role == "weights" or (request.size("N") > 1 and request.size("C") == 1)
    third = axes.replace("H", "").replace("W", "")
    return len(third) == len(axes) - 2 and (third != "N" or batched)


def _distance(dump: Dump, axes: str, request: Request) -> int:
    """How far its sizes, named so, are from the case's."""
    gaps = (None if dump.full_shape else dump.gaps) or (None,) * len(axes)
    distance = sum(request.size(axis) - 1 for axis in request.axes if axis not in axes)
    for axis, size, gap in zip(axes, dump.shape, gaps, strict=True):
        wanted = request.size(axis)
        distance += abs(size - wanted) if gap is None else max(size + 1 - wanted, 0)
    return distance


def _likeliest(dump: Dump, readings: list[tuple[str, str]], request: Request) -> tuple[str, str]:
    def size(axes: str, axis: str) -> int:
        return dump.shape[axes.index(axis)] if axis in axes else 1

    def elongation(reading: tuple[str, str]) -> float:
        height, width = (max(size(reading[1], axis), 1) for axis in "HW")
        return max(height / width, width / height)

    distances = [_distance(dump, axes, request) for _, axes in readings]
    nearest = [one for one, far in zip(readings, distances, strict=True) if far == min(distances)]
    channel = "I" if request.role == "weights" else "C"
    settled = request.shape is not None and (min(distances) == 0 or request.role == "observed")
    same_channels = [one for one in readings if size(one[1], channel) == request.size(channel)]
    likely = nearest if settled else (request.shape and same_channels) or readings
    usual = [one for one in likely if one[0] in _USUAL.get(dump.origin or "", ())]
    first = likely[0]
    if len(readings) == 1 or (usual and (usual[0] == first or not settled)):
        return (usual or likely)[0]
    if settled and not usual:
        return first
    if not settled and first[0] == request.axes:
        odd = elongation(first) >= _MUCH_SQUARER * min(map(elongation, likely))
        if not odd or len(likely) == 1:
            return first
    offered = dict(reversed(likely if len(likely) > 1 else readings))
    options = {
        order: f"{order}: " + ", ".join(f"{axis} = {size(axes, axis)}" for axis in order)
        for order, axes in reversed(offered.items())
    }
    if len(options) == 1:
        return first
    order = request.ask("layout", f"In which order are the sizes {size_text(dump.shape)}?", options)
    return order, offered[order]
