"""The shape of a dump, from its brackets, its line breaks or the case."""

import re
from collections.abc import Sequence
from itertools import accumulate
from math import isqrt, prod
from operator import mul

from ...errors import CaseError
from ...words import size_text
from .declarations import stated_sizes
from .dump import Dump
from .layouts import orders_for, with_four_axes
from .request import Ambiguous, Request, shortened

_USUAL_WRAPS = (8, 16, 32)  # values on a line, where a loop breaks lines by count


def arranged(dump: Dump, request: Request) -> tuple[Dump, str]:
    """A dump of four dimensions and their order. An observed one may stay flat."""
    if dump.origin == "picture":
        return dump.with_axes("HWI" if "I" in request.axes else "HWC", request.axes), request.axes
    if answer := request.choices.get("shape"):
        return _as_answered(dump, answer, request)
    if dump.partial and dump.full_shape:
        sized, order = arranged(Dump(full_shape=dump.full_shape, origin=dump.origin), request)
        return dump.but(full_shape=sized.full_shape), order
    while len(dump.shape) > 4 and 1 in dump.shape:
        dump = _without_axis(dump, dump.shape.index(1))
    if len(dump.shape) > 4:
        raise CaseError(f"A tensor here has up to 4 dimensions, not {size_text(dump.shape)}.")
    if dump.loose and (1 in dump.shape or request.choices.get("extent") == "first"):
        dump = dump.reshaped((dump.count,))
    if len(dump.shape) < 2:
        return _flat(dump, request)
    if len(dump.shape) < 4 and dump.count == request.count and not dump.gaps:
        if merged := _order_with_merged_axes(dump, request):
            return _shaped_like_case(dump, merged, request)
        if dump.loose:
            return _wrapped(dump, request)
    if dump.loose and len(dump.shape) == 2:
        dump = _observed_rows(dump, request) if request.role == "observed" else _rows(dump, request)
    return _flat(dump, request) if len(dump.shape) == 1 else with_four_axes(dump, request)


def _without_axis(dump: Dump, index: int) -> Dump:
    def rest(items: tuple[int | None, ...] | None) -> tuple[int | None, ...] | None:
        return items and items[:index] + items[index + 1 :]

    values = None if dump.values is None else dump.values.squeeze(index)
    return dump.but(values=values, full_shape=rest(dump.full_shape), gaps=rest(dump.gaps))


def _as_answered(dump: Dump, answer: str, request: Request) -> tuple[Dump, str]:
    if not re.fullmatch(
        r"[(\[]?(?:[0-9]{1,18}\b[ ,]*|[0-9]{1,18}[x×X]){2,4}[)\]]?", answer.strip()
    ):
        raise CaseError(f"A shape is 2 to 4 sizes, such as 1x8x8x3, not {shortened(answer)}.")
    shape = stated_sizes(answer)
    order = orders_for(request)[0]
    if len(shape) < 4:
        sized, order = with_four_axes(Dump(full_shape=shape), request)
        shape = sized.shape
    if dump.gaps:
        raise CaseError("A print with `...` keeps the shape that its brackets give.")
    if dump.values is None or dump.count == prod(shape):
        return dump.reshaped(shape).but(partial=False), order
    if dump.count < prod(shape) and request.role == "observed":
        return dump.reshaped((dump.count,)).but(full_shape=shape, partial=True), order
    raise CaseError(f"{size_text(shape)} holds {prod(shape):,} values, not {dump.count:,}.")


def _shaped_like_case(dump: Dump, order: str, request: Request) -> tuple[Dump, str]:
    shape = request.shape_in(order)
    request.assume(f"The shape was taken from the case: {size_text(shape)}, in {order} order.")
    return dump.reshaped(shape).but(partial=False), order


def _order_with_merged_axes(dump: Dump, request: Request) -> str | None:
    """The order in which its dimensions are neighbouring axes of the case run together."""
    ends = set(accumulate(dump.shape, mul))
    fitting = [
        order
        for order in orders_for(request)[:2]
        if ends <= {1, *accumulate(request.shape_in(order), mul)}
    ]
    arrangements = {tuple(a for a in order if request.size(a) > 1) for order in fitting}
    if len(arrangements) > 1 and dump.origin in ("pytorch", "planes") and fitting[0][1] == "H":
        return fitting[1] if dump.origin == "planes" else _asked_order(request)
    if dump.loose and len(dump.shape) == 2 and fitting[:1] not in ([], [orders_for(request)[0]]):
        return None if dump.shape[1] in _USUAL_WRAPS else _asked_order(request)
    return fitting[0] if fitting else None


def _asked_order(request: Request) -> str:
    options = {
        order: f"{order}: " + ("channel by channel" if order[2] == "H" else "pixel by pixel")
        for order in orders_for(request)[:2]
    }
    return request.ask("layout", "In which order do the values come?", options)


def _wrapped(dump: Dump, request: Request) -> tuple[Dump, str]:
    """As many values as the case has, on lines that are not its rows."""
    transposed = dump.shape == request.shape_in("WH")
    if transposed and request.role == "observed":
        return with_four_axes(dump.reshaped(dump.shape), request)
    if transposed:
        assert request.shape
        shapes = [dump.with_axes("HW", request.axes).shape, request.shape]
        raise _which_shape(
            f"The rows make {size_text(dump.shape)}, the case's size turned.", shapes, request
        )
    return _flat(dump.reshaped((dump.count,)), request)


