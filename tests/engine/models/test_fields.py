"""Fields, path counts and the reach of padding, against brute force in ONNX Runtime.

With every weight 1 and no activation, an impulse at a pixel gives each output its number of paths.
"""

import random

import numpy as np
import pytest

from engine.models.fields import receptive_fields
from engine.models.paths import path_counts
from engine.models.sizes import is_even
from tests.engine.models.building import Onnx, layers_of, scanned

HEIGHT, WIDTH = 12, 16
MARGIN = 96  # a multiple of every stride, and wider than any field


def same_size(net, x, draw):
    kernel, dilation = ([draw.randint(1, most) for _ in "yx"] for most in (3, 2))
    totals = [(k - 1) * d for k, d in zip(kernel, dilation, strict=True)]
    before = [draw.randint(0, total) for total in totals]
    pads = [*before, *np.subtract(totals, before).tolist()]
    if draw.random() < 0.3:
        return net.summing(
            net.Pad(x, [0, 0, *pads[:2], 0, 0, *pads[2:]]), *kernel, dilations=dilation
        )
    return net.summing(x, *kernel, dilations=dilation, pads=pads)


def random_network(seed):
    draw, net, x = random.Random(seed), Onnx("n", 1, "h", "w"), "x"
    for block in draw.sample(["residual", "concat", "strided", "hourglass", "plain"], 3):
        if block == "residual":
            x = net.Add(x, same_size(net, same_size(net, x, draw), draw))
        elif block == "concat":
            both = net.Concat(same_size(net, x, draw), same_size(net, x, draw), axis=1)
            x = net.Conv(both, np.ones((1, 2, 1, 1), np.float32))
        elif block == "strided":
            main = net.summing(x, 3, 3, strides=[2, 2], pads=draw.choice([[1] * 4, [0, 0, 1, 1]]))
            x = net.Add(same_size(net, main, draw), net.summing(x, 1, 1, strides=[2, 2]))
        elif block == "hourglass":
            small = same_size(net, net.summing(x, 2, 2, strides=[2, 2]), draw)
            if draw.random() < 0.5:
                large = net.Resize(small, "", np.array([1, 1, 2, 2], np.float32))
            else:
                large = net.summing(small, 4, 4, op="ConvTranspose", strides=[2, 2], pads=[1] * 4)
            x = net.Add(x, large)
        else:
            x = same_size(net, x, draw)
    net.summing(x, 2, 2)
    return net


def paths_by_impulse(net):
    """`[input y, input x, output y, output x]`"""
    (response,) = net.run(np.eye(HEIGHT * WIDTH, dtype=np.float32).reshape(-1, 1, HEIGHT, WIDTH))
    return response.reshape(HEIGHT, WIDTH, *response.shape[2:])


def drawn(field, row, column, margin=0):
    """The field as the page draws it: a union of rectangles."""
    pixels = np.zeros((HEIGHT + 2 * margin, WIDTH + 2 * margin), bool)
    for rows, columns in field.products:
        for top, height in rows.runs(row) + np.array([margin, 0]):
            for left, width in columns.runs(column) + np.array([margin, 0]):
                pixels[top : top + height, left : left + width] = True
    return pixels


def check_fields(net):
    plane, paths = layers_of(net, (HEIGHT, WIDTH))[-1].plane, paths_by_impulse(net)
    fields = receptive_fields(plane, *map(range, plane.size))
    for row, column in np.ndindex(plane.size):
        assert np.array_equal(drawn(fields.real, row, column), paths[:, :, row, column] != 0)
    assert np.array_equal(fields.real.areas, np.count_nonzero(paths, axis=(0, 1)))
    return plane, paths, fields


