"""The executors against loops that share no code with them, one named case per padded side."""

from itertools import product

import numpy as np
import pytest

import engine
from engine import runtimes
from engine.case import Case
from engine.core import indirection
from engine.core.execute import execute
from engine.core.kernels import convolution

PADDED_SIDES = {
    "no_padding": (0, 0, 0, 0),
    "top": (2, 0, 0, 0),
    "left": (0, 1, 0, 0),
    "bottom": (0, 0, 2, 0),
    "right": (0, 0, 0, 1),
    "every_side": (1, 1, 2, 1),
}
KERNEL = (3, 2)
each_side = pytest.mark.parametrize("padding", PADDED_SIDES.values(), ids=PADDED_SIDES)
each_stride = pytest.mark.parametrize("stride", [(1, 1), (2, 1), (1, 3)], ids=str)


def integers(*shape):
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(np.float32)


def naive(image, padding, stride, reduce, dilation=(1, 1)):
    """`reduce` gets each window's real taps, as (kernel y, kernel x, pixel)."""
    (height, width), (top, left, bottom, right) = image.shape[:2], padding
    rows = range(-top, height + bottom - (KERNEL[0] - 1) * dilation[0], stride[0])
    columns = range(-left, width + right - (KERNEL[1] - 1) * dilation[1], stride[1])

    def taps(first_y, first_x):
        for kernel_y, kernel_x in product(*map(range, KERNEL)):
            y, x = first_y + kernel_y * dilation[0], first_x + kernel_x * dilation[1]
            if 0 <= y < height and 0 <= x < width:
                yield kernel_y, kernel_x, image[y, x]

    return np.array([[reduce(list(taps(y, x))) for x in columns] for y in rows])


def weighted_sum(weights, groups):
    group_of_channel = np.arange(len(weights)) // (len(weights) // groups)

    def reduce(taps):
        total = np.zeros(len(weights))
        for y, x, pixel in taps:
            total += (pixel.reshape(groups, -1)[group_of_channel] * weights[:, y, x]).sum(axis=1)
        return total

    return reduce


@each_side
@each_stride
@pytest.mark.parametrize("dilation", [(1, 1), (2, 3)], ids=["dense_taps", "dilated"])
@pytest.mark.parametrize(("groups", "channels"), [(1, 3), (2, 6), (4, 4), (4, 8)])
def test_convolution(padding, stride, dilation, groups, channels):
    images, weights = integers(2, 7, 9, 4), integers(channels, *KERNEL, 4 // groups)
    case = {"op": "conv", "input": images, "weights": weights, "groups": groups}
    case |= {"padding": padding, "stride": stride, "dilation": dilation}
    reduce = weighted_sum(weights, groups)
    expected = [naive(image, padding, stride, reduce, dilation) for image in images]
    for runtime in ("generic", "xnnpack", "acl") if dilation == (1, 1) else ("generic", "xnnpack"):
        np.testing.assert_array_equal(engine.run(case | {"runtime": runtime}).output, expected)


@each_side
@each_stride
@pytest.mark.parametrize(("op", "reduce"), [("max_pool", np.max), ("avg_pool", np.mean)])
@pytest.mark.parametrize("runtime", ["generic", "xnnpack", "acl", "acl_neon"])
def test_pooling(padding, stride, op, reduce, runtime):
    images = integers(2, 7, 9, 24)
    case = {"op": op, "runtime": runtime, "input": images, "kernel": KERNEL}
    expected = [
        naive(image, padding, stride, lambda taps: reduce([tap[2] for tap in taps], axis=0))
        for image in images
    ]
    output = engine.run(case | {"padding": padding, "stride": stride}).output
    np.testing.assert_allclose(output, expected, atol=1e-5)


@each_side
@each_stride
def test_transposed_convolution(padding, stride):
    image, weights = integers(4, 5, 2), integers(3, *KERNEL, 2)
    full = np.zeros((3 * stride[0] + KERNEL[0], 4 * stride[1] + KERNEL[1], 3))
    for y, x, kernel_y, kernel_x in np.ndindex(4, 5, *KERNEL):
        place = y * stride[0] + kernel_y, x * stride[1] + kernel_x
        full[place] += weights[:, kernel_y, kernel_x] @ image[y, x]
    top, left, bottom, right = padding
    case = {"op": "conv_transpose", "runtime": "xnnpack", "input": image[None], "weights": weights}
    output = engine.run(case | {"padding": padding, "stride": stride}).output[0]
    np.testing.assert_array_equal(output, full[top : -bottom or None, left : -right or None])


@pytest.mark.parametrize("op", ["conv", "max_pool", "avg_pool"])
@pytest.mark.parametrize("shape", [(1, 190, 181, 32), (1, 3, 40_001, 32)], ids=["tall", "wide"])
def test_a_layer_of_many_passes_agrees_with_its_outputs_taken_at_random(op, shape):
    case = {"op": op, "runtime": "xnnpack", "input": integers(*shape), "kernel": 3, "padding": 1}
    if op == "conv":
        case |= {"weights": integers(32, 3, 3, 1), "groups": 32}
    plan = runtimes.plan(Case.parse(case))
    chosen = np.random.default_rng(0).permutation(shape[1] * shape[2])[:2_000]
    np.testing.assert_array_equal(execute(plan).values[:, chosen], execute(plan, chosen).values)


def test_a_kept_table_serves_new_values():
    case = {"op": "max_pool", "runtime": "xnnpack", "kernel": 1}
    for values in (integers(1, 4, 5, 2), -integers(1, 4, 5, 2)):
        np.testing.assert_array_equal(engine.run(case | {"input": values}).output, values)


def test_a_buffer_too_large_to_keep_is_written_once_for_all_passes(monkeypatch):
    written = []
    monkeypatch.setattr(indirection._BUFFERS, "_shelves", {})
    monkeypatch.setattr(indirection.IndirectionBuffer, "_redirect", lambda *_: written.append(1))
    engine.run(
        {"op": "max_pool", "runtime": "xnnpack", "input": integers(1, 300, 301, 32), "kernel": 3}
    )
    assert len(written) == 1


@pytest.mark.parametrize("width", [56, 59, 96], ids="{} wide".format)
@pytest.mark.parametrize(("groups", "channels"), [(1, 96), (2, 6), (32, 32)])
def test_rows_that_are_multiplied_in_strips(width, groups, channels, monkeypatch):
    monkeypatch.setattr(convolution, "_UNPACKED_WORK", 10**6)  # as with AVX-512
    image, weights = integers(4, width, 32), integers(channels, *KERNEL, 32 // groups)
    case = {"op": "conv", "input": image[None], "weights": weights, "groups": groups}
    expected = naive(image, (1, 1, 0, 0), (1, 1), weighted_sum(weights, groups))
    np.testing.assert_array_equal(engine.run(case | {"padding": (1, 1, 0, 0)}).output[0], expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("width", [1, 70, 2100])
def test_a_deep_sum_in_order_rounds_after_every_term(dtype, width):
    draw = np.random.default_rng(5)
    pixels = draw.normal(size=(1, 2, width, 300)).astype(dtype)
    weights = draw.normal(size=(1, 2, 1, 300)).astype(dtype)
    total = np.zeros(width, dtype)
    for channel, y in np.ndindex(300, 2):
        term = pixels[0, y, :, channel] * np.float32(weights[0, y, 0, channel])
        total = (total + term).astype(dtype)
    result = engine.run({"op": "conv", "runtime": "acl", "input": pixels, "weights": weights})
    np.testing.assert_array_equal(result.output.ravel(), total)