def _rows(dump: Dump, request: Request) -> Dump:
    """Rows of an input of another size than the case's: one channel, unless it may be more."""
    height, width = dump.shape
    channels = request.size("C") if "C" in request.axes else 1
    shapes = [(1, height, width, 1) if request.axes[1] == "H" else (1, 1, height, width)]
    if request.axes == "NHWC" and channels > 1 and width % channels == 0:
        shapes.append((1, height, width // channels, channels))
    if request.axes == "NCHW" and channels > 1 and height % channels == 0:
        shapes.append((1, channels, height // channels, width))
    if len(shapes) > 1:
        raise _which_shape(f"There are {height} rows of {width} values.", shapes, request)
    if request.shape:
        request.assume(f"The rows give it a size of {height}×{width}, with one channel.")
    return dump


def _observed_rows(dump: Dump, request: Request) -> Dump:
    """Rows of an output of the wrong size, or only the first values wrapped into lines."""
    rows, columns = dump.shape
    channels, height, width = request.shape_in("CHW")
    if request.axes == "NHWC":
        merged, axes = (rows, columns // channels, channels), "HWC"
    else:
        merged, axes = (channels, rows // channels, columns), "CHW"
    grids = [(merged, axes)] if prod(merged) == dump.count and channels > 1 else []
    grids_or_plane = [*grids, (dump.shape, "HW")]

    def off_by(grid: tuple[tuple[int, ...], str]) -> int:
        shape, named = grid
        return max(abs(shape[named.index("H")] - height), abs(shape[named.index("W")] - width))

    shape, named = min(grids_or_plane, key=off_by)
    extent = request.answer("extent", ("whole", "first"))
    fewer = dump.count < (request.count or 0) and off_by((shape, named)) > 0
    if extent is None and fewer and not dump.saved:
        same_width = shape[named.index("W")] == width
        if off_by((shape, named)) > request.slack or (columns in _USUAL_WRAPS and not same_width):
            return dump.reshaped((dump.count,))
        if same_width:
            question = f"There are {rows} rows, fewer than the case gives. Is that all of it?"
            options = {"whole": "Yes, the whole output", "first": "No, only its first values"}
            if request.ask("extent", question, options) == "first":
                return dump.reshaped((dump.count,))
    elif off_by((shape, named)) > request.slack and columns == channels:
        return dump.reshaped((dump.count,))  # a line for each pixel
    return dump.reshaped(shape)


def _flat(dump: Dump, request: Request) -> tuple[Dump, str]:
    order, count = orders_for(request)[0], dump.count
    if dump.values is None:
        raise CaseError(f"A shape has 2 to 4 sizes, not {len(dump.shape)}.")
    if count == request.count and not dump.gaps:
        return _shaped_like_case(dump, order, request)
    if request.role != "observed":
        expected = f", but the case has {request.count:,}" if request.count else ""
        raise _which_shape(
            f"There are {count:,} values{expected}.", _shapes_of(count, order, request), request
        )
    dump = dump.reshaped((count,))
    if not dump.gaps and count < (request.count or 0):
        extent = request.answer("extent", ("whole", "first"))
        whole = dump.saved and not dump.partial and _may_be_whole(count, request)
        if extent == "first" or (extent is None and not whole):
            request.assume(f"These were taken as the first {count:,} values, in {order} order.")
            return dump.but(partial=True), order
    request.assume(f"With no shape given, the values were taken in {order} order.")
    return dump, order


def _may_be_whole(count: int, request: Request) -> bool:
    """Could a padding fault give an output with so many values?"""
    pixels, spare = divmod(count, request.size("N") * request.size("C"))
    height, width = request.shape_in("HW")
    heights = range(max(height - request.slack, 1), min(height + request.slack, pixels) + 1)
    return not spare and any(
        pixels % h == 0 and abs(pixels // h - width) <= request.slack for h in heights
    )


def _shapes_of(count: int, order: str, request: Request) -> list[tuple[int, ...]]:
    """The squarest ways to arrange so many values, with the case's channels if they divide."""
    sizes = {axis: request.size(axis) for axis in order if axis not in "HW"}
    if count % prod(sizes.values()):
        sizes = dict.fromkeys(sizes, 1)
    pixels = count // prod(sizes.values())
    heights = [height for height in range(isqrt(pixels), 0, -1) if pixels % height == 0][:2]
    pairs = [pair for h in heights for pair in ((h, pixels // h), (pixels // h, h))]
    return [tuple((sizes | {"H": h, "W": w})[axis] for axis in order) for h, w in pairs]


def _which_shape(finding: str, shapes: Sequence[tuple[int, ...]], request: Request) -> Ambiguous:
    order = orders_for(request)[0]
    options = {"x".join(map(str, shape)): f"{size_text(shape)} ({order})" for shape in shapes}
    return Ambiguous("shape", f"{finding} What is the shape?", options)
