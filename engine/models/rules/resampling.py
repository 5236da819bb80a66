"""Operators besides the layers that change a plane's size: pads and resizes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from math import ceil

import numpy as np

from ...case import limits
from ...case.case import PadMode
from ...case.schema import Array
from ...core.axis import Axis
from ..planes import NOWHERE, AxisReach, Irregular
from ..values import (
    ABSENT,
    Call,
    CannotRun,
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
_NEAREST: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
# How far an interpolation reaches to each side, in pixels.
_RADII = {"nearest": 0, "linear": 1, "bilinear": 1, "cubic": 2}
_LONGEST_PERIOD = 64


def resampled(call: Call, reaches: Mapping[int, AxisReach], channels: int | None = None) -> Value:
    shape = [
        reaches[dim].output_size if dim in reaches else n for dim, n in enumerate(call[0].sizes)
    ]
    moves = {dim: dim for dim in range(len(shape))}
    if channels is not None:
        shape[moves.pop(call.channel_dim)] = channels
    return call.result(shape, moves, reaches)


def _pad(call: Call) -> Value:
    source = call[0]
    try:
        pads = call.numbers("pads", 1, call.attribute("paddings", ()))
    except DependsOnData as error:
        if source.shape is None:
            raise
        raise NotUnderstood(str(error)) from None  # a layer's padding is what a scan is about
    pairs = np.reshape(pads, (-1, 2)) if call.attribute("in_pairs") else np.reshape(pads, (2, -1)).T
    if source.by_data and call[3] is ABSENT:  # the ring is known, whatever it lies around
        widths = {dim: (int(b), int(a)) for dim, (b, a) in enumerate(pairs) if b or a}
        return replace(source, pad=_ring(call, widths)) if widths else source
    dims = [source.dim(axis) for axis in call.numbers("axes", 3, range(source.rank))]
    widths = {dim: (int(b), int(a)) for dim, (b, a) in zip(dims, pairs, strict=True) if b or a}
    if not widths:
        return source
    pad = _ring(call, widths)
    own = pad.rings[-1]
    axes = {dim: Axis(source.sizes[dim], 1).padded(*pair) for dim, pair in widths.items()}
    value = resampled(call, {dim: AxisReach.of(axis, own.mode) for dim, axis in axes.items()})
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


def placing_of(call: Call, size: int, output_size: int, scale: float) -> Callable[[Array], Array]:
    """Where each output lies among the pixels. Runtimes work this out in float32."""
    factor, half = np.float32(scale), np.float32(0.5)
    centring = np.float32(size / 2 * (1 - output_size / (scale * size)))
    placings: dict[str, Callable[[Array], Array]] = {
        "half_pixel": lambda at: (at + half) / factor - half,
        "half_pixel_symmetric": lambda at: centring + (at + half) / factor - half,
        "pytorch_half_pixel": lambda at: ((at + half) / factor - half) * (output_size > 1),
        "asymmetric": lambda at: at / factor,
        "tf_half_pixel_for_nn": lambda at: (at + half) / factor,
        "align_corners": lambda at: at * (size - 1) / max(output_size - 1, 1),
    }
    return call.choice("coordinate_transformation_mode", "half_pixel", placings)


def rounding_of(call: Call, scale: float) -> Callable[[Array], Array]:
    # Opset 10 names no rounding, so that is ONNX Runtime's.
    roundings = _NEAREST | {"simple": np.ceil if scale < 1 else np.floor}
    return call.choice("nearest_mode", "round_prefer_floor", roundings)


def _step(call: Call, size: int, output_size: int, scale: float) -> Fraction | Irregular:
    placing = call.attribute("coordinate_transformation_mode")
    if placing == "align_corners":
        return Irregular("has align_corners, so where it samples depends on the input's size")
    exact = Fraction(scale).limit_denominator(_LONGEST_PERIOD)
    if exact != scale:
        return Irregular(f"scales by {scale:g}, whose rounding may never repeat", certain=False)
    if placing == "half_pixel_symmetric" and size * exact != output_size:
        return Irregular("centres its samples, so at this size they lie otherwise than in a tile")
    return 1 / exact


def _interpolation(call: Call, size: int, output_size: int, scale: float) -> AxisReach:
    place, radius = (
        placing_of(call, size, output_size, scale),
        call.choice("mode", "nearest", _RADII),
    )
    nearest = rounding_of(call, scale)
    squeeze = min(scale, 1) if call.attribute("antialias") else 1  # this widens the filter
    reach = ceil(radius / squeeze)
    limits.TAPS.check(2 * reach * output_size, "Outputs × filter size along one axis")

    def aim(outputs: Array) -> Array:
        at = place(outputs.astype(np.float32))
        taps = (
            np.floor(at) + np.arange(1 - reach, reach + 1)[:, None] if reach else nearest(at)[None]
        )
        # Both filters are 0 at a distance of 1, and from their radius on.
        distance = np.abs(taps - at) * squeeze
        weightless = ((distance >= radius) | (distance == 1)) & (radius > 0)
        # A resize repeats its edge rather than pad, and taps that coincide are one.
        inside = (outputs >= 0) & (outputs < output_size)
        pixels = np.where(inside, np.clip(taps, 0, size - 1), taps).astype(int)
        pixels = np.sort(np.where(weightless, NOWHERE, pixels), axis=0)
        pixels[1:][pixels[1:] == pixels[:-1]] = NOWHERE
        return pixels

    return AxisReach(
        size, output_size, aim, step=_step(call, size, output_size, scale), clamps=True
    )


@np.errstate(all="ignore")  # a damaged scale overflows
def _resize(call: Call) -> Value:
    source = call[0]
    dims = [source.dim(axis) for axis in call.attribute("axes", range(source.rank))]
    sizes = np.array([source.sizes[dim] for dim in dims])
    if targets := call.numbers("sizes", 3):
        scales = np.array(targets) / sizes
        policies = {"stretch": None, "not_larger": scales.min(), "not_smaller": scales.max()}
        if common := call.choice("keep_aspect_ratio_policy", "stretch", policies):
            scales[:] = common
            targets = [int(target + 0.5) for target in scales * sizes]
    else:
        scales = np.array(call.numbers("scales", 2), np.float32)
        targets = [int(target) for target in scales * sizes.astype(np.float32)]
    placing_of(call, 1, 1, 1)  # a mode that is not known may move pixels even at the same size
    reaches = {
        dim: _interpolation(call, source.sizes[dim], target, float(scale))
        for dim, target, scale in zip(dims, targets, scales, strict=True)
        if scale != 1 and targets != sizes.tolist()  # ONNX Runtime copies a tensor of the same size
    }
    value = resampled(call, reaches)
    # A cubic filter has negative weights.
    return replace(value, non_negative=value.non_negative and call.attribute("mode") != "cubic")


def _depth_to_space(call: Call) -> Value:
    sizes, block = call[0].sizes, call.attribute("blocksize")

    def aim(outputs: Array) -> Array:
        return outputs[None] // block

    reaches = {
        dim: AxisReach(sizes[dim], sizes[dim] * block, aim, step=Fraction(1, block))
        for dim in call.spatial_dims
    }
    return resampled(call, reaches, sizes[call.channel_dim] // block**2)


def _space_to_depth(call: Call) -> Value:
    sizes, block = call[0].sizes, call.attribute("blocksize")
    if any(sizes[dim] % block for dim in call.spatial_dims):
        raise CannotRun(f"{call.node} cannot cut {list(sizes)} into blocks of {block}")
    reaches = {dim: AxisReach.of(Axis(sizes[dim], block, block)) for dim in call.spatial_dims}
    return resampled(call, reaches, sizes[call.channel_dim] * block**2)


RULES: dict[str, NodeRule] = {
    "Pad": _pad,
    "Resize": _resize,
    "Upsample": _resize,
    "DepthToSpace": _depth_to_space,
    "SpaceToDepth": _space_to_depth,
}
