"""Kernels in NumPy, in other styles than the mutants'. Each has slips that are switched on by name.

With no slip a kernel is right. They are 2-D and channels last.
"""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def _windows(image, kernel, stride, padding, output_shape, fill=0, mode="constant"):
    """`[batch, rows, columns, channels, kernel rows, kernel columns]`."""
    top, left, bottom, right = padding
    how = {"constant_values": fill} if mode == "constant" else {"mode": mode}
    padded = np.pad(image, [(0, 0), (top, bottom), (left, right), (0, 0)], **how)
    every = sliding_window_view(padded, kernel, axis=(1, 2))
    return every[:, :: stride[0], :: stride[1]][:, : output_shape[1], : output_shape[2]]


def einsum_conv(input, weights, bias, stride, padding, groups, output_shape, slip=""):
    padding = [*padding[:1], padding[3], padding[2], padding[1]] if slip == "sides" else padding
    mode = "edge" if slip == "edge" else "constant"
    read = _windows(input, weights.shape[1:3], stride, padding, output_shape, mode=mode)
    read = read.reshape(*read.shape[:3], groups, -1, *read.shape[4:])
    filters = weights.reshape(groups, -1, *weights.shape[1:])
    if slip == "rolled":
        filters = np.roll(filters, 1, axis=3)
    if slip == "corner":
        filters[:, :, -1, -1] *= min(weights.shape[1:3]) == 1
    order = "og" if slip == "interleaved" else "go"
    output = np.einsum(f"nyxgikl,gokli->nyx{order}", read, filters).reshape(output_shape)
    return output + bias * (weights.shape[1] if slip == "bias for each row" else 1)


def fft_conv(input, weights, bias, padding, output_shape, slip=""):
    top, left, bottom, right = padding
    padded = np.pad(input, [(0, 0), (top, bottom), (left, right), (0, 0)])
    size = padded.shape[1:3]
    image, filters = (np.fft.rfft2(one, size, axes=(1, 2)) for one in (padded, weights))
    filters = filters if slip == "no conjugate" else filters.conj()
    output = np.fft.irfft2(np.einsum("nyxi,oyxi->nyxo", image, filters), size, axes=(1, 2))
    return (output[:, : output_shape[1], : output_shape[2]] + bias).astype(input.dtype)


def stuffed_transpose(input, weights, bias, stride, padding, output_shape, slip=""):
    (n, height, width, channels), (_, ky, kx, _) = input.shape, weights.shape
    stuffed = np.repeat(np.repeat(input, stride[0], 1), stride[1], 2)
    if slip != "repeats":
        stuffed = np.zeros((n, height * stride[0], width * stride[1], channels), input.dtype)
        stuffed[:, :: stride[0], :: stride[1]] = input
    more = [ky - 1, kx - 1, ky + output_shape[1], kx + output_shape[2]]
    read = _windows(stuffed, (ky, kx), (1, 1), more, [None] * 3)
    top, left = padding[2:] if slip == "crops the end" else padding[:2]
    read = read[:, top : top + output_shape[1], left : left + output_shape[2]]
    filters = weights[:, ::-1] if slip == "half flipped" else weights[:, ::-1, ::-1]
    return np.einsum("nyxikl,okli->nyxo", read, filters) + bias


def integral_average(input, kernel, stride, padding, output_shape, slip=""):
    sums = np.pad(input.astype(float), [(0, 0), (1, 0), (1, 0), (0, 0)]).cumsum(1).cumsum(2)
    starts = [np.arange(output_shape[1 + a]) * stride[a] - padding[a] for a in range(2)]
    y0, x0 = (start.clip(0) for start in starts)
    ends = (y0, x0) if slip == "end from the clipped start" else starts
    y1, x1 = (np.minimum(ends[a] + kernel[a], input.shape[1 + a]) for a in range(2))
    total = sums[:, y1][:, :, x1] - sums[:, y0][:, :, x1] - sums[:, y1][:, :, x0]
    total += sums[:, y0][:, :, x0] * (slip != "no corner")
    count = np.outer(y1 - y0, kernel[1] + 0 * x0 if slip == "whole rows" else x1 - x0)
    return (total / count[..., None]).astype(input.dtype)


