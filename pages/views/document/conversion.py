"""The user's own values, in another shape or type."""

from math import prod

import numpy as np

from engine.case.observed import Observed
from engine.case.schema import Array, Json
from engine.case.tensor import Tensor, is_quantized, stored_range

from .draft import spelled_out

_SCALE_RANGE = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)

_MOST_LEVELS = 2**16  # of an int32, so that sums of its values still fit
_SAMPLE = 4096  # elements of a fill that show its magnitude
_LEVELS_PER_SPREAD = 32  # four standard deviations each way fit in 8 bits


def at_rank(values: Array, rank: int) -> Array:
    """With that many spatial axes. Of a leading axis that is dropped, the first line stays."""
    surplus = values.ndim - 2 - rank
    return values[:, *[0] * surplus, *[None] * -surplus]


def resized(values: Array, shape: list[int]) -> Array:
    """Cropped, or repeated, along each axis."""
    values = at_rank(values, len(shape) - 2)
    values = values[tuple(map(slice, shape))]
    for axis, size in enumerate(shape):
        if size != values.shape[axis]:
            # NumPy's own mode="wrap" subtracts in a loop, which takes minutes on a long axis.
            values = values.take(np.arange(size) % values.shape[axis], axis)
    return values


def real_values(tensor: Json) -> Array:
    values = tensor["values"]
    if not is_quantized(tensor["dtype"]):
        return values
    scale = np.resize(tensor["scale"], (len(values), *[1] * (values.ndim - 1)))
    return (values.astype(np.float64) - tensor["zero_point"]) * scale


def stored(real: Array, dtype: str, scale: float | Array = 1.0, zero_point: int = 0) -> Array:
    """The nearest values that the type holds."""
    with np.errstate(over="ignore"):
        if not is_quantized(dtype):
            return np.where(np.isinf(real), real, np.clip(real, *_range(dtype))).astype(dtype)
        levels = np.rint(np.nan_to_num(real.astype(np.float64)) / scale) + zero_point
    return np.clip(levels, *stored_range(dtype)).astype(dtype)


def retyped(tensor: Json, dtype: str, symmetric: bool = False) -> Json:
    """The same real values in another type: exactly, wherever that type can hold them."""
    if dtype == tensor["dtype"]:
        return tensor
    real = real_values(tensor)
    scale, zero_point = 1.0, 0
    if is_quantized(dtype):
        step = float(np.min(tensor["scale"])) if is_quantized(tensor["dtype"]) else 1.0
        scale, zero_point = _quantization(real[np.isfinite(real)], dtype, step, symmetric)
    values = stored(real, dtype, scale, zero_point)
    return tensor | {"dtype": dtype, "values": values, "scale": scale, "zero_point": zero_point}


def refitted_bias(bias: Json, outputs: int, scale: Array | None) -> Json:
    """The bias for that many outputs. A scale of None, here or in `bias`, means floats."""
    values = resized(bias["values"], [outputs])
    if scale is None and bias["scale"] is not None:
        values = stored(values * np.resize(bias["scale"], outputs), "float32")
    elif scale is not None and bias["scale"] is None:
        values = stored(values, "int32", scale)
    return {"shape": [outputs], "dtype": values.dtype.name, "values": values}


def relaid(observed: Json, old: str, new: str) -> Json:
    """An observed output in another layout. A flat or cut-off dump cannot be reordered."""
    seen = Observed.parse(observed)
    if seen.shape is None or seen.partial:
        return observed
    order = [old.index(axis) for axis in new]
    return spelled_out(
        seen.replace(
            shape=[seen.shape[axis] for axis in order],
            full_shape=seen.full_shape and [seen.full_shape[axis] for axis in order],
            gaps=seen.gaps and [seen.gaps[axis] for axis in order],
            values=None
            if seen.values is None
            else seen.values.reshape(seen.shape).transpose(order),
        )
    )


def unsaturated_output(input: Json, weights: Json) -> Json:
    """A quantization in which most sums of a convolution fit. The scale is a power of two."""
    spread = _magnitude(input) * _magnitude(weights) * prod(weights["shape"][1:]) ** 0.5
    scale = 2.0 ** np.ceil(np.log2(spread / _LEVELS_PER_SPREAD)) if spread else 1.0
    return {"scale": _valid_scale(scale), "zero_point": middle(input["dtype"])}


def middle(dtype: str) -> int:
    """The zero point that leaves room for both signs."""
    return 128 if dtype == "uint8" else 0


def _valid_scale(scale: float) -> float:
    return float(np.clip(scale, *_SCALE_RANGE))


def _magnitude(tensor: Json) -> float:
    """The root mean square of a sample of the real values, zeros apart."""
    if "values" in tensor:
        sample = tensor["values"].flat[:: tensor["values"].size // _SAMPLE | 1]
    else:
        size = min(prod(tensor["shape"]), _SAMPLE)
        zero_point = int(np.clip(tensor["zero_point"], *stored_range(tensor["dtype"])))
        sample = Tensor.parse(tensor | {"shape": [size], "zero_point": zero_point}).array
    squares = (sample.astype(np.float64) - tensor["zero_point"]) ** 2
    mean_square = squares.sum() / max(np.count_nonzero(squares), 1)
    return float(np.sqrt(mean_square) * np.mean(tensor["scale"]))


def _range(dtype: str) -> Array:
    return np.array(stored_range(dtype), np.float32)


def _quantization(real: Array, dtype: str, step: float, symmetric: bool) -> tuple[float, int]:
    """Keep `step` as the scale if all values are multiples of it and fit; else spread them."""
    lowest, highest = np.clip(stored_range(dtype), -_MOST_LEVELS, _MOST_LEVELS)
    low, high = float(real.min(initial=0)), float(real.max(initial=0))
    if symmetric:
        high = max(high, -low)
        low, lowest = -high, lowest + 1
    needed = (high - low) / float(highest - lowest)
    levels = real.astype(np.float64) / step
    exact = needed <= step * (1 + 1e-6) and np.allclose(levels, np.rint(levels), 0, 1e-3)
    scale = step if exact else _valid_scale(float(f"{needed:.6g}"))
    least, most = lowest - round(low / scale), highest - round(high / scale)
    return scale, middle(dtype) if symmetric else int(np.clip(middle(dtype), least, most))
