"""The shape of a dump, from its brackets, its line breaks or the case."""

import re
from collections.abc import Sequence
from math import isqrt, prod

from ...case.errors import CaseError
from ...case.words import size_text
from .declarations import stated_sizes
from .dump import Dump
from .layouts import fitted, named, orders_for, settled
from .request import EXTENTS, Ambiguous, Request, Setting, shortened

_USUAL_WRAPS = (8, 16, 32)  # values on a line, where a loop breaks lines by count
_WHOLE_OR_FIRST = {extent: EXTENTS[extent] for extent in ("whole", "first")}


def arranged(dump: Dump, request: Request) -> tuple[Dump, str]:
    """A dump with all of the case's axes, and their order. An observed one may stay flat."""
    if dump.origin == "picture":
        if "H" not in request.axes and dump.shape[0] > 1:
            raise CaseError(f"The case is 1-D, but the picture has {dump.shape[0]:,} rows.")
        axes = "HWI" if request.role == "weights" else "HWC"
        return dump.with_axes(axes, request.axes), request.axes
    extent = "shape" if dump.shape_only else "first" if dump.partial else "whole"
    if request.role == "observed" and not dump.gaps and "extent" not in request.settings:
        options = _WHOLE_OR_FIRST if extent == "whole" else {extent: EXTENTS[extent]}
        extent = request.choose("extent", options, extent)
    elif "extent" in request.settings and not dump.partial:
        extent = request.settings["extent"].chosen
    if answer := request.choices.get("shape"):
        dump = _as_answered(dump, answer, extent, request)
    dump, order = _arranged(dump, extent, request)
    if not dump.gaps:
        sizes = "x".join(map(str, dump.shape)) if len(dump.shape) > 1 else ""
        request.settings["shape"] = Setting(sizes, {})
    return dump, order


def _arranged(dump: Dump, extent: str, request: Request) -> tuple[Dump, str]:
    rank = len(request.axes)
    if dump.partial and dump.full_shape:
        sized, order = _arranged(Dump.of_shape(dump.full_shape), "shape", request)
        return dump.but(full_shape=sized.shape), order
    while len(dump.shape) > rank and 1 in dump.shape:
        dump = _without_spare_axis(dump, request)
    if len(dump.shape) > rank:
        raise CaseError(f"A tensor here has up to {rank} dimensions, not {size_text(dump.shape)}.")
    if dump.loose and (extent == "first" or sum(size > 1 for size in dump.shape) < 2):
        dump = dump.flat()
    if len(dump.shape) < rank and dump.count == request.count and not dump.gaps:
        readings = fitted(dump, request) if not dump.shape_only else []
        if dump.loose and len(dump.shape) == 2 and not dump.origin:
            readings = _in_lines(dump, readings, request)
        if readings:
            dump, order = settled(readings, request)
            return dump.but(partial=False), order
    elif dump.loose and len(dump.shape) == 2:
        dump = _observed_rows(dump, request) if request.role == "observed" else _rows(dump, request)
    if len(dump.shape) < 2:
        return _flat(dump, extent, request)
    # The axes that a slice of the tensor may have lost. Two dimensions are one plane of a volume.
    lacking = "" if len(dump.shape) == rank else "NCD" if len(dump.shape) == 2 else "NC"
    dump, order = settled(named(dump, request), request)
    return _as_part(dump, order, lacking, extent, request), order


def _without_spare_axis(dump: Dump, request: Request) -> Dump:
    """Drop an axis of size 1, such as the height of a signal that was run as a picture."""
    axes = "abcdefgh"[: len(dump.shape)]
    spare = [axis for axis, size in zip(axes, dump.shape, strict=True) if size == 1]
    own = [request.shape_in(order) for order in orders_for(request, dump)]
    return min(
        (dump.with_axes(axes, axes.replace(axis, "")) for axis in spare),
        key=lambda rest: (rest.shape not in own, rest.shape[0] != own[0][0]),
    )


def _as_answered(dump: Dump, answer: str, extent: str, request: Request) -> Dump:
    if not re.fullmatch(
        r"[(\[]?(?:\d{1,18}\b[ ,]*+|\d{1,18}[x×X]){2,8}[)\]]?", answer.strip(), re.A
    ):
        raise CaseError(f"A shape is several sizes, such as 1x8x8x3, not {shortened(answer)}.")
    if dump.gaps:
        raise CaseError("A print with `...` keeps the shape that its brackets give.")
    shape = stated_sizes(answer)
    if dump.shape_only:
        return Dump.of_shape(shape)
    return dump.with_stated_shape(shape, may_be_first=extent == "first")


def _as_part(dump: Dump, order: str, lacking: str, extent: str, request: Request) -> Dump:
    """An output with fewer axes or sizes than the case's is a part only if the user says so."""
    sizes = dict(zip(order, dump.shape, strict=True))
    short = [axis for axis in order if sizes[axis] < request.size(axis)]
    if request.role != "observed" or not short:
        return dump
    sliced = {axis: request.size(axis) for axis in short if axis in lacking and sizes[axis] == 1}
    if dump.shape_only:
        return dump.but(values=Dump.of_shape(tuple((sizes | sliced).values())).values)
    if sliced:
        question = "It lacks the case's images, planes or channels. Is that all of the output?"
        extent = request.choose("extent", _WHOLE_OR_FIRST, None, question)
    if extent != "first":
        return dump
    axes = zip(order, dump.shown, dump.gaps or (None,) * len(order), strict=True)
    gaps = tuple(size if axis in short and gap is None else gap for axis, size, gap in axes)
    return dump.but(gaps=gaps, full_shape=None)