@pytest.mark.parametrize("seed", range(30))
def test_random_networks_with_branches(seed):
    net = random_network(seed)
    plane, paths, fields = check_fields(net)
    assert np.array_equal(path_counts(plane), paths.sum(axis=(2, 3)))

    # Amid a far larger input the same outputs meet no padding.
    large = np.ones((1, 1, HEIGHT + 2 * MARGIN, WIDTH + 2 * MARGIN), np.float32)
    (unpadded,) = net.run(large)
    first = (unpadded.shape[2] - plane.size[0]) // 2
    touched = (
        paths.sum(axis=(0, 1)) < unpadded[0, 0, first:, first:][: plane.size[0], : plane.size[1]]
    )
    assert scanned(net, (HEIGHT, WIDTH)).findings[-1].touched == pytest.approx(touched.mean())
    amid = layers_of(net, large.shape[2:])[-1].plane
    whole = receptive_fields(amid, *(range(first, first + size) for size in plane.size)).real
    assert np.allclose(fields.padding_share, 1 - fields.real.areas / whole.areas)


def mirrored(net, mode):
    return net.Pad("x", [0, 0, 2, 1, 0, 0, 1, 2], mode=mode)


def gated(net):
    gate = net.Gemm(net.Flatten(net.GlobalAveragePool("x")), np.ones((1, 1), np.float32))
    return net.Add("x", net.Reshape(gate, [-1, 1, 1, 1]))


def resized(net, mode, placing):
    sizes = net.Concat(net.Shape("x", end=2), [19, 7], axis=0)
    return net.Resize("x", "", "", sizes, mode=mode, coordinate_transformation_mode=placing)


@pytest.mark.parametrize(
    "build",
    [
        *(lambda net, mode=mode: mirrored(net, mode) for mode in ("reflect", "edge", "wrap")),
        lambda net: net.Slice("x", [1, -2], [99, 0], [2, 3], [2, -1]),
        lambda net: net.Concat(net.Slice("x", [-2], [99], [3]), "x", axis=3),
        lambda net: net.Split("x", [5, 7], axis=2, outputs=2)[1],
        lambda net: net.DepthToSpace(net.Conv("x", np.ones((4, 1, 2, 1), "f")), blocksize=2),
        lambda net: net.ReduceSum(net.SpaceToDepth("x", blocksize=2), [1]),
        lambda net: net.Reshape(net.Relu(net.Reshape("x", [0, 1, -1])), net.Shape("x")),
        lambda net: net.Add("x", net.ReduceSum("x", [3])),
        lambda net: net.MaxPool("x", kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1),
        lambda net: resized(net, "linear", "half_pixel"),
        lambda net: resized(net, "nearest", "align_corners"),
        gated,
    ],
)
def test_pixels_are_followed_through(build):
    net = Onnx("n", 1, "h", "w")
    net.summing(build(net), 3, 2, pads=[1, 1, 1, 0])
    check_fields(net)


def test_a_corner_of_one_layer():
    net = Onnx(1, 1, 5, 5)
    net.summing("x", 3, 3, pads=[1] * 4)
    (layer,) = layers_of(net)
    assert path_counts(layer.plane)[:2, :2].tolist() == [[4, 6], [6, 9]]
    share = receptive_fields(layer.plane, range(2), range(2)).padding_share
    assert np.allclose(share, [[5 / 9, 3 / 9], [3 / 9, 0]])


def test_the_suggested_sizes_are_the_nearest_even_ones():
    net = Onnx(1, 1, 50, 41)
    x = net.MaxPool(net.summing("x", 5, 3, strides=[2, 3]), kernel_shape=[2, 2], strides=[2, 2])
    net.summing(x, 3, 3, strides=[2, 1], pads=[1] * 4)

    def even(size):
        return all(is_even(axis) for layer in layers_of(net, size) for axis in layer.window.axes)

    assert [one.size for one in scanned(net).suggestions] == [(47, 42), (55, 36)]
    assert [height for height in range(47, 56) if even((height, 42))] == [47, 55]
    assert [width for width in range(36, 43) if even((47, width))] == [36, 42]


def test_a_pool_over_the_whole_input_does_not_bind_the_size():
    net = Onnx(1, 1, 16, 16)
    x = net.summing("x", 3, 3, strides=[2, 2], pads=[1] * 4)
    net.AveragePool(x, kernel_shape=[8, 8], strides=[8, 8])
    assert [one.size for one in scanned(net).suggestions] == [(17, 17), (15, 15)]
    assert scanned(net, (17, 17)).uneven == 0
