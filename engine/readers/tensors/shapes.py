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
        axes = request.spatial[-2:] + ("I" if request.role == "weights" else "C")
        return dump.with_axes(axes, request.axes), request.axes
    extent = "shape" if dump.values is None else "first" if dump.partial else "whole"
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
        sized, order = _arranged(Dump(full_shape=dump.full_shape), "shape", request)
        return dump.but(full_shape=sized.full_shape), order
    while len(dump.shape) > rank and 1 in dump.shape:
        dump = _without_axis(dump, dump.shape.index(1))
    if len(dump.shape) > rank:
        raise CaseError(f"A tensor here has up to {rank} dimensions, not {size_text(dump.shape)}.")
    if dump.loose and (extent == "first" or sum(size > 1 for size in dump.shape) < 2):
        dump = dump.reshaped((dump.count,))
    if len(dump.shape) < rank and dump.count == request.count and not dump.gaps:
        readings = fitted(dump, request) if dump.values is not None else []
        if dump.loose and len(dump.shape) == 2 and not dump.origin:
            readings = _in_lines(dump, readings, request)
        if readings:
            dump, order = settled(readings, request)
            return dump.but(partial=False), order
    elif dump.loose and len(dump.shape) == 2:
        dump = _observed_rows(dump, request) if request.role == "observed" else _rows(dump, request)
    if len(dump.shape) < 2:
        return _flat(dump, extent, request)
    lacking = len(dump.shape) < rank
    dump, order = settled(named(dump, request), request)
    return _as_part(dump, order, lacking, extent, request), order


def _without_axis(dump: Dump, index: int) -> Dump:
    def rest(items: tuple[int | None, ...] | None) -> tuple[int | None, ...] | None:
        return items and items[:index] + items[index + 1 :]

    values = None if dump.values is None else dump.values.squeeze(index)
    return dump.but(values=values, full_shape=rest(dump.full_shape), gaps=rest(dump.gaps))


def _as_answered(dump: Dump, answer: str, extent: str, request: Request) -> Dump:
    if not re.fullmatch(
        r"[(\[]?(?:\d{1,18}\b[ ,]*+|\d{1,18}[x×X]){2,8}[)\]]?", answer.strip(), re.A
    ):
        raise CaseError(f"A shape is several sizes, such as 1x8x8x3, not {shortened(answer)}.")
    if dump.gaps:
        raise CaseError("A print with `...` keeps the shape that its brackets give.")
    shape = stated_sizes(answer)
    if dump.values is None or dump.count == prod(shape):
        return dump.reshaped(shape).but(partial=False)
    if dump.count < prod(shape) and extent == "first":
        return dump.reshaped((dump.count,)).but(full_shape=shape, partial=True)
    raise CaseError(f"{size_text(shape)} holds {prod(shape):,} values, not {dump.count:,}.")


def _as_part(dump: Dump, order: str, lacking: bool, extent: str, request: Request) -> Dump:
    """An output with fewer axes or sizes than the case's is a part only if the user says so."""
    short = [
        size < wanted for size, wanted in zip(dump.shape, request.shape_in(order), strict=True)
    ]
    if request.role != "observed" or not any(short):
        return dump
    if lacking and dump.values is None:
        sizes = zip(order, dump.shape, strict=True)
        return dump.reshaped(
            tuple(request.size(a) if a in "NC" and n == 1 else n for a, n in sizes)
        )
    sliced = lacking and any(
        axis in "NC" and size == 1 < request.size(axis)
        for axis, size in zip(order, dump.shape, strict=True)
    )
    if sliced:
        question = "It lacks the case's images or channels. Is that all of the output?"
        extent = request.choose("extent", _WHOLE_OR_FIRST, None, question)
    if extent != "first":
        return dump
    axes = zip(short, dump.shown, dump.gaps or (None,) * len(order), strict=True)
    gaps = tuple(size if is_short and gap is None else gap for is_short, size, gap in axes)
    return dump.but(gaps=gaps, full_shape=None)


def _in_lines(
    dump: Dump, readings: list[tuple[Dump, str]], request: Request
) -> list[tuple[Dump, str]]:
    """As many values as the case has, on lines that need not be its rows."""
    if not readings and dump.shape == request.shape_in(request.spatial)[::-1]:
        return []  # Rows and columns have changed places, which is the size that it has.
    flat = dump.reshaped((dump.count,))
    if readings and dump.shape[1] not in _USUAL_WRAPS:
        flat = flat.but(origin="channels_first" if readings[0][1][1] == "C" else "channels_last")
    return fitted(flat, request)


def _grids(dump: Dump, request: Request) -> list[tuple[tuple[int, ...], str]]:
    """Rows and columns with the case's channels among them, if they divide, and as one plane."""
    (rows, columns), plane = dump.shape, request.spatial[-2:]
    channels = request.size("C") if request.role != "weights" else 1
    if request.axes[-1] == "C":
        merged = (rows, columns // channels, channels), f"{plane}C"
    else:
        merged = (channels, rows // channels, columns), f"C{plane}"
    if len(plane) == 1:
        return [(dump.shape, request.axes[1:])]
    return [merged] * (channels > 1 and prod(merged[0]) == dump.count) + [(dump.shape, plane)]


def _rows(dump: Dump, request: Request) -> Dump:
    """Rows of an input of another size than the case's are one channel, unless they may be more."""
    grids = [
        dump.reshaped(shape).with_axes(axes, request.axes) for shape, axes in _grids(dump, request)
    ]
    if len(grids) > 1:
        finding = f"There are {dump.shape[0]} rows of {dump.shape[1]} values."
        raise _which_shape(finding, [grid.shape for grid in reversed(grids)], request.axes)
    return dump


def _observed_rows(dump: Dump, request: Request) -> Dump:
    """Rows are an output of a wrong size, unless they may be the first values wrapped in lines."""

    def off_by(grid: tuple[tuple[int, ...], str]) -> list[int]:
        sizes = zip(*grid, strict=True)
        return [abs(size - request.size(axis)) for size, axis in sizes if axis in request.spatial]

    grid = min(_grids(dump, request), key=lambda one: max(off_by(one)))
    off, columns = off_by(grid), dump.shape[1]
    far = max(off) > request.slack
    fewer = dump.count < (request.count or 0) and any(off)
    if fewer and not dump.saved and "extent" not in request.choices:
        wrapped = far or not off[-1] or columns in _USUAL_WRAPS
    else:
        wrapped = far and columns == request.size("C")  # There is a line for each pixel.
    return dump.reshaped((dump.count,) if wrapped else grid[0])


def _flat(dump: Dump, extent: str, request: Request) -> tuple[Dump, str]:
    order, count = orders_for(request, dump)[0], dump.count
    if dump.values is None:
        raise CaseError(f"A shape has 2 to {len(order)} sizes, not {len(dump.shape)}.")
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
    planes = (
        [dict(zip(plane, pair, strict=True)) for pair in pairs] if plane[1:] else [{plane: pixels}]
    )
    return [tuple((sizes | one)[axis] for axis in order) for one in planes]


def _which_shape(finding: str, shapes: Sequence[tuple[int, ...]], order: str) -> Ambiguous:
    options = {"x".join(map(str, shape)): f"{size_text(shape)} ({order})" for shape in shapes}
    return Ambiguous("shape", f"{finding} What is the shape?", options)
