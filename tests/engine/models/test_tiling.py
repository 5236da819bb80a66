"""Halos, against networks that are really tiled in ONNX Runtime and LiteRT."""

import random
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from onnx import TensorProto, helper

import engine
from engine.case.errors import CaseError
from engine.models.two_tiles import two_tiles
from tests.engine.models.building import (
    MODELS,
    Lite,
    Onnx,
    litert_interpreter,
    scanned,
    signed,
    window,
)

NETWORKS = 40


class Generated:
    """A network of one channel, built from random blocks. No weight is near 0."""

    def __init__(self, seed):
        self.draw, self.rank = random.Random(seed), 1 + seed % 2
        self.net, x = Onnx(1, 1, *"hw"[-self.rank :]), "x"
        blocks = [self.level, self.window, self.residual, self.hourglass, self.up, self.cropped]
        for block in self.draw.choices(blocks, k=3):
            x = block(x)
        self.level(x)

    def each(self, low, high):
        return [self.draw.randint(low, high) for _ in range(self.rank)]

    def conv(self, x, kernel, op="Conv", **attributes):
        weights = [self.draw.uniform(0.5, 1) for _ in range(np.prod(kernel))]
        weights = np.float32(weights).reshape(1, 1, *kernel) / np.float32(len(weights) ** 0.5)
        return getattr(self.net, op)(x, weights, np.float32([0.5]), **attributes)

    def level(self, x):
        """It keeps the size, with its padding split at random."""
        kernel, dilation = self.each(1, 3), self.each(1, 2)
        totals = [(taps - 1) * step for taps, step in zip(kernel, dilation, strict=True)]
        before = [self.draw.randint(0, total) for total in totals]
        after = np.subtract(totals, before).tolist()
        if mode := self.draw.choice([None, None, "constant", "reflect", "edge"]):
            padded = self.net.Pad(x, [0, 0, *before, 0, 0, *after], mode=mode)
            return self.conv(padded, kernel, dilations=dilation)
        return self.conv(x, kernel, dilations=dilation, pads=before + after)

    def window(self, x):
        kernel, strides = self.each(1, 4), self.each(1, 3)
        pads = [self.draw.randrange(taps) for taps in kernel * 2]
        kind = self.draw.choice(["conv", "same", "pool"])
        if kind == "pool":
            flags = {name: self.draw.randint(0, 1) for name in ("ceil_mode", "count_include_pad")}
            return self.net.AveragePool(x, kernel_shape=kernel, strides=strides, pads=pads, **flags)
        padding = {"auto_pad": "SAME_UPPER"} if kind == "same" else {"pads": pads}
        return self.conv(x, kernel, strides=strides, **padding)

    def residual(self, x):
        return self.net.Add(x, self.level(self.level(x)))

    def resized(self, x, scales):
        placings = ["half_pixel", "asymmetric", "pytorch_half_pixel", "half_pixel_symmetric"]
        return self.net.Resize(
            x,
            "",
            np.float32([1, 1, *scales]),
            mode=self.draw.choice(["nearest", "linear", "cubic"][: 1 + self.rank]),
            coordinate_transformation_mode=self.draw.choice(placings),
        )

    def hourglass(self, x):
        twos = [2] * self.rank
        small = self.level(self.conv(x, twos, strides=twos))
        skipping = self.conv(x, twos, strides=twos)  # so that both sides drop an odd pixel
        skipping = self.conv(skipping, twos, "ConvTranspose", strides=twos)
        return self.net.Add(skipping, self.resized(small, twos))

    def up(self, x):
        if self.draw.random() < 0.5:
            return self.level(self.resized(x, self.draw.choices([0.5, 1.5, 2, 3], k=self.rank)))
        kernel = self.each(2, 4)
        pads = [self.draw.randrange(taps) for taps in kernel * 2]
        return self.conv(x, kernel, "ConvTranspose", strides=self.each(1, 2), pads=pads)

    def cropped(self, x):
        ends = [-count or 2**31 for count in self.each(0, 2)]
        return self.net.Slice(x, self.each(0, 2), ends, [2, 3][: self.rank], self.each(1, 2))


