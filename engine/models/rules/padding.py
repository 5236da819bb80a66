"""Pad nodes, and the ring that they leave around a tensor."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...case.case import PadMode
from ...core.axis import Axis
from ..planes import AxisReach
from ..values import (
    ABSENT,
    Call,
    DependsOnData,
    Gap,
    NodeRule,
    NotUnderstood,
    SeparatePad,
    Value,
)

_PAD_MODES: dict[str, PadMode] = {
    "constant": "zeros",
    "reflect": "reflect",
    "edge": "replicate",
    "wrap": "circular",
    "symmetric": "symmetric",
}


def pad_widths(call: Call) -> dict[int, tuple[int, int]]:
    """Before and after, for each dimension that the node changes. A negative width crops."""
    source = call[0]
    try:
        pads = call.numbers("pads", 1, call.attribute("paddings", ()))
    except DependsOnData as error:
        if source.shape is None:
            raise
        raise NotUnderstood(str(error)) from None  # a layer's padding is what a scan is about
    pairs = np.reshape(pads, (-1, 2)) if call.attribute("in_pairs") else np.reshape(pads, (2, -1)).T
    dims = list(range(len(pairs)))
    if not (source.by_data and call[3] is ABSENT):
        dims = [source.dim(axis) for axis in call.numbers("axes", 3, range(source.rank))]
    return {dim: (int(b), int(a)) for dim, (b, a) in zip(dims, pairs, strict=True) if b or a}


def _pad(call: Call) -> Value:
    source, widths = call[0], pad_widths(call)
    if not widths:
        return source
    pad = _ring(call, widths)
    if source.by_data:  # the ring is known, whatever it lies around
        return replace(source, pad=pad)
    own = pad.rings[-1]
    axes = {dim: Axis(source.sizes[dim], 1).padded(*pair) for dim, pair in widths.items()}
    value = call.resampled({dim: AxisReach.of(axis, own.mode) for dim, axis in axes.items()})
    if not (value.plane or source.constant):
        value = replace(value, gap=Gap(str(source.gap or call.node), hides_padding=True))
    keeps_sign = own.mode != "zeros" or (own.value is not None and own.value >= _real_zero(source))
    return replace(value, pad=pad, non_negative=source.non_negative and keeps_sign, withheld="")


def _real_zero(value: Value) -> float:
    return float(value.quantization.zero_point[0]) if value.quantization else 0.0


def _ring(call: Call, widths: Mapping[int, tuple[int, int]]) -> SeparatePad:
    """This node's ring, together with that of any pad node right before it."""
    source, mode = call[0], call.choice("mode", "constant", _PAD_MODES)
    held = None
    if call[2] is ABSENT or call[2].constant:
        held = float(next(iter(call.numbers("value", 2)), _real_zero(source)))
    grown = {dim: (max(before, 0), max(after, 0)) for dim, (before, after) in widths.items()}
    own = SeparatePad(call.node.name, grown, mode, held, source.non_negative)
    if not (inner := source.pad):
        return own
    total = {}
    for dim in {**inner.widths, **widths}:
        (before, after), (more_before, more_after) = (
            one.get(dim, (0, 0)) for one in (inner.widths, widths)
        )
        total[dim] = max(before + more_before, 0), max(after + more_after, 0)
    if not any(map(any, grown.values())):  # it only crops
        return inner._replace(widths=total)
    # Mirroring a mirrored border is not the same as mirroring once by the sum.
    adds_up = mode in ("zeros", "replicate") or not inner.widths.keys() & widths.keys()
    alike = adds_up and (inner.mode, inner.value) == (mode, held)
    both = own if alike else own._replace(mode="zeros", value=None)
    return both._replace(widths=total, parts=(*inner.rings, own))


RULES: dict[str, NodeRule] = {"Pad": _pad}
