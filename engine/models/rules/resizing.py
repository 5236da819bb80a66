"""Resizes, and the operators that trade pixels for channels."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import ceil

import numpy as np

from ...case import limits
from ...case.schema import Array
from ...core.axis import Axis
from ..planes import NOWHERE, AxisReach, Irregular
from ..values import (
    Call,
    CannotRun,
    NodeRule,
    Value,
)

# How far an interpolation reaches to each side, in pixels.
_RADII = {"nearest": 0, "linear": 1, "bilinear": 1, "cubic": 2}
_LONGEST_PERIOD = 64
_TIE = 1e-6  # ONNX Runtime takes a sample this near the middle of two pixels for a tie
_NEARLY = 1e-4  # of a pixel: more than rounding moves a sample near the start of an axis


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
    if call.attribute("multiplies_by_step"):  # LiteRT does, and so may round to another pixel
        step, corner_step = map(np.float32, (1 / scale, (size - 1) / max(output_size - 1, 1)))
        placings |= {
            "asymmetric": lambda at: at * step,
            "tf_half_pixel_for_nn": lambda at: (at + half) * step,
            "align_corners": lambda at: at * corner_step,
        }
    return call.choice("coordinate_transformation_mode", "half_pixel", placings)


def rounding_of(call: Call, scale: float) -> Callable[[Array], Array]:
    tie = 0 if call.attribute("multiplies_by_step") else _TIE
    roundings: dict[str, Callable[[Array], Array]] = {
        "round_prefer_floor": lambda at: np.ceil(at.astype(float) - 0.5 - tie),
        "round_prefer_ceil": lambda at: np.floor(at.astype(float) + 0.5 + tie),
        "floor": np.floor,
        "ceil": np.ceil,
        "simple": np.ceil if scale < 1 else np.floor,  # ONNX Runtime's, as opset 10 names none
    }
    return call.choice("nearest_mode", "round_prefer_floor", roundings)


def _step(call: Call, size: int, output_size: int, scale: float) -> Fraction | Irregular:
    placing = call.attribute("coordinate_transformation_mode")
    if placing == "align_corners":
        return Irregular("has align_corners, so where it samples depends on the input's size")
    exact = Fraction(scale).limit_denominator(_LONGEST_PERIOD)
    is_exact = exact == scale and not call.attribute("multiplies_by_step")
    if not (is_exact or _acts_as(exact, call, size, scale)):
        return Irregular(f"scales by {scale:g}, whose rounding may never repeat", certain=False)
    if placing == "half_pixel_symmetric" and size * exact != output_size:
        return Irregular("centres its samples, so at this size they lie otherwise than in a tile")
    return 1 / exact


def _acts_as(exact: Fraction, call: Call, size: int, scale: float) -> bool:
    """Whether float32 arithmetic with a scale such as 0.6 does what that fraction would do."""
    if np.float32(exact) != np.float32(scale):
        return False
    outputs, pixels = exact.as_integer_ratio()
    lengths = np.arange(size + 2 * pixels)
    limits.TAPS.check(len(lengths) * ceil(scale), "A resized axis")
    sizes = (np.float32(scale) * lengths.astype(np.float32)).astype(int)
    if not call.numbers("sizes", 3) and (sizes != lengths * outputs // pixels).any():
        return False
    if call.attribute("mode", "nearest") != "nearest":
        return True  # a weight moves only in its last bits
    if call.attribute("coordinate_transformation_mode") == "half_pixel_symmetric":
        return False  # each tile's size moves its samples by a rounding error
    # Where a sample lies on the boundary of two pixels, those bits decide which one is read.
    at = placing_of(call, pixels, outputs, scale)(np.arange(sizes[-1], dtype=np.float32))
    read = rounding_of(call, scale)(at)
    return bool((read[outputs:] - read[:-outputs] == pixels).all())


def _interpolation(call: Call, size: int, output_size: int, scale: float) -> AxisReach:
    place, nearest = placing_of(call, size, output_size, scale), rounding_of(call, scale)
    radius = call.choice("mode", "nearest", _RADII)
    squeeze = min(scale, 1) if call.attribute("antialias") else 1  # this widens the filter
    reach = ceil(radius / squeeze)
    limits.TAPS.check(2 * reach * output_size, "Outputs × filter size along one axis")

    def aim(outputs: Array) -> Array:
        at = place(outputs.astype(np.float32))
        if radius:  # a weight that only rounding leaves is none
            at = np.where(np.abs(at - np.rint(at)) < _NEARLY, np.rint(at), at)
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


def resized_dims(call: Call) -> dict[int, tuple[int, float]]:
    """The output's size and the scale, for each dimension that the node resamples."""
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
    return {
        dim: (target, float(scale))
        for dim, target, scale in zip(dims, targets, scales, strict=True)
        if scale != 1 and targets != sizes.tolist()  # ONNX Runtime copies a tensor of the same size
    }


@np.errstate(all="ignore")  # a damaged scale overflows
def _resize(call: Call) -> Value:
    reaches = {
        dim: _interpolation(call, call[0].sizes[dim], target, scale)
        for dim, (target, scale) in resized_dims(call).items()
    }
    placing_of(call, 1, 1, 1)  # a mode that is not known may move pixels even at the same size
    value = call.resampled(reaches)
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
    return call.resampled(reaches, sizes[call.channel_dim] // block**2)


def _space_to_depth(call: Call) -> Value:
    sizes, block = call[0].sizes, call.attribute("blocksize")
    if any(sizes[dim] % block for dim in call.spatial_dims):
        raise CannotRun(f"{call.node} cannot cut {list(sizes)} into blocks of {block}")
    reaches = {dim: AxisReach.of(Axis(sizes[dim], block, block)) for dim in call.spatial_dims}
    return call.resampled(reaches, sizes[call.channel_dim] * block**2)


RULES: dict[str, NodeRule] = {
    "Resize": _resize,
    "Upsample": _resize,
    "DepthToSpace": _depth_to_space,
    "SpaceToDepth": _space_to_depth,
}