def tiled(run, x, whole, told, halo, lengths):
    """The whole output, put together from tiles. It is NaN where a tile gives nothing."""
    rank = x.ndim - 2
    multiple, outputs = told["tile_multiple"][-rank:], told["tiled_outputs"][0]["output_multiple"]
    crop = np.reshape(told["output_crop"], (2, -1))[:, -rank:]
    is_least = np.array_equal(halo, np.reshape(told["halo"], (2, -1))[:, -rank:])
    joined, axes = np.full_like(whole, np.nan), []
    for axis, (step, made) in enumerate(zip(multiple, outputs[-rank:], strict=True)):
        size, (before, after), parts = x.shape[2 + axis], halo[:, axis], []
        for start, end in pairwise([*range(0, size, step * lengths[axis]), size]):
            low, high = max(start - before, 0), min(end + after, size)
            first, offset = start // step * made, low // step * made
            stop = min(end // step * made if end < size else 2**31, whole.shape[2 + axis])
            inner = (low, high) == (start - before, end + after) and high < size
            parts.append((slice(low, high), first, max(stop, first), offset, inner))
        axes.append(parts)
    for parts in product(*axes):
        pixels, firsts, stops, offsets, inner = zip(*parts, strict=True)
        if any(first == stop for first, stop in zip(firsts, stops, strict=True)):
            continue
        if (output := run(x[:, :, *pixels])) is None:
            return None
        starts, ends = np.subtract(firsts, offsets), np.subtract(stops, offsets)
        kept = output[:, :, *map(slice, starts, ends)]
        joined[:, :, *map(slice, firsts, np.add(firsts, kept.shape[2:]))] = kept
        for axis in np.flatnonzero(inner) if is_least else ():
            assert (starts[axis], output.shape[2 + axis] - ends[axis]) == tuple(crop[:, axis])
    return joined


def runner(net):
    session = net.session()

    def run(x):
        try:
            return session.run(None, {"x": np.ascontiguousarray(x)})[0]
        except Exception:  # the tile is too short for the model
            return None

    return run


def is_whole(joined, whole):
    return joined is not None and np.allclose(joined, whole, rtol=0, atol=4e-6 * abs(whole).max())


def check_tiling(run, size, told):
    x, rank = signed(1, 1, *size), len(size)
    whole, halo = run(x), np.reshape(told["halo"], (2, -1))[:, -rank:]
    # The shortest pieces that the model runs on, along each axis in turn and then along all.
    for axis in range(rank):
        cuts = ([length if one == axis else 999 for one in range(rank)] for length in range(1, 9))
        lengths = next(one for one in cuts if tiled(run, x, whole, told, halo, one) is not None)
        assert is_whole(tiled(run, x, whole, told, halo, lengths), whole)
        for side in np.flatnonzero(halo[:, axis]):
            less = halo.copy()
            less[side, axis] -= told["tile_multiple"][axis - rank]
            assert not is_whole(tiled(run, x, whole, told, less, lengths), whole), (side, axis)
    halves = [
        -(-n // step // 2) for n, step in zip(size, told["tile_multiple"][-rank:], strict=True)
    ]
    assert is_whole(tiled(run, x, whole, told, halo, halves), whole)


@pytest.mark.parametrize("seed", range(NETWORKS))
def test_the_halo_is_enough_and_one_step_less_is_not(seed):
    made = Generated(seed)
    run, first = runner(made.net), engine.scan(made.net.file(), 1728)  # a multiple of every stride
    if "is tied to" in (first["no_halo_reason"] or "") and b"pytorch_half" in made.net.file():
        return  # that mode treats an output of one pixel in its own way
    halo = np.reshape(first["halo"], (2, -1)).sum(axis=0)
    even = (2 * halo + 10 * np.array(first["tile_multiple"]))[-made.rank :].tolist()
    check_tiling(run, even, engine.scan(made.net.file(), even))

    # A size that is no multiple may have no halo, but must not get a false one.
    odd = [size + more for size, more in zip(even, made.each(1, 3), strict=True)]
    if (told := engine.scan(made.net.file(), odd))["halo"]:
        check_tiling(run, odd, told)


def generated_for_litert(seed, size):
    """The same network at any size. TFLite states the sizes of resizes and transposed layers."""
    draw, net, x, size = random.Random(seed), Lite(1, *size, 1), 0, np.array(size)

    def weights(*kernel):
        return np.abs(signed(1, *kernel, 1, seed=seed)) + np.float32(0.5)

    def conv(x, side, stride=1, same=True, **fields):
        options = window("Conv2DOptions", stride, same, **fields)
        return net.add("CONV_2D", [x, weights(side, side), floats(0.5)], options)

    for block in ["conv", *draw.sample(["pool", "mirror", "residual", "resize", "up"], 2)]:
        side, stride, same = draw.randint(2, 4), draw.randint(1, 2), draw.random() < 0.7
        if block == "conv":
            x = conv(x, side, stride, same)
        elif block == "pool":
            options = window("Pool2DOptions", stride, same, filterHeight=side, filterWidth=side)
            x = net.add("AVERAGE_POOL_2D", [x], options)
        elif block == "mirror":
            options = "MirrorPadOptions", {"mode": draw.randint(0, 1)}
            x = net.add("MIRROR_PAD", [x, [[0, 0], [2, 0], [1, 1], [0, 0]]], options)
            x = conv(x, 3, same=False)
        elif block == "residual":
            x = net.add("ADD", [x, conv(x, side, dilationHFactor=2)], ("AddOptions", {}))
        elif block == "resize":
            kind, size = draw.choice(["Bilinear", "Nearest_Neighbor"]), size * draw.randint(2, 3)
            options = f"Resize{kind.replace('_', '')}Options", {"halfPixelCenters": same}
            x = net.add(f"RESIZE_{kind.upper()}", [x, size.tolist()], options)
        else:
            size = 2 * size + (0 if same else side - 2)
            inputs = [[1, *size, 1], weights(side, side), x]
            x = net.add("TRANSPOSE_CONV", inputs, window("TransposeConvOptions", 2, same))
        if block in ("conv", "pool"):
            size = -(-(size - (0 if same else side - 1)) // stride)
        if size.min() < (3 if block != "conv" else 1):
            return None
    return net.file()


@pytest.mark.parametrize("seed", range(12))
def test_tiles_in_litert(seed):
    @cache
    def interpreter(size):
        data = generated_for_litert(seed, size)
        return data and litert_interpreter(data)

    def run(x):
        if not (one := interpreter(x.shape[2:])):
            return None
        one.set_tensor(0, np.moveaxis(x, 1, -1).copy())
        one.invoke()
        return np.moveaxis(one.get_tensor(one.get_output_details()[0]["index"]), -1, 1)

    told = engine.scan(generated_for_litert(seed, (48, 40)))
    check_tiling(run, (48, 40), told["if_exported_at_tile_size"] or told)


def test_a_fixed_size_has_no_halo_but_the_network_behind_it_has():
    net = Onnx(1, 1, 12, 12)
    net.summing(net.Resize("x", "", "", [1, 1, 24, 24], mode="linear"), 3, 3, pads=[1] * 4)
    told = engine.scan(net.file())
    assert (told["halo"], told["if_exported_at_tile_size"]["halo"]) == (None, [1] * 4)
    assert told["no_halo_reason"].endswith("multiples of 1×1, with a halo of 1 on each side.")


@pytest.mark.parametrize(
    ("scale", "mode", "multiple"), [(0.6, "linear", 5), (1 / 3, "nearest", 3), (4 / 3, "cubic", 3)]
)
def test_a_scale_that_no_float_holds(scale, mode, multiple):
    net = Onnx(1, 1, "h", "w")
    x = net.Resize(net.summing("x", 3, 3, pads=[1] * 4), "", floats(1, 1, 1, scale), mode=mode)
    net.summing(x, 3, 3, pads=[1] * 4)
    told = engine.scan(net.file(), (6, 30))
    assert told["tile_multiple"] == [1, multiple]
    check_tiling(runner(net), (6, 30), told)


def test_the_u_net():
    told = engine.scan(MODELS / "unet.onnx", 128)
    assert (told["tile_multiple"], told["halo"]) == ([4, 4], [24] * 4)
    assert [layer["halo"][0] for layer in told["layers"][:4]] == [1, 2, 2, 4]
    assert [layer["tile_multiple"][0] for layer in told["layers"][:4]] == [1, 1, 2, 2]

    told = engine.scan(MODELS / "unet_align_corners.onnx", 128)
    assert (told["tile_multiple"], told["halo"]) == (None, None)
    assert "align_corners" in told["no_halo_reason"]
    assert [layer["halo"] is None for layer in told["layers"][-3:]] == [False, True, True]


def test_a_causal_stream_needs_history_and_no_lookahead():
    net = Onnx(1, 1, "t")
    net.summing(net.summing("x", 3, pads=[2, 0]), 4, strides=[2], pads=[2, 0])
    told = engine.scan(net.file(), 100)
    assert (told["history"], told["lookahead"]) == (4, 0)
    assert (told["tile_multiple"], told["halo"]) == ([1, 2], [0, 4, 0, 0])
    assert told["output_crop"] == [0, 2, 0, 0]


def test_a_mirrored_start_makes_a_causal_layer_look_ahead():
    net = Onnx(1, 1, "t")
    net.summing(net.Pad("x", [0, 0, 3, 0, 0, 0], mode="reflect"), 4)
    assert scanned(net, (40,)).tiling.stream == (3, 3)


def test_constants_joined_in_front_are_padding():
    net = Onnx(1, 1, "t")
    net.summing(net.Concat(signed(1, 1, 2), "x", axis=2), 3)
    told = engine.scan(net.file(), 20)
    assert (told["history"], told["layers"][0]["touched_by_padding"]) == (2, pytest.approx(0.1))
    check_tiling(runner(net), [20], told)


def floats(*values):
    return np.float32(values)


def grouped(net):
    flat = net.Reshape("x", [0, 1, -1])
    return net.Reshape(net.InstanceNormalization(flat, floats(1), floats(0)), net.Shape("x"))


def width(net):
    return net.Cast(net.Gather(net.Shape("x"), np.array(3)), to=TensorProto.FLOAT)


def padded_to_a_multiple(net):
    more = net.Mod(net.Neg(net.Shape("x", start=2)), [5])
    return net.Pad("x", net.Concat([0] * 6, more, axis=0))


@pytest.mark.parametrize(
    ("build", "certain", "words"),
    [
        (lambda net: net.Mul("x", net.GlobalAveragePool("x")), True, "GlobalAveragePool"),
        (lambda net: net.InstanceNormalization("x", floats(1), floats(0)), True, "whole axis"),
        (lambda net: net.Softmax("x"), True, "Softmax"),
        (lambda net: net.LayerNormalization("x", floats(1)), True, "LayerNormalization"),
        (grouped, True, "InstanceNormalization"),
        (lambda net: net.Pad("x", [0, 0, 1, 1] * 2, mode="wrap"), True, "opposite"),
        (lambda net: net.Slice("x", [-1], [-99], [3], [-1]), True, "reverses"),
        (lambda net: net.summing("x", 5, 5, strides=[5, 5], auto_pad="SAME_UPPER"), True, "15×15"),
        (lambda net: net.Resize("x", "", "", [1, 1, 24, 24]), False, "tied to"),
        (
            lambda net: net.Resize("x", "", floats(1, 1, 0.6, 0.6), nearest_mode="floor"),
            False,
            "0.6",
        ),
        (lambda net: net.Slice("x", [0], [8], [3]), False, "tied to"),
        (lambda net: net.Slice("x", [-8], [99], [3]), False, "tied to"),
        (lambda net: net.Add("x", signed(12, 12)), False, "cannot join"),
        (lambda net: net.Div("x", width(net)), False, "Shape"),
        (lambda net: net.Add("x", net.Range(floats(0)[0], width(net), floats(1)[0])), False, "Sha"),
        (padded_to_a_multiple, False, "tied to"),
        (lambda net: net.Clip("x", net.ReduceMin("x", keepdims=0)), False, "Clip"),
        (lambda net: net.Conv("x", net.Slice("x", [0, 0], [2, 2], [2, 3])), False, "Conv"),
        (lambda net: net.Add("x", net.RandomNormal(shape=[1])), False, "RandomNormal"),
        (lambda net: net.CumSum("x", np.array(2)), False, "CumSum"),
        (lambda net: net.Concat("x", "x", axis=2), False, "end to end"),
        (lambda net: net.Trilu("x"), False, "Trilu"),
    ],
)
def test_where_there_is_no_halo(build, certain, words):
    net = Onnx(1, 1, "h", "w")
    net.summing(build(net), 1, 1)
    told = engine.scan(net.file(), 12)
    for part in (told, told["layers"][-1]):
        assert (part["halo"], part["tile_multiple"], part["output_crop"]) == (None, None, None)
        assert part["no_halo_reason"].startswith("No halo" if certain else "It is not known")
        assert words in part["no_halo_reason"]


@pytest.mark.parametrize(
    "build",
    [
        lambda net, x: net.Softmax(x, axis=1),
        lambda net, x: net.LRN(x, size=3),
        lambda net, x: net.PRelu(x, signed(2, 1, 1)),
        lambda net, x: net.ArgMax(x, axis=1, keepdims=0),
        lambda net, x: net.LayerNormalization(net.Transpose(x, perm=[0, 2, 3, 1]), floats(1, 1)),
        lambda net, x: net.Resize(net.MaxPool(x, kernel_shape=[1, 1]), "", "", net.Shape(x)),
    ],
)
def test_work_along_the_channels_needs_no_halo(build):
    net = Onnx(1, 2, "h", "w")
    build(net, net.Conv("x", signed(2, 2, 3, 3), pads=[1] * 4))
    assert engine.scan(net.file(), 12)["halo"] == [1] * 4


def test_a_loop_that_reads_the_input_from_outside_is_not_passed_over():
    net, info = Onnx(1, 1, 8, 8), helper.make_tensor_value_info
    nodes = [
        helper.make_node("ReduceSum", ["x"], ["sum"]),
        helper.make_node("Identity", ["on"], ["again"]),
    ]
    inputs = [info("turn", TensorProto.INT64, []), info("on", TensorProto.BOOL, [])]
    outputs = [info("again", TensorProto.BOOL, []), info("sum", TensorProto.FLOAT, None)]
    total = net.Loop(np.array(1), "", body=helper.make_graph(nodes, "body", inputs, outputs))
    net.summing(net.Add("x", total), 1, 1)
    model = net.model()
    model.graph.value_info.append(info(total, TensorProto.FLOAT, [1]))
    assert "Loop" in engine.scan(model)["layers"][0]["no_halo_reason"]


def test_outputs_of_different_strides_share_one_halo():
    net = Onnx(1, 1, "h", "w")
    fine = net.summing("x", 7, 7, pads=[3] * 4)
    coarse = net.summing("x", 2, 2, strides=[2, 2])
    told = engine.scan(net.file(fine, coarse), 32)
    assert (told["tile_multiple"], told["halo"], told["output_crop"]) == ([2, 2], [4] * 4, None)
    assert [one["output_crop"] for one in told["tiled_outputs"]] == [[4] * 4, [2] * 4]


@pytest.mark.parametrize("halo", [None, (2, 4), (4, 0), (0, 2)])
def test_two_tiles_show_the_outputs_that_really_go_wrong(halo):
    net = Onnx(1, 1, "t")
    net.summing(net.summing("x", 5, pads=[2, 2]), 4, strides=[2], pads=[1, 1])
    run, x = runner(net), signed(1, 1, 30)
    picture, whole = two_tiles(scanned(net, (30,)).tiling, halo=halo), run(x)[0, 0]
    before, after = halo or (4, 4)
    assert picture.overlap == range(16 - before, 16 + after)
    for tile in picture.tiles:
        output = run(x[..., tile.pixels])[0, 0]
        wrong = [at for at in tile.kept if abs(output[at - tile.pixels[0] // 2] - whole[at]) > 1e-4]
        assert tile.spoiled.tolist() == wrong
    assert any(tile.spoiled.size for tile in picture.tiles) == bool(halo)


def test_two_tiles_say_why_they_cannot_be_drawn():
    for name, size, halo, words in (
        ("unet_align_corners.onnx", 64, None, "align_corners"),
        ("unet.onnx", 64, (3, 4), "multiple of 4"),
        ("unet.onnx", 4, None, "too short"),
    ):
        with pytest.raises(CaseError, match=words):
            two_tiles(scanned((MODELS / name).read_bytes(), (size,)).tiling, halo=halo)