def _in_lines(
    dump: Dump, readings: list[tuple[Dump, str]], request: Request
) -> list[tuple[Dump, str]]:
    """As many values as the case has, on lines that need not be its rows."""
    if not readings and dump.shape == request.shape_in(request.spatial)[::-1]:
        return []  # Rows and columns have changed places, which is the size that it has.
    flat = dump.flat()
    if readings:  # The length of the lines speaks for an order.
        flat = flat.but(origin="channels_first" if readings[0][1][1] == "C" else "channels_last")
    return fitted(flat, request)


def _grids(dump: Dump, request: Request) -> list[tuple[tuple[int, ...], str]]:
    """The sizes and axes that a table may have. The case's channels are among them if they fit."""
    (rows, columns), plane = dump.shape, request.spatial[-2:]
    channels = request.size("C") if request.role != "weights" else 1
    if len(plane) == 1:
        return [
            (dump.shape, axes) for axes in ("WC", "CW") if dump.shape[axes.find("C")] == channels
        ]
    if request.axes[-1] == "C":
        merged = (rows, columns // channels, channels), "HWC"
    else:
        merged = (channels, rows // channels, columns), "CHW"
    return [merged] * (channels > 1 and prod(merged[0]) == dump.count) + [(dump.shape, plane)]


def _rows(dump: Dump, request: Request) -> Dump:
    """Rows of an input of another size than the case's are one channel, unless they may be more."""
    grids = _grids(dump, request)[::-1]
    if len(grids) > 1:
        shapes = [dump.reshaped(shape).with_axes(axes, request.axes).shape for shape, axes in grids]
        finding = f"There are {dump.shape[0]} rows of {dump.shape[1]} values."
        raise _which_shape(finding, shapes, request.axes)
    return dump


def _observed_rows(dump: Dump, request: Request) -> Dump:
    """Rows are an output of a wrong size, unless they may be the first values wrapped in lines."""

    def off_by(grid: tuple[tuple[int, ...], str]) -> list[int]:
        sizes = zip(*grid, strict=True)
        return [abs(size - request.size(axis)) for size, axis in sizes if axis in request.spatial]

    if not (grids := _grids(dump, request)):
        return dump.flat()
    grid = min(grids, key=lambda one: max(off_by(one)))
    off, columns = off_by(grid), dump.shape[1]
    far = max(off) > request.slack
    fewer = dump.count < (request.count or 0) and any(off)
    if fewer and not dump.saved and "extent" not in request.choices:
        whole_rows = not off[-1] or grid[1] == "WC"
        wrapped = grid[1] != "CW" and (far or whole_rows or columns in _USUAL_WRAPS)
    else:
        # There is a line for each pixel, which tells no size unless the pixels lie along one axis.
        wrapped = far and columns == request.size("C") and len(request.spatial) > 1
    return dump.reshaped((dump.count,) if wrapped else grid[0])


def _flat(dump: Dump, extent: str, request: Request) -> tuple[Dump, str]:
    order, count = orders_for(request, dump)[0], dump.count
    if dump.shape_only:
        raise CaseError(f"A shape has 2 to {len(order)} sizes, not {len(dump.shape)}.")
    if request.role == "input" and len(order) == 3 and request.shape_in("NC") == (1, 1):
        return settled([(dump.flat().with_axes("W", order), order)], request)
    if request.role != "observed":
        expected = f", but the case has {request.count:,}" if request.count else ""
        shapes = _shapes_of(count, order, request)
        raise _which_shape(f"There are {count:,} values{expected}.", shapes, order)
    request.assume(f"With no shape given, the values were taken in {order} order.")
    return dump.reshaped((count,)).but(partial=extent == "first"), order


def _shapes_of(count: int, order: str, request: Request) -> list[tuple[int, ...]]:
    """The squarest ways to arrange so many values, with the case's channels if they divide."""
    plane = request.spatial[-2:]
    sizes = {axis: request.size(axis) for axis in order if axis not in plane}
    if count % prod(sizes.values()):
        sizes = dict.fromkeys(sizes, 1)
    pixels = count // prod(sizes.values())
    sides = [n for n in range(isqrt(pixels), 0, -1) if pixels % n == 0][:2]
    pairs = [pair for n in sides for pair in ((n, pixels // n), (pixels // n, n))]
    planes = [dict(zip(plane, one, strict=True)) for one in (pairs if plane[1:] else [(pixels,)])]
    return [tuple((sizes | one)[axis] for axis in order) for one in planes]


def _which_shape(finding: str, shapes: Sequence[tuple[int, ...]], order: str) -> Ambiguous:
    options = {"x".join(map(str, shape)): f"{size_text(shape)} ({order})" for shape in shapes}
    return Ambiguous("shape", f"{finding} What is the shape?", options)
