"""The rules for nodes that move values about: reshapes, slices, pads, joins and resizes."""

from dataclasses import replace
from math import prod

import numpy as np

from ...case import limits
from ...case.schema import Array
from ...readers.models.graph import Quantized
from ..rules.padding import pad_widths
from ..rules.reshaping import transposed_order
from ..rules.resizing import placing_of, resized_dims, rounding_of
from ..values import NotUnderstood, SeparatePad
from .arrangement import Arrangement, inverse, to_channels_last
from .constants import moved_by
from .folding import in_file_order, own_order
from .operations import Joining, Padding, Picking, Resizing
from .tracing import Site
from .wires import Operation, Wire


def stored(site: Site, index: int = 0) -> Wire:
    """An operand whose stored values the kernel copies, so that the output must mean the same."""
    given = site.call[index].quantization
    for name in site.node.outputs:
        if not _are_alike(given, site.tracer.subject.value(name).quantization or given):
            raise NotUnderstood("it copies integers to a tensor with another scale or zero point")
    return site.held(site.node.inputs[index])


def _are_alike(a: Quantized | None, b: Quantized | None) -> bool:
    if not (a and b):
        return a is b
    return np.allclose(a.scale, b.scale, atol=0) and np.array_equal(a.zero_point, b.zero_point)


def _like(wire: Wire, made: Operation, order: list[int]) -> Wire:
    return replace(in_file_order(made, order), encoding=wire.encoding, unscaled=wire.unscaled)


def reshape(site: Site) -> list[Wire]:
    return [stored(site)]


def transpose(site: Site) -> list[Wire]:
    return [stored(site).transposed(transposed_order(site.call))]


