"""The same layer in other terms, for a runtime that lacks its rank or adaptive pooling."""

import numpy as np

from ..case import Case
from ..case.schema import Array, Json
from ..case.tensor import Tensor


def is_plain_pool(case: Case) -> bool:
    """Whether an adaptive pool's windows are equally long and evenly spaced.

    They are if the outputs divide the input. They also are if one pixel is left over: then each
    window shares its last pixel with the next, as when 7 pixels are pooled to 3.
    """
    if case.output_size is None:
        return False
    sizes = zip(case.input_size, case.output_size, strict=True)
    return all(pixels >= outputs and pixels % outputs <= 1 for pixels, outputs in sizes)


def as_plain_pool(case: Case) -> Case:
    """An adaptive pool that `is_plain_pool`, with a kernel and a stride."""
    assert case.output_size
    sizes = zip(case.input_size, case.output_size, strict=True)
    stride = tuple(pixels // outputs for pixels, outputs in sizes)
    return case.replace(output_size=None, kernel=case.kernel_size, stride=stride)


def as_one_row(case: Case) -> Case:
    """A 1-D layer as a 2-D one, whose input and kernel have a height of 1."""
    channels_last = case.layout.endswith("C")
    changes: Json = {
        "input": _with_height(case.input, 1 if channels_last else 2),
        "layout": "NHWC" if channels_last else "NCHW",
        "weights": case.weights and _with_height(case.weights, 1),
        "kernel": case.kernel and (1, *case.kernel),
        "stride": (1, *case.stride),
        "dilation": (1, *case.dilation),
        "output_padding": (0, *case.output_padding),
        "observed": None,
    }
    if not isinstance(case.padding, str):
        left, right = case.padding
        changes["padding"] = 0, left, 0, right
    return case.replace(**changes)


def _with_height(tensor: Tensor, axis: int) -> Tensor:
    return with_values(tensor, np.expand_dims(tensor.array, axis))


def with_values(tensor: Tensor, values: Array) -> Tensor:
    return tensor.replace(shape=values.shape, values=values)
