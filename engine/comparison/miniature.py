"""A layer cut down to its borders and filled with data that hides no rule."""

from math import prod

import numpy as np

from ..case import Case, fills
from ..case.schema import Array, Json
from ..case.tensor import Tensor, stored_range
from ..core.axis import Axis, axes_of

_KEPT_KEYS = (
    *("op", "kernel", "stride", "dilation", "padding", "pad_mode", "pad_value", "ceil_mode"),
    *("count_padding", "output_padding", "output", "activation", "zero_buffer", "bounds"),
)
_IMAGES = 3  # signed, all negative and faint
_CHANNELS = 8
_MANY_PIXELS = 2**18
_ADAPTIVE_WINDOWS = 7  # a prime, so that unequal windows stay unequal


def miniature(case: Case) -> Case:
    """Shapes and options only. Every runtime pads it exactly as it pads the whole layer."""
    axes = [_shortened(axis) for axis in axes_of(case)]
    small: Json = {key: getattr(case, key) for key in _KEPT_KEYS}
    if case.output_size:
        small["output_size"] = tuple(axis.output_size for axis in axes)
    # A wide window leaves little to cut away, and then more channels could pass a limit.
    is_large = prod(axis.size for axis in axes) > _MANY_PIXELS
    channels = min(case.channels, _CHANNELS) if is_large else _CHANNELS
    if case.weights:
        # Dense stays dense and depthwise depthwise, since runtimes pick their kernels by that.
        groups = min(case.groups, 4)
        inputs = min(case.weights.shape[-1], 2)
        outputs = groups * min(case.output_channels // case.groups, _CHANNELS // groups)
        weights = _like(case.weights, (outputs, *case.kernel_size, inputs))
        small |= {"groups": groups, "weights": weights}
        channels = groups * inputs
    shape = _IMAGES, *(axis.size for axis in axes), channels
    return Case.parse(small | {"input": _like(case.input, shape)})


def revealing(case: Case) -> Case:
    """The miniature, filled with values of both signs that are too small to be clamped away."""
    small = miniature(case)
    reach = _reach(small)
    signed = fills.shuffled(small.input.shape, "float32", seed=1) / 50
    images = np.stack([signed[0], -np.abs(signed[1]), signed[2] / 16]) * reach
    filled = {"input": _holding(small.input, images)}
    if small.weights:
        weights = fills.shuffled(small.weights.shape, "float32", seed=2) / 50
        filled["weights"] = _holding(small.weights, weights * reach)
    return small.replace(**filled)


def _shortened(axis: Axis) -> Axis:
    """Whole strides are taken out, so that the last window still ends where it did."""
    if axis.adaptive:
        return _with_fewer_windows(axis)
    needed = axis.before + axis.after + 2 * axis.span + 2 * axis.stride
    return axis.but(size=axis.size - max(axis.size - needed, 0) // axis.stride * axis.stride)


def _with_fewer_windows(axis: Axis) -> Axis:
    """The windows keep their length, and stay evenly spaced or uneven, as they were."""
    if axis.output_size <= _ADAPTIVE_WINDOWS:
        return axis
    each, left_over = divmod(axis.size, axis.output_size)
    return axis.but(size=each * _ADAPTIVE_WINDOWS + min(left_over, 3)).sized(_ADAPTIVE_WINDOWS)


def _like(tensor: Tensor, shape: tuple[int, ...]) -> Json:
    scale = tensor.scale
    if isinstance(scale, tuple):
        scale = tuple(np.linspace(min(scale), max(scale), shape[0]))
    return {"shape": shape, "dtype": tensor.dtype, "scale": scale, "zero_point": tensor.zero_point}


def _reach(case: Case) -> float:
    """The size of values at which a result is a good part of its range."""
    if not case.input.quantized:
        return 2
    if case.weights is None:
        return 127
    factor = np.max(case.weights.scale) * case.input.scale / case.output_quantization[0]
    return float(np.clip(np.sqrt(200 / factor / np.sqrt(prod(case.weights.shape[1:]))), 2, 127))


def _holding(tensor: Tensor, values: Array) -> Tensor:
    if tensor.quantized:
        values = np.clip(np.rint(values) + tensor.zero_point, *stored_range(tensor.dtype))
    return tensor.replace(values=values.astype(tensor.dtype))
