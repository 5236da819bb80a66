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


def miniature(case: Case) -> Case:
    """Shapes and options only. Every runtime pads it exactly as it pads the whole layer."""
    height, width = (_shortened(axis) for axis in axes_of(case))
    small: Json = {key: getattr(case, key) for key in _KEPT_KEYS}
    channels = _CHANNELS
    if case.weights:
        # Dense stays dense and depthwise depthwise, since runtimes pick their kernels by that.
        groups = min(case.groups, 4)
        inputs = min(case.weights.shape[3], 2)
        outputs = groups * min(case.output_channels // case.groups, _CHANNELS // groups)
        weights = _like(case.weights, (outputs, *case.kernel_size, inputs))
        small |= {"groups": groups, "weights": weights}
        channels = groups * inputs
    return Case.parse(small | {"input": _like(case.input, (_IMAGES, height, width, channels))})


def revealing(case: Case) -> Case:
    """The miniature with values, which reach neither far past a clamp nor only one side of 0."""
    small = miniature(case)
    reach = _reach(small)
    signed = fills.shuffled(small.input.shape, "float32", seed=1) / 50
    images = np.stack([signed[0], -np.abs(signed[1]), signed[2] / 16]) * reach
    filled = {"input": _holding(small.input, images)}
    if small.weights:
        weights = fills.shuffled(small.weights.shape, "float32", seed=2) / 50
        filled["weights"] = _holding(small.weights, weights * reach)
    return small.replace(**filled)


def _shortened(axis: Axis) -> int:
    """Whole strides go, so that the last window ends where it did."""
    needed = axis.before + axis.after + 2 * axis.span + 2 * axis.stride
    return axis.size - max(axis.size - needed, 0) // axis.stride * axis.stride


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