def separable_maximum(input, kernel, stride, padding, output_shape, slip=""):
    lowest = -128 if input.dtype == np.int8 else -np.inf
    fill = 0 if slip == "zeros beside" else lowest
    across = [0, padding[1], 0, padding[3]]
    rows = _windows(input, (1, kernel[1]), (1, stride[1]), across, [None] * 3, fill)
    if slip == "unsigned":
        rows = rows.astype(np.uint8)
    rows = rows[..., ::2] if slip == "every other" else rows
    rows = rows.max(axis=(4, 5)).astype(input.dtype)
    down = [padding[0], 0, padding[2], 0]
    return _windows(rows, (kernel[0], 1), (stride[0], 1), down, output_shape, lowest).max((4, 5))


def folded_int8(input, weights, bias, stride, padding, output_shape, case, slip=""):
    """As on a microcontroller, the input's zero point is folded into the bias."""
    if (case["groups"], case["dilation"], case["pad_mode"]) != (1, [1, 1], "zeros"):
        raise NotImplementedError
    own, filters = case["input"], weights.astype(int)
    output = own | case.get("output", {})
    fill = 0 if slip == "raw zeros" else own["zero_point"]
    read = _windows(input.astype(int), weights.shape[1:3], stride, padding, output_shape, fill)
    if slip == "odd channel dropped" and input.shape[-1] > 1:
        filters[..., input.shape[-1] // 2 * 2 :] = 0
    total = np.einsum("nyxikl,okli->nyxo", read, filters)
    total += bias - own["zero_point"] * filters.sum(axis=(1, 2, 3)) * (slip != "not folded")
    total = total.astype(np.int16) if slip == "int16" else total
    total = total.clip(-(2**15), 2**15 - 1) if slip == "saturates" else total
    scales = np.broadcast_to(case["weights"]["scale"], len(weights))
    scales = np.roll(scales, 1) if slip == "neighbour's scale" else scales
    steps = total * (own["scale"] * scales / output["scale"]) / (2 if slip == "shift" else 1)
    steps = np.floor(steps + (0 if slip == "floors" else 0.5))
    low, high = (
        side * np.inf if bound is None else round(bound / output["scale"])
        for side, bound in zip((-1, 1), case.get("activation", (None, None)), strict=True)
    )
    stored = steps.clip(low, high) + output["zero_point"] * (slip != "no output zero")
    stored = stored if slip == "no clamp" else stored.clip(-127 if slip == "-127" else -128, 127)
    return stored.astype(int).astype(np.int8)


def summed_int8(input, kernel, stride, padding, output_shape, slip=""):
    total, count = (
        _windows(one.astype(int), kernel, stride, padding, output_shape).sum(axis=(4, 5))
        for one in (input, np.ones_like(input))
    )
    total = total.astype(np.int8) if slip == "int8" else total
    count = {"count less one": np.maximum(count - 1, 1), "undivided": 1}.get(slip, count)
    count = 2 ** np.floor(np.log2(count)) if slip == "shifts" else count
    return (np.sign(total) * np.floor(np.abs(total / count) + 0.5)).astype(int).astype(np.int8)


_INT8 = {"input": {"dtype": "int8"}}
# Each kernel's partial case and its slips.
SLIPS = {
    einsum_conv: (
        {"op": "conv"},
        ["sides", "edge", "rolled", "corner", "interleaved", "bias for each row"],
    ),
    fft_conv: ({"op": "conv"}, ["no conjugate"]),
    stuffed_transpose: ({"op": "conv_transpose"}, ["repeats", "crops the end", "half flipped"]),
    integral_average: (
        {"op": "avg_pool"},
        ["end from the clipped start", "no corner", "whole rows"],
    ),
    separable_maximum: ({"op": "max_pool", **_INT8}, ["zeros beside", "unsigned", "every other"]),
    folded_int8: (
        {"op": "conv", **_INT8},
        [
            *("raw zeros", "odd channel dropped", "not folded", "int16", "saturates", "shift"),
            *("neighbour's scale", "floors", "no output zero", "no clamp", "-127"),
        ],
    ),
    summed_int8: ({"op": "avg_pool", **_INT8}, ["int8", "count less one", "undivided", "shifts"]),
}
SLIPPED = {
    f"{kernel.__name__}, {slip}": (partial(kernel, slip=slip), case)
    for kernel, (case, slips) in SLIPS.items()
    for slip in slips
}
