"""Where a board can be taken hold of. The browser only snaps a drag to whole cells."""

from collections.abc import Iterator

import numpy as np

from ...case.layouts import axis_names, side_names
from ...case.schema import Array, Json
from ...case.tensor import is_quantized, stored_range
from ..model import Handle, Pull, Typing
from ..scenes.scene import Scene

_FIRST_EDGES, _LAST_EDGES = ("front", "top", "left"), ("back", "bottom", "right")


def handles_of(scene: Scene) -> tuple[Handle, ...]:
    """On the input's panel. An edge that is out of view has no handle."""
    plan = scene.plan
    first = list(scene.ring)
    along = zip(first, plan.case.input_size, plan.axes, strict=True)
    last = [start + (size - 1) * axis.pixel_pitch for start, size, axis in along]
    pitches = [axis.pixel_pitch for axis in plan.axes]
    handles = [*_corner(scene, "size", "Input size", plan.case.input_size, pitches, first, last)]
    if plan.adaptive:  # The output size settles its windows.
        return tuple(handles)
    starts = [taps.min(axis=0) for taps in scene.taps.coordinates]
    ends = [taps.max(axis=0) for taps in scene.taps.coordinates]
    dilations = [axis.dilation for axis in plan.axes]
    handles += _corner(scene, "kernel", "Kernel", plan.case.kernel_size, dilations, starts, ends)
    if not plan.transposed:  # There, padding crops the output and is no border of the input.
        handles += _borders(scene, first, last)
    return tuple(handles)


def input_typing(scene: Scene) -> Typing:
    whole = scene.whole
    group = scene.channel // (whole.output_channels // whole.groups)
    pixels = [
        [int(at) if at % 1 == 0 and 0 <= at < size else None for at in shown.tolist()]
        for shown, size in zip(scene.pixel_coordinates, whole.case.input_size, strict=True)
    ]
    channel = group * whole.group_inputs + scene.input_channel
    edit = {"kind": "cell", "tensor": "input"}
    return typing_of(edit, whole.case.input.dtype, scene.image, *pixels, channel)


def typing_of(edit: Json, dtype: str, *index: int | list[int | None]) -> Typing:
    return Typing(edit, index, stored_range(dtype), is_quantized(dtype))


def _corner(
    scene: Scene,
    kind: str,
    label: str,
    size: tuple[int, ...],
    pitches: list[int],
    first: list[int] | list[Array],
    last: list[int] | list[Array],
) -> Iterator[Handle]:
    """One handle pulls the rows and the columns. A volume has a second one for its depth."""
    rank = scene.plan.rank
    pulls = [Pull(*pull) for pull in zip(_LAST_EDGES[-rank:], range(rank), pitches, strict=True)]
    boxes = _boxes(scene, first, last, [pull.edge for pull in pulls[-2:]])
    if any(boxes):
        yield Handle(label, {"kind": kind}, size, tuple(pulls[-2:]), boxes, _slice(scene))
    if rank == 3:
        depth = f"{label.split()[0]} {axis_names(rank)[0].size}"
        yield Handle(depth, {"kind": kind}, size, (pulls[0],))


def _borders(scene: Scene, first: list[int], last: list[int]) -> Iterator[Handle]:
    rank, pads = scene.plan.rank, scene.plan.pads
    outer = list(np.subtract(first, pads[:rank])), list(np.add(last, pads[rank:]))
    edges = *_FIRST_EDGES[-rank:], *_LAST_EDGES[-rank:]
    for side, (name, edge) in enumerate(zip(side_names(rank), edges, strict=True)):
        edit, pull = {"kind": "padding", "side": side}, Pull(edge, 0, -1 if side < rank else 1, 0)
        handle = Handle(f"Pad {name}", edit, pads[side], (pull,))
        if edge in ("front", "back"):
            yield handle
        elif any(boxes := _boxes(scene, *outer, [edge])):
            yield handle._replace(boxes=boxes, slice=_slice(scene))


def _boxes(
    scene: Scene, first: list[int] | list[Array], last: list[int] | list[Array], held: list[str]
) -> list[dict[str, int] | None]:
    """The cells between those coordinates; `None` where an edge that is held is out of view."""
    edges, in_view = {"top": np.array(0), "bottom": np.array(1)}, np.array(True)
    for axis in range(-min(scene.plan.rank, 2), 0):
        shown = scene.coordinates[axis]
        for edge, at in ((_FIRST_EDGES[axis], first[axis]), (_LAST_EDGES[axis], last[axis])):
            edges[edge] = shown.searchsorted(at + (edge in _LAST_EDGES))
            if edge in held:
                in_view = in_view & (shown.take(shown.searchsorted(at), mode="clip") == at)
    columns = (np.ravel(part).tolist() for part in np.broadcast_arrays(in_view, *edges.values()))
    return [
        dict(zip(edges, box, strict=True)) if seen else None
        for seen, *box in zip(*columns, strict=True)
    ]


def _slice(scene: Scene) -> int:
    """Of a volume's slices, the handles lie on the middle one."""
    return len(scene.coordinates[0]) // 2 if scene.plan.rank == 3 else 0