def blocks(site: Site) -> list[Wire]:
    """Depth to space and back, each as a transpose between two reshapes."""
    block, last = site.call.attribute("blocksize"), site.call.attribute("channels_last")
    order = list(range(4)) if last else to_channels_last(4)
    wire = stored(site).transposed(order)
    batch, height, width, channels = wire.shape
    if site.node.kind == "SpaceToDepth":
        wire = wire.reshaped((batch, height // block, block, width // block, block, channels))
        wire = wire.transposed([0, 1, 3, 2, 4, 5])
    elif site.call.attribute("mode") == "CRD":
        wire = wire.reshaped((batch, height, width, channels // block**2, block, block))
        wire = wire.transposed([0, 1, 4, 2, 5, 3])
    else:
        wire = wire.reshaped((batch, height, width, block, block, channels // block**2))
        wire = wire.transposed([0, 1, 3, 2, 4, 5])
    return [wire.reshaped([site.shape[dim] for dim in order]).transposed(inverse(order))]


def pick(site: Site) -> list[Wire]:
    wire = site.folder.settled(stored(site))
    indices, outputs = _indices(wire), range(len(site.node.outputs))
    return [_picked(site, wire, moved_by(site.call, indices, output)) for output in outputs]


def _indices(wire: Wire) -> Array:
    if prod(wire.shape) > limits.ELEMENTS.most:
        raise NotUnderstood("it is too large to follow")
    return wire.arrangement.indices()


def _picked(site: Site, wire: Wire, picked: Array) -> Wire:
    steps = [
        abs(int(picked.flat[prod(picked.shape[dim + 1 :])]) - int(picked.flat[0]))
        if size > 1
        else 0
        for dim, size in enumerate(picked.shape)
    ]
    order = sorted(range(picked.ndim), key=lambda dim: -steps[dim])
    picked, whole = picked.transpose(order), wire.source.output
    if picked.size == wire.source.size and np.array_equal(picked.ravel(), np.arange(picked.size)):
        return replace(wire, arrangement=Arrangement.plain(picked.shape)).transposed(inverse(order))
    if cropped := site.folder.cropped(wire, picked):
        return cropped.transposed(inverse(order))
    read = replace(whole, curve=wire.curve)
    return _like(wire, Picking(site.node, (read,), picked.shape, picked), order)


def pad(site: Site) -> list[Wire]:
    wire, given = site.folder.settled(stored(site)), pad_widths(site.call)
    pairs = np.array([given.get(dim, (0, 0)) for dim in range(len(wire.shape))])
    if (pairs < 0).any():
        kept = (slice(before, -after or None) for before, after in np.maximum(-pairs, 0))
        wire = _picked(site, wire, _indices(wire)[tuple(kept)])
    if not (pairs > 0).any():
        return [wire]
    ring = site.tracer.subject.value(site.node.outputs[0]).pad
    assert ring
    ring = ring.rings[-1]
    value = _pad_value(site, wire, ring) if ring.mode == "zeros" else 0
    order = own_order(wire)
    turned, widths = wire.transposed(order), [ring.widths.get(dim, (0, 0)) for dim in order]
    shape = tuple(site.shape[dim] for dim in order)
    inner = turned.source
    unchanged = turned.arrangement == inner.output.arrangement and turned.is_straight
    if isinstance(inner, Padding) and unchanged and inner.mode == ring.mode:
        both = list(zip(inner.widths, widths, strict=True))
        # Mirroring a mirrored border is not the same as mirroring once by the sum.
        adds_up = ring.mode == "zeros" or not any(any(a) and any(b) for a, b in both)
        if adds_up and inner.value == value:
            turned, widths = inner.wires[0], [(a + c, b + d) for (a, b), (c, d) in both]
    return [
        _like(wire, Padding(site.node, (turned,), shape, tuple(widths), ring.mode, value), order)
    ]


def _pad_value(site: Site, wire: Wire, ring: SeparatePad) -> float:
    """As a real number."""
    given = site.call[0].quantization
    if ring.value is None:
        raise NotUnderstood("its value is known only when the model runs")
    if wire.unscaled or not _are_alike(given, site.call[2].quantization or given):
        raise NotUnderstood("its value has a scale of its own")
    given = wire.encoding or given
    return float(given.dequantize(np.array([ring.value]))[0]) if given else ring.value


def concat(site: Site) -> list[Wire]:
    node = site.node
    if node.op == "QLinearConcat":
        wires = [site.decoded(index) for index in range(2, len(node.every_input), 3)]
    else:
        wires = [site.held(name) for name in node.inputs]
    first = wires[0]
    if not all(_are_alike(first.encoding, one.encoding) and not one.unscaled for one in wires):
        raise NotUnderstood("it joins integers of different scales")
    wires = [site.folder.settled(wire) for wire in wires]
    axis = site.call[0].dim(site.call.attribute("axis", 0))
    order = own_order(*wires)
    axis, shape = order.index(axis), tuple(site.shape[dim] for dim in order)
    parts = tuple(
        part for one in wires for part in site.folder.parts_of(one.transposed(order), axis)
    )
    made = _like(first, Joining(node, parts, shape, axis), order) if len(wires) > 1 else first
    return [site.encoded(made, 0) if node.op == "QLinearConcat" else made]


def resize(site: Site) -> list[Wire]:
    call, wire = site.call, site.folder.settled(stored(site))
    mode = call.attribute("mode", "nearest").removeprefix("bi")
    if call.attribute("antialias") or mode not in ("nearest", "linear"):
        raise NotUnderstood("only plain nearest and linear resizes are followed")
    if wire.shape == site.shape:
        return [wire]
    positions = [np.arange(size, dtype=np.float32) for size in site.shape]
    for dim, (size, scale) in resized_dims(call).items():
        at = placing_of(call, wire.shape[dim], size, scale)(positions[dim])
        at = rounding_of(call, scale)(at) if mode == "nearest" else at
        positions[dim] = np.clip(at, 0, wire.shape[dim] - 1)
    placing = call.attribute("coordinate_transformation_mode", "half_pixel")
    rounding = call.attribute("nearest_mode", "round_prefer_floor")
    if (mode, placing, rounding) == ("nearest", "tf_half_pixel_for_nn", "floor"):
        placing, rounding = "half_pixel", "round_prefer_ceil"  # the same, in today's words
    rule = f"{placing} coordinates" + f" and {rounding} rounding" * (mode == "nearest")
    order = own_order(wire)
    shape, own = tuple(site.shape[dim] for dim in order), tuple(positions[dim] for dim in order)
    return [
        _like(wire, Resizing(site.node, (wire.transposed(order),), shape, mode, own, rule), order)
    ]
