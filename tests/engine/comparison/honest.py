"""3×3 convolutions of one HWC image, padded by 1, as right kernels of many kinds compute them."""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_POINTS = [0, 1, -1, 2, -2, 0.5, -0.5]


def products(x, w, mode="constant"):
    """`[height, width, out channels, 3, 3, in channels]`, in the operands' type."""
    padded = np.pad(x, ((1, 1), (1, 1), (0, 0)), mode)
    windows = sliding_window_view(padded, (3, 3), (0, 1)).transpose(0, 1, 3, 4, 2)
    return windows[:, :, None] * w


def exact(x, w, mode="constant"):
    return products(x.astype(float), w.astype(float), mode).sum(axis=(3, 4, 5))


def _in_a_row(terms):
    return terms.reshape(*terms.shape[:3], -1)


def _added_up(terms):
    return terms.cumsum(axis=-1)[..., -1]


def taps_first(x, w):
    return _added_up(_in_a_row(products(x, w)))


def channels_first(x, w):
    return _added_up(_in_a_row(products(x, w).transpose(0, 1, 2, 5, 3, 4)))


def backwards(x, w):
    return _added_up(_in_a_row(products(x, w))[..., ::-1])


def blocked(x, w):
    return _added_up(_in_a_row(_added_up(products(x, w))))


def pairwise(x, w):
    terms = _in_a_row(products(x, w))
    while terms.shape[-1] > 1:
        terms = np.pad(terms, [(0, 0)] * 3 + [(0, terms.shape[-1] % 2)])
        terms = terms[..., ::2] + terms[..., 1::2]
    return terms[..., 0]


def in_float32(x, w):
    return taps_first(x.astype("float32"), w.astype("float32")).astype(x.dtype)


def winograd(x, w, tile):
    """F(tile × tile, 3 × 3), from evaluating polynomials at a few points and at infinity."""
    size = tile + 2

    def evaluating(terms):
        return np.vstack([np.vander(_POINTS[: size - 1], terms, True), np.eye(terms)[-1]])

    data = np.linalg.inv(evaluating(size)).T.round(12)
    scales = np.abs(data).max(axis=1, keepdims=True)
    scales = 2 ** np.floor(np.log2(scales))
    data, result = (data / scales).astype(x.dtype), evaluating(tile).T.astype(x.dtype)
    kernel = evaluating(3) * scales
    weights = np.einsum("ay,oyxc,bx->aboc", kernel, w.astype(float), kernel).astype(x.dtype)
    height, width = x.shape[:2]
    padded = np.pad(x, ((1, size), (1, size), (0, 0)))
    output = np.zeros((height + tile, width + tile, len(w)), x.dtype)
    for top in range(0, height, tile):
        for left in range(0, width, tile):
            pixels = _both_ways(data, padded[top : top + size, left : left + size])
            sums = _added_up(pixels[:, :, None] * weights)
            output[top : top + tile, left : left + tile] = _both_ways(result, sums)
    return output[:height, :width]


def _both_ways(matrix, values):
    for _ in range(2):
        values = _added_up(values.transpose(1, 2, 0)[:, None] * matrix[:, None])
    return values


DIRECT = (taps_first, channels_first, backwards, blocked, pairwise, in_float32)
WINOGRAD = {tile: partial(winograd, tile=tile) for tile in (2, 4, 6)}
