"""3-D layers, held against ONNX Runtime and LiteRT."""

import json
import random
from functools import reduce

import numpy as np
import pytest

from engine.case.errors import CaseError
from engine.commands import main
from engine.models.fields import receptive_fields
from engine.models.paths import path_counts
from tests.engine.models import test_onnx_layers, test_tflite_layers
from tests.engine.models.building import Lite, Onnx, layers_of, scanned, signed, window

SIZE = 4, 6, 8
RING, HALVE = [1] * 6, [2] * 3


@pytest.mark.parametrize("rank", [1, 3])
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool"])
@pytest.mark.parametrize("seed", range(4))
def test_a_layers_case_gives_what_onnx_runtime_gives(op, rank, seed):
    draw = random.Random(f"{op} {rank} {seed}")

    def numbers(least, most, count=rank):
        return [draw.randint(least, most) for _ in range(count)]

    size, kernel = numbers(5, 8), numbers(2, 3)
    net, options = Onnx(1, 4, *size), {"strides": numbers(1, 2)}
    if seed:
        options |= {"pads": numbers(0, 1, 2 * rank), "dilations": numbers(1, 2)}
    else:
        options["auto_pad"] = draw.choice(["SAME_UPPER", "SAME_LOWER"])
    if "Conv" in op:
        getattr(net, op)("x", signed(4, 2, *kernel), signed(4), group=2, **options)
    else:
        getattr(net, op)("x", kernel_shape=kernel, ceil_mode=seed % 2, **options)
    case = test_onnx_layers.reproduce(net, signed(1, 4, *size))
    assert (case.input_size, case.runtime) == (tuple(size), "onnxruntime")


def test_a_pad_node_and_a_stated_output_shape():
    net = Onnx(1, 2, *SIZE)
    x = net.Pad("x", [0, 0, 2, 0, 1, 0, 0, 0, 1, 1], mode="edge")
    x = net.Conv(x, signed(3, 2, 3, 2, 3))
    assert test_onnx_layers.reproduce(net, signed(1, 2, *SIZE)).padding == (2, 0, 1, 0, 1, 1)
    net.ConvTranspose(x, signed(3, 1, 3, 3, 3), strides=HALVE, output_shape=[8, 13, 15])
    test_onnx_layers.reproduce(net, signed(1, 2, *SIZE), x)


@pytest.mark.parametrize("same", [True, False])
@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (2, 1), (1, 2), (3, 2)])
def test_tflite_convolution_and_its_transpose(same, stride, dilation):
    net, size = Lite(1, 7, 6, 8, 2), (7, 6, 8)
    options = window("Conv3DOptions", 2, same, "RELU", strideD=stride, dilationDFactor=dilation)
    x = net.add("CONV_3D", [0, signed(3, 2, 4, 2, 5), signed(5)], options, (1,) * 5)
    inputs = [[1, *size, 3], signed(3, 2, 4, 3, 5), x, signed(3)]
    net.add("CONV_3D_TRANSPOSE", inputs, options, (1,) * 5)
    (forward, _), (_, output) = test_tflite_layers.reproduce(net.file())
    assert (forward.layout, output.shape) == ("NDHWC", (1, *size, 3))
    for finding in scanned(net).findings:  # Padscope does not mirror LiteRT's 3-D kernels
        ids = [hazard.id for hazard in finding.hazards]
        assert "not_compared" in ids and "refused" not in ids


def same_size(net, x, draw):
    kernel = [draw.randint(1, 3) for _ in SIZE]
    before = [draw.randrange(taps) for taps in kernel]
    return net.summing(x, *kernel, pads=[*before, *(np.subtract(kernel, before) - 1).tolist()])


def hourglass(seed):
    draw, net = random.Random(seed), Onnx("n", 1, "d", "h", "w")
    x = net.Add(same_size(net, "x", draw), same_size(net, "x", draw))
    small = same_size(net, net.summing(x, 2, 2, 2, strides=HALVE), draw)
    if seed % 2:
        large = net.Resize(small, "", np.array([1, 1, *HALVE], np.float32))
    else:
        large = net.summing(small, 2, 2, 2, op="ConvTranspose", strides=HALVE)
    net.summing(net.Add(same_size(net, x, draw), large), 1, 2, 2)
    return net


@pytest.mark.parametrize("seed", range(8))
def test_fields_paths_and_padding_against_impulses(seed):
    net = hourglass(seed)
    layer, _, touched = scanned(net, SIZE).findings[-1]
    (paths,) = net.run(np.eye(np.prod(SIZE), dtype=np.float32).reshape(-1, 1, *SIZE))
    paths = paths.reshape(*SIZE, *layer.plane.size)
    field = receptive_fields(layer.plane, *map(range, layer.plane.size)).real
    for output in np.ndindex(layer.plane.size):
        held = np.zeros(SIZE, bool)
        for product in field.products:
            masks = (one.over(0, n)[at] for one, n, at in zip(product, SIZE, output, strict=True))
            held |= reduce(np.logical_and.outer, masks)
        assert np.array_equal(held, paths[(..., *output)] != 0)
    assert np.array_equal(field.areas, np.count_nonzero(paths, axis=(0, 1, 2)))
    assert np.array_equal(path_counts(layer.plane), paths.sum(axis=(3, 4, 5)))

    # Amid a larger input the same outputs meet no padding.
    (unpadded,) = net.run(np.ones((1, 1, *np.add(SIZE, 24)), np.float32))
    amid = unpadded[(0, 0, *(slice(12, 12 + size) for size in layer.plane.size))]
    assert touched == pytest.approx((paths.sum(axis=(0, 1, 2)) < amid).mean())


