"""Operators besides the layers that change a plane's size: pads, resizes and reductions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from ...case.case import PadMode
from ...case.schema import Array
from ...core.axis import Axis
from ..planes import NOWHERE, Reach
from ..values import Call, Rule, SeparatePad, Value, folded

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
_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "ReduceL1": lambda array, axis: np.abs(array).sum(axis),
    "ReduceL2": lambda array, axis: np.sqrt(np.square(array).sum(axis)),
    "ReduceLogSumExp": np.logaddexp.reduce,
    "ReduceMax": np.max,
    "ReduceMean": lambda array, axis: array.sum(axis) / np.size(array, axis),
    "ReduceMin": np.min,
    "ReduceProd": np.prod,
    "ReduceSum": np.sum,
    "ReduceSumSquare": lambda array, axis: np.square(array).sum(axis),
}
GLOBAL_POOLS = ("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")


def resampled(call: Call, reaches: Mapping[int, Reach], channels: int | None = None) -> Value:
    shape = [
        reaches[dim].output_size if dim in reaches else n for dim, n in enumerate(call[0].sizes)
    ]
    moves = {dim: dim for dim in range(len(shape))}
    if channels is not None:
        shape[moves.pop(call.channel_dim)] = channels
    return call.result(shape, moves, reaches)


def _pad(call: Call) -> Value:
    source = call[0]
    pads = call.numbers("pads", 1, call.attribute("paddings", ()))
    dims = [source.dim(axis) for axis in call.numbers("axes", 3, range(source.rank))]
    pairs = np.reshape(pads, (-1, 2)) if call.attribute("in_pairs") else np.reshape(pads, (2, -1)).T
    widths = {dim: (int(b), int(a)) for dim, (b, a) in zip(dims, pairs, strict=True) if b or a}
    if not widths:
        return source
    mode = _PAD_MODES[call.attribute("mode", "constant")]
    real_zero = source.quantization.zero_point[0] if source.quantization else 0
    held = float(next(iter(call.numbers("value", 2)), real_zero))
    axes = {dim: Axis(source.sizes[dim], 1).padded(*pair) for dim, pair in widths.items()}
    value = resampled(call, {dim: Reach.of(axis, mode) for dim, axis in axes.items()})
    ring = {dim: (max(before, 0), max(after, 0)) for dim, (before, after) in widths.items()}
    pad = SeparatePad(call.node.name, ring, mode, held, source.non_negative)
    return replace(value, pad=pad, non_negative=source.non_negative and held >= real_zero)


def _interpolation(call: Call, size: int, output_size: int, scale: float) -> Reach:
    # Before opset 11 there was no region operand, and only one way to place the outputs.
    early = len(call.operands) < 3
    placing = call.attribute("coordinate_transformation_mode", "asymmetric" if early else "")
    nearest = _NEAREST[call.attribute("nearest_mode", "floor" if early else "round_prefer_floor")]
    mode = call.attribute("mode", "nearest")

    def aim(outputs: Array) -> Array:
        at = {
            "asymmetric": outputs / scale,
            "align_corners": outputs * (size - 1) / max(output_size - 1, 1),
            "tf_half_pixel_for_nn": (outputs + 0.5) / scale,
        }.get(placing, (outputs + 0.5) / scale - 0.5)
        if mode == "nearest":
            taps = nearest(at)[None]
        else:
            taps = np.floor(at) + np.array([0, 1] if "linear" in mode else [0, 1, -1, 2])[:, None]
            taps[1:] = np.where(at == taps[0], taps[0], taps[1:])
        # A resize repeats its edge rather than pad, and taps that coincide are one.
        inside = (outputs >= 0) & (outputs < output_size)
        pixels = np.sort(np.where(inside, np.clip(taps, 0, size - 1), taps).astype(int), axis=0)
        pixels[1:][pixels[1:] == pixels[:-1]] = NOWHERE
        return pixels

    return Reach(size, output_size, aim)


def _resize(call: Call) -> Value:
    source = call[0]
    dims = [source.dim(axis) for axis in call.attribute("axes", range(source.rank))]
    sizes = np.array([source.sizes[dim] for dim in dims])
    if targets := call.numbers("sizes", 3):
        scales = np.array(targets) / sizes
        if (policy := call.attribute("keep_aspect_ratio_policy", "stretch")) != "stretch":
            scales[:] = scales.min() if policy == "not_larger" else scales.max()
            targets = [int(target + 0.5) for target in scales * sizes]
    else:
        scales = np.array(call.numbers("scales", 1 if len(call.operands) < 3 else 2), np.float32)
        targets = [int(target) for target in scales * sizes.astype(np.float32)]
    reaches = {
        dim: _interpolation(call, source.sizes[dim], target, float(scale))
        for dim, target, scale in zip(dims, targets, scales, strict=True)
        if scale != 1
    }
    return resampled(call, reaches)


def _depth_to_space(call: Call) -> Value:
    sizes, block = call[0].sizes, call.attribute("blocksize")
    reaches = {
        dim: Reach(sizes[dim], sizes[dim] * block, lambda outputs: outputs[None] // block)
        for dim in call.spatial_dims
    }
    return resampled(call, reaches, sizes[call.channel_dim] // block**2)


def _space_to_depth(call: Call) -> Value:
    sizes, block = call[0].sizes, call.attribute("blocksize")
    reaches = {dim: Reach.of(Axis(sizes[dim], block, block)) for dim in call.spatial_dims}
    return resampled(call, reaches, sizes[call.channel_dim] * block**2)


def _reduced(call: Call, dims: Iterable[int], keep: bool) -> Value:
    sizes = call[0].sizes
    reaches = {dim: Reach.of(Axis(sizes[dim], sizes[dim])) for dim in dims}
    if keep:
        return resampled(call, reaches)
    kept = [dim for dim in range(len(sizes)) if dim not in reaches]
    moves = {dim: kept.index(dim) if dim in kept else None for dim in range(len(sizes))}
    return call.result([sizes[dim] for dim in kept], moves, reaches)


def _reduce(call: Call) -> Value:
    every = () if call.attribute("noop_with_empty_axes") else range(call[0].rank)
    dims = [call[0].dim(axis) for axis in call.numbers("axes", 1)] or every
    value, fold = (
        _reduced(call, dims, call.attribute("keepdims", True)),
        _REDUCTIONS[call.node.kind],
    )
    constant = folded(value.sizes, [call[0]], lambda x: fold(x, tuple(dims)).astype(x.dtype))
    return replace(value, constant=constant)


RULES: dict[str, Rule] = {
    **dict.fromkeys(_REDUCTIONS, _reduce),
    **dict.fromkeys(GLOBAL_POOLS, lambda call: _reduced(call, call.spatial_dims, keep=True)),
    "Pad": _pad,
    "Resize": _resize,
    "Upsample": _resize,
    "DepthToSpace": _depth_to_space,
    "SpaceToDepth": _space_to_depth,
}