@pytest.mark.parametrize(
    ("options", "id", "words"),
    [
        ({"auto_pad": "SAME_UPPER"}, "asymmetric_same", "8×9×9, SAME pads 0 in front but 1"),
        ({"pads": RING}, "unread_padding", "1 plane of the back padding"),
        ({}, "unread_pixels", "the last plane"),
        ({"ceil_mode": 1}, "ceil_overhang", "1 plane at the back"),
    ],
)
def test_a_hazard_along_the_depth_alone(options, id, words):
    net = Onnx(1, 1, 8, 9, 9)
    net.MaxPool("x", kernel_shape=[3] * 3, strides=HALVE, **options)
    assert words in {one.id: one.reason for _, one in scanned(net).flagged}[id]
    assert scanned(net, (9, 9, 9)).flagged == []
    if "ceil_mode" not in options:
        assert [one.size for one in scanned(net).suggestions] == [(9, 9, 9), (7, 9, 9)]


def test_runtimes_that_differ_on_a_volume():
    net = Onnx(1, 1, 8, 5, 5)
    net.summing("x", 1, 1, 1, strides=[4, 1, 1], auto_pad="SAME_UPPER")
    assert scanned(net).flagged[0][1].id == "runtimes_differ"


def test_pixels_are_followed_into_a_volume_and_out_to_a_flat_layer():
    net = Onnx(1, *SIZE)
    x = net.summing(net.Unsqueeze("x", [1]), 4, 3, 3)
    net.summing(net.Squeeze(x, [2]), 2, 2)
    last = layers_of(net)[-1]
    assert (last.gap, last.plane.origin.size, last.case().rank) == (None, SIZE, 2)
    assert receptive_fields(last.plane, range(1), range(1), range(1)).real.areas == 4 * 4 * 4


def test_tracing_starts_again_where_frames_are_stacked_into_a_volume():
    net = Onnx(4, 1, 6, 8)
    frames = net.summing("x", 3, 3, pads=[1] * 4)
    x = net.Unsqueeze(net.Transpose(frames, perm=[1, 0, 2, 3]), [0])
    net.summing(net.Add(x, net.summing(x, 3, 1, 1, pads=[1, 0, 0] * 2)), 2, 2, 2, strides=HALVE)
    report = scanned(net, (7, 8))
    assert [one.layer.plane.size for one in report.findings] == [(7, 8), (4, 7, 8), (2, 3, 4)]
    assert str(report.findings[-1].layer.gap) == "what comes before Conv 'Conv3'"
    assert [one.size for one in report.suggestions] == [(8, 8), (6, 8)]
    with pytest.raises(CaseError, match="takes 2: its height and width"):
        scanned(net, SIZE)


def test_frames_that_go_through_flat_layers_need_no_depth():
    net = Onnx(1, 4, 1, "h", "w")
    net.summing(net.Squeeze("x", [0]), 3, 3)
    assert layers_of(net, (8, 10))[0].plane.size == (6, 8)


def test_a_1d_layer_is_refused_by_the_rules_of_its_own_rank():
    """At a height of 1, ONNX Runtime would have a blocked kernel that takes this pool."""
    net = Onnx(1, 8, 6)
    net.MaxPool("x", kernel_shape=[1], strides=[2], auto_pad="SAME_UPPER")
    with pytest.raises(Exception, match="must be non-negative"):
        net.run(signed(1, 8, 6))
    assert "refused" in [hazard.id for _, hazard in scanned(net).flagged]


def test_the_command_takes_a_depth(tmp_path, capsys):
    net, path = Onnx(1, 1, "d", 20, 20), tmp_path / "video.onnx"
    net.summing("x", 3, 3, 3, pads=[2, 1, 1, 0, 1, 1])
    path.write_bytes(net.file())

    def printed(*options):
        main(["scan", str(path), *options])
        return "".join(capsys.readouterr())

    assert "--input-size 64x20x20" in printed()
    assert "takes 3: its depth, height and width" in printed("--input-size", "9x9")
    table = " ".join(printed("--input-size", "4x6x8").split())
    assert "4×6×8×1 4×6×8×1 3×3×3 2,1,1,0,1,1" in table
    assert "Padding is front,top,left,back,bottom,right." in table
    (told,) = json.loads(printed("--input-size", "5", "--json"))["layers"]
    assert (told["input_size"], told["padding"]) == ([5, 5, 5], [2, 1, 1, 0, 1, 1])
